"""HDMan: merge and edit pronouncing dictionaries."""

from collections import Counter
from pathlib import Path

from asrkit.errors import InputError
from asrkit.formats.files import write_text
from asrkit.formats.htk.dictionary import Pronunciation, format_entry, read_dictionary
from asrkit.formats.htk.edit_script import Edit
from asrkit.formats.htk.lists import read_word_list, write_model_list
from asrkit.htk.arguments import Arguments, Flag, at_least, command, warn
from asrkit.lexicon.dictionary_edits import Entry, edit_entries, entries_of, read_dictionary_edits


@command(
    "HDMan",
    "newDict srcDicts...",
    Flag("a", "Characters that start a comment at the top of a source", str, default="#"),
    Flag("b", "The word boundary symbol", str, default="#"),
    Flag("e", "Folder of the edit scripts", Path),
    Flag("g", "Script for the merged dictionary [global.ded]", Path),
    Flag("h", "Skip the first N lines of the Nth source", (at_least(0), at_least(1)), repeat=True),
    Flag("i", "Write output symbols"),
    Flag("j", "Write pronunciation probabilities"),
    Flag("l", "Write a log", Path),
    Flag("m", "Take a word's pronunciations from all sources, not only the first"),
    Flag("n", "Write a list of the phones", Path),
    Flag("o", "Write no dictionary"),
    Flag("p", "List of the expected phones, for the log", Path),
    Flag("t", "Tag each pronunciation with its source"),
    Flag("w", "Keep only the words in this list", Path),
    lacks={"Q": "the summary of script commands"},
)
def main(arguments: Arguments) -> None:
    target, *names = arguments.positional
    if any(place > len(names) for _, place in arguments["h"]):
        raise InputError(f"-h names a source that is not there; there are {len(names)}")
    sources = {name: _read_source(arguments, name, place) for place, name in enumerate(names, 1)}
    wanted = set(read_word_list(arguments["w"])) if "w" in arguments else None
    merged = _merge(sources, wanted, from_all=arguments["m"])
    missing = sorted((wanted or set()) - {entry.word for entry in merged})
    if missing:
        warn(f"no source has these words of {arguments['w']}: {' '.join(missing)}")
    entries = _distinct(edit_entries(merged, _global_edits(arguments), arguments["b"]))
    phones = Counter(unit for entry in entries for unit in entry.units)
    expected = read_word_list(arguments["p"]) if "p" in arguments else []
    if not arguments["o"]:
        write_text(Path(target), "".join(_line(entry, arguments) for entry in entries))
    if "n" in arguments:
        write_model_list(arguments["n"], {phone: phone for phone in phones})
    if "l" in arguments:
        log = _word_log(sources, merged, missing) + _phone_log(phones, expected)
        log += [] if arguments["o"] else ["", f"Dictionary {target} created"]
        write_text(arguments["l"], "\n".join(log) + "\n")


def _read_source(arguments: Arguments, name: str, place: int) -> list[Entry]:
    path = Path(name)
    script = (arguments["e"] or path.parent) / f"{path.name}.ded"
    edits = read_dictionary_edits(script) if script.is_file() else []
    lexicon = read_dictionary(
        path,
        raw=any(edit.command == "IR" for edit in edits),
        header_marks=arguments["a"],
        header_lines=max((lines for lines, at in arguments["h"] if at == place), default=0),
    )
    return edit_entries(entries_of(lexicon, name), edits, arguments["b"])


def _global_edits(arguments: Arguments) -> list[Edit]:
    if "g" in arguments:
        return read_dictionary_edits(arguments["g"])
    script = (arguments["e"] or Path()) / "global.ded"
    return read_dictionary_edits(script) if script.is_file() else []


def _merge(sources: dict[str, list[Entry]], wanted: set[str] | None, from_all: bool) -> list[Entry]:
    first: dict[str, str] = {}
    return [
        entry
        for name, entries in sources.items()
        for entry in entries
        if (wanted is None or entry.word in wanted)
        and (from_all or first.setdefault(entry.word, name) == name)
    ]


def _distinct(entries: list[Entry]) -> list[Entry]:
    """Each pronunciation once, with the words in the order of their bytes."""
    first: dict[object, Entry] = {}
    for entry in entries:
        first.setdefault(entry[:2], entry)
    return sorted(first.values(), key=lambda x: x.word.encode("utf-8", "surrogateescape"))


def _line(entry: Entry, arguments: Arguments) -> str:
    output = entry.output if arguments["i"] else None
    pronunciation = Pronunciation(entry.units, output, entry.probability if arguments["j"] else 1)
    line = format_entry(entry.word, pronunciation, with_probability=arguments["j"])
    return f"{line[:-1]}   [{entry.source}]\n" if arguments["t"] else line


def _word_log(
    sources: dict[str, list[Entry]], merged: list[Entry], missing: list[str]
) -> list[str]:
    lines = ["Missing Words", "-------------", *missing] if missing else []
    lines += ["", "Dictionary Usage Statistics", "-" * 27]
    lines.append("  Dictionary    TotalWords WordsUsed  TotalProns PronsUsed")
    for name, entries in sources.items():
        used = [entry for entry in merged if entry.source == name]
        counts = [
            *(len({x.word for x in part}) for part in (entries, used)),
            len(entries),
            len(used),
        ]
        lines.append(f"{name:>12}" + "".join(f" {count:10}" for count in counts))
    required = len({entry.word for entry in merged}) + len(missing)
    return [*lines, "", f"{required} words required, {len(missing)} missing", ""]


def _phone_log(phones: Counter[str], expected: list[str]) -> list[str]:
    lines = []
    for title, names in (("Def", expected), ("New", [x for x in phones if x not in expected])):
        if names:
            lines += [f"{title} Phone Usage Counts", "-" * 21]
            lines += [f"{place:3}. {x:<5} : {phones[x]:5}" for place, x in enumerate(names, 1)]
    return lines
