"""Make the two synthetic demo corpora with espeak-ng: python data/synthesize.py [FOLDER]"""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr

from asrkit.formats.files import write_bytes, write_text
from asrkit.formats.htk.labels import TIME_UNITS_PER_SECOND, Label, write_labels
from asrkit.formats.manifest import write_manifest
from asrkit.formats.utterance import Utterance

SEED = 1
RATE = 8000
# espeak-ng's plain Mandarin voice reads most of these characters as English; this takes pinyin.
MANDARIN = "cmn-latn-pinyin"
PINYIN = {
    "零": "ling2", "一": "yi1", "二": "er4", "三": "san1", "四": "si4",
    "五": "wu3", "六": "liu4", "七": "qi1", "八": "ba1", "九": "jiu3",
}  # fmt: skip
VOICES = {
    "train": [
        "m1", "m2", "m3", "m5", "m6", "m7", "f1", "f2", "f4", "f5",
        "Andy", "Annie", "linda", "max", "paul", "steph",
    ],
    "test": ["m4", "f3", "Michael", "belinda"],
}  # fmt: skip
STRINGS_PER_VOICE = 10
ISOLATED_TAKES = {"train": 5, "test": 10}

Random = np.random.Generator


def speak(text: str, voice: str, speed: int, pitch: int) -> np.ndarray:
    """At unit RMS, and trimmed, so that its ends are the ends of the speech."""
    command = ["espeak-ng", "--stdout", "-a", "50", "-v", voice, "-s", str(speed), "-p", str(pitch)]
    wav = subprocess.run([*command, text], check=True, capture_output=True).stdout
    samples, rate = soundfile.read(io.BytesIO(wav))
    samples = soxr.resample(samples, rate, RATE)
    loud = np.flatnonzero(np.abs(samples) > 0.01 * np.abs(samples).max())
    return unit_level(samples[loud[0] : loud[-1] + 1])


def unit_level(samples: np.ndarray) -> np.ndarray:
    return samples / np.sqrt(np.mean(samples**2))


def pause(random: Random, shortest: float, longest: float) -> np.ndarray:
    return np.zeros(round(random.uniform(shortest, longest) * RATE))


def record(path: Path, parts: list[np.ndarray], random: Random) -> None:
    """Add noise of a random colour 15 to 30 dB below the speech, and save at a random level."""
    speech = np.concatenate(parts)
    colour = random.uniform(0, 0.9) ** np.arange(32)
    noise = unit_level(np.convolve(random.standard_normal(len(speech)), colour, "same"))
    mixed = speech + noise * 10 ** (-random.uniform(15, 30) / 20)
    samples = np.rint(mixed * 32768 * 10 ** (random.uniform(-42, -28) / 20)).astype(np.int16)
    encoded = io.BytesIO()
    soundfile.write(encoded, samples, RATE, format=path.suffix[1:])
    write_bytes(path, encoded.getvalue())


def digit_string(words: list[str], voice: str, random: Random) -> list[np.ndarray]:
    """Runs of digits spoken without a break, and pauses between the runs."""
    speed, pitch = random.integers(160, 221), random.integers(35, 66)
    parts = [pause(random, 0.15, 0.35)]
    while words:
        length = random.integers(1, 6)
        run, words = words[:length], words[length:]
        parts.append(speak(" ".join(map(PINYIN.get, run)), f"{MANDARIN}+{voice}", speed, pitch))
        parts.append(pause(random, 0.03, 0.25) if words else pause(random, 0.15, 0.35))
    return parts


def make_digits(folder: Path, random: Random) -> None:
    utterances = []
    for split, voices in VOICES.items():
        for voice in voices:
            for take in range(STRINGS_PER_VOICE):
                words = random.choice(list(PINYIN), random.integers(2, 8)).tolist()
                speaker = f"voice-{voice.lower()}"
                audio = folder / "audio" / f"{speaker}-{take}.flac"
                record(audio, digit_string(words, voice, random), random)
                utterances.append(Utterance(audio.stem, str(audio), tuple(words), speaker, split))
    write_manifest(folder / "manifest.csv", utterances)
    entries = [f"{word} {syllable[:-1]} sp\n" for word, syllable in PINYIN.items()]
    write_text(folder / "lexicon.txt", "".join(entries) + "SILENCE [] sil\n")
    grammar = f"$digit = {' | '.join(PINYIN)};\n( SILENCE < $digit > SILENCE )\n"
    write_text(folder / "grammar.txt", grammar)


def make_isolated(folder: Path, random: Random) -> None:
    """One voice, like a person who records their own commands."""
    takes = [split for split, count in ISOLATED_TAKES.items() for _ in range(count)]
    for word in "yes", "no":
        for take, split in enumerate(takes, 1):
            spoken = speak(word, "en-us", random.integers(130, 181), random.integers(35, 66))
            parts = [pause(random, 0.2, 0.4), spoken, pause(random, 0.2, 0.4)]
            audio = folder / split / f"{word}_{take:02}.wav"
            record(audio, parts, random)
            times = (np.cumsum([0, *map(len, parts)]) * TIME_UNITS_PER_SECOND // RATE).tolist()
            labels = map(Label, ["sil", word, "sil"], times, times[1:])
            write_labels(audio.with_suffix(".lab"), labels)


if __name__ == "__main__":
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent).absolute()
    make_digits(root / "demo", np.random.default_rng(SEED))
    make_isolated(root / "demo-isolated", np.random.default_rng(SEED))
