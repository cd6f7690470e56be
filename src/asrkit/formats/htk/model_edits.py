"""Scripts of edits to a model set (.hed)."""

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, read_htk_text
from asrkit.formats.htk.item_lists import ITEM_KINDS, ItemSet, Scanner, scan_item_list
from asrkit.formats.htk.names import field_path

MAX_BYTES = 32 * MEGABYTE
MAX_PROBLEMS = 100

# The arguments of each command. Braces hold the kinds of item that its list may have.
_ARGUMENTS = {
    "AT": "integer integer number {t}", "RT": "integer integer {t}", "TI": "name {htsmuv}",
    "UT": "{tsmuv}", "MU": "growth {p}", "MD": "integer {p}", "CL": "path", "CO": "path",
    "RO": "number [path]", "LS": "path", "QS": "name {h}", "TB": "number name {s}", "AU": "path",
    "ST": "path", "LT": "path", "TR": "integer", "SH": "",
    "NC": "integer name {s}", "TC": "number name {s}",
}  # fmt: skip
_LACKING = {
    "DP": "duplicating a set", "FA": "floors from the average variance",
    "FC": "full covariances", "FV": "loading a floor; give the file with -H",
    "HK": "changing the kind of set", "JO": "tied-mixture systems", "MM": "making macros",
    "MT": "triphones from biphones", "PR": "projections",
    "PS": "mixtures by occupancy; use MU", "RC": "regression classes", "RN": "naming the set",
    "RM": "removing a mean", "SK": "changing the parameter kind", "SS": "several streams",
    "SU": "several streams", "SW": "changing the vector size", "XF": "input transforms",
}  # fmt: skip
_COMMAND = re.compile(r"[A-Za-z]{2}(?![A-Za-z])")
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?(?![^\s{])")
_INTEGER = re.compile(r"\+?[0-9]{1,9}+(?![^\s{])")
_LINE_START = r"^[ \t]*+(?=(?:{})\b)"
_NEXT_COMMAND = re.compile(_LINE_START.format("[A-Z]{2}"), re.MULTILINE)
_QUESTION = re.compile(_LINE_START.format("QS"), re.MULTILINE | re.IGNORECASE)
_MORE_ON_LINE = re.compile(r"[ \t]*+\S")


class Edit(NamedTuple):
    command: str
    arguments: tuple[Any, ...]
    line: int


class Growth(NamedTuple):
    components: int
    relative: bool


class Question(NamedTuple):
    """True of a model's name if any of the patterns matches it."""

    name: str
    patterns: tuple[str, ...]


def read_edits(path: Path) -> list[Edit]:
    scanner = Scanner(read_htk_text(path, MAX_BYTES), path)
    edits: list[Edit] = []
    problems: list[Problem] = []
    while not scanner.at_end() and len(problems) < MAX_PROBLEMS:
        start = scanner.position
        try:
            edits.append(scan_edit(scanner))
        except InputError as error:
            problems += error.problems
            following = _NEXT_COMMAND.search(scanner.text, max(scanner.position, start + 1))
            scanner.position = following.start() if following else len(scanner.text)
    raise_problems(problems)
    return edits


def read_questions(path: Path) -> list[Question]:
    """The QS lines of a script or of a file of trees. Other lines are not looked at."""
    scanner = Scanner(read_htk_text(path, MAX_BYTES), path)
    questions: dict[str, Question] = {}
    while match := _QUESTION.search(scanner.text, scanner.position):
        scanner.position = match.end()
        scan_question(scanner, questions)
    if not questions:
        raise InputError('holds no question; write lines such as QS "L_Nasal" {m-*,n-*}', path)
    return list(questions.values())


def scan_question(scanner: Scanner, questions: dict[str, Question]) -> None:
    edit = scan_edit(scanner)
    try:
        add_question(questions, as_question(*edit.arguments))
    except InputError as error:
        raise InputError(str(error), scanner.path, edit.line) from None


def as_question(name: str, items: tuple[ItemSet, ...]) -> Question:
    return Question(name, tuple(pattern for item in items for pattern in item.patterns))


def add_question(questions: dict[str, Question], question: Question) -> None:
    if set(questions.setdefault(question.name, question).patterns) != set(question.patterns):
        raise InputError(f"there are two different questions named {question.name}; rename one")


def scan_edit(scanner: Scanner) -> Edit:
    command = scanner.need(_COMMAND, "a command of two letters, such as MU").upper()
    line = scanner.line()
    if command in _LACKING:
        raise scanner.error(f"the command {command} is not supported ({_LACKING[command]})")
    if command not in _ARGUMENTS:
        raise scanner.error(f"{command} is no command; use {' '.join(sorted(_ARGUMENTS))}")
    kinds = _ARGUMENTS[command].split()
    return Edit(command, tuple(_argument(scanner, command, kind) for kind in kinds), line)


def _argument(scanner: Scanner, command: str, kind: str) -> Any:
    if kind == "integer":
        return int(scanner.need(_INTEGER, f"a whole number for {command}"))
    if kind == "growth":
        text = scanner.need(_INTEGER, f"a whole number for {command}, such as 2 or +2")
        return Growth(int(text), text.startswith("+"))
    if kind == "number":
        if not 0 <= (number := float(scanner.need(_NUMBER, f"a number for {command}"))) < math.inf:
            raise scanner.error(f"{command} takes a finite number of 0 or more, not {number}")
        return number
    if kind == "name":
        return scanner.name(f"a name for {command}")
    if kind == "[path]" and not _MORE_ON_LINE.match(scanner.text, scanner.position):
        return None
    if kind in ("path", "[path]"):
        return Path(field_path(scanner.raw_path()))
    items = scan_item_list(scanner)
    if items[0].kind not in kind:
        wanted = " or ".join(ITEM_KINDS[letter] for letter in kind[1:-1])
        example = ", as in {*.state[2-4].mix}" if kind == "{p}" else ""
        found = ITEM_KINDS[items[0].kind]
        raise scanner.error(f"{command} of {found} is not supported; list {wanted}{example}")
    return items
