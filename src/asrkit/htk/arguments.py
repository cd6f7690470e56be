"""The parser of HTK's command lines, and the options that all of its commands share.

A command declares its flags, and `command` turns its function into `main(list_of_words)`:

    @command(
        "HERest", "hmmList dataFiles...",
        Flag("m", "Fewest examples for an update", int, default=3),
        Flag("s", "Write statistics to this file", Path),
        Flag("t", "Beam, with its step and limit", float, optional=(float, float)),
        Flag("e", "Make two labels equivalent", (str, str), repeat=True),
        Flag("a", "A switch"),
        *LABEL_FLAGS, *MODEL_FLAGS, *FORMAT_FLAGS,
        lacks={"J": "input transforms"},
    )
    def main(arguments: Arguments) -> None:
        model_list, *data_files = arguments.positional

`arguments["m"]` is the value, or the default (None if there is none; False for a switch). A flag
that can take several values gives a tuple of those given, and one with `repeat` gives a list.
`"m" in arguments` says whether it was given. A type is any function of a string that raises
ValueError; `at_least`, `one_of` and `letters` make some. A table takes part of a group by
`pick(MODEL_FLAGS, "HMB")`. A command's own flag replaces a group's flag of the same letter.

The usage text also says how many positional arguments there must be: `name` is needed, `[name]` is
optional, and `...` allows more. With no arguments at all, the help is printed. A flag that is
not in the table is refused, with the name of the feature if it is in `lacks`.

-A -C -D -S -T -V and $HCONFIG are dealt with here: see `Arguments`.
"""

import math
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from asrkit import __version__
from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.formats.htk.config import HtkConfig, read_htk_configs
from asrkit.formats.htk.lists import read_script
from asrkit.htk.unsupported import refuse_for_command

Type = Callable[[str], Any]
_FLAG = re.compile("--?[A-Za-z]")


class Flag(NamedTuple):
    letter: str
    help: str
    values: Type | tuple[Type, ...] = ()
    optional: tuple[Type, ...] = ()  # Trailing values, each taken if the next word converts.
    default: Any = None
    repeat: bool = False

    @property
    def required(self) -> tuple[Type, ...]:
        return self.values if isinstance(self.values, tuple) else (self.values,)


def at_least(lowest: float, kind: Type = int) -> Type:
    def convert(word: str) -> Any:
        if (value := _convert(kind, word)) < lowest:
            raise ValueError(f"it must be at least {lowest}")
        return value

    convert.__name__ = kind.__name__
    return convert


def one_of(*choices: str) -> Type:
    """One of these words in any case, given back as it is spelled here."""

    def convert(word: str) -> str:
        for choice in choices:
            if choice.lower() == word.lower():
                return choice
        raise ValueError(f"that is not supported; use {' or '.join(choices)}")

    return convert


def letters(allowed: str) -> Type:
    """A word made of these letters, as in `-u tmvw`."""

    def convert(word: str) -> str:
        if unknown := sorted(set(word) - set(allowed)):
            raise ValueError(f"{', '.join(unknown)} is not supported; use letters of {allowed}")
        return word

    return convert


def path_name(word: str) -> str:
    """A path as text. As in lists of files, a backslash parts folders."""
    return word.replace("\\", "/")


def pick(flags: Iterable[Flag], wanted: str) -> tuple[Flag, ...]:
    return tuple(flag for flag in flags if flag.letter in wanted)


LABEL_FLAGS = (
    Flag("I", "Load a master label file", Path, repeat=True),
    Flag("L", "Folder of the input label files", path_name),
    Flag("X", "Extension of the input label files", str, default="lab"),
)
MODEL_FLAGS = (
    Flag("H", "Load a file of models or macros", Path, repeat=True),
    Flag("M", "Folder to write models to", Path),
    Flag("B", "Write models in binary form"),
    Flag("d", "Folder to find model files in", Path),
    Flag("x", "Extension of the input model files", str),
    Flag("o", "Extension of the output model files", str),
)
FORMAT_FLAGS = (
    Flag("F", "Format of the source data files", str),
    Flag("G", "Format of the source label files (HTK or TIMIT)", one_of("HTK", "TIMIT")),
    Flag("P", "Format of the target label files (HTK)", one_of("HTK")),
)
_COMMON_FLAGS = (
    Flag("A", "Print the command line"),
    Flag("C", "Load a config file, after that in $HCONFIG", Path, repeat=True),
    Flag("D", "Print the configuration"),
    Flag("S", "Take further arguments from this file", Path, repeat=True),
    Flag("T", "Trace flags", lambda word: int(word, 8 if re.fullmatch("0[0-7]+", word) else 0)),
    Flag("V", "Print the version"),
)


class Arguments:
    """One parsed command line."""

    positional: list[str]  # Those of the command line, then those of the -S files.
    typed: list[str]  # Those of the command line alone.
    config: HtkConfig  # $HCONFIG, then each -C in turn.
    trace: int

    def __init__(self, flags: Mapping[str, Flag]) -> None:
        self._flags = flags
        self._given: dict[str, list[Any]] = {}
        self.typed = []

    def __contains__(self, letter: str) -> bool:
        return letter in self._given

    def __getitem__(self, letter: str) -> Any:
        flag = self._flags[letter]
        if flag.repeat:
            return self._given.get(letter, [])
        if not flag.required and not flag.optional:
            return letter in self._given
        return self._given.get(letter, [flag.default])[-1]

    def get(self, letter: str) -> Any:
        """As `[letter]`, but None where the command has no such flag."""
        return self[letter] if letter in self._flags else None

    def _take(self, flag: Flag, words: deque[str]) -> None:
        values = []
        for kind in flag.required:
            if not words:
                raise InputError(f"-{flag.letter} lacks a value ({flag.help})")
            word = words.popleft()
            try:
                values.append(_convert(kind, word))
            except ValueError as error:
                raise InputError(f"-{flag.letter} cannot take '{word}': {error}") from None
        for kind in flag.optional:
            if not words or _FLAG.match(words[0]):
                break
            try:
                values.append(_convert(kind, words[0]))
            except ValueError:
                break
            words.popleft()
        single = len(flag.required) == 1 and not flag.optional
        self._given.setdefault(flag.letter, []).append(values[0] if single else tuple(values))


def _convert(kind: Type, word: str) -> Any:
    try:
        value = kind(path_name(word) if kind is Path else word)
    except ValueError:
        if kind not in (int, float):
            raise
        raise ValueError(f"it needs a {'whole ' * (kind is int)}number") from None
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("it needs a finite number")
    return value


def command(
    name: str, usage: str, *flags: Flag, lacks: Mapping[str, str] | None = None
) -> Callable[[Callable[[Arguments], None]], Callable[[list[str]], None]]:
    table = {flag.letter: flag for flag in _COMMON_FLAGS}
    groups = (*LABEL_FLAGS, *MODEL_FLAGS, *FORMAT_FLAGS)
    table |= {flag.letter: flag for flag in sorted(flags, key=lambda flag: flag not in groups)}

    def decorate(function: Callable[[Arguments], None]) -> Callable[[list[str]], None]:
        def main(words: list[str]) -> None:
            if words in ([], ["--help"]):
                print(_help(name, usage, table))
                return
            arguments = _parse(name, words, table, lacks or {})
            _apply_common_options(name, words, arguments)
            if words != ["-V"]:
                _check_count(name, usage, arguments.positional)
                function(arguments)

        return main

    return decorate


def warn(problem: object) -> None:
    print(f"warning: {problem}", file=sys.stderr)


def _parse(
    name: str, words: list[str], table: Mapping[str, Flag], lacks: Mapping[str, str]
) -> Arguments:
    arguments = Arguments(table)
    rest = deque(words)
    problems: list[Problem] = []
    while rest:
        word = rest.popleft()
        if not _FLAG.match(word):
            arguments.typed.append(path_name(word))
        elif word[1:] in table:
            with noting(problems):
                arguments._take(table[word[1:]], rest)
        else:
            feature = f" ({lacks[word[1:]]})" if word[1:] in lacks else ""
            remedy = f"`asrkit {name}` lists the flags that are"
            problems.append(Problem(f"{name} {word}{feature} is not supported; {remedy}"))
    raise_problems(problems)
    return arguments


def _apply_common_options(name: str, words: list[str], arguments: Arguments) -> None:
    if arguments["A"]:
        print(name, *words)
    if arguments["V"]:
        print(f"{name} of asrkit {__version__}")
    default = [Path(path)] if (path := os.environ.get("HCONFIG")) else []
    arguments.config = config = read_htk_configs([*default, *arguments["C"]], name)
    for warning in config.warnings:
        warn(warning)
    if arguments["D"]:
        print(_describe(config))
    refuse_for_command(config, "B" in arguments)
    arguments.trace = arguments["T"] if "T" in arguments else config.integer("TRACE")
    arguments.positional = [*arguments.typed]
    for script in arguments["S"]:
        if not (scripted := read_script(script)):
            warn(Problem("is empty, so -S adds no files", script))
        arguments.positional += scripted


def _describe(config: HtkConfig) -> str:
    if not config.lines:
        return "\nNo HTK Configuration Parameters Set\n"
    rows = [f"  {x.module:<14} {x.key:<16} {x.value:>16}\n" for x in config.lines.values()]
    heading = f"  {'Module/Tool':<14} {'Parameter':<16} {'Value':>16}"
    return f"\nHTK Configuration Parameters[{len(rows)}]\n{heading}\n{''.join(rows)}"


def _check_count(name: str, usage: str, positional: list[str]) -> None:
    needed = re.sub(r"\[.*\]", "", usage).replace("...", "").split()
    if len(positional) < len(needed):
        problem = f"{needed[len(positional)]} is missing"
    elif "..." not in usage and len(positional) > len(usage.split()):
        problem = f"'{positional[len(usage.split())]}' is one argument too many"
    else:
        return
    raise InputError(f"{problem}; usage: {name} [options] {usage}")


def _help(name: str, usage: str, table: Mapping[str, Flag]) -> str:
    symbols = {"int": "N", "float": "f", "Path": "path", "path_name": "path"}
    lines = [f"USAGE: {name} [options] {usage}", ""]
    for flag in sorted(table.values(), key=lambda flag: flag.letter.swapcase()):
        values = [symbols.get(kind.__name__, "s") for kind in flag.required]
        values += [f"[{symbols.get(kind.__name__, 's')}]" for kind in flag.optional]
        default = "" if flag.default is None else f" [{flag.default}]"
        lines.append(f" -{flag.letter} {' '.join(values):<12} {flag.help}{default}")
    return "\n".join(lines)
