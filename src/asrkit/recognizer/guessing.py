"""Pronunciations for the words that a lexicon lacks."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from asrkit.corpus.utterances import name_some
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation
from asrkit.lexicon.tokens import is_spelt_out

if TYPE_CHECKING:
    from asrkit.g2p.model import G2p

FEWEST_ENTRIES = 50  # no spelling can be learnt from fewer, so numba is not loaded to try
MOST_NAMED = 10
GUESSES = "guesses.txt"  # the file that lists them


class Guesser:
    """Its G2P model is trained when a word first needs it, and kept in the user's cache."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def pronounce(self, words: Iterable[str]) -> Lexicon:
        """Words that cannot be guessed are left out."""
        wanted = [*filter(is_spelt_out, words)]
        if not (wanted and len(self._lexicon) >= FEWEST_ENTRIES and self._model):
            return {}
        return {
            word: [Pronunciation(units)] for word, units in self._model.pronounce(wanted).items()
        }

    @cached_property
    def _model(self) -> "G2p | None":
        from asrkit.g2p.cache import cached_g2p

        return cached_g2p(self._lexicon)


def describe_unsayable(counts: Counter[str], is_most: bool = False) -> str:
    """One message for all the words that take the garbage unit for want of a pronunciation."""
    named = name_some([word for word, _ in counts.most_common()], MOST_NAMED)
    if is_most:
        return (
            f"most of the training text has no pronunciation: {named}; give a lexicon for these"
            " words, in UTF-8, and write numbers as it does"
        )
    count = "1 word has" if len(counts) == 1 else f"{len(counts):,} words have"
    return (
        f"{count} no pronunciation that can be used, so the garbage unit stands in"
        f" ({counts.total():,} in all): {named}; write numbers out, or add pronunciations"
    )


def describe_guesses(words: Collection[str], remedy: str) -> str:
    count = "1 word is" if len(words) == 1 else f"{len(words):,} words are"
    named = name_some(words, MOST_NAMED)
    return f"{count} not in the lexicon, and said as the spelling suggests: {named}; {remedy}"
