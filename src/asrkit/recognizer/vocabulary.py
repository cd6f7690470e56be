"""Which words a finished model can say, and how."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from asrkit.acoustic.model import AcousticModel
from asrkit.acoustic.questions import base_phone
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation, read_dictionary
from asrkit.graph.word_expansion import expand_lexicon
from asrkit.lexicon.lookup import SILENCE_WORDS, known_pronunciations


class Vocabulary:
    """A word is sought in the user's lexicon, then among the network's words, then in the lexicon
    of training. If training had no lexicon, it is its own unit."""

    def __init__(
        self, decoding_network: Lexicon, training: Path | None, given: Lexicon | None
    ) -> None:
        self._task, self._training_path, self.given = decoding_network, training, given or {}

    @cached_property
    def _training(self) -> Lexicon | None:
        return read_dictionary(self._training_path) if self._training_path else None

    def look_up(self, words: Iterable[str]) -> Lexicon:
        """Unknown words are left out."""
        wanted = set(words)
        found = known_pronunciations(self.given, wanted - (SILENCE_WORDS - self.given.keys()))
        found |= {word: self._task[word] for word in wanted - found.keys() if word in self._task}
        if missing := wanted - found.keys():
            found |= known_pronunciations(self._training, missing)
        return found

    def faults(self, acoustic_model: AcousticModel, words: Collection[str]) -> dict[str, str]:
        """Why each of the words that the acoustic model cannot say is beyond it."""
        lexicon = self.look_up(words)
        usable = speakable(acoustic_model, lexicon)
        return {
            word: self._fault(acoustic_model, word, lexicon.get(word))
            for word in words
            if word not in usable
        }

    def _fault(
        self, acoustic_model: AcousticModel, word: str, entries: list[Pronunciation] | None
    ) -> str:
        for other in (word.upper(), word.lower()):
            if speakable(acoustic_model, self.look_up([other])):
                return f"is not known, but {other} is, and case matters; spell both alike"
        if not entries:
            return "is not in the lexicon; correct it, or give its pronunciation with --lexicon"
        units = sorted(set(_missing_units(acoustic_model, word, entries[0])))
        if units == [word]:
            return "was never trained; correct it, or train with examples of it"
        return (
            f"needs the units {' '.join(units)}, which were never trained;"
            " spell it with others, or train with examples of them"
        )


def speakable(acoustic_model: AcousticModel, lexicon: Lexicon) -> Lexicon:
    """The pronunciations whose units the acoustic model has models for."""
    return {
        word: usable
        for word, entries in lexicon.items()
        if (usable := [p for p in entries if not any(_missing_units(acoustic_model, word, p))])
    }


def _missing_units(
    acoustic_model: AcousticModel, word: str, pronunciation: Pronunciation
) -> Iterator[str]:
    names = acoustic_model.models.names
    for unit in expand_lexicon(acoustic_model.expansion, {word: [pronunciation]})[word][0].units:
        if unit not in names:
            if not acoustic_model.trees:
                yield unit
            elif (
                phone := base_phone(unit)
            ) not in acoustic_model.tree_phones and phone not in names:
                yield phone
