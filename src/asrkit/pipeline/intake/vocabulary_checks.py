"""Whether the transcripts, the lexicon and the grammar fit together."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from asrkit.corpus.roles import PAUSE, SILENCE
from asrkit.corpus.utterances import TRAINING_SPLITS, Utterance
from asrkit.errors import Problem
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.lexicon.lookup import known_pronunciations, units_of


def check_vocabulary(
    utterances: Sequence[Utterance], lexicon: Lexicon | None, grammar: Collection[str]
) -> tuple[list[Problem], list[Problem]]:
    """Problems and warnings. Dev and test words only ever warn: they are not trained on."""
    training = [u for u in utterances if u.split in TRAINING_SPLITS]
    scored = [u for u in utterances if u.split not in TRAINING_SPLITS]
    training_words, scored_words = _counts(training), _counts(scored)
    known = known_pronunciations(
        lexicon, chain(training_words, scored_words, grammar), (u.words for u in training)
    )
    hints = _Hints(lexicon or {})
    missing = {
        word: f"is not in the lexicon; {hints.remedy(word)}"
        for word in training_words
        if word not in known
    }
    problems = list(_located(missing, training_words, training, "training"))

    heard = [known[word] for word in training_words if word in known]
    trained_units = units_of(chain.from_iterable(heard)) | {SILENCE, PAUSE}
    trained_units.update(segment.name for u in training for segment in u.segments)
    for word in sorted(grammar):
        if word not in known:
            remedy = hints.remedy(word)
            problems.append(Problem(f"the grammar's word {word} is not in the lexicon; {remedy}"))
        elif untrained := units_of(known[word]) - trained_units:
            problems.append(_untrained(word, untrained))

    reachable = _spellings(grammar or training_words, known)
    absent = "is not in the grammar" if grammar else "is in no training transcript"
    unreachable = {
        word: f"{absent if word in known else 'is not in the lexicon'}, so it is scored as an error"
        for word in scored_words
        if word not in reachable and units_of(known.get(word, ())) != {SILENCE}
    }
    return problems, list(_located(unreachable, scored_words, scored, "dev and test"))


def _counts(utterances: Sequence[Utterance]) -> Counter[str]:
    return Counter(chain.from_iterable([u.words for u in utterances]))


def _spellings(words: Collection[str], known: Lexicon) -> set[str | None]:
    return {*words, *(entry.output for word in words for entry in known.get(word, ()))}


def _untrained(word: str, units: set[str]) -> Problem:
    cause = "is" if units == {word} else f"needs the units {' '.join(sorted(units))}, which are"
    return Problem(
        f"the grammar's word {word} {cause} never trained; add training examples,"
        " or take the word out of the grammar"
    )


def _located(
    faults: dict[str, str], counts: Counter[str], utterances: Iterable[Utterance], splits: str
) -> Iterator[Problem]:
    """A problem for each word, with its count, at the place where it first occurs."""
    for utterance in utterances if faults else ():
        for word in utterance.words:
            if word in faults:
                times = "1 time" if counts[word] == 1 else f"{counts[word]} times"
                message = f"the word {word} ({times} in {splits}) {faults.pop(word)}"
                yield Problem(message, utterance.source or utterance.audio, utterance.line)


class _Hints:
    """Guesses why a word is missing. The tables are built only if one is."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        return {word.casefold(): word for word in self.lexicon}

    @cached_property
    def _is_utf8(self) -> bool:
        return not re.search("[\udc80-\udcff]", "".join(self.lexicon))

    def remedy(self, word: str) -> str:
        if other := self._by_lower_case.get(word.casefold()):
            return f"the lexicon has {other}, and case matters: spell both alike"
        if not word.isascii() and not self._is_utf8:
            return "the lexicon is not UTF-8: save it as UTF-8"
        latin = word.isalpha() and word.isascii()  # an English lexicon lists every letter
        if not latin and all(character in self.lexicon for character in word):
            return "each of its characters is, so put spaces between the words"
        return "add its pronunciation, or correct the spelling"
