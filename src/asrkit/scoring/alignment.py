"""The cheapest alignment of two word strings, with HTK's costs and its choice among ties."""

from collections.abc import Sequence
from typing import NamedTuple

from asrkit.errors import InputError

Pair = tuple[str | None, str | None]

CELL_LIMIT = 1 << 30  # Reference words times hypothesis words; a byte each.
_MATCH, _DELETE, _INSERT = range(3)


class Costs(NamedTuple):
    """Of equally cheap last steps, a match or substitution wins, then a deletion."""

    substitution: int
    gap: int  # An insertion or a deletion.
    deletion_first: bool = False


HTK_COSTS = Costs(10, 7)
NIST_COSTS = Costs(4, 3, deletion_first=True)


def align_words(
    reference: Sequence[str], hypothesis: Sequence[str], costs: Costs = HTK_COSTS
) -> list[Pair]:
    """(reference word, hypothesis word) in order, with None across from an unmatched word."""
    i, j = len(reference), len(hypothesis)
    pairs: list[Pair] = []
    # Ties are settled from the end, so a common ending can be set aside, but not a common start.
    while i and j and reference[i - 1] == hypothesis[j - 1] and not costs.deletion_first:
        i, j = i - 1, j - 1
        pairs.append((reference[i], hypothesis[j]))
    if i * j > CELL_LIMIT:
        raise InputError(f"cannot align {i} words with {j} in one utterance; split it into parts")
    moves = _moves(reference[:i], hypothesis[:j], costs) if i and j else []
    while i or j:
        move = moves[i - 1][j - 1] if i and j else _DELETE if i else _INSERT
        i, j = i - (move != _INSERT), j - (move != _DELETE)
        pairs.append(
            (None if move == _INSERT else reference[i], None if move == _DELETE else hypothesis[j])
        )
    return pairs[::-1]


def _moves(reference: Sequence[str], hypothesis: Sequence[str], costs: Costs) -> list[bytes]:
    """The last step of the best alignment of each pair of non-empty prefixes.

    A row's costs are kept less `gap` times the column, so insertions are free.
    """
    import numpy as np  # not needed for a hypothesis that is right, and slow to import

    substitution, gap, deletion_first = costs
    ids = {word: index for index, word in enumerate(hypothesis)}
    heard = np.array([ids[word] for word in hypothesis], np.int32)
    row = np.zeros(len(heard) + 1, np.int32)
    moves = []
    for word in reference:
        match = row[:-1] + (heard != ids.get(word, -1)) * np.int32(substitution) - gap
        row += gap
        deletion = row[1:].copy()
        np.minimum(match, deletion, out=row[1:])
        np.minimum.accumulate(row, out=row)
        steps = np.where(deletion == row[1:], np.uint8(_DELETE), np.uint8(_INSERT))
        steps[(match == row[1:]) & (match + deletion_first <= deletion)] = _MATCH
        moves.append(steps.tobytes())
    return moves
