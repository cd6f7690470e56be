"""Letters as units, for a corpus that has no lexicon."""

import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping

from asrkit.formats.htk.dictionary import Lexicon, Pronunciation
from asrkit.lexicon.tokens import folded, is_spelt_out

FEWEST_EXAMPLES = 10  # a rarer letter with an accent counts as the letter without it
# By Unicode's combining class: nukta, virama, the tone marks of Thai and Lao, and loose accents.
_SOUNDLESS_MARKS = frozenset({7, 9, 107, 122, *range(200, 241)})


def alphabet_of(counts: Mapping[str, int]) -> set[str]:
    """The units for words with these counts."""
    letters: Counter[str] = Counter()
    for word, count in counts.items():
        for letter in _letters(word):
            letters[letter] += count
    return {letter if n >= FEWEST_EXAMPLES else _bare(letter) for letter, n in letters.items()}


def spelt(words: Iterable[str], alphabet: Container[str]) -> Lexicon:
    """Letters outside the alphabet are passed over, and a word that loses half is left out."""
    lexicon = {}
    for word in filter(is_spelt_out, words):
        letters = [letter if letter in alphabet else _bare(letter) for letter in _letters(word)]
        units = tuple(letter for letter in letters if letter in alphabet)
        if 2 * len(units) > len(letters):
            lexicon[word] = [Pronunciation(units)]
    return lexicon


def _letters(word: str) -> Iterator[str]:
    for character in folded(word):
        kind = unicodedata.combining(character)
        if "\uac00" <= character <= "\ud7a3":  # a Korean syllable is a block of letters
            yield from unicodedata.normalize("NFD", character)
        elif unicodedata.category(character)[0] in "LM" and kind not in _SOUNDLESS_MARKS:
            yield character


def _bare(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0]
