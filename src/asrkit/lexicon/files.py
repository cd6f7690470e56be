"""Lexicons as people bring them: HTK's form, with what CMUdict and other aligners add to it."""

import re
from collections.abc import Iterator
from pathlib import Path

from asrkit.corpus.utterances import name_some
from asrkit.errors import Problem, raise_problems
from asrkit.formats.htk.dictionary import (
    DICTIONARY_LIMIT,
    Lexicon,
    Pronunciation,
    as_lexicon,
    format_entry,
    parse_entries,
)
from asrkit.formats.htk.lists import numbered_lines
from asrkit.lexicon.lookup import SILENCE_WORDS

_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_OTHER_SPACE = re.compile(r"[^\S\x00-\x7f]")
_NOTE = re.compile(r"\s#+\s.*|^#+$", re.ASCII)
_DECIMAL = r"(?:\d*\.\d+(?:[eE][-+]?\d+)?|\d+[eE]-\d+)"
_NUMBER = rf"(?:{_DECIMAL}|\d+)"
# The Montreal Forced Aligner follows a pronunciation's probability with three about silence.
# Whole numbers alone are units, as in `twelve 1 2`.
_SILENCE_COLUMNS = re.compile(
    rf"(\S+)\s+({_NUMBER})(?=(?:\s+\d+){{0,2}}\s+{_DECIMAL}(?!\S))"
    rf"(?:(?:\s+{_NUMBER}){{3}}|(?:\s+{_DECIMAL}){{1,2}})(?!\S)",
    re.ASCII,
)


def read_lexicon(path: Path) -> Lexicon:
    """Unlike in HTK's commands, a word with no phones is refused: it would pass for silence."""
    problems: list[Problem] = []
    entries = list(parse_entries(_in_htk_form(path), path, problems))
    bare = {
        line: word
        for line, word, (units, output, _) in entries
        if not units and output != "" and word not in SILENCE_WORDS
    }
    if bare:
        named = name_some([f"{word} (line {line})" for line, word in bare.items()])
        count = "1 word has" if len(bare) == 1 else f"{len(bare)} words have"
        remedy = "write the phones after each word, or sil if it stands for silence"
        problems.append(Problem(f"{count} no phones: {named}; {remedy}", path, min(bare)))
    raise_problems(problems)
    return as_lexicon(entries)


def format_lexicon(lexicon: Lexicon) -> bytes:
    lines = (_line(word, each) for word, own in lexicon.items() for each in own)
    return "".join(lines).encode("utf-8", "surrogateescape")


def _line(word: str, pronunciation: Pronunciation) -> str:
    units, output, probability = pronunciation
    line = f"{word:15} {' '.join(units)}\n"
    is_plain = output is None and probability == 1 and (word + "".join(units)).isalnum()
    return (
        line if is_plain and units and units[0][:1].isalpha() else format_entry(word, pronunciation)
    )


def _in_htk_form(path: Path) -> Iterator[tuple[int, str]]:
    lines = list(numbered_lines(path, DICTIONARY_LIMIT))
    # In GBK or Big5, the bytes of a no-break space are a character.
    is_utf8 = not _NOT_UTF8.search("".join([line for _, line in lines]))
    for number, line in lines:
        if is_utf8 and not line.isascii():
            line = _OTHER_SPACE.sub(" ", line).strip()
        if "#" in line:
            line = _NOTE.sub("", line)
        if columns := _SILENCE_COLUMNS.match(line):
            line = f"{columns[1]} {float(columns[2])}{line[columns.end() :]}"
        if line:
            yield number, line
