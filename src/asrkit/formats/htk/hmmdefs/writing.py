"""From a model set to files that HTK loads."""

import struct
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.files import write_bytes
from asrkit.formats.htk.hmmdefs.numbers import format_rows
from asrkit.formats.htk.hmmdefs.tokens import BINARY_TAGS, FLOOR_MACRO
from asrkit.formats.htk.names import quote_name
from asrkit.formats.model_set import Hmm, ModelSet, use_counts, without_unused

# In the order in which HTK must meet them.
_PART_NAMES = {"t": "transitions", "u": "mean", "v": "variance", "m": "gaussian", "s": "state"}
_FLOAT = np.finfo(np.float32)


def write_models(path: Path, models: ModelSet, binary: bool = False) -> None:
    write_definitions(path, models, format_definitions(models, binary).values())


def write_definitions(path: Path, models: ModelSet, definitions: Iterable[bytes]) -> None:
    """Write the global options, then some of what `format_definitions` returned."""
    size = models.dimensions
    options = f"~o\n<STREAMINFO> 1 {size}\n<VECSIZE> {size}<NULLD><{models.kind}><DIAGC>\n"
    write_bytes(path, b"".join([options.encode(), *definitions]))


def format_definitions(models: ModelSet, binary: bool) -> dict[tuple[str, str], bytes]:
    """Each macro and model by its letter and name, with every macro ahead of its uses."""
    models = without_unused(models, keep_macros=True)
    _check(models)
    return _Formatter(models, _Binary if binary else _Text).definitions()


def macro_names(models: ModelSet) -> dict[tuple[str, int], str]:
    """The set's macros, and a name for each tied part that has none yet."""
    macros = dict(models.macros)
    taken = set(macros.values())
    for letter, counts in use_counts(models).items():
        for index in np.flatnonzero(counts > 1).tolist():
            if (letter, index) not in macros:
                name = f"{_PART_NAMES[letter]}_{index + 1}"
                while name in taken:
                    name += "_"
                macros[letter, index] = name
    return macros


def _check(models: ModelSet) -> None:
    floor = np.ones(1) if models.variance_floor is None else models.variance_floor
    arrays = {
        "mean": (models.means, -_FLOAT.max),
        "variance": (models.variances, _FLOAT.tiny),
        "variance floor": (floor, _FLOAT.tiny),
        "mixture weight": (models.component_weight, 0),
        "transition": (np.concatenate([matrix.ravel() for matrix in models.transitions]), 0),
    }
    for name, (values, least) in arrays.items():
        if not least <= values.min() <= values.max() <= _FLOAT.max:
            raise InputError(
                f"the models were not written, because a {name} is NaN, infinite or too small;"
                " look for silent or constant features, and set a variance floor"
            )


class _Text:
    rows = staticmethod(format_rows)

    @staticmethod
    @cache
    def tag(name: str, *sizes: int) -> bytes:
        """If a real number is to follow, up to that."""
        ending = "" if "f" in BINARY_TAGS[name][1] else "\n"
        return f"<{name}>{''.join(f' {size}' for size in sizes)}{ending}".encode()


class _Binary(_Text):
    @staticmethod
    def rows(values: np.ndarray) -> list[bytes]:
        return values.astype(">f4", "C").view(f"V{4 * values.shape[1]}").ravel().tolist()

    @staticmethod
    @cache
    def tag(name: str, *sizes: int) -> bytes:
        return struct.pack(f">cB{len(sizes)}h", b":", BINARY_TAGS[name][0], *sizes)


@lru_cache(maxsize=1 << 14)  # every pass writes the same names
def _macro(letter: str, name: str) -> bytes:
    return f"~{letter} {quote_name(name, always=True)}\n".encode("utf-8", "surrogateescape")


class _Formatter:
    """Works from the vectors up. The body of a macro is set aside, and its name takes its place."""

    def __init__(self, models: ModelSet, form: type[_Text]) -> None:
        self.models, self.tag, self.rows = models, form.tag, form.rows
        self.names = sorted(macro_names(models).items())
        self.defined: dict[tuple[str, str], bytes] = {}

    def definitions(self) -> dict[tuple[str, str], bytes]:
        models = self.models
        if models.variance_floor is not None:
            floor = self.vectors("VARIANCE", models.variance_floor[None])[0]
            self.defined["v", FLOOR_MACRO] = b"".join([_macro("v", FLOOR_MACRO), floor])
        matrices = self.set_aside("t", self.matrices())
        means = self.set_aside("u", self.vectors("MEAN", models.means))
        variances = self.set_aside("v", self.vectors("VARIANCE", models.variances))
        gaussians = self.set_aside("m", self.gaussians(means, variances))
        states = self.set_aside("s", self.states(gaussians))
        for hmm in models.hmms:
            self.defined["h", hmm.name] = self.hmm(hmm, states, matrices[hmm.transitions])
        return self.defined

    def set_aside(self, letter: str, bodies: list[bytes]) -> list[bytes]:
        for (kind, index), name in self.names:
            if kind == letter:
                reference = _macro(letter, name)
                self.defined[letter, name], bodies[index] = reference + bodies[index], reference
        return bodies

    def vectors(self, tag: str, values: np.ndarray) -> list[bytes]:
        return [*map(self.tag(tag, values.shape[1]).__add__, self.rows(values))]

    def matrices(self) -> list[bytes]:
        matrices = self.models.transitions
        bodies = [b""] * len(matrices)
        for size in {len(matrix) for matrix in matrices}:
            chosen = [i for i, matrix in enumerate(matrices) if len(matrix) == size]
            rows = self.rows(np.concatenate([matrices[i] for i in chosen]))
            for i, start in zip(chosen, range(0, len(rows), size), strict=True):
                bodies[i] = b"".join([self.tag("TRANSP", size), *rows[start : start + size]])
        return bodies

    def gaussians(self, means: list[bytes], variances: list[bytes]) -> list[bytes]:
        models = self.models
        return _joined(
            _taken(means, models.gaussian_mean),
            _taken(variances, models.gaussian_variance),
            repeat(self.tag("GCONST")),
            self.rows(models.gaussian_constants[:, None]),
        )

    def states(self, gaussians: list[bytes]) -> list[bytes]:
        models, starts = self.models, self.models.state_start
        alone = [*_taken(gaussians, models.component_gaussian)]
        numbers = np.arange(len(alone)) + 1 - starts[models.component_state]
        heads = map(self.tag, repeat("MIXTURE"), numbers.tolist())
        mixed = _joined(heads, self.rows(models.component_weight[:, None]), alone)
        return [
            b"".join([self.tag("NUMMIXES", end - start), *mixed[start:end]])
            if end - start > 1
            else alone[start]
            for start, end in pairwise(starts.tolist())
        ]

    def hmm(self, hmm: Hmm, states: list[bytes], matrix: bytes) -> bytes:
        size = len(hmm.states) + 2
        pieces = [_macro("h", hmm.name), self.tag("BEGINHMM"), self.tag("NUMSTATES", size)]
        for number, state in enumerate(hmm.states, 2):
            pieces += self.tag("STATE", number), states[state]
        return b"".join([*pieces, matrix, self.tag("ENDHMM")])


def _taken(bodies: list[bytes], indices: np.ndarray) -> Iterable[bytes]:
    return map(bodies.__getitem__, indices.tolist())


def _joined(*columns: Iterable[bytes]) -> list[bytes]:
    return [*map(b"".join, zip(*columns, strict=False))]
