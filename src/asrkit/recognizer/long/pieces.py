"""A long recording as short pieces, each with its words, and the gaps between them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrkit.recognizer.long.placing import UNPLACED, Places

SHORTEST_PIECE, LONGEST_PIECE = 120, 1500  # frames
PAUSE = 10  # frames; one that was cut short has about 20, of which the words take some
SHORTEST_GAP = 50  # frames of unexplained sound; less is a breath or a click
MARGIN = 10  # frames that a piece keeps beside a gap
# Words that were not found are taken to be what is said there, if they fill it at a likely pace.
PACE_SLACK = 2.5
FEW_WORDS = 3  # so few such words stay in the piece of their neighbours


class Stretch(NamedTuple):
    """Frames and the words of the transcript that go with them. Either range may be empty."""

    frames: range
    words: range
    fits: bool  # whether the words were found there


def stretches(places: Places, at_pauses: bool = True) -> list[Stretch]:
    """Cut a recording, in order. Without `at_pauses`, it is cut only at its gaps."""
    places = _without_strays(places)
    found = np.flatnonzero(places.words[:, 0] != UNPLACED)
    words, frames = len(places.words), len(places.is_filler)
    if not len(found):
        return [Stretch(range(frames), range(words), False)]
    # A join lies before each word that was found, and after the last.
    opens = np.append(0, places.words[found, 1])
    closes = np.append(places.words[found, 0], frames)
    firsts, lasts = np.append(0, found + 1), np.append(found, words)
    elapsed = np.append(0, places.is_filler.cumsum())
    sound, passed = elapsed[closes] - elapsed[opens], lasts - firsts
    needed = passed * np.diff(places.words[found]).mean()
    # Quick speech may swallow a few words whole, so only more can be too many for their sound.
    has_room = (needed <= PACE_SLACK * sound) | (passed <= FEW_WORDS)
    is_filled = has_room & (sound < PACE_SLACK * needed + SHORTEST_GAP)
    is_gap = ~is_filled | (passed > FEW_WORDS)

    cut: list[Stretch] = []
    start = first = behind = 0

    def add_run(join: int, end: int, last: int) -> None:
        inner = np.arange(behind + 1, join)
        inner = inner[passed[inner] == 0]
        at, pauses = (opens[inner] + closes[inner]) // 2, closes[inner] - opens[inner]
        chosen = [*_cuts(at, pauses, start, end)] if at_pauses else []
        bounds = [(start, first), *((at[i], firsts[inner[i]]) for i in chosen), (end, last)]
        cut.extend(
            Stretch(range(a, b), range(i, j), True) for (a, i), (b, j) in pairwise(bounds) if i < j
        )

    for join in np.flatnonzero(is_gap).tolist():
        middle = (opens[join] + closes[join]) // 2
        end = min(opens[join] + MARGIN, middle) if join else 0
        add_run(join, end, firsts[join])
        start = max(closes[join] - MARGIN, middle) if join < len(found) else frames
        first, behind = lasts[join], join
        text = range(firsts[join], first)
        if is_filled[join]:
            cut.append(Stretch(range(end, start), text, False))
            continue
        if text:
            cut.append(Stretch(range(end, end), text, False))
        if sound[join] >= SHORTEST_GAP:
            cut.append(Stretch(range(end, start), range(first, first), False))
    add_run(len(found), frames, words)
    return cut


def _without_strays(places: Places) -> Places:
    """A few words that were found among others that were not have matched by chance."""
    words, is_filler = places.words.copy(), places.is_filler.copy()
    missed = np.flatnonzero(words[:, 0] == UNPLACED).tolist()
    for before, after in pairwise(missed):
        if 0 < after - before - 1 <= FEW_WORDS:
            is_filler[words[before + 1, 0] : words[after - 1, 1]] = True
            words[before + 1 : after] = UNPLACED
    return Places(words, is_filler)


def _cuts(at: np.ndarray, pauses: np.ndarray, start: int, end: int) -> Iterator[int]:
    """Choose among the joins at these frames: each full pause, or else the longest within reach.

    Pieces are then like the utterances of a cut corpus, and are normalised as those are.
    """
    while True:
        reach = min(start + LONGEST_PIECE, end - SHORTEST_PIECE)
        first, last = at.searchsorted([start + SHORTEST_PIECE, reach])
        if first == len(at) or end - start < 2 * SHORTEST_PIECE:
            return
        best = first + int(pauses[first : max(last, first + 1)].clip(max=PAUSE).argmax())
        if end - start <= LONGEST_PIECE and (best >= last or pauses[best] < PAUSE):
            return
        yield best
        start = at[best]
