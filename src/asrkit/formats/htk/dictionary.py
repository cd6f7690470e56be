"""Pronouncing dictionaries: `WORD [output] probability unit unit ...` on each line."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import Problem, raise_problems
from asrkit.formats.files import MEGABYTE, write_text
from asrkit.formats.htk.lists import numbered_lines
from asrkit.formats.htk.names import field_name, quote_name, raw_fields

DICTIONARY_LIMIT = 256 * MEGABYTE

_VARIANT = re.compile(r"(.+)\(\d+\)")
# A bare digit is a unit, as in `one 1`, unless it is a 1 with units after it.
_PROBABILITY = re.compile(r"[-+]?(?:\d++\.\d*+|\.\d++|\d++(?=[eE]))(?:[eE][-+]?\d++)?", re.ASCII)
_WORD_AND_PHONES = re.compile(r"\w[\w'.-]*+[ \t]++[^\W\d][\w \t]*+")
_PLAIN_FIELD = re.compile(r"\S+", re.ASCII)


class Pronunciation(NamedTuple):
    """`output` is what recognition prints: None for the word itself, and "" for nothing."""

    units: tuple[str, ...]
    output: str | None = None
    probability: float = 1.0


Lexicon = dict[str, list[Pronunciation]]
Entry = tuple[int, str, Pronunciation]  # the line's number, and the word


def read_dictionary(
    path: Path, *, raw: bool = False, header_marks: str = "", header_lines: int = 0
) -> Lexicon:
    """A dictionary as HTK reads it. With `raw`, quotes and backslashes are letters.

    The first `header_lines` are skipped, and then those that start with one of `header_marks`.
    `;;;` starts a comment line anywhere.
    """
    lines = dropwhile(
        lambda line: line[0] <= header_lines or line[1].startswith((";;;", *header_marks)),
        numbered_lines(path, DICTIONARY_LIMIT),
    )
    problems: list[Problem] = []
    lexicon = as_lexicon(parse_entries(lines, path, problems, raw))
    raise_problems(problems)
    return lexicon


def parse_entries(
    lines: Iterable[tuple[int, str]], path: Path, problems: list[Problem], raw: bool = False
) -> Iterator[Entry]:
    """Read numbered lines, and add what is wrong to `problems`."""
    split, name = (_PLAIN_FIELD.findall, str) if raw else (raw_fields, field_name)
    for number, line in lines:
        if _WORD_AND_PHONES.fullmatch(line):  # nearly all lines, so they take a short cut
            word, *units = line.split()
            yield number, word, Pronunciation(tuple(units))
            continue
        if line.startswith(";;;"):
            continue
        word, *fields = split(line)
        if word[-1] == ")" and (variant := _VARIANT.fullmatch(word)):
            word = variant[1]
        try:
            yield number, name(word), _pronunciation(fields, name)
        except ValueError as error:
            problems.append(Problem(f"{word}: {error}", path, number))


def as_lexicon(entries: Iterable[Entry]) -> Lexicon:
    lexicon: Lexicon = {}
    for _, word, pronunciation in entries:
        known = lexicon.setdefault(word, [])
        if pronunciation not in known:
            known.append(pronunciation)
    return lexicon


def _pronunciation(fields: list[str], name: Callable[[str], str]) -> Pronunciation:
    output, probability = None, 1.0
    if fields and fields[0][0] == "[":
        if fields[0][-1] != "]":
            raise ValueError("the output symbol has no closing ]; write it with no spaces")
        output = name(fields.pop(0)[1:-1])
    if fields and (_PROBABILITY.fullmatch(fields[0]) or _is_whole_probability(fields)):
        probability = float(fields.pop(0))
        if not 0 < probability <= 1:
            raise ValueError(f"the probability {probability:g} must be above 0 and at most 1")
    return Pronunciation(tuple(map(name, fields)), output, probability)


def _is_whole_probability(fields: list[str]) -> bool:
    """`a 1 ah` has a probability; in `one 1 sp` and `twelve 1 2` the digits are units."""
    if fields[0] != "1" or len(fields) == 1:
        return False
    return fields[1] not in ("sp", "sil") and not fields[1].isdigit()


def write_dictionary(path: Path, lexicon: Lexicon) -> None:
    lines = (
        format_entry(word, pronunciation)
        for word, pronunciations in lexicon.items()
        for pronunciation in pronunciations
    )
    write_text(path, "".join(lines))


def format_entry(word: str, pronunciation: Pronunciation, with_probability: bool = False) -> str:
    units, output, probability = pronunciation
    fields = [quote_name(word, word.startswith(";;;") or bool(_VARIANT.fullmatch(word))).ljust(15)]
    if output is not None:
        escaped = re.sub("[ \"']", lambda x: "\\" + x[0], _bare(output))
        fields.append(f"[{escaped}]".ljust(15))
    spelled = [quote_name(unit, unit.startswith("[")) for unit in units]
    # HTK takes a first unit that starts like a number for the probability.
    if with_probability or probability != 1 or (units and re.match(r"[-+]?\.?\d", units[0])):
        fixed = f"{probability:f}"
        fields.append(fixed if float(fixed) == probability else repr(float(probability)))
    return " ".join(fields + spelled).rstrip(" ") + "\n"


def _bare(name: str) -> str:
    return quote_name(name, always=True)[1:-1].replace('\\"', '"')
