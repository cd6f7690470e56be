"""From model files to a checked model set."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from asrkit.errors import Problem, raise_problems
from asrkit.formats.files import MEGABYTE, read_bytes
from asrkit.formats.htk.hmmdefs.numbers import parse_rows
from asrkit.formats.htk.hmmdefs.parsing import SUM_TOLERANCE, Array, Definitions
from asrkit.formats.htk.hmmdefs.tokens import FLOOR_MACRO, Source
from asrkit.formats.model_set import ModelSet, without_unused
from asrkit.ragged import run_starts

MAX_BYTES = 1024 * MEGABYTE
MAX_PROBLEMS = 100
_FLOAT = np.finfo(np.float32)  # HTK's numbers


def read_models(paths: Sequence[Path], names: dict[str, str] | None = None) -> ModelSet:
    """Read files in any order. `names` maps logical to physical names; None takes every model."""
    return assemble(read_definitions(paths), names)


def read_definitions(paths: Iterable[Path]) -> Definitions:
    definitions = Definitions()
    for path in dict.fromkeys(paths):
        add_file(definitions, path, path.name)
    return definitions


def add_file(definitions: Definitions, path: Path, default_name: str) -> None:
    definitions.add(Source(path, read_bytes(path, MAX_BYTES)), default_name)


def assemble(found: Definitions, names: dict[str, str] | None) -> ModelSet:
    """Unlisted models are left out. Macros stay, since a decision tree may still name them."""
    if names is None:
        names = {name: name for name in found.hmms}
    _report(_missing(found, names))
    vectors = found.parts["u"] + found.parts["v"] + found.floors
    dimensions = found.options["vector size"][0] if "vector size" in found.options else None
    rows = _convert_vectors(vectors, dimensions or vectors[0].size)
    means, variances, floors = np.split(rows, np.cumsum([len(found.parts[k]) for k in "uv"]))
    transitions = _convert_matrices(found.parts["t"])
    _report(_bad_values(found, rows, floors, transitions))
    components = [component for state in found.parts["s"] for component in state]
    gaussians = np.array(found.parts["m"], np.int64).reshape(-1, 2)
    index = {name: i for i, name in enumerate(dict.fromkeys(names.values()))}
    models = ModelSet(
        kind=found.options["parameter kind"][0],
        means=means,
        variances=variances,
        gaussian_mean=gaussians[:, 0].copy(),
        gaussian_variance=gaussians[:, 1].copy(),
        component_gaussian=np.array([gaussian for _, gaussian in components], np.int64),
        component_weight=np.array([weight for weight, _ in components], np.float64),
        state_start=run_starts(np.array([len(state) for state in found.parts["s"]], np.int64)),
        transitions=transitions,
        hmms=tuple(found.hmms[name] for name in index),
        names={logical: index[physical] for logical, physical in names.items()},
        variance_floor=floors[0] if len(floors) else None,
        macros={
            (letter, i): name
            for (letter, name), i in found.indices.items()
            if (letter, name) != ("v", FLOOR_MACRO)
        },
    )
    return without_unused(models, keep_macros=True)


def _report(problems: Iterator[Problem]) -> None:
    first = list(dict.fromkeys(islice(problems, MAX_PROBLEMS)))
    if next(problems, None):
        first.append(Problem(f"and more: only the first {MAX_PROBLEMS} problems are shown"))
    raise_problems(first)


def _problem(message: str, source: Source, offset: int) -> Problem:
    return Problem(message, source.path, source.line(offset))


def _about(array: Array, message: str) -> Problem:
    return _problem(f"{array.token} {message}", array.source, array.token.offset)


def _missing(found: Definitions, names: dict[str, str]) -> Iterator[Problem]:
    paths = dict.fromkeys(str(source.path) for source, _ in found.defined.values())
    files = ", ".join(islice(paths, 5)) or "the model files"
    for (letter, name), place in found.first_use.items():
        if (letter, name) not in found.defined:
            message = f'~{letter} "{name}" is used but never defined; add the file that defines it'
            yield _problem(message, *place)
    if absent := [name for name in dict.fromkeys(names.values()) if name not in found.hmms]:
        yield Problem(
            f"no model is defined for {', '.join(absent)}; the names in the model list must be"
            f" those after ~h (here: {', '.join(islice(found.hmms, 10)) or 'none'})",
            files,
        )
    elif not names:
        yield Problem("no model is defined and listed; add the file that holds the models", files)
    elif "parameter kind" not in found.options:
        yield Problem("no parameter kind is given; start with ~o <VECSIZE> 39 <MFCC_E_D_A>", files)


def _convert(arrays: list[Array], count: int) -> np.ndarray:
    """One row of `count` numbers for each array."""
    if (rows := parse_rows([array.text for array in arrays], count)) is not None:
        return rows
    lines = [array.text.replace("\n", " ").replace("\r", " ") for array in arrays]
    if all(line and not line.isspace() for line in lines):
        with suppress(ValueError):
            rows = np.loadtxt(lines, comments=None, ndmin=2)
            if rows.shape == (len(arrays), count):
                return rows
    converted = [_convert_one(array, count) for array in arrays]
    _report(row for row in converted if isinstance(row, Problem))
    with np.errstate(invalid="ignore"):
        return np.array(converted, np.float64)


def _convert_one(array: Array, count: int) -> np.ndarray | Problem:
    if array.token.values is not None:
        return array.token.values
    words = array.text.split()
    if len(words) != count:
        return _about(array, f"{array.size} needs {count} numbers, but has {len(words)}")
    try:
        return np.array([float(word[:100]) for word in words])
    except ValueError as error:
        return _about(array, f"holds something that is not a number ({error})")


def _convert_vectors(vectors: list[Array], dimensions: int) -> np.ndarray:
    _report(
        _about(vector, f"has size {vector.size}, but the vector size is {dimensions}")
        for vector in vectors
        if vector.size != dimensions
    )
    return _convert(vectors, dimensions)


def _convert_matrices(arrays: list[Array]) -> tuple[np.ndarray, ...]:
    matrices: dict[int, np.ndarray] = {}
    for size in sorted({array.size for array in arrays}):
        chosen = [i for i, array in enumerate(arrays) if array.size == size]
        stack = _convert([arrays[i] for i in chosen], size * size).reshape(-1, size, size)
        stack[:, -1] = 0  # Nothing leaves the exit state, whatever a prototype says.
        _report(_bad_transitions([arrays[i] for i in chosen], stack))
        matrices.update(zip(chosen, stack, strict=True))
    return tuple(matrices[i] for i in range(len(arrays)))


def _bad_transitions(arrays: list[Array], stack: np.ndarray) -> Iterator[Problem]:
    valid = np.asarray(((stack >= 0) & (stack <= 1 + SUM_TOLERANCE)).all(axis=2))
    for i, row in np.argwhere(~valid):
        yield _about(arrays[i], f"row {row + 1} holds a number that is not between 0 and 1")
    sums = np.where(valid[..., None], stack, 0).sum(axis=2)[:, :-1]
    for i, row in np.argwhere(valid[:, :-1] & (np.abs(sums - 1).round(6) > SUM_TOLERANCE)):
        yield _about(arrays[i], f"row {row + 1} sums to {sums[i, row]:g}; it must sum to 1")
    for i in np.flatnonzero((stack[:, :, 0] > 0).any(axis=1)):
        yield _about(arrays[i], "leads back into the entry state; the first column must be 0")


def _bad_values(
    found: Definitions, rows: np.ndarray, floors: np.ndarray, transitions: Sequence[np.ndarray]
) -> Iterator[Problem]:
    vectors = found.parts["u"] + found.parts["v"] + found.floors
    for i in np.flatnonzero(~(np.abs(rows) <= _FLOAT.max).all(axis=1)):
        yield _about(vectors[i], "holds NaN or an infinite number; train this model again")
    first = len(found.parts["u"])
    for i in np.flatnonzero((rows[first:] < _FLOAT.tiny).any(axis=1)):
        yield _about(vectors[first + i], "holds 0 or less; variances are positive, such as 1.0")
    for array, floor in zip(found.floors[1:], floors[1:], strict=True):
        if not np.allclose(floor, floors[0], rtol=1e-5, atol=0):
            other = found.floors[0].source.path
            yield _about(array, f"is a {FLOOR_MACRO} unlike the one in {other}; give only one")
    for hmm in found.hmms.values():
        size, needed = len(transitions[hmm.transitions]), len(hmm.states) + 2
        if size != needed:
            message = f'~h "{hmm.name}" has <NUMSTATES> {needed} but <TRANSP> {size}'
            yield _problem(f"{message}; they must agree", *found.defined["h", hmm.name])
