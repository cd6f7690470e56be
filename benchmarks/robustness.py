"""Each test set, taken through what happens to real recordings.

ASRKIT_SHARED=... python benchmarks/robustness.py [testing] [training] [repeats] [--work DIR]

`testing` trains with default settings on the corpus as it is, and spoils the test audio.
`training` adds quiet to the training audio. `repeats` joins digits that run into themselves.
"""

import argparse
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import mishaps
import numpy as np
import soundfile
import tasks
from digit_strings import end_to_end, run_together, strings
from mishaps import QUIET, Take, as_recorded

import asrkit
from asrkit.scoring.scores import score

MISHAPS = QUIET | mishaps.other_mishaps(tasks.CORPORA / "sounds")


def of_split(rows, split):
    return [row for row in rows if row.split == split]


def columns(work: Path):
    """Each is a title, a folder, a config, the test rows, and their marked words if any."""
    digits, fsdd = tasks.utterances(tasks.AN4_DIGITS), tasks.utterances(tasks.FSDD_UNSEEN)
    for recipe in "auto", "connected":
        config = {"corpus": tasks.AN4_DIGITS, "recipe": recipe}
        yield f"AN4 digits, `{recipe}`", f"digits-{recipe}", config, of_split(digits, "test"), None
    yesno = of_split(tasks.utterances(tasks.YESNO), "test")
    yield "yesno", "yesno-auto", {"corpus": tasks.YESNO}, yesno, None
    an4 = [row._replace(speaker=None) for row in of_split(tasks.utterances(tasks.AN4), "test")]
    yield "AN4", "an4-auto", {"corpus": tasks.AN4}, an4, None
    joined = strings(of_split(fsdd, "test"), end_to_end, work / "fsdd-strings")
    unnamed = [row._replace(speaker=None) for row in joined[::2]]
    yield "FSDD, seven digits", "unseen-auto", {"corpus": tasks.FSDD_UNSEEN}, unnamed, None
    commands = tasks.commands()
    config = {"corpus": tasks.manifest(work / "commands.csv", commands)}
    yield "`commands`", "commands-auto", config, of_split(commands, "test")[::2], None
    marked = tasks.timit(work / "timit.dict")
    config = {"corpus": tasks.manifest(work / "timit.csv", marked), "held_back": 0}
    config |= {"lexicon": str(work / "timit.dict")}
    yield "TIMIT, ms", "timit-auto", config, [*marked][::2], marked


def read_takes(model, rows, marked):
    """Words that nobody has marked are placed by the model, in the plain audio."""
    for row in rows:
        samples, rate = soundfile.read(row.audio, dtype="int16")
        if marked:
            words = marked[row]
        else:
            try:
                aligned = model.align(samples, " ".join(row.words), rate, check=False)
                words = [(word.start, word.end) for word in aligned.words]
            except asrkit.InputError:  # a few takes of `commands` hold nothing but a click
                words = [(0.0, len(samples) / rate)]
        yield Take(samples.astype(float), rate, np.array(words), None)


def measure(model, rows, takes, mishap, is_marked: bool) -> float:
    """Word errors in percent, or else the mean error of the words' boundaries in ms."""
    random, groups = np.random.default_rng(0), defaultdict(list)
    for row, take in zip(rows, takes, strict=True):
        groups[row.speaker or row.id].append((row, take._replace(random=random)))
    pairs, gaps = [], []
    for members in groups.values():
        said, spoilt = [row.words for row, _ in members], [mishap(take) for _, take in members]
        audio, rate = [as_recorded(take.samples) for take in spoilt], spoilt[0].rate
        if is_marked:
            results = model.align_speaker(audio, [*map(" ".join, said)], rate, check=False)
            for take, result in zip(spoilt, results, strict=True):
                gaps += [*np.abs(take.words - [(w.start, w.end) for w in result.words]).ravel()]
        else:
            results = model.recognize_speaker(audio, rate)
            pairs += zip(said, (result.text.split() for result in results), strict=True)
    return 1000 * np.mean(gaps) if is_marked else score(pairs).word_error_rate


def print_table(corner: str, table: dict[str, dict[str, float]]) -> None:
    print(f"| {corner} |", " | ".join(table), "|\n|---" + "|---" * len(table) + "|")
    for name in next(iter(table.values())):
        print(f"| {name} |", " | ".join(f"{each[name]:.1f}" for each in table.values()), "|")


def testing(work: Path, models: Path | None) -> None:
    table = {}
    for title, folder, config, rows, marked in columns(work):
        if not models:
            tasks.train(work / folder, **config)
        elif not (models / folder).is_dir():
            continue
        model = asrkit.load_model((models or work) / folder / "results" / "final")
        takes = [*read_takes(model, rows, marked)]
        table[title] = {
            name: measure(model, rows, takes, mishap, bool(marked))
            for name, mishap in (QUIET if models else MISHAPS).items()
        }
    print_table("Test audio", table)


def training(work: Path, _: Path | None) -> None:
    rows, table = tasks.utterances(tasks.AN4_DIGITS), defaultdict(dict)
    changes = {
        "Plain": QUIET["Plain"],
        "8 s of room tone at both ends": partial(mishaps.around, mishaps.room_tone, 8),
        "60 s of zeros at both ends": partial(mishaps.around, mishaps.zeros, 60),
    }
    for number, (name, mishap) in enumerate(changes.items()):
        (folder := work / f"padded-{number}").mkdir(exist_ok=True)
        padded = []
        for row in of_split(rows, "train"):
            samples, rate = soundfile.read(row.audio, dtype="int16")
            take = mishap(Take(samples.astype(float), rate, np.zeros((0, 2)), None))
            soundfile.write(path := folder / f"{row.id}.flac", as_recorded(take.samples), rate)
            padded.append(row._replace(audio=str(path)))
        corpus = tasks.manifest(folder / "corpus.csv", padded + of_split(rows, "test"))
        for recipe in "auto", "connected":
            test = tasks.train(folder / recipe, corpus=corpus, recipe=recipe)["test"]
            table[f"AN4 digits, `{recipe}`"][name] = test["word_error_rate"]
    print_table("Training audio", table)


def repeats(work: Path, _: Path | None) -> None:
    rows = strings(tasks.utterances(tasks.FSDD), run_together, work / "run-together")
    corpus = tasks.manifest(work / "repeats.csv", (row._replace(speaker=None) for row in rows))
    test = tasks.train(work / "repeats", corpus=corpus)["test"]
    print(
        f"{test['errors']} errors in {test['words']} words, {test['deletions']} of them deletions"
    )


def main() -> None:
    parts = {"testing": testing, "training": training, "repeats": repeats}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), default=list(parts))
    parser.add_argument("--work", type=Path, help="keeps the runs")
    parser.add_argument(
        "--models", type=Path, help="the --work of another version, whose models take the quiet"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := (arguments.work or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        for part in arguments.parts:
            parts[part](work, arguments.models)
            print(flush=True)


if __name__ == "__main__":
    main()
