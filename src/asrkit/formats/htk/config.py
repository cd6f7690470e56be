"""HTK's configuration files: lines of `[MODULE:] KEY = VALUE`."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, read_htk_text
from asrkit.formats.htk.config_keys import FORMER_NAMES, KEYS, MODULE_KEYS, PREFIXES, READERS

SIZE_LIMIT = MEGABYTE
INCLUDE_LIMIT = 16  # files that one config may include, directly or not

_SETTING = re.compile(
    r"""(?:(\w+)\s*:\s*)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s#"'][^\s#]*))\s*(?:#.*)?"""
)
_INCLUDE = re.compile(r'#\s*include\s+"([^"]+)".*')
_TRUTHS = {"T": True, "TRUE": True, "F": False, "FALSE": False}


class Setting(NamedTuple):
    module: str  # empty if the line names none
    key: str
    value: str
    path: Path
    line: int

    def problem(self, complaint: str) -> Problem:
        return Problem(f"{self.key} = {self.value} {complaint}", self.path, self.line)


@dataclass(frozen=True)
class HtkConfig:
    """As in HTK, a line with a prefix holds for that module alone, and wins over one with none."""

    lines: dict[tuple[str, str], Setting]  # by prefix and key, in upper case
    warnings: list[Problem] = field(default_factory=list)  # lines that are not applied
    tool: str = ""
    module: str = ""  # if set, the reader of every key

    @cached_property
    def settings(self) -> dict[str, Setting]:
        """Each key as its reader sees it."""
        return {
            key: setting
            for _, key in self.lines
            if (setting := self.lines.get((self._reader(key), key)) or self.lines.get(("", key)))
        }

    def of(self, module: str) -> "HtkConfig":
        """The config as this module sees it, for a key that several read."""
        return replace(self, module=module)

    def _reader(self, key: str) -> str:
        readers = (name for name in (self.tool, *MODULE_KEYS) if key in READERS.get(name, ()))
        return self.module or next(readers, self.tool)

    def __contains__(self, key: str) -> bool:
        return key in self.settings

    def text(self, key: str, default: str = "") -> str:
        return self.settings[key].value if key in self else default

    def flag(self, key: str, default: bool = False) -> bool:
        if key not in self:
            return default
        if (truth := _TRUTHS.get(self.text(key).upper())) is None:
            raise self.error(key, "must be T or F")
        return truth

    def number(self, key: str, default: float = 0.0) -> float:
        if key not in self:
            return default
        if (number := _number(self.text(key))) is None:
            raise self.error(key, "must be a number")
        return number

    def integer(self, key: str, default: int = 0) -> int:
        number = self.number(key, default)
        if number != int(number):
            raise self.error(key, "must be a whole number")
        return int(number)

    def error(self, key: str, complaint: str) -> InputError:
        return InputError(*self.settings[key].problem(complaint))

    def refuse(self, harmless: Mapping[str, bool | float | str | None]) -> None:
        """Refuse each of these keys unless it has the value given, with which it does nothing."""
        raise_problems(
            setting.problem("is valid in HTK, but asrkit does not support it; remove the line")
            for key, setting in self.settings.items()
            if key in harmless and not _means(setting.value, harmless[key])
        )


def read_htk_config(path: Path) -> HtkConfig:
    return read_htk_configs([path])


def read_htk_configs(paths: Iterable[Path], tool: str = "") -> HtkConfig:
    """A later line overrides an earlier one of the same prefix and key."""
    lines, warnings = {}, []
    problems: list[Problem] = []
    for path in paths:
        for setting in _settings(path, [], problems):
            if warning := _why_unused(setting):
                warnings.append(Problem(warning, setting.path, setting.line))
            else:
                lines[setting.module, setting.key] = setting
    raise_problems(problems)
    return HtkConfig(lines, warnings, tool.upper())


def _settings(path: Path, included: list[Path], problems: list[Problem]) -> Iterator[Setting]:
    for number, raw_line in enumerate(read_htk_text(path, SIZE_LIMIT).split("\n"), 1):
        line = raw_line.strip()
        if match := _INCLUDE.fullmatch(line):
            included.append(path.parent / match[1])
            if len(included) > INCLUDE_LIMIT:
                raise InputError(
                    f"includes more than {INCLUDE_LIMIT} files; does one include itself?",
                    path,
                    number,
                )
            yield from _settings(included[-1], included, problems)
        elif match := _SETTING.fullmatch(line):
            value = match[3] or match[4] or match[5] or ""
            module = (match[1] or "").upper()
            yield Setting(FORMER_NAMES.get(module, module), match[2].upper(), value, path, number)
        elif line and not line.startswith("#"):
            message = f"expected KEY = VALUE, found {line[:60]!r}; begin a comment with #"
            problems.append(Problem(message, path, number))


def _why_unused(setting: Setting) -> str | None:
    module, key = setting.module, setting.key
    if key not in KEYS:
        return _unknown("setting", key, KEYS)
    if module and module not in PREFIXES:
        return _unknown("module", module, PREFIXES)
    readers = [name for name, keys in READERS.items() if key in keys]
    if module and readers and module not in readers:
        return f"{module} does not act on {key}, so it is not applied; write {readers[0]}:"
    return None


def _unknown(what: str, name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(name[:40], sorted(known), 1)
    hint = f"; did you mean {nearest[0]}?" if nearest else ""
    return f"{name} is no HTK {what}, so the line is not applied{hint}"


def _number(text: str) -> float | None:
    try:
        number = float(int(text, 16) if text.startswith("0x") else text)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _means(text: str, value: bool | float | str | None) -> bool:
    if value is None:
        return False
    if isinstance(value, bool):
        return _TRUTHS.get(text.upper()) is value
    return text.upper() == value if isinstance(value, str) else _number(text) == value
