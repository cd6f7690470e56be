"""How a system turns words into units. Training and recognition must do it alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from asrkit.corpus.roles import PAUSE, SILENCE, is_silence, is_speech
from asrkit.formats.dictionary import Lexicon, Pronunciation
from asrkit.formats.word_network import WordNetwork
from asrkit.graphs.contexts import across_words, with_positions
from asrkit.graphs.networks import between, spell_transcripts
from asrkit.graphs.units import Pause, UnitGraph, spell
from asrkit.graphs.word_contexts import in_context

Contexts = Literal["none", "inside_words", "across_words"]
BOUNDARY = ""  # the word for the silence at each end; no transcript or grammar can spell it


@dataclass(frozen=True)
class Spelling:
    whole_words: bool = False  # each word is its own unit, whatever the lexicon says
    contexts: Contexts = "none"
    pause: str | None = PAUSE  # the unit after each word
    pause_probability: float = 1.0  # 1 if its model can be skipped
    optional_boundary: bool = False

    def lexicon(self, lexicon: Lexicon) -> Lexicon:
        """With this system's units, and with nothing printed but speech."""
        spelt = {
            word: list(dict.fromkeys(self._respelt(word, each) for each in pronunciations))
            for word, pronunciations in lexicon.items()
        }
        return spelt | {BOUNDARY: [Pronunciation((SILENCE,), "")]}

    @lru_cache(maxsize=1 << 14)  # noqa: B019  spellings are few, and small
    def _respelt(self, word: str, pronunciation: Pronunciation) -> Pronunciation:
        units, output, probability = pronunciation
        if not is_speech(pronunciation):
            return Pronunciation(units, "", probability)
        if self.whole_words:
            return Pronunciation((word,), output)
        if self.contexts == "inside_words":
            units = in_context(units, (SILENCE, self.pause or SILENCE))
        elif self.contexts == "across_words":
            marked = with_positions(units)
            units = tuple(u if u == SILENCE else m for u, m in zip(units, marked, strict=True))
        return Pronunciation(units, output, probability)

    def transcripts(self, transcripts: Sequence[Sequence[str]], spelt: Lexicon) -> UnitGraph:
        """`spelt` is a lexicon that `lexicon` returned."""
        graph = spell_transcripts(
            transcripts,
            spelt,
            self._pause,
            BOUNDARY,
            self.optional_boundary,
            penalise_silence=False,
        )
        return across_words(graph, SILENCE) if self.contexts == "across_words" else graph

    def network(
        self, network: WordNetwork, spelt: Lexicon, models_of: Callable[[list[str]], np.ndarray]
    ) -> UnitGraph:
        # In a long pause the closing silence would beat `sp`, and what follows would be lost.
        pause = self._pause and self._pause._replace(
            longer=None if self.pause == SILENCE else SILENCE
        )
        graph = spell(self.with_boundaries(network, spelt), spelt, pause, penalise_silence=False)
        return across_words(graph, SILENCE, models_of) if self.contexts == "across_words" else graph

    def with_boundaries(self, network: WordNetwork, spelt: Lexicon) -> WordNetwork:
        """A grammar that speaks of silence is taken as it is; any other gets it at both ends."""
        if any(is_silence(each) for word in network.vocabulary for each in spelt.get(word, ())):
            return network
        return between(network, BOUNDARY, self.optional_boundary)

    @property
    def _pause(self) -> Pause | None:
        return Pause(self.pause, self.pause_probability) if self.pause else None
