"""What the tiers of an annotation hold, as their names tell."""

import re
from collections.abc import Iterable
from typing import NamedTuple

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
