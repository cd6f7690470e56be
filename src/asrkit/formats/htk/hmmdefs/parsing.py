"""The grammar of model files. Numbers of vectors stay text here, to be converted in bulk."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from asrkit.errors import InputError, Problem
from asrkit.formats.htk.hmmdefs.tokens import FLOOR_MACRO, Source, Token, lacking, scan
from asrkit.formats.htk.parameter_kind import canonical_kind
from asrkit.formats.model_set import Hmm

MAX_DIMENSIONS = 8191  # the most that an HTK feature file can hold
MAX_STATES = 1000
MAX_COMPONENTS = 32767
SUM_TOLERANCE = 0.01  # as in HTK, so that 0.33 0.33 0.34 and its like are read

_SIZE = re.compile(r"\s*+\+?(\d{1,9}+)(?!\S)", re.ASCII)
_STRUCTURE = {
    "BEGINHMM", "ENDHMM", "NUMSTATES", "STATE", "NUMMIXES", "MIXTURE", "STREAM", "SWEIGHTS",
    "MEAN", "VARIANCE", "GCONST", "TRANSP",
}  # fmt: skip


@dataclass(slots=True)
class Array:
    """A vector or a square matrix that is not converted yet."""

    size: int
    text: str
    token: Token
    source: Source


@dataclass
class Definitions:
    """What a number of files define together. A macro gets its index at its first mention."""

    # By macro letter: s [(weight, gaussian)], m (mean, variance), u v t Array; None if undefined.
    parts: dict[str, list[Any]] = field(default_factory=lambda: {letter: [] for letter in "stmuv"})
    indices: dict[tuple[str, str], int] = field(default_factory=dict)
    first_use: dict[tuple[str, str], tuple[Source, int]] = field(default_factory=dict)
    defined: dict[tuple[str, str], tuple[Source, int]] = field(default_factory=dict)
    hmms: dict[str, Hmm] = field(default_factory=dict)
    floors: list[Array] = field(default_factory=list)
    options: dict[str, tuple[Any, Path]] = field(default_factory=dict)
    warnings: list[Problem] = field(default_factory=list)

    def add(self, source: Source, default_name: str) -> None:
        """Parse one file. A model with no ~h takes `default_name`."""
        _Parser(self, source).parse(default_name)


class _Parser:
    def __init__(self, definitions: Definitions, source: Source) -> None:
        self.found, self.source = definitions, source
        self.tokens = scan(source)[::-1]
        self.bodies: dict[str, Callable[[], Any]] = {
            "s": self.state,
            "m": self.gaussian,
            "u": partial(self.array, "MEAN", MAX_DIMENSIONS),
            "v": partial(self.array, "VARIANCE", MAX_DIMENSIONS),
            "t": partial(self.array, "TRANSP", MAX_STATES),
        }

    def parse(self, default_name: str) -> None:
        if len(self.tokens) == 1:
            raise InputError("defines no model and no macro", self.source.path)
        self.options()
        while (token := self.tokens[-1]).tag:
            if token.tag == "BEGINHMM":
                self.hmm(Token("~h", default_name, token.offset))
            elif token.tag == "~h":
                self.hmm(self.tokens.pop())
            elif token.tag[0] == "~" and token.tag[1:] in self.bodies:
                self.macro(self.tokens.pop())
            else:
                raise self.unexpected("a macro such as ~h, or <BEGINHMM>")
            self.options()

    def error(self, message: str, token: Token) -> InputError:
        return self.source.error(message, token.offset)

    def unexpected(self, wanted: str) -> InputError:
        return self.error(f"expected {wanted}, but found {self.tokens[-1]}", self.tokens[-1])

    def take(self, tag: str) -> Token | None:
        return self.tokens.pop() if self.tokens[-1].tag == tag else None

    def expect(self, tag: str) -> Token:
        if self.tokens[-1].tag != tag:
            raise self.unexpected(f"<{tag}>")
        return self.tokens.pop()

    def numbers(self, token: Token, count: int) -> list[float]:
        try:
            numbers = list(map(float, token.text.split()))
            if len(numbers) == count:
                return numbers
        except ValueError:
            pass
        wanted = ("no number", "one number", "two numbers")[count]
        raise self.error(f"{token} takes {wanted}, not {token.text.strip()[:40]!r}", token)

    def size(self, token: Token, low: int, high: int) -> tuple[int, str]:
        """The whole number that follows a tag, and the text after it."""
        match = _SIZE.match(token.text)
        if not match or not low <= (size := int(match[1])) <= high:
            found = "".join(token.text.split()[:1])[:40]
            raise self.error(f"{token} takes a number from {low} to {high}, not {found!r}", token)
        return size, token.text[match.end() :]

    def integer(self, token: Token, low: int, high: int) -> int:
        self.numbers(token, 1)
        return self.size(token, low, high)[0]

    def array(self, tag: str, limit: int) -> Array:
        token = self.expect(tag)
        size, text = self.size(token, 1, limit)
        return Array(size, text, token, self.source)

    def options(self) -> None:
        while (token := self.tokens[-1]).tag[:1] not in ("", "~") and token.tag not in _STRUCTURE:
            self.tokens.pop()
            if token.tag == "STREAMINFO":
                streams, width = self.size(token, 1, MAX_DIMENSIONS)
                if streams > 1:
                    raise self.error(lacking("several streams", f"{token} {streams}"), token)
                token = replace(token, text=width)
            if token.tag in ("VECSIZE", "STREAMINFO"):
                self.set_option("vector size", self.integer(token, 1, MAX_DIMENSIONS), token)
                continue
            if token.tag not in ("DIAGC", "NULLD"):
                self.set_option("parameter kind", self.kind(token), token)
            self.numbers(token, 0)

    def kind(self, token: Token) -> str:
        if token.tag.startswith("DISCRETE"):
            raise self.error(lacking("discrete models", token), token)
        try:
            return canonical_kind(token.tag)
        except InputError as error:
            message = f"{token} is not a tag of model files, nor a parameter kind: {error}"
            raise self.error(message, token) from None

    def set_option(self, option: str, value: object, token: Token) -> None:
        known, path = self.found.options.setdefault(option, (value, self.source.path))
        if known != value:
            message = f"the {option} is {value} here, but {known} in {path}; they must agree"
            raise self.error(message, token)

    def define(self, token: Token) -> None:
        key = (token.tag[1], token.text)
        if key in self.found.defined:
            source, offset = self.found.defined[key]
            twice = f"{token} is defined already at {source.path}:{source.line(offset)}"
            if token.tag != "~h":
                raise self.error(f"{twice}; rename or remove one", token)
            self.found.warnings += self.error(f"{twice}; the later one is used", token).problems
        self.found.defined[key] = (self.source, token.offset)

    def index(self, token: Token) -> int:
        key = (token.tag[1], token.text)
        if key not in self.found.indices:
            self.found.indices[key] = len(self.found.parts[key[0]])
            self.found.parts[key[0]].append(None)
            self.found.first_use[key] = (self.source, token.offset)
        return self.found.indices[key]

    def macro(self, token: Token) -> None:
        letter = token.tag[1]
        body = self.bodies[letter]()
        if (letter, token.text) == ("v", FLOOR_MACRO):
            self.found.floors.append(body)
            self.found.defined.setdefault((letter, token.text), (self.source, token.offset))
        else:
            self.define(token)
        self.found.parts[letter][self.index(token)] = body

    def part(self, letter: str) -> int:
        """The index of a part that is either written out here or named by a macro."""
        if self.tokens[-1].tag == "~" + letter:
            return self.index(self.tokens.pop())
        parts = self.found.parts[letter]
        parts.append(self.bodies[letter]())
        return len(parts) - 1

    def gaussian(self) -> tuple[int, int]:
        rows = self.part("u"), self.part("v")
        self.take("GCONST")  # It follows from the variances.
        return rows

    def state(self) -> list[tuple[float, int]]:
        start = self.tokens[-1]
        size = self.integer(start, 1, MAX_COMPONENTS) if self.take("NUMMIXES") else 1
        if (token := self.take("SWEIGHTS")) and self.numbers(token, 2) != [1, 1]:
            raise self.error(lacking("stream weights", token), token)
        if (token := self.take("STREAM")) and self.numbers(token, 1) != [1]:
            raise self.error(lacking("several streams", token), token)
        if size == 1 and self.tokens[-1].tag != "MIXTURE":
            return [(1.0, self.part("m"))]
        components: dict[int, tuple[float, int]] = {}
        while not components or self.tokens[-1].tag == "MIXTURE":
            token = self.expect("MIXTURE")
            number, weight = self.size(token, 1, size)[0], self.numbers(token, 2)[1]
            if number in components:
                raise self.error(f"this state has {token} {number} twice", token)
            if not 0 <= weight <= 1 + SUM_TOLERANCE:
                raise self.error(f"a mixture weight lies between 0 and 1, unlike {weight}", token)
            components[number] = (weight, self.part("m"))
        total = sum(weight for weight, _ in components.values())
        if round(abs(total - 1), 6) > SUM_TOLERANCE:
            raise self.error(f"the mixture weights of this state sum to {total:g}, not 1", start)
        return [component for _, component in sorted(components.items()) if component[0] > 0]

    def hmm(self, name: Token) -> None:
        self.define(name)
        self.options()
        self.numbers(self.expect("BEGINHMM"), 0)
        self.options()
        size = self.integer(self.expect("NUMSTATES"), 3, MAX_STATES)
        self.options()
        states: dict[int, int] = {}
        while token := self.take("STATE"):
            number = self.integer(token, 2, size - 1)
            if number in states:
                raise self.error(f"{name} has {token} {number} twice", token)
            states[number] = self.part("s")
        if len(states) < size - 2:
            missing = min(set(range(2, size)) - states.keys())
            raise self.unexpected(f"<STATE> {missing}, since {name} has <NUMSTATES> {size}")
        matrix = self.part("t")
        self.numbers(self.expect("ENDHMM"), 0)
        ordered = tuple([states[number] for number in range(2, size)])
        self.found.hmms[name.text] = Hmm(name.text, ordered, matrix)
