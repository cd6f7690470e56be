"""The boundary model: a small Gaussian for each state of each phone, and learnt offsets."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from asrkit.formats.arrays import (
    SMALLEST,
    are_names,
    damaged,
    holds,
    pack_json,
    read_arrays,
    unpack_json,
    write_arrays,
)
from asrkit.ragged import run_starts

MOST_STATES = 12


@dataclass(frozen=True, eq=False)
class BoundaryModel:
    """Arrays by phone have one more row, which stands for any phone that is not listed.

    A phone's first state is shifted by the phone before it, and its last by the phone after it.
    """

    phones: tuple[str, ...]
    states: np.ndarray  # int64, by phone
    means: np.ndarray  # float32 (states of all phones, dimensions)
    variances: np.ndarray
    stay: np.ndarray  # float32: the probability of each state's self-loop
    shifts: np.ndarray  # float32: a row for each phone before, for each phone after, and for none
    offsets: np.ndarray  # float32, by the phones on each side: the frames added to a boundary

    @cached_property
    def state_starts(self) -> np.ndarray:
        return run_starts(self.states)


_ARRAYS = [field.name for field in fields(BoundaryModel)[1:]]


def save_boundary_model(path: Path, model: BoundaryModel) -> None:
    arrays = {name: getattr(model, name) for name in _ARRAYS}
    write_arrays(path, arrays | {"phones": pack_json(model.phones)})


def load_boundary_model(path: Path, statics: int) -> BoundaryModel:
    """`statics` is the number of static features in the frames that it is to be used on."""
    arrays = read_arrays(path)
    try:
        model = BoundaryModel(
            tuple(unpack_json(arrays["phones"])), *map(arrays.__getitem__, _ARRAYS)
        )
    except (KeyError, TypeError, ValueError):
        raise damaged(path) from None
    phones, width = len(model.phones) + 1, 2 * statics
    if not (
        are_names(model.phones)
        and holds(model.states, np.int64, (phones,), 1, MOST_STATES)
        and holds(model.means, np.float32, (model.states.sum(), width), -1e6, 1e6)
        and holds(model.variances, np.float32, model.means.shape, SMALLEST**0.5)
        and holds(model.stay, np.float32, model.means.shape[:1], 0.01, 0.99)
        and holds(model.shifts, np.float32, (2 * phones + 1, width), -1e6, 1e6)
        and holds(model.offsets, np.float32, (phones, phones))
    ):
        raise damaged(path)
    return model
