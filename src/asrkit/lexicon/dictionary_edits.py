"""Editing pronouncing dictionaries by a script."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.htk.edit_script import Edit, read_edit_script
from asrkit.lexicon import symbol_edits
from asrkit.lexicon.word_contexts import context_name

USAGES = {
    "AS": "A...", "CR": "X A Y B", "DC": "X A...", "DD": "X [A]...", "DP": "A...", "DS": "SOURCE",
    "DW": "X...", "FW": "X...", "IR": "", "LC": "[X]", "LP": "", "LW": "", "MP": "X A...",
    "RC": "[X]", "RP": "X A...", "RS": "cmu", "RW": "X A...", "SP": "X A...", "TC": "[X] [Y]",
    "UP": "", "UW": "",
}  # fmt: skip

Units = tuple[str, ...]


class Entry(NamedTuple):
    word: str
    units: Units
    output: str
    probability: float
    source: str


def read_dictionary_edits(path: Path) -> list[Edit]:
    return read_edit_script(path, USAGES)


def entries_of(lexicon: Lexicon, source: str) -> list[Entry]:
    return [
        Entry(word, units, word if output is None else output, probability, source)
        for word, pronunciations in lexicon.items()
        for units, output, probability in pronunciations
    ]


def edit_entries(entries: list[Entry], edits: Sequence[Edit], boundary: str) -> list[Entry]:
    """`boundary` is the context at the ends of a word, and blocks contexts inside one."""
    contexts = symbol_edits.context_sets(edits)
    for command, names in edits:
        if command in ("AS", "DD", "DS", "DW", "FW", "LW", "RW", "UW"):
            entries = _edit_words(entries, command, names)
        elif command not in ("DC", "IR"):
            edit = _unit_edit(command, names, contexts, boundary)
            entries = [Entry(x.word, edit(x.units), *x[2:]) for x in entries]
    return entries


def _edit_words(entries: list[Entry], command: str, names: list[str]) -> list[Entry]:
    listed = set(names[1:] if command == "RW" else names)
    match command:
        case "AS":
            return [Entry(x.word, (*x.units, name), *x[2:]) for name in names for x in entries]
        case "DD":
            word, units = names[0], tuple(names[1:])
            return [x for x in entries if x.word != word or x.units[: len(units)] != units]
        case "DS":
            return _without_source(entries, names[0])
        case "DW":
            return [x for x in entries if x.word not in listed]
        case "FW":
            return [_as_function_word(x) if x.word in listed else x for x in entries]
        case "RW":
            return [_as_word(x, names[0]) if x.word in listed else x for x in entries]
    recase = str.lower if command == "LW" else str.upper
    return [Entry(recase(x.word), *x[1:]) for x in entries]


def _as_function_word(entry: Entry) -> Entry:
    return entry._replace(units=tuple(f"{entry.word}.{unit}" for unit in entry.units))


def _as_word(entry: Entry, word: str) -> Entry:
    return entry._replace(word=word, output=word if entry.output == entry.word else entry.output)


def _without_source(entries: list[Entry], source: str) -> list[Entry]:
    """A word keeps its last pronunciation."""
    left = Counter(entry.word for entry in entries)
    kept = []
    for entry in entries:
        if source in (entry.source, Path(entry.source).name) and left[entry.word] > 1:
            left[entry.word] -= 1
        else:
            kept.append(entry)
    return kept


def _unit_edit(
    command: str, names: list[str], contexts: dict[str, set[str]], boundary: str
) -> Callable[[Units], Units]:
    if command == "CR":
        return partial(_change, symbol_edits.make_change(names, contexts), boundary)
    if command == "MP":
        return partial(_merge, names)
    if command in ("LC", "RC", "TC"):
        return partial(_add_contexts, command, names, boundary)
    replacement = cache(partial(_replacement, command, names))
    return lambda units: tuple([new for unit in units for new in replacement(unit)])


def _replacement(command: str, names: list[str], unit: str) -> Sequence[str]:
    match command:
        case "DP":
            return [] if unit in names else [unit]
        case "RP":
            return names[:1] if unit in names[1:] else [unit]
        case "SP":
            return names[1:] if unit == names[0] else [unit]
        case "RS":
            return [re.sub(r"(?<=.)[0-9]\Z", "", unit)]
    return [unit.lower() if command == "LP" else unit.upper()]


def _change(change: symbol_edits.Change, boundary: str, units: Units) -> Units:
    new = symbol_edits.changed_places(units, [change], boundary)
    return tuple(new.get(place, unit) for place, unit in enumerate(units)) if new else units


def _merge(names: list[str], units: Units) -> Units:
    if names[1] not in units:
        return units
    runs = symbol_edits.runs(units, names[1:])
    return tuple(names[0] if found else units[first] for first, _, found in runs)


def _add_contexts(command: str, names: list[str], boundary: str, units: Units) -> Units:
    first, last = symbol_edits.edge_contexts(command, names)
    padded = [first, *(None if unit == boundary else unit for unit in units), last]
    return tuple(
        unit
        if unit == boundary
        else context_name(
            None if command == "RC" else left, unit, None if command == "LC" else right
        )
        for left, unit, right in zip(padded, units, padded[2:], strict=False)
    )
