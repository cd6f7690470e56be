"""Word error rates on the public corpora, with default settings.

ASRKIT_SHARED=... python benchmarks/accuracy.py [tests] [stages] [--work DIR]

`tests` scores each recipe on the official test sets. `stages` shows what each stage of `auto`
gains, by cross-validation over the training speakers, and reads no test set.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import tasks
from tasks import AN4, AN4_DIGITS, AN4_LEXICON, FSDD, FSDD_UNSEEN, YESNO, train

from asrkit.scoring.alignment import align_words

# Each adds one thing to the one before.
STAGES = {
    "derivatives": {"splice": 0, "adapt": False, "combine": False, "speeds": []},
    "adapted": {"splice": 0, "combine": False, "speeds": []},
    "lda-mllt": {"combine": False, "speeds": []},
    "partner": {"speeds": []},
    "speeds": {},
    # The last two again, for speakers who are not named.
    "unadapted-partner": {"adapt": False, "speeds": []},
    "unadapted-speeds": {"adapt": False},
}


def manifest(path: Path, corpus: dict, change) -> str:
    """The corpus with each utterance changed, or left out where `change` gives None."""
    return tasks.manifest(path, filter(None, map(change, tasks.utterances(corpus))))


def in_groups_of(size: int):
    """Test speakers are named anew every so many utterances; with 0, not at all."""
    said = Counter()

    def change(utterance):
        if utterance.split != "test":
            return utterance
        said[utterance.speaker] += 1
        name = size and f"{utterance.speaker}-{(said[utterance.speaker] - 1) // size}"
        return utterance._replace(speaker=name or None)

    return change


def confidence_separation(results: Path) -> str:
    """The chance that a right word has a higher confidence than a wrong one."""
    references = json.loads((results / "corpus" / "test.json").read_text())
    right, wrong = [], []
    for name, words in json.loads((results / "test" / "hypotheses.json").read_text()).items():
        pairs = align_words(references[name][0], [word[0] for word in words])
        for (said, heard), word in zip([p for p in pairs if p[1]], words, strict=True):
            (right if said == heard else wrong).append(word[4])
    return f"{(np.sign(np.subtract.outer(right, wrong)).mean() + 1) / 2:.2f}" if wrong else ""


def test_sets(work: Path):
    """Each is a title, a folder, the recipes and a config."""
    both = ["connected", "auto"]
    yield "yesno", "yesno", both, {"corpus": YESNO}
    yield "AN4 digit strings", "digits", both, {"corpus": AN4_DIGITS}
    yield "FSDD official", "fsdd", both, {"corpus": FSDD}
    yield "FSDD unseen speakers", "unseen", ["auto"], {"corpus": FSDD_UNSEEN}
    commands = tasks.manifest(work / "commands.csv", tasks.commands())
    yield "`commands`", "commands", ["auto"], {"corpus": commands}
    yield "AN4 word loop", "an4", ["triphone", "auto"], {"corpus": AN4}
    for size, title in (0, "not given"), (3, "named for 3 utterances"), (6, "named for 6"):
        config = {
            "corpus": manifest(work / "an4.csv", AN4, in_groups_of(size)),
            "lexicon": AN4_LEXICON,
        }
        yield f"AN4 word loop, test speakers {title}", "an4", ["auto"], config
    yield "AN4 bigram", "an4", ["auto"], {"corpus": AN4, "lm": "bigram"}


def tests(work: Path) -> None:
    print("| Task | Recipe | Word errors, % | Errors | 95% interval | Confidence AUC | Seconds |")
    print("|---|---|---|---|---|---|---|")
    for title, name, recipes, config in test_sets(work):
        for recipe in recipes:
            folder, started = work / f"{name}-{recipe}", time.perf_counter()
            test = train(folder, recipe=recipe, **config)["test"]
            print(
                f"| {title} | `{recipe}` | {test['word_error_rate']:.2f} |"
                f" {test['errors']} of {test['words']} | {test['interval'][0]:.1f} to"
                f" {test['interval'][1]:.1f} | {confidence_separation(folder / 'results')} |"
                f" {time.perf_counter() - started:.0f} |",
                flush=True,
            )


def stages(work: Path) -> None:
    """With nothing held back there is no search, so that only the stage differs."""
    first, *others = STAGES
    print("| Corpus |", " | ".join(STAGES), "|\n|---" + "|---" * len(STAGES) + "|")
    for title, corpus, lexicon in ("AN4", AN4, AN4_LEXICON), ("FSDD", FSDD_UNSEEN, None):
        training = manifest(
            work / f"{title}-train.csv", corpus, lambda u: u if u.split != "test" else None
        )
        defaults = {"splice": 4, "adapt": True, "combine": True, "speeds": [0.9, 1.1]}
        train(
            work / title, corpus=training, lexicon=lexicon, held_back=0, folds=4,
            training={"mixtures": [8] if lexicon else [4]}, auto=STAGES[first],
            variants={name: {"auto": defaults | STAGES[name]} for name in others},
        )  # fmt: skip
        rows = json.loads((work / title / "results" / "comparison.json").read_text())
        rates = [f"{row['word_error_rate']:.2f}" for row in rows if row["data"] == "folds"]
        print(f"| {title} |", " | ".join(rates), "|", flush=True)


def main() -> None:
    parts = {"tests": tests, "stages": stages}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="tests|stages", default=list(parts))
    parser.add_argument("--work", type=Path, help="keeps the runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            parts[part]((arguments.work or Path(scratch)).resolve())
            print()


if __name__ == "__main__":
    main()
