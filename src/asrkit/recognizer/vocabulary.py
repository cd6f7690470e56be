"""Which words a finished model can say, and how."""

import threading
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from asrkit.acoustic.model import AcousticModel
from asrkit.acoustic.questions import base_phone
from asrkit.corpus.roles import GARBAGE
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation, read_dictionary
from asrkit.graph.word_expansion import expand_lexicon
from asrkit.lexicon.letters import spelt
from asrkit.lexicon.lookup import LARGE_LEXICON, known_pronunciations
from asrkit.lexicon.resolution import Piece, Resolver, corrected
from asrkit.lexicon.tokens import folded, is_spelt_out
from asrkit.recognizer.guessing import Guesser
from asrkit.search.hypothesis import Hypothesis

Transcripts = Sequence[Sequence[str]]


class Vocabulary:
    """A word is sought in the user's lexicon, then among the network's words, then in the lexicon
    of training. Failing those it is guessed, or spelt in letters. Threads may share it."""

    def __init__(
        self,
        decoding_network: Lexicon,
        training: Path | None,
        given: Lexicon | None,
        acoustic_model: AcousticModel,
    ) -> None:
        """The `acoustic_model` tells which letters or whole words were trained, with no lexicon."""
        self._task, self._training_path, self.given = decoding_network, training, given or {}
        self._letters = acoustic_model.expansion.letters
        self._units = (
            set() if training else acoustic_model.tree_phones or {*acoustic_model.models.names}
        )
        self.guesses: Lexicon = {}  # those made so far
        self._lock = threading.RLock()

    def look_up(self, words: Iterable[str]) -> Lexicon:
        """The words of a grammar or a language model, or those that `read` gave.

        Unknown words are left out.
        """
        wanted = set(words)
        if not self.given and wanted <= self._task.keys():
            return {word: self._task[word] for word in sorted(wanted)}
        with self._lock:
            entries = {word: self._resolver.word(word) for word in sorted(wanted)}
            self._guess(entries.values())
            found = known_pronunciations(self._resolver.lexicon, entries.values())
        return {word: found[entry] for word, entry in entries.items() if entry in found}

    def read(self, acoustic_model: AcousticModel, transcripts: Transcripts) -> list[list[Piece]]:
        """The words of transcripts as people write them, with garbage for those that are lost."""
        texts = self._resolved(transcripts)
        lost = self._lost(acoustic_model, texts)
        return [[Piece(p.written, GARBAGE) if p.word in lost else p for p in t] for t in texts]

    def faults(self, acoustic_model: AcousticModel, words: Collection[str]) -> dict[str, str]:
        """Why each of the words that the acoustic model cannot say is beyond it."""
        lexicon = self.look_up(words)
        usable = speakable(acoustic_model, lexicon)
        return {
            word: self._fault(acoustic_model, word, lexicon.get(word))
            for word in words
            if word not in usable
        }

    def refusals(
        self, acoustic_model: AcousticModel, transcripts: Transcripts
    ) -> list[dict[str, str]]:
        """For each transcript, the words that keep it from being aligned, with the reasons."""
        texts = self.read(acoustic_model, transcripts)
        faults = self.faults(acoustic_model, {word for text in texts for _, word in text})
        return [{own: faults[word] for own, word in text if word in faults} for text in texts]

    def stand_ins(
        self, acoustic_model: AcousticModel, transcripts: Transcripts
    ) -> tuple[Lexicon, Counter[str]]:
        """The words that are guessed, and the counts of those that `read` turns into garbage."""
        texts = self._resolved(transcripts)
        lost = self._lost(acoustic_model, texts)
        counts = Counter(chain.from_iterable(texts))
        spellings: dict[str, str] = {}
        for (own, word), _ in counts.most_common():
            if word in self.guesses and word not in lost:
                spellings.setdefault(word, own)
        guesses = {own: self.guesses[word] for word, own in spellings.items()}
        return guesses, Counter({own: n for (own, word), n in counts.items() if word in lost})

    def _resolved(self, transcripts: Transcripts) -> list[list[Piece]]:
        if all(token in self._task for text in transcripts for token in text):
            return [[Piece(token, token) for token in text] for text in transcripts]
        with self._lock:
            return [*map(self._resolver.read, transcripts)]

    def _lost(self, acoustic_model: AcousticModel, texts: list[list[Piece]]) -> set[str]:
        """Where the vocabulary is small, a word that cannot be said is a slip, and an error."""
        words = {word for text in texts for _, word in text} - self._task.keys()
        beyond = words - speakable(acoustic_model, self.look_up(words)).keys()
        if not beyond or self._letters or self.guesses or len(self._training) >= LARGE_LEXICON:
            return beyond
        return {w for w in beyond if self._resolver.is_unknown(w) and not is_spelt_out(w)}

    @cached_property
    def _training(self) -> Lexicon:
        return read_dictionary(self._training_path) if self._training_path else {}

    @cached_property
    def _resolver(self) -> Resolver:
        known = self._training or known_pronunciations(None, () if self._letters else self._units)
        entries = corrected(known, self.given) | corrected(self._task, self.given)
        return Resolver(entries, splits_compounds=not self._letters)

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self._training)

    def _guess(self, words: Iterable[str]) -> None:
        unknown = sorted(set(filter(self._resolver.is_unknown, words)))
        if self._letters:
            self._resolver.add(spelt(unknown, self._units))
        elif unknown:
            self.guesses |= (found := self._guesser.pronounce(unknown))
            self._resolver.add(found)

    def _fault(
        self, acoustic_model: AcousticModel, word: str, entries: list[Pronunciation] | None
    ) -> str:
        units = sorted(set(_missing_units(acoustic_model, word, entries[0]))) if entries else []
        if not units and (self._training_path or self.given):
            return "is not in the lexicon; correct it, or give its pronunciation with --lexicon"
        if units in ([], [word]):
            return "was never trained; correct it, or train with examples of it"
        return (
            f"needs the units {' '.join(units)}, which were never trained;"
            " spell it with others, or train with examples of them"
        )


def as_written(path: Hypothesis, pieces: Sequence[Piece]) -> Hypothesis:
    """An alignment that prints the user's spellings, and the notes that garbage stands for.

    The path may lack some of the words. An output that the lexicon sets for a word stays.
    """
    ahead, names = iter(pieces), {word for _, word in pieces}
    spans = list(path)
    for index, span in enumerate(spans):
        if span.name in names:
            written = next((own for own, word in ahead if word == span.name), span.output)
            is_note = span.name == GARBAGE or any(unit.name == GARBAGE for unit in span.parts)
            if span.output != written and (is_note or folded(span.output) == folded(span.name)):
                spans[index] = replace(span, output=written)
    return Hypothesis(spans)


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
