"""Edits of a string of names, which transcriptions and pronunciations share."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from asrkit.formats.htk.edit_script import Edit
from asrkit.lexicon.word_contexts import split_context


class Change(NamedTuple):
    """`old` becomes `new` between two contexts; None is any context."""

    new: str
    left: Collection[str] | None
    old: str
    right: Collection[str] | None


def context_sets(edits: Iterable[Edit]) -> dict[str, set[str]]:
    return {names[0]: set(names[1:]) for command, names in edits if command == "DC"}


def make_change(names: Sequence[str], contexts: dict[str, set[str]]) -> Change:
    """From `X A Y B`. A context that was not defined is the one symbol of that name."""
    left, right = (None if x == "*" else contexts.get(x, {x}) for x in (names[1], names[3]))
    return Change(names[0], left, names[2], right)


def changed_places(
    names: Sequence[str], changes: Sequence[Change], edge: str | None
) -> dict[int, str]:
    """The new name at each place where a change applies. `edge` lies beyond either end."""
    padded = [edge, *names, edge]
    return {
        place: new
        for new, left, old, right in reversed(changes)
        if old in names
        for place, name in enumerate(names)
        if name == old
        and (left is None or padded[place] in left)
        and (right is None or padded[place + 2] in right)
    }


def runs(names: Sequence[str], sequence: Sequence[str]) -> Iterator[tuple[int, int, bool]]:
    """Cut the names into (first, last, is `sequence`): its occurrences, and single other names."""
    place, size, wanted = 0, len(sequence), tuple(sequence)
    while place < len(names):
        found = names[place] == wanted[0] and tuple(names[place : place + size]) == wanted
        last = place + size - 1 if found else place
        yield place, last, found
        place = last + 1


def without_context(name: str) -> str:
    return split_context(name)[1] or name


def edge_contexts(command: str, names: Sequence[str]) -> tuple[str | None, str | None]:
    """What LC [X], RC [X] and TC [X [Y]] put before the first name and after the last."""
    first, last = (names[0], names[-1]) if names else (None, None)
    return None if command == "RC" else first, None if command == "LC" else last
