"""Where the words under a spectrogram go, so that each can be read whole on a phone."""

from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import east_asian_width

# In percent of the narrowest picture: a capital letter, and the space around a word.
_LETTER, _PADDING = 2.7, 2.0


class WordLabel(NamedTuple):
    start: float  # in percent of the picture's width
    end: float
    line: int
    grows_left: bool  # since it would pass the picture's right edge


def text_width(text: str) -> float:
    return _PADDING + _LETTER * sum(1 + (east_asian_width(each) in "WF") for each in text)


def place_labels(words: Iterable[tuple[str, float, float]]) -> list[WordLabel]:
    """Put each word, given with its start and end, on the first line that has room for it."""
    filled: dict[int, float] = {}
    labels = []
    for text, start, end in words:
        width = max(text_width(text), end - start)
        grows_left = start + width > 100
        left = 100 - width if grows_left else start
        line = next((line for line, right in filled.items() if right <= left + 0.01), len(filled))
        filled[line] = left + width
        labels.append(WordLabel(start, end, line, grows_left))
    return labels
