"""What the tiers of an annotation hold, as their names tell."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple
from unicodedata import east_asian_width

from asrkit.formats.textgrid import Interval

Tiers = Mapping[str, list[Interval]]

WORD_TIERS = ("words", "word", "text", "transcript")
TELLING_INTERVALS = 5
LONGEST_WORD = 4  # in Chinese or Japanese characters, which are written with no spaces
_NO_SPEECH = re.compile(
    r"(?<![a-z])(?:notes?|comments?|remarks?|transl[a-z]*|gloss[a-z]*|noises?|background|events?"
    r"|gestures?|gaze|topics?|tones?|syllables?|pos|ipa)(?![a-z])",
    re.IGNORECASE,
)
_LEVELS = {
    "words": r"words?|wrd|ort-mau",
    "phones": r"phones?|phonemes?|phn|phon|segments?|mau",
}
# `words`; or with a speaker, `Ann - words` as aligners write it and `words@Ann` as ELAN does.
_NAMES = [
    (level, re.compile(form.format(names), re.IGNORECASE))
    for level, names in _LEVELS.items()
    for form in (r"(?:{})()", r"(.+?)(?: - |[-_: ])(?:{})", r"(?:{})(?: - |[-_@])(.+)")
]


class MarkTiers(NamedTuple):
    """The names of one speaker's tiers."""

    words: str | None = None
    phones: str | None = None


def is_word(text: str) -> bool:
    """Whether an interval holds at most one word, and not a sentence."""
    wide = 0 if text.isascii() else sum(east_asian_width(each) == "W" for each in text)
    return len(text.split()) <= 1 and wide <= LONGEST_WORD


def tier_name(speaker: str | None, level: str) -> str:
    """Name the tier of a speaker's `words` or `phones`, as the Montreal Forced Aligner does."""
    return f"{speaker} - {level}" if speaker else level


def mark_tiers(names: Iterable[str]) -> dict[str | None, MarkTiers]:
    """Find each speaker's tiers of words and phones, in order. Plain ones have the speaker None."""
    found: dict[str | None, dict[str, str]] = {}
    for name in names:
        for level, pattern in _NAMES:
            if match := pattern.fullmatch(name):
                found.setdefault(match[1] or None, {}).setdefault(level, name)
                break
    return {speaker: MarkTiers(**levels) for speaker, levels in found.items()}


def word_tier_name(names: Collection[str]) -> str:
    """Choose the tier that holds a lone speaker's transcript, or name the one that would."""
    named = (name for wanted in WORD_TIERS for name in names if name.lower() == wanted)
    return next(named, next(iter(names)) if len(names) == 1 else WORD_TIERS[0])


def speech_tiers(tiers: Tiers) -> tuple[dict[str, str], list[str]]:
    """Give the tier of each speaker in order, and the tiers with text that are taken for no speech.

    A lone speaker is "". Tiers of words or phones are never taken for further speakers.
    """
    used = [name for name, intervals in tiers.items() if any(text for _, _, text in intervals)]
    marks = mark_tiers(tiers)
    marked = {name for own in marks.values() for name in own}
    words = {who or "": own.words for who, own in marks.items() if own.words}
    if any(who and name in used for who, name in words.items()):
        others = [name for name in used if name not in marked and name not in words]
        return {who: who if who in used else name for who, name in words.items()}, others
    if len(tiers) == 1 or any(name.lower() in WORD_TIERS for name in used):
        return {"": word_tier_name(used or tiers)}, []
    if words.get("") in used:
        return {"": words[""]}, []
    speakers, others, timings = [], [], set()
    for name in (name for name in tiers if name not in marked):
        timing = tuple((start, end) for start, end, text in tiers[name] if text)
        # Two people do not start and stop together again and again; a translation does.
        if _NO_SPEECH.search(name) or (len(timing) >= TELLING_INTERVALS and timing in timings):
            others += [name] * bool(timing)
        else:
            speakers.append(name)
            timings.add(timing)
    if len(speakers) == 1:
        return {"": speakers[0]}, others
    return {name: name for name in speakers} or words, others
