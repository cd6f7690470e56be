"""`asrkit train --from`: words taught by five takes, and a minute of a new speaker.

    python benchmarks/adaptation.py WORK_FOLDER [words] [speakers] [--gaussians]

No design was chosen on these words or these speakers. Finished runs in the folder are reused.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

import soundfile
from tasks import FSDD_UNSEEN, commands, manifest, train, utterances

import asrkit
from asrkit.scoring.scores import score

TAUGHT, TAKES, DRAWS = ("left", "off", "stop"), 5, 2
ADAPTATION_SECONDS = 60


def trained(folder, rows, **config):
    folder.mkdir(parents=True, exist_ok=True)
    train(folder, corpus=manifest(folder / "corpus.csv", rows), **config)
    return folder / "results" / "final"


def shares_right(folder, rows):
    """The percentage that `recognize` gets right, and that `listen` also accepts."""
    model = asrkit.load_model(folder)
    heard = [model.recognize(row.audio).words for row in rows]
    threshold = model.engine.recognizer.calibration.threshold
    right = [own for own, row in zip(heard, rows, strict=True) if _texts(own) == row.words]
    accepted = [own for own in right if own[0].confidence >= threshold]
    return f"{100 * len(right) / len(rows):.1f} | {100 * len(accepted) / len(rows):.1f}"


def _texts(words):
    return tuple(word.text for word in words)


def words(work, encoder):
    """The takes come from training speakers, and every test take from other speakers."""
    rows = commands()
    old = [row for row in rows if row.words[0] not in TAUGHT]
    base = trained(work / "base", [row for row in old if row.split == "train"], encoder=encoder)
    old = [row for row in old if row.split == "test"]
    print("| Word | Takes by | Heard | Accepted | Old words heard | Accepted |\n|" + "---|" * 6)
    print(f"| none | | | | {shares_right(base, old)} |", flush=True)
    draw = random.Random(0)
    for word in TAUGHT:
        own, by_speaker = [row for row in rows if row.words == (word,)], defaultdict(list)
        for row in own:
            if row.split == "train":
                by_speaker[row.speaker].append(row)
        speakers = [*by_speaker.values()]
        sets = [("five", [*map(draw.choice, draw.sample(speakers, TAKES))]) for _ in range(DRAWS)]
        sets.append(("one", draw.choice([s for s in speakers if len(s) >= TAKES])[:TAKES]))
        for number, (voices, takes) in enumerate(sets):
            model = trained(work / f"{word}-{number}", takes, **{"from": str(base)})
            new = shares_right(model, [row for row in own if row.split == "test"])
            print(f"| {word} | {voices} | {new} | {shares_right(model, old)} |", flush=True)


def speakers(work):
    """Each test speaker's first minute adapts the model, and the rest is recognised."""
    rows = utterances(FSDD_UNSEEN)
    base = trained(work / "base", [row for row in rows if row.split != "test"])
    print("| Speaker | Words | Errors one by one | In a batch | One by one, adapted |")
    print("|" + "---|" * 5)
    for speaker in sorted({row.speaker for row in rows if row.split == "test"}):
        own = [row._replace(split="train") for row in rows if row.speaker == speaker]
        own.sort(key=lambda row: int(Path(row.audio).stem.rpartition("_")[2]))
        takes, seconds = [], 0.0
        while (seconds := seconds + soundfile.info(own[0].audio).duration) <= ADAPTATION_SECONDS:
            takes.append(own.pop(0))
        adapted = trained(work / speaker, takes, **{"from": str(base)})
        before, after = asrkit.load_model(base), asrkit.load_model(adapted)
        audio, said = [row.audio for row in own], [row.words for row in own]
        ways = map(before.recognize, audio), before.recognize_speaker(audio)
        errors = [
            score(zip(said, (_texts(each.words) for each in heard), strict=True)).errors
            for heard in (*ways, map(after.recognize, audio))
        ]
        print(f"| {speaker} | {len(own)} | {' | '.join(map(str, errors))} |", flush=True)


if __name__ == "__main__":
    work, asked = Path(sys.argv[1]).resolve(), sys.argv[2:]
    parts = {"words", "speakers"}.intersection(asked) or {"words", "speakers"}
    if "words" in parts:
        encoder = None if "--gaussians" in asked else "whisper-tiny"
        words(work / (encoder or "gaussians"), encoder)
    if "speakers" in parts:
        speakers(work / "speakers")
