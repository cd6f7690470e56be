"""Word networks in HTK's Standard Lattice Format."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, write_text
from asrkit.formats.htk.names import field_name, quote_name
from asrkit.formats.network_building import (
    NULL_WORD,
    make_network,
    merge_null_cycles,
    node_words,
    trim,
)
from asrkit.formats.word_network import WordNetwork

SLF_LIMIT = 512 * MEGABYTE
NODE_LIMIT = 5_000_000
_IMPOSSIBLE = -0.5e10  # HTK writes the logarithm of zero as -1e10.

_FIELD = re.compile(
    r"""(\w++)=[ \t]*+((?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')(?!\S)|(?:\\.|\S)++)|\S++""",
    re.ASCII,
)
# The usual form of the lines that make up nearly all of a large file.
_PLAIN_ARC = re.compile(
    r"J=\d+\s+S=(\d{1,9})\s+E=(\d{1,9})(?:\s+l=(-?\d{1,20}(?:\.\d+)?))?\s*", re.ASCII
)
_SHORT_NAMES = {
    "NODES": "N", "LINKS": "L", "WORD": "W", "START": "S", "END": "E", "language": "l",
    "SUBLAT": "S",
}  # fmt: skip


@dataclass
class _Lattice:
    header: dict[str, str] = field(default_factory=dict)
    nodes: int = 0
    words: dict[int, str | None] = field(default_factory=dict)
    arcs: list[tuple[int, int, float]] = field(default_factory=list)
    arc_words: dict[int, str] = field(default_factory=dict)
    unweighted: float = 0.0

    def add_line(self, line: str) -> None:
        if plain := _PLAIN_ARC.fullmatch(line):
            weight = float(plain[3]) if plain[3] else self.unweighted
            self.arcs.append((self.node(plain[1]), self.node(plain[2]), weight))
            return
        fields = {_SHORT_NAMES.get(key, key): value for key, value in _FIELD.findall(line)}
        if "" in fields:
            raise ValueError("expected fields such as I=0 W=word; quote a word that has spaces")
        if "J" in fields:
            self._add_arc(fields)
        elif "I" in fields:
            self._add_node(fields)
        else:
            self._add_header(fields)

    def node(self, text: str) -> int:
        if not self.nodes:
            raise ValueError("the line N=nodes L=links must come before all nodes and links")
        if (number := _whole(text)) >= self.nodes:
            raise ValueError(f"there is no node {number}, since N={self.nodes}; count from 0")
        return number

    def _add_arc(self, fields: dict[str, str]) -> None:
        if "S" not in fields or "E" not in fields:
            raise ValueError("a link needs its start node S= and its end node E=")
        weight = _number(fields["l"]) if "l" in fields else self.unweighted
        if "W" in fields:
            self.arc_words[len(self.arcs)] = field_name(fields["W"])
        self.arcs.append((self.node(fields["S"]), self.node(fields["E"]), weight))

    def _add_node(self, fields: dict[str, str]) -> None:
        if "L" in fields:
            raise ValueError("sub-lattices (L=) are not supported; write the network flat")
        if (number := self.node(fields["I"])) in self.words:
            raise ValueError(f"node {number} is defined twice; give each node its own number")
        self.words[number] = field_name(fields["W"]) if "W" in fields else None

    def _add_header(self, fields: dict[str, str]) -> None:
        if "S" in fields:
            raise ValueError("sub-lattices (SUBLAT=) are not supported; write the network flat")
        if "base" in fields:
            if (base := _number(fields["base"])) < 0 or base == 1 or base == math.inf:
                raise ValueError(f"base={fields['base']} is no base of logarithms")
            self.unweighted = float(base == 0)
        if "L" in fields:
            _whole(fields["L"])
        if "N" in fields:
            if self.nodes or not 0 < _whole(fields["N"]) <= NODE_LIMIT:
                raise ValueError(f"N= must be given once, and be from 1 to {NODE_LIMIT:,}")
            self.nodes = int(fields["N"])
        self.header |= fields


def _whole(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise ValueError(f"expected a whole number, found {text[:40]}")
    return int(text)


def _number(text: str) -> float:
    try:
        if (number := float(text)) < -_IMPOSSIBLE:
            return number
    except ValueError:
        pass
    raise ValueError(f"expected a number, found {text[:40]}")


def parse_slf(text: str, path: Path) -> WordNetwork:
    lattice = _Lattice()
    problems = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() in ("", ".") or line.lstrip().startswith("#"):
            continue
        try:
            lattice.add_line(line)
        except ValueError as error:
            problems.append(Problem(str(error), path, number))
            if not lattice.nodes:
                break
    raise_problems(problems)
    try:
        _check_counts(lattice)
        return _tidy(_network(lattice))
    except ValueError as error:
        raise InputError(str(error), path) from None


def _check_counts(lattice: _Lattice) -> None:
    if not lattice.nodes or "L" not in lattice.header:
        raise ValueError("has no line N=nodes L=links, so it is no lattice file")
    links, nodes = len(lattice.arcs), len(lattice.words)
    if links != int(lattice.header["L"]) or (nodes != lattice.nodes and not lattice.arc_words):
        raise ValueError(
            f"says N={lattice.nodes} L={lattice.header['L']} but has {nodes} nodes and {links}"
            " links; it is cut short, or the counts need mending"
        )


def _network(lattice: _Lattice) -> WordNetwork:
    table = np.array(lattice.arcs, float).reshape(-1, 3)
    source, target, weights = table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2]
    start, end = _terminal(lattice, "start", target), _terminal(lattice, "end", source)
    if "base" in lattice.header:
        base = float(lattice.header["base"])
        with np.errstate(all="ignore"):
            weights = weights * math.log(base) if base else np.log(weights)
    words = [lattice.words.get(node) for node in range(lattice.nodes)]
    # A word on a link gets a node of its own, unless the link's end node already has it.
    moved = [arc for arc, word in lattice.arc_words.items() if word != words[target[arc]]]
    added = len(words) + np.arange(len(moved))
    words += [lattice.arc_words[arc] for arc in moved]
    source, target = np.append(source, added), np.append(target, target[moved])
    target[moved] = added
    weights = np.append(weights, np.zeros(len(moved)))
    possible = weights > _IMPOSSIBLE
    return make_network(words, source[possible], target[possible], weights[possible], start, end)


def _terminal(lattice: _Lattice, role: str, linked: np.ndarray) -> int:
    if role in lattice.header:
        return lattice.node(lattice.header[role])
    free = np.flatnonzero(np.bincount(linked, minlength=lattice.nodes) == 0)
    if len(free) != 1:
        side = "into" if role == "start" else "out of"
        listed = ", ".join(map(str, free[:20])) or "none"
        raise ValueError(
            f"needs exactly one {role} node, with no link {side} it, but has {listed};"
            f" link the {role} through one new {NULL_WORD} node"
        )
    return int(free[0])


def _tidy(network: WordNetwork) -> WordNetwork:
    try:
        network = merge_null_cycles(network)
    except ValueError as error:
        raise ValueError(f"{error} is on a weighted cycle with no word; break the cycle") from None
    if (trimmed := trim(network)) is None:
        raise ValueError("has no path from its start node to its end node; add the missing links")
    return trimmed


def write_slf(path: Path, network: WordNetwork) -> None:
    words = [NULL_WORD if word is None else quote_name(word) for word in node_words(network)]
    columns = (network.source, network.target, network.log_probability)
    arcs = list(zip(*(column.tolist() for column in columns), strict=True))
    # HTK knows the start and the end by their having no link in, and no link out.
    if (network.target == network.start).any():
        arcs.append((len(words), network.start, 0.0))
        words.append(NULL_WORD)
    if (network.source == network.end).any():
        arcs.append((network.end, len(words), 0.0))
        words.append(NULL_WORD)
    form = "J=%-5d S=%-4d E=%-4d" + (" l=%.6f" if network.log_probability.any() else "%.0s")
    lines = ["VERSION=1.0", f"N={len(words):<4} L={len(arcs)}"]
    lines += [f"I={node:<4} W={word}" for node, word in enumerate(words)]
    lines += [form % (number, *arc) for number, arc in enumerate(arcs)]
    write_text(path, "\n".join(lines) + "\n")
