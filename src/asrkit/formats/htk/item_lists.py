"""HTK's item lists, such as {(a,*-a+*).state[2-4].mix}, and the scripts that hold them."""

import re
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError
from asrkit.formats.htk.names import field_name

ITEM_KINDS = {
    "h": "models", "t": "transition matrices", "s": "states", "p": "mixtures",
    "m": "mixture components", "u": "means", "v": "variances",
}  # fmt: skip
Ranges = tuple[tuple[int, int], ...]  # each from the first to the last, as HTK numbers them

_QUOTED = r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""
_WORD = re.compile(rf"(?:{_QUOTED})(?![^\s{{])|(?:\\.|[^\s{{])++", re.ASCII)
_PATH = re.compile(rf"(?:{_QUOTED})(?!\S)|\S++", re.ASCII)
_PATTERN = re.compile(rf"(?:{_QUOTED})(?![^\s.,)}}])|(?:\\.|[^\s.,(){{}}])++", re.ASCII)
_KEYWORD = re.compile("[A-Za-z]++")
_INDEX = re.compile(r"[0-9]{1,9}+")
_BLANKS = re.compile(r"\s*+", re.ASCII)


class ItemSet(NamedTuple):
    kind: str  # a key of ITEM_KINDS
    patterns: tuple[str, ...]
    states: Ranges = ()
    components: Ranges = ()


class Scanner:
    """A place in a script. Line breaks are blanks like any other."""

    def __init__(self, text: str, path: Path) -> None:
        self.text, self.path, self.position = text, path, 0
        self._counted, self._line = 0, 1

    def at_end(self) -> bool:
        self.match(_BLANKS)
        return self.position == len(self.text)

    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.position)
        self._counted = self.position
        return self._line

    def error(self, message: str) -> InputError:
        return InputError(message, self.path, self.line())

    def unexpected(self, wanted: str) -> InputError:
        found = self.text[self.position : self.position + 200].lstrip()[:30].partition("\n")[0]
        return self.error(f"expected {wanted}, but found {repr(found) if found else 'nothing'}")

    def match(self, pattern: re.Pattern[str]) -> str | None:
        """Move past blanks and this pattern, or stay."""
        blanks = _BLANKS.match(self.text, self.position)
        match = pattern.match(self.text, blanks.end()) if blanks else None
        if match is None:
            return None
        self.position = match.end()
        return match[0]

    def need(self, pattern: re.Pattern[str], wanted: str) -> str:
        if (text := self.match(pattern)) is None:
            raise self.unexpected(wanted)
        return text

    def take(self, symbol: str) -> bool:
        return self.match(re.compile(re.escape(symbol))) is not None

    def expect(self, symbol: str) -> None:
        if not self.take(symbol):
            raise self.unexpected(repr(symbol))

    def name(self, wanted: str = "a name") -> str:
        if not (name := field_name(self.need(_WORD, wanted))):
            raise self.error(f"expected {wanted}, but found empty quotes")
        return name

    def raw_path(self) -> str:
        return self.need(_PATH, "a file name")

    def keyword(self, *choices: str) -> str:
        start = self.position
        word = (self.match(_KEYWORD) or "").lower()
        if word in ("dur", "weights"):
            raise self.error(f".{word}: durations and stream weights are not supported")
        if word not in map(str.lower, choices):
            self.position = start
            raise self.unexpected(" or ".join(choices))
        return word


def scan_item_list(scanner: Scanner) -> tuple[ItemSet, ...]:
    scanner.expect("{")
    sets = [_item_set(scanner)]
    while scanner.take(","):
        sets.append(_item_set(scanner))
    scanner.expect("}")
    if len(kinds := dict.fromkeys(ITEM_KINDS[item.kind] for item in sets)) > 1:
        raise scanner.error(f"this list mixes {' and '.join(kinds)}; give one kind of item")
    return tuple(sets)


def _item_set(scanner: Scanner) -> ItemSet:
    patterns = _patterns(scanner)
    if not scanner.take("."):
        return ItemSet("h", patterns)
    if scanner.keyword("transP", "state") == "transp":
        return ItemSet("t", patterns)
    states = _ranges(scanner)
    if not scanner.take("."):
        return ItemSet("s", patterns, states)
    if scanner.keyword("mix", "stream") == "stream":
        if not any(first <= 1 <= last for first, last in _ranges(scanner)):
            raise scanner.error("several streams are not supported; name stream[1]")
        if not scanner.take("."):
            return ItemSet("p", patterns, states)
        scanner.keyword("mix")
    if scanner.match(re.compile(r"(?=\[)")) is None:
        return ItemSet("p", patterns, states)
    components = _ranges(scanner)
    kind = {"mean": "u", "cov": "v"}[scanner.keyword("mean", "cov")] if scanner.take(".") else "m"
    return ItemSet(kind, patterns, states, components)


def _patterns(scanner: Scanner) -> tuple[str, ...]:
    several = scanner.take("(")
    patterns: list[str] = []
    while not patterns or (several and scanner.take(",")):
        patterns.append(field_name(scanner.need(_PATTERN, "a model's name or a pattern")))
    if several:
        scanner.expect(")")
    return tuple(patterns)


def _ranges(scanner: Scanner) -> Ranges:
    scanner.expect("[")
    ranges: list[tuple[int, int]] = []
    while not ranges or scanner.take(","):
        first = int(scanner.need(_INDEX, "a number"))
        ranges.append(
            (first, int(scanner.need(_INDEX, "a number")) if scanner.take("-") else first)
        )
    scanner.expect("]")
    return tuple(ranges)
