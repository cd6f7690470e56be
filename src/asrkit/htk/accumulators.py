"""The statistics that `HERest -p` passes between runs. They fit one model set alone."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.formats.arrays import damaged
from asrkit.formats.audio import open_binary
from asrkit.formats.model_set import ModelSet
from asrkit.training.pass_statistics import PassStatistics, load_statistics, save_statistics
from asrkit.training.statistics import Statistics, add_up


def write_accumulators(path: Path, statistics: Statistics, models: ModelSet) -> None:
    save_statistics(path, PassStatistics(statistics.arrays(), models=_digest(models)))


def sum_accumulators(paths: Sequence[Path], models: ModelSet) -> Statistics:
    digest = _digest(models)

    def parts() -> Iterator[Statistics]:
        problems: list[Problem] = []
        seen = set()
        for path in paths:
            with noting(problems):
                if path.resolve() in seen:
                    raise InputError("is named twice, and would count twice; name it once", path)
                seen.add(path.resolve())
                yield _read(path, models, digest)
        raise_problems(problems)

    return add_up(parts())


def _read(path: Path, models: ModelSet, digest: str) -> Statistics:
    with open_binary(path) as file:
        if file.read(2) != b"PK":
            raise InputError(
                "is no accumulator file of asrkit, and HTK's own cannot be read; write it again"
                " with `asrkit HERest -p N`",
                path,
            )
    stats = load_statistics(path)
    if stats.models != digest:
        raise InputError(
            "was gathered with other models; give every `HERest -p` the same -H files and model"
            " list, and leave out the files of earlier passes",
            path,
        )
    arrays, components = stats.sums, len(models.component_weight)
    shapes = {
        "counts": (components,),
        "sums": (components, models.dimensions),
        "squares": (components, models.dimensions),
        "transitions": (sum(matrix.size for matrix in models.transitions) + 1,),
        "examples": (len(models.hmms),),
        "totals": (3,),
    }
    if {name: array.shape for name, array in arrays.items()} != shapes or not all(
        array.dtype == np.float64 and np.isfinite(array).all() for array in arrays.values()
    ):
        raise damaged(path)
    return Statistics(**arrays)


def _digest(models: ModelSet) -> str:
    digest = hashlib.sha256(repr(models.hmms).encode())
    for array in (
        models.means[models.component_mean],
        models.variances[models.component_variance],
        models.component_weight,
        models.state_start,
        *models.transitions,
    ):
        digest.update(array.tobytes())
    return digest.hexdigest()
