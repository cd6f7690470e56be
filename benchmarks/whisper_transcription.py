"""Word errors of Whisper's own transcription on the test sets, with its text read favourably.

ASRKIT_SHARED=... python benchmarks/whisper_transcription.py --work DIR

It needs torch and transformers beside asrkit. A word counts as right if it sounds like the one
that was said. A number, or a run of letters, is read in whichever way makes the fewest errors.
"""

import argparse
import json
import re
from functools import cache
from pathlib import Path

import soundfile
import soxr
import tasks

from asrkit.scoring.scores import score

REPOSITORY, BATCH = "openai/whisper-tiny", 16
SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"}
ORDINALS |= {"nine": "ninth", "twelve": "twelfth", "twenty": "twentieth", "thirty": "thirtieth"}


def transcribe(rows) -> list[str]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    processor = WhisperProcessor.from_pretrained(REPOSITORY)
    model, texts = WhisperForConditionalGeneration.from_pretrained(REPOSITORY), []
    for first in range(0, len(rows), BATCH):
        read = (soundfile.read(row.audio) for row in rows[first : first + BATCH])
        audio = [soxr.resample(samples, rate, 16000) for samples, rate in read]
        features = processor(audio, sampling_rate=16000, return_tensors="pt").input_features
        most = 8 + round(12 * max(map(len, audio)) / 16000)
        tokens = model.generate(features, language="en", task="transcribe", max_new_tokens=most)
        texts += processor.batch_decode(tokens, skip_special_tokens=True)
    return texts


def cardinal(number: int) -> list[str]:
    for size, name in (1000, "thousand"), (100, "hundred"):
        if number >= size:
            rest = number % size
            return [*cardinal(number // size), name, *(cardinal(rest) if rest else [])]
    if number < 20:
        return [SMALL[number]]
    return [TENS[number // 10 - 2], *([SMALL[number % 10]] if number % 10 else [])]


def readings(token: str) -> list[list[str]]:
    if not token[0].isdigit():
        return [[token], [*token], *([["rub", "out"]] if token == "rubout" else [])]
    digits = re.sub(r"\D", "", token)
    *front, last = whole = cardinal(int(digits) % 1_000_000)
    if digits != token:
        return [[*front, ORDINALS.get(last, f"{last}th")]]
    singly = [SMALL[int(digit)] for digit in digits]
    pairs = [word for pair in re.findall(r"\d\d?", digits) for word in cardinal(int(pair))]
    return [singly, ["oh" if word == "zero" else word for word in singly], whole, pairs]


@cache
def sounds() -> dict[str, str]:
    lines = (tasks.CORPORA / "english" / "cmudict.dict").read_text().splitlines()
    entries = (line.partition(" #")[0].partition(" ") for line in lines)
    return {word: re.sub(r"\d", "", phones) for word, _, phones in entries} | {"a": "EY"}


def fewest_errors(said, text: str) -> int:
    def errors(chosen) -> int:
        heard = [word for words in chosen for word in words]
        both = ([sounds().get(word, word) for word in words] for words in (reference, heard))
        return score([tuple(both)]).errors

    reference = " ".join(said).lower().split()
    text = re.sub(r"rub\W*out", "rubout", re.sub(r"(?<=\d),(?=\d{3})", "", text.lower()))
    options = [*map(readings, re.findall(r"\d+(?:st|nd|rd|th)?|[a-z']+", text))]
    chosen = [each[0] for each in options]
    for place, own in [*enumerate(options)] * 2:
        chosen[place] = min(
            own, key=lambda words: errors([*chosen[:place], words, *chosen[place + 1 :]])
        )
    return errors(chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="keeps the transcriptions")
    (work := parser.parse_args().work).mkdir(parents=True, exist_ok=True)
    corpora = {
        "AN4": tasks.utterances(tasks.AN4),
        "FSDD unseen speakers": tasks.utterances(tasks.FSDD_UNSEEN),
        "commands, every fourth take": [x for x in tasks.commands() if x.split == "test"][::4],
    }
    for title, corpus in corpora.items():
        rows, path = [row for row in corpus if row.split == "test"], work / f"{title}.json"
        if not path.exists():
            path.write_text(json.dumps(transcribe(rows)))
        errors = sum(map(fewest_errors, (row.words for row in rows), json.loads(path.read_text())))
        words = sum(len(row.words) for row in rows)
        print(f"| {title} | {100 * errors / words:.1f} | {errors} of {words} |", flush=True)


if __name__ == "__main__":
    main()
