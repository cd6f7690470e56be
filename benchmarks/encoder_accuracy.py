"""Word errors with a pretrained encoder, with default settings and no speaker named.

ASRKIT_SHARED=... python benchmarks/encoder_accuracy.py [corpora] [few] [--work DIR]

`corpora` trains on each whole corpus. `few` trains on ten takes of each command, in five draws,
with the encoder and without, and tests on clean takes and with sounds mixed in at 10 dB.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import tasks
from mishaps import QUIET
from robustness import MISHAPS, measure, of_split, read_takes

import asrkit

DRAWS, TAKES = 5, 10


def unnamed(rows):
    return [row._replace(speaker=None) for row in rows]


def corpora(work: Path, encoder: str) -> None:
    an4, lexicon = tasks.utterances(tasks.AN4), {"lexicon": tasks.AN4_LEXICON}
    print("| Task | Word errors, % | Errors | 95% interval |\n|---|---|---|---|")
    for title, name, rows, config in (
        ("AN4, word loop", "an4", an4, lexicon),
        ("AN4, bigram", "an4", an4, lexicon | {"lm": "bigram"}),
        ("FSDD, unseen speakers", "unseen", tasks.utterances(tasks.FSDD_UNSEEN), {}),
        ("`commands`", "commands", tasks.commands(), {}),
    ):
        corpus = tasks.manifest(work / f"{name}-unnamed.csv", unnamed(rows))
        test = tasks.train(work / f"{name}-encoder", corpus=corpus, encoder=encoder, **config)[
            "test"
        ]
        print(
            f"| {title} | {test['word_error_rate']:.2f} | {test['errors']} of {test['words']} |"
            f" {test['interval'][0]:.1f} to {test['interval'][1]:.1f} |",
            flush=True,
        )


def few(work: Path, encoder: str) -> None:
    rows = unnamed(tasks.commands())
    training, tested, takes = of_split(rows, "train"), of_split(rows, "test"), []
    print("| Ten takes a word | Clean | Each draw | Sounds at 10 dB | Each draw |\n|" + "---|" * 5)
    for title, own in ("With the encoder", encoder), ("Without", None):
        rates = []
        for draw in range(DRAWS):
            shuffled = [training[i] for i in np.random.default_rng(draw).permutation(len(training))]
            words = sorted({row.words for row in training})
            drawn = [x for word in words for x in [r for r in shuffled if r.words == word][:TAKES]]
            folder = work / f"few-{draw}-{'encoder' if own else 'gaussians'}"
            tasks.train(folder, corpus=tasks.manifest(work / f"few-{draw}.csv", drawn), encoder=own)
            model = asrkit.load_model(folder / "results" / "final")
            takes = takes or [*read_takes(model, tested, None)]  # the same mixtures for all
            mishaps = QUIET["Plain"], MISHAPS["Sounds at 10 dB"]
            rates.append([measure(model, tested, takes, mishap, False) for mishap in mishaps])
        cells = (
            f"{np.mean(each):.2f} | {', '.join(f'{rate:.1f}' for rate in each)}"
            for each in zip(*rates, strict=True)
        )
        print(f"| {title} |", " | ".join(cells), "|", flush=True)


def main() -> None:
    parts = {"corpora": corpora, "few": few}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), default=list(parts))
    parser.add_argument("--encoder", default="whisper-tiny")
    parser.add_argument("--work", type=Path, help="keeps the runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := (arguments.work or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        for part in arguments.parts:
            parts[part](work, arguments.encoder)
            print()


if __name__ == "__main__":
    main()
