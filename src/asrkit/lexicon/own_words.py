"""What the words of a corpus are where it has no lexicon, and whether to spell them in letters."""

import re
from collections import Counter
from statistics import median
from typing import NamedTuple

from asrkit.corpus.roles import GARBAGE
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.lexicon.letters import alphabet_of
from asrkit.lexicon.lookup import SILENCE_WORDS, known_pronunciations
from asrkit.lexicon.resolution import Resolver
from asrkit.lexicon.tokens import UNSPACED, core_bounds, folded, has_note, is_note, is_spelt_out

RARE = 10  # a word with fewer examples cannot have a good model of its own
FEWEST_WORDS = 50  # fewer share too few of their letters
_ENDS_A_CLAUSE = re.compile(r"[^\W\d]{2}[.,!?;\u3001\u3002\uff01\uff0c\uff1f]")


class OwnWords(NamedTuple):
    kept: Lexicon  # the tokens that are words just as they are
    alphabet: set[str] | None  # if letters are the units


def own_words(tokens: Counter[str], letters: bool | None) -> OwnWords:
    """`tokens` are those of training. If `letters` is None, they are used where words are rare."""
    unspaced: Counter[str] = Counter()
    for token, count in tokens.items():
        if UNSPACED.search(token) and not is_note(token):
            unspaced[token[slice(*core_bounds(token))]] += count
    kept = known_pronunciations(None, () if _are_sentences(unspaced) else unspaced)
    resolver = Resolver(kept, splits_compounds=False)
    words: Counter[str] = Counter()
    for token, count in tokens.items():
        for _, word in resolver.pieces(token):
            words[word] += count
    spoken = {word: n for word, n in words.items() if word != GARBAGE and word not in SILENCE_WORDS}
    if letters or (letters is None and _are_rare(spoken)):
        return OwnWords(kept, alphabet_of(spoken))
    # Tokens such as `a:` or `'em` are labels, unless the text has the punctuation of sentences.
    if not any(map(_ENDS_A_CLAUSE.search, tokens)):
        kept |= known_pronunciations(None, _labels(tokens))
    return OwnWords(kept, None)


def _are_sentences(unspaced: Counter[str]) -> bool:
    """Chinese commands are short and recur, and words between spaces are shorter still."""
    if not unspaced:
        return False
    length = sum(len(token) * count for token, count in unspaced.items()) / unspaced.total()
    return length > 5 or (length > 2.5 and median(unspaced.values()) < 3)


def _are_rare(words: dict[str, int]) -> bool:
    counts = [count for word, count in words.items() if is_spelt_out(word)]
    return len(counts) >= max(FEWEST_WORDS, len(words) / 2) and median(counts) < RARE


def _labels(tokens: Counter[str]) -> list[str]:
    """Of `yes` and `Yes` the commoner is kept. `E` and `e` may be two sounds, so both are."""
    labels: dict[str, str] = {}
    for token, _ in sorted(tokens.items(), key=lambda item: (-item[1], item[0])):
        if not (has_note(token) or UNSPACED.search(token)):
            is_word = len(token) > 2 or (len(token) == 2 and token[1:] == token[1:].lower())
            labels.setdefault(folded(token) if is_word else token, token)
    return list(labels.values())
