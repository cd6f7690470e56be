"""Recognised lattices in HTK's Standard Lattice Format, with words on nodes as HVite needs them."""

from collections.abc import Sequence
from typing import NamedTuple

from asrkit.formats.htk.names import quote_name
from asrkit.formats.network_building import NULL_WORD

USUAL_FIELDS = "tal"  # the letters of HVite's -q: times, and acoustic and language scores


class Link(NamedTuple):
    source: int
    target: int
    word: str | None  # None for silence
    acoustic: float
    language: float
    variant: int = 1  # the word's pronunciation


def format_lattice(
    times: Sequence[float],
    links: Sequence[Link],
    header: dict[str, str | float],
    fields: str = USUAL_FIELDS,
) -> str:
    """Where different words end at one node, each gets a node of its own that leads there."""
    words: list[dict[tuple[str | None, int], int]] = [{} for _ in times]
    for link in links:
        words[link.target][link.word, link.variant] = 0
    nodes, onward, joins = [], [], []
    for time, own in zip(times, words, strict=True):
        for word in own:
            own[word] = len(nodes)
            nodes.append((time, *word))
        if len(own) != 1:
            joins += [(node, len(nodes), 0.0, 0.0) for node in own.values()]
            nodes.append((time, None, 1))
        onward.append(len(nodes) - 1)
    arcs = joins + [
        (onward[source], words[target][word, variant], acoustic, language)
        for source, target, word, acoustic, language, variant in links
    ]
    lines = ["VERSION=1.0"]
    lines += [f"{key}={quote_name(x) if isinstance(x, str) else x}" for key, x in header.items()]
    lines.append(f"N={len(nodes):<4} L={len(arcs)}")
    for number, (time, name, variant) in enumerate(nodes):
        when = f" t={time:.3f}" * ("t" in fields)
        which = f" v={variant}" * ("v" in fields and name is not None)
        lines.append(f"I={number:<4}{when} W={quote_name(name) if name else NULL_WORD}{which}")
    for number, (source, target, acoustic, language) in enumerate(sorted(arcs, key=lambda a: a[1])):
        scores = f" a={acoustic:.2f}" * ("a" in fields) + f" l={language:.4f}" * ("l" in fields)
        lines.append(f"J={number:<5} S={source:<4} E={target:<4}{scores}")
    return "\n".join(lines) + "\n"
