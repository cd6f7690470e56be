"""Decision trees over contexts, in the file that HTK's ST writes and LT reads."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from asrkit.formats.files import MEGABYTE, read_htk_text, write_text
from asrkit.formats.htk.item_lists import Scanner
from asrkit.formats.htk.model_edits import Question, scan_question
from asrkit.formats.htk.names import quote_name

MAX_BYTES = 64 * MEGABYTE

_AT_QUESTION = re.compile(r"(?=QS\s)")
_HEADING = re.compile(r"(.+)\[([0-9]{1,4})\]")
_NODE = re.compile(r"(?:0|-[0-9]{1,9})(?![^\s}])")


class Node(NamedTuple):
    """A branch is the index of a later node, or the macro name of a state."""

    question: str
    no: int | str
    yes: int | str


Tree = tuple[Node, ...] | str  # from the root down, or a single leaf


@dataclass(frozen=True)
class Trees:
    questions: dict[str, Question]  # by name
    trees: dict[tuple[str, int], Tree]  # by base phone and state number; the first state is 2


def write_trees(path: Path, trees: Trees) -> None:
    lines = [
        f"QS {_quoted(name)} {{ {','.join(map(_quoted, patterns))} }}"
        for name, patterns in trees.questions.values()
    ]
    for (phone, number), tree in trees.trees.items():
        lines += ["", quote_name(f"{phone}[{number}]", always="{" in phone)]
        if isinstance(tree, str):
            lines.append(f"   {_quoted(tree)}")
            continue
        rows = [
            f"{-i:4} {_quoted(question):>24} {_branch(no):>14} {_branch(yes):>14}"
            for i, (question, no, yes) in enumerate(tree)
        ]
        lines += ["{", *rows, "}"]
    write_text(path, "\n".join(lines) + "\n\n")


def _quoted(name: str) -> str:
    return quote_name(name, always=True)


def _branch(branch: int | str) -> str:
    return _quoted(branch) if isinstance(branch, str) else str(-branch)


def read_trees(path: Path) -> Trees:
    scanner = Scanner(read_htk_text(path, MAX_BYTES), path)
    found = Trees({}, {})
    while not scanner.at_end():
        if scanner.match(_AT_QUESTION) is not None:
            scan_question(scanner, found.questions)
            continue
        name = scanner.name("a tree's name, such as aa[2]")
        if not (heading := _HEADING.fullmatch(name)):
            raise scanner.error(
                f"expected a tree for one state, such as aa[2], but found {name[:40]!r};"
                " trees of whole models are not supported"
            )
        if (key := (heading[1], int(heading[2]))) in found.trees:
            raise scanner.error(f"there are two trees for {name}; remove one")
        has_nodes = scanner.take("{")
        found.trees[key] = _nodes(scanner, found) if has_nodes else scanner.name("a state's name")
    return found


def _nodes(scanner: Scanner, found: Trees) -> tuple[Node, ...]:
    nodes: dict[int, Node] = {}
    while not nodes or not scanner.take("}"):
        number = -int(scanner.need(_NODE, "a node's number, such as 0 or -1"))
        if number in nodes:
            raise scanner.error(f"this tree has node {-number} twice")
        if (question := scanner.name("a question's name")) not in found.questions:
            raise scanner.error(f"the question {question} has no QS line above")
        nodes[number] = Node(question, _scan_branch(scanner), _scan_branch(scanner))
    children = [(i, b) for i, node in nodes.items() for b in node[1:] if isinstance(b, int)]
    if (
        sorted(nodes) != list(range(len(nodes)))
        or sorted(child for _, child in children) != list(range(1, len(nodes)))
        or any(child <= parent for parent, child in children)
    ):
        raise scanner.error("these nodes form no tree: each but 0 is a branch of one earlier node")
    return tuple(nodes[i] for i in range(len(nodes)))


def _scan_branch(scanner: Scanner) -> int | str:
    number = scanner.match(_NODE)
    return scanner.name("a node's number or a state's name") if number is None else -int(number)
