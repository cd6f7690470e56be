"""Pairing the boundaries of an alignment with those that someone has marked."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from asrkit.formats.utterance import Segment
from asrkit.scoring.alignment import Costs, align_words

CLOSE_SECONDS = 0.02
_EDIT_COSTS = Costs(1, 1)
_PAUSE = ""
_LEAST_PAUSE_SECONDS = 0.001
_BLOCK_WORDS = 100  # phones are paired so many words at a time, which keeps the cost linear


class Tiers(NamedTuple):
    """One speaker's words and phones in one recording. Either may be empty."""

    words: Sequence[Segment]
    phones: Sequence[Segment]


class Boundary(NamedTuple):
    """The start or the end of an aligned word or phone, beside its mark."""

    item: int  # its place in the aligned tier
    is_end: bool
    error: float  # the aligned time less the marked one, in seconds


class Errors(NamedTuple):
    boundaries: int
    mean_ms: float  # of the absolute differences
    close: float  # the share within `CLOSE_SECONDS`


def summarise(boundaries: Sequence[Boundary]) -> Errors:
    sizes, count = [abs(each.error) for each in boundaries], max(1, len(boundaries))
    close = sum(size <= CLOSE_SECONDS + 1e-9 for size in sizes)
    return Errors(len(sizes), 1000 * sum(sizes) / count, close / count)


def word_boundaries(marked: Tiers, aligned: Tiers) -> list[Boundary]:
    """Both ends of each word that the two have in common, whatever its case and punctuation."""
    boundaries = []
    for i, j in _same_words(marked, aligned):
        own, found = marked.words[i], aligned.words[j]
        boundaries.append(Boundary(j, False, found.start - own.start))
        boundaries.append(Boundary(j, True, found.end - own.end))
    return boundaries


def phone_boundaries(marked: Tiers, aligned: Tiers) -> list[Boundary]:
    """A start counts if the phone before is paired too, and an end if a marked pause follows."""
    own, found, boundaries = marked.phones, aligned.phones, []
    pairs = [*_phone_pairs(marked, aligned)]
    for before, (i, j) in pairwise([(-1, -1), *pairs]):
        if before == (i - 1, j - 1):
            boundaries.append(Boundary(j, False, found[j].start - own[i].start))
        if i + 1 == len(own) or own[i + 1].start > own[i].end + _LEAST_PAUSE_SECONDS:
            boundaries.append(Boundary(j, True, found[j].end - own[i].end))
    return boundaries


def translated(marked: Sequence[Tiers], aligned: Sequence[Tiers]) -> list[Tiers]:
    """Put marked phones into the alignments' labels, by what each label mostly overlaps.

    Labels for pauses drop out. Neighbours that become one label, as a closure and its release do,
    are joined.
    """
    overlaps: dict[str, Counter[str]] = defaultdict(Counter)
    for own, found in zip(marked, aligned, strict=True):
        for name, other, microseconds in _overlaps(own.phones, found.phones):
            overlaps[name][other] += microseconds
    known = {_without_stress(phone.name) for each in aligned for phone in each.phones}
    meaning = {
        name: bare if (bare := _without_stress(name)) in known else others.most_common(1)[0][0]
        for name, others in overlaps.items()
    }
    return [each._replace(phones=_renamed(each.phones, meaning)) for each in marked]


def _overlaps(
    marked: Sequence[Segment], aligned: Sequence[Segment]
) -> Iterator[tuple[str, str, int]]:
    starts, ends = [each.start for each in aligned], [each.end for each in aligned]
    for start, end, name in marked:
        left = end - start
        for other in aligned[bisect_right(ends, start) : bisect_left(starts, end)]:
            left -= (shared := min(end, other.end) - max(start, other.start))
            yield name, _without_stress(other.name), round(1e6 * shared)
        yield name, _PAUSE, round(1e6 * left)


def _renamed(phones: Sequence[Segment], meaning: dict[str, str]) -> list[Segment]:
    renamed: list[Segment] = []
    for before, (start, end, name) in pairwise([Segment(0, 0, _PAUSE), *phones]):
        if meaning[name] == _PAUSE:
            continue
        is_next = start < before.end + _LEAST_PAUSE_SECONDS
        differs = _without_stress(name) != _without_stress(before.name)
        if is_next and differs and meaning.get(before.name) == meaning[name]:
            start = renamed.pop().start
        renamed.append(Segment(start, end, meaning[name]))
    return renamed


def _without_stress(phone: str) -> str:
    """Case stays, since it tells phones apart in SAMPA."""
    return phone.rstrip("012") or phone


def _plain(word: str) -> str:
    folded = unicodedata.normalize("NFKC", word).casefold()
    return "".join(char for char in folded if unicodedata.category(char)[0] != "P") or folded


def _same_words(marked: Tiers, aligned: Tiers) -> list[tuple[int, int]]:
    own, found = ([_plain(word.name) for word in each.words] for each in (marked, aligned))
    return [(i, j) for i, j in _pairs(own, found) if own[i] == found[j]]


def _phone_pairs(marked: Tiers, aligned: Tiers) -> Iterator[tuple[int, int]]:
    cuts, sides = _same_words(marked, aligned)[_BLOCK_WORDS::_BLOCK_WORDS], []
    for side, (words, phones) in enumerate((marked, aligned)):
        middles = [(each.start + each.end) / 2 for each in phones]
        inner = (bisect_left(middles, words[cut[side]].start) for cut in cuts)
        names = [_without_stress(each.name) for each in phones]
        sides.append([(a, names[a:b]) for a, b in pairwise([0, *inner, len(phones)])])
    for (first, own), (other, found) in zip(*sides, strict=True):
        yield from ((first + i, other + j) for i, j in _pairs(own, found))


def _pairs(marked: Sequence[str], aligned: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of the labels that edit distance matches or substitutes."""
    i = j = 0
    for own, found in align_words(marked, aligned, _EDIT_COSTS):
        if own is not None and found is not None:
            yield i, j
        i, j = i + (own is not None), j + (found is not None)
