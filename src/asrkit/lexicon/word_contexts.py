"""Naming each unit of a word for its neighbours in that word: `left-centre+right`."""

from collections.abc import Callable, Collection, Iterable, Sequence

from asrkit.corpus.roles import NON_SPEECH_UNITS
from asrkit.formats.htk.dictionary import Lexicon

Namer = Callable[[str | None, str, str | None], str]


def context_name(left: str | None, centre: str, right: str | None) -> str:
    return (f"{left}-" if left else "") + centre + (f"+{right}" if right else "")


def split_context(name: str) -> tuple[str | None, str, str | None]:
    left, _, rest = name.rpartition("-")
    centre, _, right = rest.partition("+")
    return left or None, centre, right or None


def in_context(
    units: Sequence[str],
    boundaries: Collection[str],
    transparent: Collection[str] = (),
    name: Namer = context_name,
) -> tuple[str, ...]:
    """Contexts stop at a boundary, which keeps its name, and pass through a transparent unit."""

    def neighbour(others: Iterable[str]) -> str | None:
        nearest = next((unit for unit in others if unit not in transparent), None)
        return None if nearest in boundaries else nearest

    return tuple(
        unit
        if unit in boundaries
        else name(neighbour(reversed(units[:at])), unit, neighbour(units[at + 1 :]))
        for at, unit in enumerate(units)
    )


def word_internal_lexicon(
    lexicon: Lexicon,
    boundaries: Collection[str] = NON_SPEECH_UNITS,
    transparent: Collection[str] = (),
    name: Namer = context_name,
) -> Lexicon:
    return {
        word: [
            each._replace(units=in_context(each.units, boundaries, transparent, name))
            for each in pronunciations
        ]
        for word, pronunciations in lexicon.items()
    }
