"""A model set as arrays for asrkit's own files: exact, fast and reproducible."""

from pathlib import Path

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.arrays import (
    SMALLEST,
    are_indices,
    are_names,
    damaged,
    holds,
    pack_json,
    unpack_json,
)
from asrkit.formats.model_set import Hmm, ModelSet
from asrkit.ragged import run_starts

VERSION = 1
_SUM_TOLERANCE = 0.01  # of probabilities
_REALS = ("means", "variances", "component_weight")
_INDICES = ("gaussian_mean", "gaussian_variance", "component_gaussian", "state_start")


def pack_models(models: ModelSet, path: Path) -> dict[str, np.ndarray]:
    """The arrays to write to `path`."""
    arrays = {name: np.asarray(getattr(models, name), np.float64) for name in _REALS}
    arrays |= {name: np.asarray(getattr(models, name), np.int64) for name in _INDICES}
    arrays["transitions"] = np.concatenate([m.ravel() for m in models.transitions], dtype=float)
    if models.variance_floor is not None:
        arrays["variance_floor"] = np.asarray(models.variance_floor, np.float64)
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError("was not written, because the models hold NaN or infinity", path)
    tables = {
        "version": VERSION,
        "kind": models.kind,
        "sizes": [len(matrix) for matrix in models.transitions],
        "hmms": [(name, list(map(int, states)), int(t)) for name, states, t in models.hmms],
        "names": {name: int(hmm) for name, hmm in models.names.items()},
        "macros": sorted((letter, int(i), name) for (letter, i), name in models.macros.items()),
    }
    return arrays | {"tables": pack_json(tables)}


def unpack_models(arrays: dict[str, np.ndarray], path: Path) -> ModelSet:
    try:
        tables = unpack_json(arrays["tables"])
        if tables["version"] != VERSION:
            message = f"has model format {tables['version']}, not {VERSION}; upgrade asrkit"
            raise InputError(message, path)
        models = _build(arrays, tables)
        if _consistent(models):
            return models
    except (KeyError, ValueError, TypeError, IndexError, RecursionError, OverflowError):
        pass
    raise damaged(path)


def _build(arrays: dict[str, np.ndarray], tables: dict) -> ModelSet:
    sizes = tables["sizes"]
    if not holds(arrays["transitions"], np.float64, (None,), 0, 1 + _SUM_TOLERANCE):
        raise ValueError
    matrices = np.split(arrays["transitions"], run_starts(np.square(sizes))[1:-1])
    return ModelSet(
        kind=tables["kind"],
        transitions=tuple(m.reshape(size, size) for m, size in zip(matrices, sizes, strict=True)),
        hmms=tuple(Hmm(name, tuple(states), matrix) for name, states, matrix in tables["hmms"]),
        names=dict(tables["names"]),
        variance_floor=arrays.get("variance_floor"),
        macros={(letter, index): name for letter, index, name in tables["macros"]},
        **{name: arrays[name] for name in _REALS + _INDICES},
    )


def _consistent(models: ModelSet) -> bool:
    """The kernels do not check bounds, so no index from a file may point outside its table."""
    return _gaussians_consistent(models) and _states_consistent(models) and _hmms_consistent(models)


def _gaussians_consistent(models: ModelSet) -> bool:
    floor, width = models.variance_floor, models.dimensions
    return (
        holds(models.means, np.float64, (None, width))
        and holds(models.variances, np.float64, (None, width), SMALLEST)
        and (floor is None or holds(floor, np.float64, (width,), 0))
        and holds(models.gaussian_mean, np.int64, (None,), 0, len(models.means) - 1)
        and holds(
            models.gaussian_variance,
            np.int64,
            models.gaussian_mean.shape,
            0,
            len(models.variances) - 1,
        )
    )


def _states_consistent(models: ModelSet) -> bool:
    weights, starts = models.component_weight, models.state_start
    return bool(
        holds(weights, np.float64, (None,), 0)
        and holds(
            models.component_gaussian, np.int64, weights.shape, 0, len(models.gaussian_mean) - 1
        )
        and holds(starts, np.int64, (None,), 0, len(weights))
        and (starts[0], starts[-1]) == (0, len(weights))
        and (np.diff(starts) > 0).all()
        and _are_ones(np.add.reduceat(weights, starts[:-1]))
    )


def _hmms_consistent(models: ModelSet) -> bool:
    hmms, matrices = models.hmms, models.transitions
    parts = {
        "s": models.state_count,
        "t": len(matrices),
        "m": len(models.gaussian_mean),
        "u": len(models.means),
        "v": len(models.variances),
    }
    return (
        bool(models.names)
        and are_names(
            [models.kind, *models.names, *models.macros.values(), *(h.name for h in hmms)]
        )
        and are_indices(models.names.values(), len(hmms))
        and are_indices((state for hmm in hmms for state in hmm.states), models.state_count)
        and are_indices((hmm.transitions for hmm in hmms), len(matrices))
        and all(are_indices([index], parts[letter]) for letter, index in models.macros)
        and all(len(matrices[hmm.transitions]) == len(hmm.states) + 2 > 2 for hmm in hmms)
        # Nothing enters the entry state or leaves the exit state.
        and not np.concatenate([edge for m in matrices for edge in (m[:, 0], m[-1])]).any()
        and _are_ones(np.concatenate([matrix[:-1].sum(axis=1) for matrix in matrices]))
    )


def _are_ones(sums: np.ndarray) -> bool:
    return bool((abs(sums - 1) <= _SUM_TOLERANCE).all())
