"""Long recordings: aligning faulty transcripts, training on joined audio, and word lists.

    ASRKIT_SHARED=... python benchmarks/long_recordings.py --work DIR --librispeech MANIFEST MODEL

MODEL is the folder `final` of a run on that manifest's training rows. Without it, the alignment
is not measured. Designs are chosen with `--split dev`.
"""

import argparse
import csv
import random
import re
import resource
import subprocess
import sys
from collections import defaultdict
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import soundfile
import soxr
from tasks import AN4, AN4_LEXICON, CORPORA, FSDD, manifest, train, utterances

from asrkit.corpus.utterances import Utterance

TOLERANCE = 0.1  # seconds, at each end of a word
FAULTY_SHARE = 0.1  # of the sentences
FSDD_RATE = 8000
HOUR = 3600
BACKGROUNDS = ("digital silence", "hiss", "room tone", "kitchen")


def join(rows, path: Path) -> list[float]:
    """Write the rows' audio end to end, and return when each starts and the last ends."""
    audio, rates = zip(*(soundfile.read(u.audio, dtype="int16") for u in rows), strict=True)
    soundfile.write(path, np.concatenate(audio), rates[0])
    return [at / rates[0] for at in accumulate(map(len, audio), initial=0)]


def align(model, rows, folder: Path) -> tuple[dict[str, list], str]:
    """Run `asrkit align`. Return the timed words of each row, and all the doubts."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "asrkit", "align", model, manifest(folder / "rows.csv", rows)]
    options = ["--output", folder / "out", "--format", "csv", "--cores", "1"]
    subprocess.run([*command, *options], stdout=subprocess.DEVNULL, check=False)
    timed = defaultdict(list)
    with (folder / "out" / "words.csv").open() as file:
        for row in csv.DictReader(file):
            timed[row["id"]].append((row["word"], float(row["start"]), float(row["end"])))
    with (folder / "out" / "suspects.csv").open() as file:
        return timed, "; ".join(row["doubt"] for row in csv.DictReader(file))


def faulty_transcripts(work: Path, corpus: str, model: str, split: str, seconds: float) -> None:
    """Join the split, and after it training speakers, up to so many seconds."""
    every = [u._replace(speaker=None) for u in utterances({"path": corpus})]
    every.sort(key=lambda u: u.split != split)
    ends = np.cumsum([soundfile.info(u.audio).duration for u in every])
    rows = every[: ends.searchsorted(seconds) + 1]
    cut, _ = align(model, rows, work / "cut")
    rows, spare = [u for u in rows if u.id in cut], [u.words for u in rows if u.id in cut]
    starts = join(rows, audio := work / "joined.flac")
    print(f"\n{starts[-1] / 60:.0f} minutes of LibriSpeech, {len(rows)} sentences\n")
    print(
        "| Transcript | Words within 100 ms, % | Faults told | Other gaps told |\n|---|---|---|---|"
    )
    faulty = set(random.Random(0).sample(range(len(rows)), round(FAULTY_SHARE * len(rows))))
    for name, lacking, added in [
        ("right", set(), set()),
        ("lacking", faulty, set()),
        ("unspoken", set(), faulty),
        ("replaced", faulty, faulty),
    ]:
        text, wanted = [], []
        for at, u in enumerate(rows):
            text += spare[(at + len(rows) // 2) % len(rows)] if at in added else ()
            if at not in lacking:
                text += u.words
                wanted += [(w, starts[at] + a, starts[at] + b) for w, a, b in cut[u.id]]
        timed, doubts = align(model, [Utterance("joined", str(audio), tuple(text))], work / name)
        near = share_near(wanted, timed["joined"])
        gaps = gap_times(doubts)
        faults = [(starts[at], starts[at + (at in lacking)]) for at in lacking | added]
        meet = np.array([[a < d + 1 and c < b + 1 for c, d in gaps] for a, b in faults], bool)
        meet = meet.reshape(len(faults), len(gaps))
        told = f"{meet.any(axis=1).sum()} of {len(faults)} | {(~meet.any(axis=0)).sum()}"
        print(f"| {name} | {100 * near:.2f} | {told} |", flush=True)
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")


def share_near(wanted, timed) -> float:
    by_word = defaultdict(list)
    for word, *times in timed:
        by_word[word].append(times)
    places = {word: np.array(times) for word, times in by_word.items()}
    return float(np.mean([
        word in places and np.abs(places[word] - times).max(axis=1).min() <= TOLERANCE + 1e-6
        for word, *times in wanted
    ]))  # fmt: skip


def gap_times(doubts: str) -> list[tuple[float, float]]:
    gaps = (each for each in doubts.split("; ") if re.search("is said$|is left out$", each))
    times = (re.findall(r"\d+\.\d+", gap.partition(",")[0]) for gap in gaps)
    return [(float(own[0]), float(own[-1])) for own in times]


def background(kind: str, samples: int, rng: np.random.Generator) -> np.ndarray:
    """Noise for FSDD's rate, relative to a speech level of 1."""
    if kind == "digital silence":
        return np.zeros(samples)
    if kind == "hiss":
        return 10 ** (-20 / 20) * rng.standard_normal(samples)
    if kind == "room tone":  # a rumble that swells and fades, over mains hum
        time = np.arange(samples) / FSDD_RATE
        noise = np.convolve(rng.standard_normal(samples), 0.9 ** np.arange(60), "same")
        noise *= 1 + 0.5 * np.sin(1.3 * time) * np.sin(0.37 * time)
        noise += np.sin(2 * np.pi * 100 * time)
    else:
        noise, rate = soundfile.read(next((CORPORA / "sounds").glob("*dishes*")))
        noise = np.resize(
            np.roll(soxr.resample(noise, rate, FSDD_RATE), rng.integers(samples)), samples
        )
    return 10 ** (-25 / 20) * noise / noise.std()


def word_list_error(folder: Path, kind: str, rounds: int, seed: int = 0, **config) -> float:
    """The mean distance in ms of the words' starts and ends from those of their takes."""
    rng, takes = np.random.default_rng(seed), defaultdict(list)
    for u in utterances(FSDD):
        takes[u.speaker, *u.words].append(u)
    order = rng.permutation(sorted({word for _, word in takes})).tolist() * rounds
    folder.mkdir(parents=True, exist_ok=True)
    rows, wanted = [], []
    for speaker in sorted({speaker for speaker, _ in takes}):
        spoken = [soundfile.read(takes[speaker, word].pop(seed).audio)[0] for word in order]
        pauses = [np.zeros(round(rng.uniform(1, 3) * FSDD_RATE)) for _ in range(len(order) + 1)]
        parts = [pauses[0], *chain(*zip(spoken, pauses[1:], strict=True))]
        wanted += [at / FSDD_RATE for at in accumulate(map(len, parts[:-1]))]
        samples = np.concatenate(parts) / np.concatenate(spoken).std()
        samples += background(kind, len(samples), rng)
        soundfile.write(
            path := folder / f"{speaker}.wav", samples / np.abs(samples).max(), FSDD_RATE
        )
        rows.append(Utterance(speaker, str(path), tuple(order), speaker))
    train(folder, corpus=manifest(folder / "corpus.csv", rows), **config)
    timed, _ = align(folder / "results" / "final", rows, folder)
    found = [time for u in rows for _, *times in timed[u.id] for time in times]
    if len(found) != len(wanted):
        return np.inf  # a word was left out
    return 1000 * np.abs(np.subtract(found, wanted)).mean()


def training_errors(folder: Path, recordings: int, lacking: float, split: str, **config) -> float:
    """Word errors in % after AN4's first 66 training speakers are joined; with 0, they are not.

    The other eight speakers are the dev data.
    """
    every = utterances(AN4)
    speakers = sorted({u.speaker for u in every if u.split == "train"})
    rows = sorted((u for u in every if u.speaker in speakers[:66]), key=lambda u: u.speaker)
    others = [u._replace(split="dev") for u in every if u.speaker in speakers[66:]]
    others += [u for u in every if u.split == split == "test"]
    folder.mkdir(parents=True, exist_ok=True)
    if recordings:
        rng, joined = random.Random(0), []
        for number, part in enumerate(np.array_split(range(len(rows)), recordings)):
            own = rows[part[0] : part[-1] + 1]
            join(own, path := folder / f"joined{number}.wav")
            text = (word for u in own if rng.random() >= lacking for word in u.words)
            joined.append(Utterance(path.stem, str(path), tuple(text), None, "train"))
        rows = joined
    corpus = manifest(folder / "corpus.csv", [u._replace(speaker=None) for u in rows + others])
    return train(folder, corpus=corpus, **config)[split]["word_error_rate"]


def training(work: Path, split: str) -> None:
    print("\n| Word errors on AN4, % | As cut | Joined | Joined, a tenth of the text missing |")
    print("|---|---|---|---|")
    small = {"recipe": "connected", "training": {"mixtures": [2, 4]}}
    for name, config in [
        ("connected, phones", small | {"lexicon": AN4_LEXICON}),
        ("connected, whole words", small),
        ("auto", {"lexicon": AN4_LEXICON}),
    ]:
        errors = (
            training_errors(work / f"{name} {count} {lacking}", count, lacking, split, **config)
            for count, lacking in [(0, 0), (3, 0), (3, FAULTY_SHARE)]
        )
        print(f"| {name} |", *(f"{each:.1f} |" for each in errors), flush=True)


def word_lists(work: Path) -> None:
    print("\n| Background | 10 words, ms off | 50 words, ms off |\n|---|---|---|")
    for kind in BACKGROUNDS:
        errors = (word_list_error(work / f"{kind} {rounds}", kind, rounds) for rounds in (1, 5))
        print(f"| {kind} |", *(f"{each:.0f} |" for each in errors), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--librispeech", nargs=2, metavar=("MANIFEST", "MODEL"))
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--only", choices=["alignment", "training", "lists"])
    options = parser.parse_args()
    work = options.work.absolute()
    if options.librispeech and options.only in (None, "alignment"):
        faulty_transcripts(work / "alignment", *options.librispeech, options.split, HOUR)
    if options.only in (None, "training"):
        training(work / "training", options.split)
    if options.only in (None, "lists"):
        word_lists(work / "lists")


if __name__ == "__main__":
    main()
