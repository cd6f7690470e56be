"""The .pcf file, which describes a group of prototypes."""

import re
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE
from asrkit.formats.htk.hmmdefs.parsing import MAX_DIMENSIONS, MAX_STATES
from asrkit.formats.htk.hmmdefs.tokens import lacking
from asrkit.formats.htk.lists import numbered_lines
from asrkit.formats.htk.names import BLANKS, field_path
from asrkit.formats.htk.parameter_kind import canonical_kind

MAX_BYTES = MEGABYTE
MAX_MIXES = 1024
MAX_VALUES = 10_000_000  # in the means of one prototype

_NEEDED = ("nStates", "parmKind", "vecSize", "outDir", "hmmList")
_KEYS = {k.lower(): k for k in (*_NEEDED, "hsKind", "covKind", "nStreams", "sWidths", "mixes")}
_LIMITS = {
    "nStates": MAX_STATES - 2, "mixes": MAX_MIXES, "vecSize": MAX_DIMENSIONS,
    "sWidths": MAX_DIMENSIONS,
}  # fmt: skip
_SUPPORTED = {
    "hsKind": (("P", "S"), "discrete and tied-mixture systems"),
    "covKind": (("D",), "full covariances"),
    "nStreams": (("1",), "several streams"),
}
_COMMENT = re.compile(r"(?:^|[ \t])#.*")


class PrototypeConfig(NamedTuple):
    states: int  # emitting states
    components: int
    kind: str
    dimensions: int
    folder: Path
    model_list: Path


def read_prototype_config(path: Path) -> PrototypeConfig:
    problems: list[Problem] = []
    settings = _settings(path, problems)
    for key, (value, line) in settings.items():
        if complaint := _complaint(key, value):
            problems.append(Problem(complaint, path, line))
    if missing := [key for key in _NEEDED if key not in settings]:
        message = f"lacks {', '.join(missing)} between <BEGINsys_setup> and <ENDsys_setup>"
        problems.append(Problem(message, path))
    raise_problems(problems)
    values = {"mixes": "1"} | {key: value for key, (value, _) in settings.items()}
    states, components, dimensions = (int(values[k]) for k in ("nStates", "mixes", "vecSize"))
    if int(values.get("sWidths", dimensions)) != dimensions:
        raise InputError(f"sWidths must equal vecSize, {dimensions}", path, settings["sWidths"][1])
    if states * components * dimensions > MAX_VALUES:
        raise InputError(f"nStates times mixes times vecSize is above {MAX_VALUES:,}", path)
    folder, model_list = (Path(field_path(values[key])) for key in ("outDir", "hmmList"))
    kind = canonical_kind(values["parmKind"])
    return PrototypeConfig(states, components, kind, dimensions, folder, model_list)


def _settings(path: Path, problems: list[Problem]) -> dict[str, tuple[str, int]]:
    """Each key's value and line. Text outside the set-up section is free."""
    settings = {}
    inside = False
    for number, raw_line in numbered_lines(path, MAX_BYTES):
        line = _COMMENT.sub("", raw_line).strip(BLANKS)
        key, _, value = (part.strip(BLANKS) for part in line.partition(":"))
        if line.startswith("<"):
            inside = line.lower().startswith("<beginsys_setup>")
        elif inside and value and key.lower() in _KEYS:
            settings[_KEYS[key.lower()]] = (value, number)
        elif inside and line:
            message = f"expected KEY: VALUE, not {line[:40]!r}; the keys are"
            problems.append(Problem(f"{message} {', '.join(_KEYS.values())}", path, number))
    return settings


def _complaint(key: str, value: str) -> str | None:
    if key in _SUPPORTED and value.upper() not in _SUPPORTED[key][0]:
        return lacking(_SUPPORTED[key][1], f"{key}: {value}")
    if key in _LIMITS and not (
        re.fullmatch("[0-9]{1,9}", value) and 0 < int(value) <= _LIMITS[key]
    ):
        return f"{key} takes one number from 1 to {_LIMITS[key]}, not {value[:40]!r}"
    if key == "parmKind":
        try:
            if canonical_kind(value).startswith("DISCRETE"):
                return lacking("discrete models", f"{key}: {value}")
        except InputError as error:
            return str(error)
    return None
