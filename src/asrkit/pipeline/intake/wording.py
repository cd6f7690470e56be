"""The transcripts and the task, put into one set of words, each with one name and its sounds."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from asrkit.corpus.roles import GARBAGE, is_speech
from asrkit.corpus.utterances import TRAINING_SPLITS, Utterance
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.lexicon.letters import spelt
from asrkit.lexicon.lookup import LARGE_LEXICON, SILENCE_WORDS, known_pronunciations
from asrkit.lexicon.own_words import own_words
from asrkit.lexicon.resolution import Piece, Resolver
from asrkit.lexicon.tokens import is_spelt_out
from asrkit.recognizer.guessing import Guesser


class Sources(NamedTuple):
    """What bears on the words, beside the transcripts and the lexicon."""

    grammar: Collection[str] = ()
    lm_words: Collection[str] = ()  # of an ARPA file
    lm_text: Sequence[str] = ()  # its lines
    letters: bool | None = False  # as units, with no lexicon; None if the corpus is to decide


class Wording(NamedTuple):
    utterances: list[Utterance]
    written: dict[str, tuple[str, ...]]  # by id, the tokens of the rows whose words differ
    lexicon: Lexicon | None  # of the words in use; None if each is its own unit
    lm_text: list[list[str]]
    spare: list[str]  # all the words of a small lexicon
    guesses: Lexicon
    unsayable: Counter[str]  # the training words that take the garbage unit for want of sounds
    letters: bool


def put_in_words(
    utterances: Sequence[Utterance], lexicon: Lexicon | None, sources: Sources
) -> Wording:
    training = [u.words for u in utterances if u.split in TRAINING_SPLITS]
    words = _Words(lexicon, sources, training)
    task = words.of_task(sources)
    read = {text: words.resolver.read(text) for text in dict.fromkeys(u.words for u in utterances)}
    lm_text = [words.of_line(line) for line in sources.lm_text]
    trained = [read[text] for text in training]
    heard = Counter(chain.from_iterable(trained))
    lm_words = set(chain.from_iterable(lm_text))
    words.guess({word for _, word in heard} | lm_words)

    used = {word for _, word in set(chain(*read.values()))} | {*task.values(), *lm_words}
    spare = [*lexicon] if lexicon and len(lexicon) <= 2 * len(heard) else []
    shown = _spellings(words.resolver, trained, words.of_lm, used.union(spare))
    name = shown | {word: spelling for spelling, word in reversed(task.items())}
    name[GARBAGE] = GARBAGE
    name |= {word: word for word, own in name.items() if task.get(own, word) != word}
    unsayable: Counter[str] = Counter()
    for (_, word), count in heard.items():
        if words.takes_garbage(word):
            unsayable[name[word]] += count
    named = {own: word for word, own in name.items()} | task
    known = words.resolver.lexicon
    entries = {
        own: [
            each._replace(output=shown[word])
            if each.output is None and own != shown[word] and is_speech(each)
            else each
            for each in known[word]
        ]
        for own, word in named.items()
        if word in known
    }
    entries |= dict.fromkeys(
        (own for own in task if task[own] == GARBAGE),
        known_pronunciations(None, [GARBAGE])[GARBAGE],
    )
    counts = Counter(word for text in trained for _, word in text) if words.guesses else Counter()
    guessed = sorted(words.guesses, key=lambda word: (-counts[word], word))
    reworded = [_reworded(u, read[u.words], name, unsayable) for u in utterances]
    return Wording(
        reworded,
        {u.id: u.words for u, new in zip(utterances, reworded, strict=True) if new is not u},
        None if words.are_units else entries,
        [[name[word] for word in line] for line in lm_text if line],
        [name[word] for word in spare],
        {shown[word]: words.guesses[word] for word in guessed},
        unsayable,
        words.alphabet is not None,
    )


class _Words:
    """A resolver, with the way in which this corpus's unknown words get their sounds."""

    def __init__(
        self, lexicon: Lexicon | None, sources: Sources, training: Iterable[Sequence[str]]
    ) -> None:
        self.guesses: Lexicon = {}
        self.of_lm: Counter[Piece] = Counter()  # how the language model spells its words
        self.alphabet: set[str] | None = None
        self._guesser = Guesser(lexicon or {})
        has_lexicon, self.are_units = lexicon is not None, lexicon is None
        self._is_large = len(lexicon or {}) >= LARGE_LEXICON
        if self.are_units:
            lexicon, self.alphabet = own_words(Counter(chain(*training)), sources.letters)
            if self.alphabet is not None:
                # With this entry, SILENCE is a word in a sentence in capitals.
                lexicon, self.are_units = spelt([*lexicon, "silence"], self.alphabet), False
        self.resolver = Resolver(lexicon or {}, splits_compounds=has_lexicon)

    def of_task(self, sources: Sources) -> dict[str, str]:
        """The word for each spelling in the grammar or the ARPA file. A compound stays one word."""
        task = {spelling: self.resolver.word(spelling) for spelling in sources.grammar}
        for spelling in sources.lm_words:
            word = self.resolver.entry(spelling) or self.resolver.word(spelling)
            if word != GARBAGE:
                task[spelling] = word
                self.of_lm[Piece(spelling, word)] += 1 + spelling.islower()
        # A small lexicon was written for the task, and picks the words of a language model.
        if sources.grammar or self._is_large or self.alphabet is not None or self.are_units:
            self.guess(task.values())
        return task

    def of_line(self, line: str) -> list[str]:
        """The words of a line of a language model's text, without its sentence marks."""
        pieces = self.resolver.read(line.split())
        text = [p for p in pieces if p.word not in SILENCE_WORDS or p.word == "SILENCE"]
        self.of_lm.update(_in_mid_sentence(text))
        return [word for _, word in text]

    def guess(self, words: Iterable[str]) -> None:
        unknown = sorted(filter(self.resolver.is_unknown, words))
        if self.are_units:
            found = known_pronunciations(None, unknown)
        elif self.alphabet is not None:
            found = spelt(unknown, self.alphabet)
        else:
            self.guesses |= (found := self._guesser.pronounce(unknown))
        self.resolver.add(found)

    def takes_garbage(self, word: str) -> bool:
        """A word that a small lexicon lacks is more likely a slip, and stays an error."""
        is_open = self._is_large or self.alphabet is not None or self.guesses
        return self.resolver.is_unknown(word) and bool(is_open or not is_spelt_out(word))


def _in_mid_sentence(text: list[Piece]) -> list[Piece]:
    """The capital that opens a sentence is no part of the word."""
    first = text[0].written if len(text) > 1 else ""
    return text[1:] if first[:1].isupper() and not first.isupper() else text


def _commonest(pieces: Counter[Piece]) -> dict[str, str]:
    return {word: own for (own, word), _ in sorted(pieces.items(), key=lambda item: item[::-1])}


def _spellings(
    resolver: Resolver, trained: list[list[Piece]], of_lm: Counter[Piece], words: set[str]
) -> dict[str, str]:
    """Each word as training most often writes it, or else in the case that training favours.

    Where training mixes cases, the language model tells which of its other words have capitals.
    """
    written = _commonest(Counter(chain.from_iterable(map(_in_mid_sentence, trained))))
    cases: list[Callable[[str], str]] = [str, str.upper, str.lower]
    recase = max(cases, key=lambda case: sum(case(word) == own for word, own in written.items()))
    if any(own not in (own.upper(), own.lower()) for own in written.values()):
        written = {w: own for w, own in _commonest(of_lm).items() if not own.isupper()} | written
    spellings = {word: written.get(word) or recase(word) for word in sorted(words)}
    return {
        word: own if word not in SILENCE_WORDS and resolver.single(own).word == word else word
        for word, own in spellings.items()
    }


def _reworded(
    utterance: Utterance, pieces: list[Piece], name: dict[str, str], unsayable: Counter[str]
) -> Utterance:
    """In dev and test an unsayable word stays, to be scored as an error."""
    words = tuple([name[word] for _, word in pieces])
    if unsayable and utterance.split in TRAINING_SPLITS:
        words = tuple([GARBAGE if word in unsayable else word for word in words])
    if words == utterance.words:
        return utterance
    segments = utterance.segments
    if segments and len(words) == len(utterance.words):
        new = dict(zip(utterance.words, words, strict=True))
        segments = tuple(each._replace(name=new.get(each.name, each.name)) for each in segments)
    return utterance._replace(words=words, segments=segments)
