"""HTK's extended Backus-Naur grammars, read into word networks."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, read_htk_text
from asrkit.formats.htk.names import unescape
from asrkit.formats.network_building import (
    drop_needless_nulls,
    make_network,
    merge_null_cycles,
    trim,
)
from asrkit.formats.word_network import WordNetwork

GRAMMAR_LIMIT = 16 * MEGABYTE
EXPANSION_LIMIT = 1_000_000  # Words, brackets and variables, once all variables are written out.

_NAME = r"(?:\\.|[^\s{}\[\]<>|=$();\\/*%])++"
_COMMENT = r"/\*.*?\*/"
_TOKEN = re.compile(
    rf"\s+|{_COMMENT}|\$\s*(?P<variable>{_NAME})|(?P<word>{_NAME})(?:%(?:%|{_NAME}))?"
    r"|(?P<mark><<|/\*|.)",
    re.ASCII | re.DOTALL,
)
# After comments, a rule such as `S : NS_B CALL NS_E`, or a category such as `% NAME`.
_JULIUS = re.compile(r"(?:\s|#.*+)*+(?:\w++[ \t]*+:[^()$;#\n]*+(?:#|$)|%[ \t]*\w)", re.MULTILINE)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_MAIN = ""  # The final expression is held as a variable that no grammar can name.


class _Token(NamedTuple):
    kind: str  # "word", "variable", "end", or a mark itself.
    text: str
    line: int


class _Group(NamedTuple):
    bracket: _Token
    alternatives: list[list["_Group | _Token"]]


class _Rule(NamedTuple):
    body: _Group
    size: int
    uses: list[_Token]


def read_grammar(path: Path, htk_order: bool = False) -> WordNetwork:
    """Words are numbered as they are written, or with `htk_order` in the direction that HTK takes.

    The order matters only among words that sound the same, of which the first is recognised.
    """
    return parse_grammar(read_htk_text(path, GRAMMAR_LIMIT), path, htk_order)


def parse_grammar(text: str, path: Path, htk_order: bool = False) -> WordNetwork:
    if _JULIUS.match(text):
        raise InputError(
            "is a grammar or a vocabulary of Julius, which asrkit does not read; write the rules"
            " as an HTK grammar, such as $name = ANN | BO; ( CALL $name ), and give the"
            " pronunciations of the .voca file as a lexicon",
            path,
        )
    rules = _rules(list(_tokens(text, path)), path)
    _check_expansion(rules, path)
    backwards = htk_order and _htk_numbers_backwards(rules[_MAIN].body)
    network = trim(drop_needless_nulls(merge_null_cycles(_expand(rules, backwards))))
    assert network is not None  # Every expression matches something.
    return network


def _tokens(text: str, path: Path) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        if match["mark"] == "/*":
            raise InputError("this comment is never closed; end it with */", path, line)
        if match["mark"] == "<<":
            message = "context-dependent loops (<< >>) are not supported; for two loops write < <"
            raise InputError(message, path, line)
        if kind := match.lastgroup:
            yield _Token(match["mark"] or kind, unescape(match[kind]), line)
        line += match[0].count("\n")
    yield _Token("end", "the end of the file", line - text.endswith("\n"))


def _rules(tokens: list[_Token], path: Path) -> dict[str, _Rule]:
    """As in HTK, the last definition of a variable holds everywhere."""
    rules = {}
    place = 0
    while tokens[place].kind == "variable" and tokens[place + 1].kind == "=":
        name = tokens[place]
        rules[name.text], place = _expression(tokens, place + 2, path)
        if tokens[place].kind != ";":
            raise InputError(f"the definition of ${name.text} must end with ;", path, name.line)
        place += 1
    if tokens[place].kind == "end":
        message = "the grammar has no final expression; end it with one such as ( $word )"
        raise InputError(message, path, tokens[place].line)
    rules[_MAIN], place = _expression(tokens, place, path)
    if extra := next((x for x in tokens[place:] if x.kind not in (";", "end")), None):
        message = "the final expression has ended; write each definition before it, as $name = ...;"
        raise InputError(message, path, extra.line)
    return rules


def _expression(tokens: list[_Token], first: int, path: Path) -> tuple[_Rule, int]:
    """Read up to a semicolon or the end, and say where that is."""
    groups = [_Group(_Token("(", "(", tokens[first].line), [[]])]
    place = first
    while True:
        token, (bracket, alternatives) = tokens[place], groups[-1]
        if token.kind in ("word", "variable"):
            alternatives[-1].append(token)
        elif token.kind in _CLOSERS:
            groups.append(_Group(token, [[]]))
            alternatives[-1].append(groups[-1])
        elif token.kind == "|" and alternatives[-1]:
            alternatives.append([])
        elif len(groups) > 1 and token.kind == _CLOSERS[bracket.kind] and alternatives[-1]:
            groups.pop()
        elif len(groups) == 1 and token.kind in (";", "end") and alternatives[-1]:
            uses = [token for token in tokens[first:place] if token.kind == "variable"]
            size = sum(x.kind not in ("|", ")", "]", "}", ">") for x in tokens[first:place])
            return _Rule(groups[0], size, uses), place
        else:
            raise InputError(_complaint(token, groups), path, token.line)
        place += 1


def _complaint(token: _Token, groups: list[_Group]) -> str:
    bracket, alternatives = groups[-1]
    if token.kind == "=":
        return "unexpected =; end the definition before it with ; and start a variable with $"
    if token.kind in "$/*%\\":
        return f"unexpected {token.kind}; in a word write it as \\{token.kind}"
    if not alternatives[-1]:
        return f"expected a word, a $variable or a bracket before {token.text}"
    if len(groups) == 1:
        return f"{token.text} closes no bracket; remove it or open one"
    closer = _CLOSERS[bracket.kind]
    return f"the {bracket.kind} of line {bracket.line} needs its {closer} before {token.text}"


def _check_expansion(rules: dict[str, _Rule], path: Path) -> None:
    missing = {x.text: x for rule in rules.values() for x in rule.uses if x.text not in rules}
    raise_problems(
        Problem(f"${name} is not defined; add ${name} = ...; above", path, token.line)
        for name, token in missing.items()
    )
    graph = {name: [token.text for token in rule.uses] for name, rule in rules.items()}
    sizes: dict[str, int] = {}
    try:
        for name in TopologicalSorter(graph).static_order():
            size = rules[name].size + sum(sizes[used] for used in graph[name])
            sizes[name] = min(size, EXPANSION_LIMIT + 1)
    except CycleError as error:
        name = error.args[1][0]
        message = f"${name} uses itself, so it expands without bound; repeat with {{ }} or < >"
        raise InputError(message, path, rules[name].body.bracket.line) from None
    if sizes[_MAIN] > EXPANSION_LIMIT:
        message = f"expands past the limit of {EXPANSION_LIMIT:,} words and brackets"
        raise InputError(f"{message}; use loops, or an n-gram model", path)


def _htk_numbers_backwards(final: _Group) -> bool:
    """So it does for any { }, and any < > whose first alternative ends in other than a word."""
    waiting = [final]
    while waiting:
        bracket, alternatives = waiting.pop()
        last = alternatives[0][-1]
        ends_in_word = isinstance(last, _Token) and last.kind == "word"
        if bracket.kind == "{" or (bracket.kind == "<" and not ends_in_word):
            return True
        waiting += [item for items in alternatives for item in items if isinstance(item, _Group)]
    return False


def _expand(rules: dict[str, _Rule], backwards: bool) -> WordNetwork:
    """Lay each item between two null nodes, with no arc into the first or out of the second."""
    words: list[str | None] = [None, None]
    arcs: list[tuple[int, int]] = []

    def add_nodes(count: int, word: str | None = None) -> range:
        words.extend([word] * count)
        return range(len(words) - count, len(words))

    waiting: list[tuple[_Group | _Token, int, int]] = [(rules[_MAIN].body, 0, 1)]
    while waiting:
        item, first, last = waiting.pop()
        if isinstance(item, _Token):
            if item.kind == "word":
                arcs += pairwise((first, *add_nodes(1, item.text), last))
                continue
            item = rules[item.text].body
        if item.bracket.kind in "[{":
            arcs.append((first, last))
        if item.bracket.kind in "<{":
            top, bottom = add_nodes(2)
            arcs += [(first, top), (bottom, top), (bottom, last)]
            first, last = top, bottom
        for sequence in item.alternatives if backwards else reversed(item.alternatives):
            joints = [first, *add_nodes(len(sequence) - 1), last]
            waiting += list(zip(sequence, joints, joints[1:], strict=False))[::-1]
    source, target = zip(*arcs, strict=True)
    return make_network(words, source, target, 0.0, 0, 1)
