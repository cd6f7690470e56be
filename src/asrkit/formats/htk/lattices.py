"""Recognised lattices in HTK's Standard Lattice Format."""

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
    pronunciation: float = 0.0  # and its log probability


def format_lattice(
    times: Sequence[float],
    links: Sequence[Link],
    header: dict[str, str | float],
    fields: str = USUAL_FIELDS,
) -> str:
    """`fields` holds letters of HVite's -q. With A among them, words stand on the links."""
    if "A" in fields:
        nodes = [(time, "") for time in times]
    else:
        nodes, links = _with_words_on_nodes(times, links, fields)
    lines = ["VERSION=1.0"]
    lines += [f"{key}={quote_name(x) if isinstance(x, str) else x}" for key, x in header.items()]
    lines.append(f"N={len(nodes):<4} L={len(links)}")
    for number, (time, word) in enumerate(nodes):
        lines.append(f"I={number:<4}" + f" t={time:.3f}" * ("t" in fields) + word)
    for number, link in enumerate(sorted(links, key=lambda link: link.target)):
        lines.append(
            f"J={number:<5} S={link.source:<4} E={link.target:<4}"
            + (_word_fields(link.word, link.variant, fields) if "A" in fields else "")
            + f" a={link.acoustic:.2f}" * ("a" in fields)
            + f" l={link.language:.4f}" * ("l" in fields)
            + f" r={link.pronunciation:.4f}" * ("r" in fields)
        )
    return "\n".join(lines) + "\n"


def _with_words_on_nodes(
    times: Sequence[float], links: Sequence[Link], fields: str
) -> tuple[list[tuple[float, str]], list[Link]]:
    """Where different words end at one node, each gets a node of its own that leads there."""
    words: list[dict[tuple[str | None, int], int]] = [{} for _ in times]
    for link in links:
        words[link.target][link.word, link.variant] = 0
    nodes: list[tuple[float, str]] = []
    onward, joins = [], []
    for time, own in zip(times, words, strict=True):
        for word in own:
            own[word] = len(nodes)
            nodes.append((time, _word_fields(*word, fields)))
        if len(own) != 1:
            joins += [Link(node, len(nodes), None, 0.0, 0.0) for node in own.values()]
            nodes.append((time, _word_fields(None, 1, fields)))
        onward.append(len(nodes) - 1)
    return nodes, joins + [
        link._replace(
            source=onward[link.source], target=words[link.target][link.word, link.variant]
        )
        for link in links
    ]


def _word_fields(word: str | None, variant: int, fields: str) -> str:
    if not word:
        return f" W={NULL_WORD}"
    return f" W={quote_name(word)}" + f" v={variant}" * ("v" in fields)
