"""Which phones each letter of a lexicon's words stands for, found by EM."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from asrkit.kernels.graphones import Entries, align_graphones
from asrkit.ragged import run_starts, take_runs

ROUNDS = 5
LONGEST_RUN = 8
_OTHER_LENGTH = 0.1  # the first weight of a run that is not one phone long
# Past this many slots, as with Chinese, letters' rows overlap. Few slots are used, so few clash.
_SLOTS = 4_194_301

Entry = tuple[str, tuple[str, ...]]  # letters and phones


class Aligned(NamedTuple):
    graphones: list[Entry]  # in the order of their letters
    text: np.ndarray  # the graphone of each letter, entry after entry
    starts: np.ndarray  # of the entries in `text`


def align_entries(entries: Sequence[Entry]) -> Aligned:
    """Entries with too many phones for their letters, such as abbreviations, are left out."""
    spelling = "".join([letters for letters, _ in entries])
    codes = np.frombuffer(spelling.encode("utf-32-le", "surrogatepass"), np.uint32)
    letter = np.unique(codes, return_inverse=True)[1]
    places = list(chain.from_iterable([("", *phones) for _, phones in entries]))
    first_letter = run_starts([len(letters) for letters, _ in entries])
    first_place = run_starts([len(phones) + 1 for _, phones in entries])
    # Twice the mean count of phones for a letter.
    longest = min(max(2, round(2 * (len(places) - len(entries)) / len(letter))), LONGEST_RUN)
    run = _numbered_runs(places, longest)
    runs = int(run.max()) + 1
    lengths = _run_lengths(Entries(first_letter, letter * runs % _SLOTS, first_place, run))

    kept = np.flatnonzero(np.minimum.reduceat(lengths, first_letter[:-1]) >= 0)
    owner, position = take_runs(first_letter, kept)
    starts, lengths = run_starts(np.diff(first_letter)[kept]), lengths[position]
    before = run_starts(lengths)
    place = before[1:] + (first_place[kept] - before[starts[:-1]])[owner]
    keys = letter[position] * runs + run[place, lengths]
    _, example, text = np.unique(keys, return_index=True, return_inverse=True)
    graphones = [
        (spelling[position[each]], tuple(places[place[each] + 1 - lengths[each] : place[each] + 1]))
        for each in example
    ]
    return Aligned(graphones, text, starts)


def _numbered_runs(places: list[str], longest: int) -> np.ndarray:
    """For each place and length, a number for the run of phones that ends there."""
    ids = {phone: index for index, phone in enumerate(dict.fromkeys(places))}
    phone = np.fromiter(map(ids.__getitem__, places), np.int64, len(places))
    run = np.zeros((len(places), longest + 1), np.int64)
    for length in range(1, longest + 1):
        keys = np.roll(run[:, length - 1], 1) * len(ids) + phone
        run[:, length] = run.max() + 1 + np.unique(keys, return_inverse=True)[1]
    return run


def _run_lengths(entries: Entries) -> np.ndarray:
    weight = np.full(entries.row.max() + entries.run.max() + 1, _OTHER_LENGTH)
    weight[np.unique(entries.row)[:, None] + np.unique(entries.run[:, 1])] = 1.0
    lengths = np.empty(len(entries.row), np.int64)
    shape = np.diff(entries.first_letter).max() + 1, np.diff(entries.first_place).max()
    for _ in range(ROUNDS):
        counts = np.zeros(len(weight))
        align_graphones(entries, weight, counts, lengths, np.empty(shape), np.empty(shape))
        weight = counts / max(counts.sum(), 1)
    return lengths
