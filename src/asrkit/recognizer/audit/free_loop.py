"""The free loop that a transcript is compared with: few words, which can imitate any speech."""

import heapq
from collections import Counter
from itertools import chain, islice, pairwise

from asrkit.formats.htk.dictionary import Lexicon
from asrkit.graph.networks import word_choice
from asrkit.graph.word_expansion import BOUNDARY
from asrkit.recognizer.decoder import DecodingNetwork
from asrkit.recognizer.networks import spoken_words

FIRST_WORDS, SHORT_WORDS = 100, 199  # with silence, few enough to be searched as a plain graph


def free_loop_network(lexicon: Lexicon) -> DecodingNetwork:
    """Returns a loop over silence and words of the lexicon: its first ones, and short ones.

    The first are the commonest where a model was trained here, but most lexicons are alphabetical.
    """
    spoken = spoken_words(lexicon)
    words = list(spoken)
    if len(words) > FIRST_WORDS + SHORT_WORDS:
        words[FIRST_WORDS:] = _shortest(dict(islice(spoken.items(), FIRST_WORDS, None)))
    return DecodingNetwork(
        word_choice([*words, BOUNDARY], repeated=True), {w: spoken[w] for w in words}
    )


def _shortest(lexicon: Lexicon) -> list[str]:
    """Returns short words that sound different, preferring the lexicon's common pairs of units."""
    by_sound: dict[tuple[str, ...], str] = {}
    for word, (first, *_) in lexicon.items():
        by_sound.setdefault(first.units, word)
    pairs = Counter(chain.from_iterable(map(pairwise, by_sound)))

    def rank(units: tuple[str, ...]) -> tuple[int, int]:
        return len(units), -sum(map(pairs.__getitem__, pairwise(units)))

    return [by_sound[units] for units in heapq.nsmallest(SHORT_WORDS, by_sound, key=rank)]
