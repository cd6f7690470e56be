"""Transcripts in the words of a finished model, the words that it must learn, and its new task."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from asrkit.acoustic.garbage import with_garbage
from asrkit.corpus.roles import GARBAGE
from asrkit.corpus.utterances import TRAINING_SPLITS, Corpus, name_some
from asrkit.errors import Problem
from asrkit.formats.arpa import read_arpa
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation, read_dictionary
from asrkit.formats.htk.networks import read_network
from asrkit.formats.word_network import WordNetwork
from asrkit.graph.automata import WordAutomaton
from asrkit.graph.networks import word_choice
from asrkit.lexicon.files import read_lexicon
from asrkit.lexicon.lookup import normalised
from asrkit.lexicon.resolution import Piece, corrected
from asrkit.lexicon.tokens import folded
from asrkit.lm.ngram import UNKNOWN_WORDS
from asrkit.pipeline.config.settings import Settings
from asrkit.pipeline.intake.reading import read_lm_text
from asrkit.recognizer.coverage import describe_unfamiliar, unfamiliar_words
from asrkit.recognizer.decoding_network import DecodingNetwork
from asrkit.recognizer.guessing import describe_guesses, describe_unsayable
from asrkit.recognizer.model_folder import LEXICON
from asrkit.recognizer.networks import spoken_words
from asrkit.recognizer.recognizer import Recognizer
from asrkit.recognizer.tuning import starting_weights
from asrkit.recognizer.vocabulary import Vocabulary, speakable

LEAST_TAKES = 3  # of a word that gets a model of its own; with fewer it is more likely a slip


class NewWords:
    """A word that the model's units say well needs only a place in the task.

    Any other is one of the `own`, which get a unit each.
    """

    def __init__(
        self, recognizer: Recognizer, folder: Path, corpus: Corpus, settings: Settings
    ) -> None:
        self._stored, self._old = recognizer.acoustic_model, recognizer.decoding_network
        self._model = with_garbage(self._stored)  # which stands for the notes in transcripts
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        self.sources: dict[str, bytes] = {}  # of the task
        self.lm_text: list[list[str]] = []
        self.own: Lexicon = {}
        given: Lexicon = {}
        for path in filter(None, (settings.lexicon or corpus.lexicon, settings.extra_lexicon)):
            given = corrected(given, read_lexicon(Path(path)))
        stored = folder / LEXICON if (folder / LEXICON).is_file() else None
        self._vocabulary = Vocabulary(self._old.lexicon, stored, given, self._model)
        if compounds := self._new_compounds(corpus):
            self._vocabulary = Vocabulary(self._old.lexicon, stored, given | compounds, self._model)
        listed = self._listed_words(settings)
        trained = self._read_transcripts(corpus, listed)
        self.kind, self.task = self._new_task(settings, listed, trained)
        self.lexicon = self._sayable(w for u in self.utterances for w in u.words) | self.task
        self.whole_lexicon: Lexicon = {}  # for the new model to look words up in
        if stored:
            whole = corrected(corrected(read_dictionary(stored), given), self.own)
            self.whole_lexicon = normalised(whole)
        had_lm = "lm_weight" in starting_weights(self._old.network, None, None)[1]
        self.keeps_weights = not self.kind or had_lm == (self.kind in ("arpa", "bigram"))
        # A large language model is bound to lack some words of a text that is read aloud.
        wanted = self.own if self._old.is_large else trained
        if unheard := [word for word in wanted if word not in self.task]:
            self.warnings.append(Problem(_describe_unheard(unheard)))
        if self.kind not in ("arpa", "bigram"):
            added = {word: own for word, own in self.task.items() if word not in self._old.lexicon}
            if unfamiliar := unfamiliar_words(self._model, added, self._old.lexicon):
                self.warnings.append(Problem(describe_unfamiliar(name_some(unfamiliar))))

    @property
    def kept_network(self) -> DecodingNetwork:
        """The task where `kind` is None. Its compiled trees hold while its pronunciations do."""
        is_same = self.task == self._old.lexicon
        return self._old if is_same else DecodingNetwork(self._old.network, self.task)

    def _new_compounds(self, corpus: Corpus) -> Lexicon:
        """Entries that keep a hyphenated word whole, unless the model can say all its parts."""
        text = " ".join(" ".join(u.words) for u in corpus.utterances)
        compounds = sorted(set(re.findall(r"\w+(?:-\w+)+", text)))
        parts = self._vocabulary.read(self._model, [[each] for each in compounds])
        known = self._sayable(word for own in parts for _, word in own)
        return {
            compound: [Pronunciation((compound,))]
            for compound, own in zip(compounds, parts, strict=True)
            if len(own) > 1 and any(word not in known for _, word in own)
        }

    def _listed_words(self, settings: Settings) -> tuple[str, ...]:
        """The words of the user's grammar or ARPA file."""
        if not (name := settings.grammar or settings.lm_file):
            return ()
        words = (read_network if settings.grammar else read_arpa)(Path(name)).vocabulary
        self.sources["grammar" if settings.grammar else "lm"] = Path(name).read_bytes()
        return words

    def _read_transcripts(self, corpus: Corpus, listed: Iterable[str]) -> Lexicon:
        """Sets `utterances` and `own`, and returns the spoken words of the training rows."""
        rows = corpus.utterances
        texts = self._vocabulary.read(self._model, [u.words for u in rows])
        training = [(u, t) for u, t in zip(rows, texts, strict=True) if u.split in TRAINING_SPLITS]
        pieces = Counter(chain.from_iterable(text for _, text in training))
        known = self._sayable(word for _, word in pieces)
        familiar = known.keys() - unfamiliar_words(self._model, known, self._old.lexicon)
        lacking = [p for p in pieces if p.word not in familiar or _is_lost_word(p)]
        takes = Counter(folded(p.written) for p in lacking for _ in range(pieces[p]))
        # The task's spelling wins, and a capital that only some takes have is no part of a word.
        spellings = chain(sorted(p.written for p in lacking), listed or self._old.lexicon)
        names = {key: each for each in spellings if takes[key := folded(each)] >= LEAST_TAKES}
        given = self._vocabulary.look_up(names.values())
        for word in names.values():
            output = given[word][0].output if word in given else None
            self.own[word] = [Pronunciation((self._unit_for(word),), output)]
        self.utterances = [
            u._replace(words=tuple(names.get(folded(p.written), p.word) for p in text), segments=())
            for u, text in zip(rows, texts, strict=True)
        ]
        for piece in lacking:
            if piece.word not in known and folded(piece.written) not in names:
                first = next(u for u, text in training if piece in text)
                message = _describe_rare(piece.written, takes[folded(piece.written)])
                self.problems.append(Problem(message, first.source or first.audio, first.line))
        guesses, lost = self._vocabulary.stand_ins(self._model, [u.words for u, _ in training])
        if guesses:
            remedy = "give any corrections with --lexicon"
            self.warnings.append(Problem(describe_guesses(guesses, remedy)))
        if lost := Counter({word: n for word, n in lost.items() if folded(word) not in names}):
            self.warnings.append(Problem(describe_unsayable(lost, False)))
        said = (w for u in self.utterances if u.split in TRAINING_SPLITS for w in u.words)
        return spoken_words(self._sayable(said))

    def _unit_for(self, word: str) -> str:
        """Beside phones, a name that is none of theirs and that holds no mark of a context."""
        if self._model.expansion.contexts == "none" and word not in self._model.models.names:
            return word
        return re.sub(r"\W", lambda match: f"_{ord(match[0]):x}", word) + "_word"

    def _sayable(self, words: Iterable[str]) -> Lexicon:
        wanted = dict.fromkeys(words)
        found = speakable(self._model, self._vocabulary.look_up(wanted.keys() - self.own.keys()))
        return {w: entries for w in wanted if (entries := self.own.get(w) or found.get(w))}

    def _new_task(
        self, settings: Settings, listed: tuple[str, ...], trained: Lexicon
    ) -> tuple[str | None, Lexicon]:
        """The kind of task, as the stage `task` knows it, and its words."""
        old = self._old.lexicon
        if settings.lm_file:
            return "arpa", spoken_words(self._sayable(w for w in listed if w not in UNKNOWN_WORDS))
        if settings.lm_order:
            if settings.lm_text:
                lines = read_lm_text(Path(settings.lm_text), settings.corpus.encoding)
                names = {folded(word): word for word in self.own}
                texts = self._vocabulary.read(self._model, [line.split() for line in lines])
                self.lm_text = [[names.get(folded(own), w) for own, w in t] for t in texts if t]
            return "bigram", spoken_words(self._sayable(chain(old, trained, *self.lm_text)))
        kind = "grammar" if settings.grammar else _list_kind(self._old.network)
        words = listed or [*old, *(trained if kind else ())]
        faults = self._vocabulary.faults(self._stored, [w for w in words if w not in self.own])
        self.problems += [
            Problem(f"the word {word} {why}", settings.grammar) for word, why in faults.items()
        ]
        return kind, self._sayable(words)


def _list_kind(network: WordNetwork | WordAutomaton) -> str | None:
    """Whether it is a plain loop or choice, which another word can simply join."""
    if isinstance(network, WordNetwork) and not network.log_probability.any():
        for kind in "loop", "choice":
            plain = word_choice(network.vocabulary, repeated=kind == "loop")
            arrays = "node_word", "source", "target"
            if all(np.array_equal(getattr(network, x), getattr(plain, x)) for x in arrays):
                return kind
    return None


def _is_lost_word(piece: Piece) -> bool:
    """Whether garbage stands for a word with no sounds, such as `42`, and not for a note."""
    return piece.word == GARBAGE and piece.written.isalnum()


def _describe_rare(word: str, takes: int) -> str:
    return (
        f"the model cannot say the word {word}, which is in training only {takes}"
        f" time{'s' * (takes > 1)}; correct it, or give at least {LEAST_TAKES} takes of it, or give"
        " a pronunciation in the model's units with --lexicon"
    )


def _describe_unheard(words: list[str]) -> str:
    return (
        f"the grammar or language model lacks {name_some(words)}, which the new model thus cannot"
        " hear; give one that has all the words with --grammar, --lm or --lm-text"
    )
