"""HResults: score recognised transcriptions against their references."""

import re
from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.htk.lists import read_word_list
from asrkit.htk.arguments import (
    FORMAT_FLAGS,
    LABEL_FLAGS,
    Arguments,
    Flag,
    at_least,
    command,
    one_of,
    pick,
    warn,
)
from asrkit.htk.hresults_report import Result, nist_report, report
from asrkit.htk.transcriptions import Transcription, Transcriptions
from asrkit.lexicon.symbol_edits import without_context
from asrkit.scoring.alignment import HTK_COSTS, NIST_COSTS, align_words

_NAMES_SHOWN = 10


@command(
    "HResults",
    "hmmList recFiles...",
    Flag("a", "Name for sentences", str, default="SENT"),
    Flag("b", "Name for words", str, default="WORD"),
    Flag("c", "Ignore case"),
    Flag("e", "Count the second label as the first", (str, str), repeat=True),
    Flag("f", "Print the score of each file"),
    Flag("g", "Format of the recognised label files (HTK or TIMIT)", one_of("HTK", "TIMIT")),
    Flag("h", "Print in NIST's layout"),
    Flag("k", "Score by speaker: the % letters of this pattern of file names", str),
    Flag("m", "Score only this many files", at_least(1)),
    Flag("n", "Align with NIST's costs"),
    Flag("p", "Print the confusion matrix"),
    Flag("s", "Strip contexts"),
    Flag("t", "Print the alignment of each wrong sentence"),
    Flag("z", "The label that is ignored", str, default="???"),
    *LABEL_FLAGS,
    *pick(FORMAT_FLAGS, "G"),
    lacks={"d": "N-best scoring", "u": "word spotting", "w": "word spotting"},
)
def main(arguments: Arguments) -> None:
    word_list, *files = arguments.positional
    normalise = _normaliser(arguments)
    order = list(map(normalise, read_word_list(Path(word_list))))
    references = Transcriptions(arguments, timed=False)
    recognised = list(islice(references.expand(files), arguments["m"]))
    results = _compare(arguments, recognised, references, normalise)
    if not results:
        raise InputError("there is nothing to score: every transcription is empty")
    print((nist_report if arguments["h"] else report)(arguments, results, order))


def _normaliser(arguments: Arguments) -> Callable[[str], str]:
    @cache
    def normalise(name: str) -> str:
        if arguments["s"]:
            name = without_context(name)
        for kept, replaced in reversed(arguments["e"]):
            name = kept if name == replaced else name
        return name.upper() if arguments["c"] and name != arguments["z"] else name

    return normalise


def _compare(
    arguments: Arguments,
    recognised: list[Transcription],
    references: Transcriptions,
    normalise: Callable[[str], str],
) -> list[Result]:
    costs, ignored = NIST_COSTS if arguments["n"] else HTK_COSTS, arguments["z"]
    problems: list[Problem] = []
    found = references.find_all((name for name, _ in recognised), problems)
    raise_problems(problems)
    results, empty = [], []
    for (name, hypothesis), reference in zip(recognised, found, strict=True):
        if not hypothesis or not reference:
            empty.append(name)
            continue
        said, heard = (
            [word for label in labels if (word := normalise(label.name)) != ignored]
            for labels in (reference, hypothesis)
        )
        speaker = _speaker(arguments["k"], name) if "k" in arguments else ""
        alignment = align_words(said, heard, costs)
        results.append(Result(name, references.label_path(name), speaker, alignment))
    _name_left_out(empty, "with an empty hypothesis or reference", arguments.trace)
    used = set(map(id, found))
    for path, mlf in references.mlfs.items():
        # A file of recognised labels may be loaded by -I too.
        entries = [x for x in mlf.entries if x.pattern.endswith(f".{arguments['X']}")]
        unused = [entry.pattern for entry in entries if id(entry.labels) not in used]
        _name_left_out(unused, f"of {path} with no hypothesis", arguments.trace)
    return results


def _speaker(pattern: str, name: str) -> str:
    regex = _speaker_regex(pattern)
    if match := regex.fullmatch(name) or regex.fullmatch(f"/{name}"):  # entries have lost their */
        return "".join(match.groups())
    raise InputError(f"does not match the pattern {pattern} of -k; mend the pattern", name)


@cache
def _speaker_regex(pattern: str) -> re.Pattern[str]:
    marks = {"*": ".*?", "?": ".", "%": "(.)"}
    return re.compile("".join(marks.get(x) or re.escape(x) for x in re.sub(r"\*+", "*", pattern)))


def _name_left_out(names: list[str], why: str, trace: int) -> None:
    if names:
        shown = names if trace else names[:_NAMES_SHOWN]
        rest = " ... (-T 1 names them all)" if len(shown) < len(names) else ""
        left_out = f"{len(names)} utterance(s) {why}: {' '.join(shown)}{rest}"
        warn(f"as in HTK, the score leaves out {left_out}")
