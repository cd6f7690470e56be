"""Whether the transcripts, the lexicon and the grammar fit together."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from asrkit.corpus.roles import NON_SPEECH_UNITS, is_speech
from asrkit.corpus.utterances import TRAINING_SPLITS, Utterance, name_some
from asrkit.errors import Problem
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.lexicon.lookup import known_pronunciations, units_of
from asrkit.pipeline.intake.wording import Sources, Wording
from asrkit.recognizer.guessing import describe_unsayable

MOST_PLACED = 10  # of more words that are only warned of, one message names the commonest


def check_vocabulary(
    wording: Wording, given: Lexicon | None, grammar: Collection[str], sources: Sources
) -> tuple[list[Problem], list[Problem]]:
    """Problems and warnings. Dev and test words only ever warn: they are not trained on."""
    training = [u for u in wording.utterances if u.split in TRAINING_SPLITS]
    scored = [u for u in wording.utterances if u.split not in TRAINING_SPLITS]
    training_words, scored_words = _counts(training), _counts(scored)
    known = known_pronunciations(
        wording.lexicon, chain(training_words, scored_words, grammar), (u.words for u in training)
    )
    hints = _Hints(given or {})
    missing = {
        word: f"is not in the lexicon; {hints.remedy(word)}"
        for word in training_words
        if word not in known
    }
    problems = list(_located(missing, training_words, training, "training"))
    warnings: list[Problem] = []
    if lost := wording.unsayable:
        is_most = 2 * lost.total() > training_words.total()
        (problems if is_most else warnings).append(Problem(describe_unsayable(lost, is_most)))

    heard = [known[word] for word in training_words if word in known]
    trained_units = units_of(chain.from_iterable(heard)) | NON_SPEECH_UNITS
    trained_units.update(segment.name for u in training for segment in u.segments)
    for word in sorted(grammar):
        if word not in known:
            remedy = hints.remedy(word)
            problems.append(Problem(f"the grammar's word {word} is not in the lexicon; {remedy}"))
        elif untrained := units_of(known[word]) - trained_units:
            problems.append(_untrained(word, untrained))

    others = {*sources.lm_words, *chain.from_iterable(wording.lm_text)}
    if grammar:
        reachable, absent = _spellings(grammar, known), "is not in the grammar"
    else:
        reachable = _spellings(training_words.keys() | (others & known.keys()), known)
        absent = "is in no training transcript" + " and not in the language model" * bool(others)
    unreachable = {
        word: f"{absent if word in known else 'is not in the lexicon'}, so it is scored as an error"
        for word in scored_words
        if word not in reachable and not (word in known and not is_speech(known[word][0]))
    }
    if len(unreachable) <= MOST_PLACED:
        return problems, [*warnings, *_located(unreachable, scored_words, scored, "dev and test")]
    outside = "not in the task" if grammar or others else "not in the training text"
    counts = Counter({word: scored_words[word] for word in unreachable})
    message = (
        f"{len(counts):,} words of dev and test ({counts.total() / scored_words.total():.1%} of"
        f" their text) are {outside}, and are scored as errors:"
        f" {name_some([word for word, _ in counts.most_common()], MOST_PLACED)}"
    )
    return problems, [*warnings, Problem(message)]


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
    """Guesses why a word is missing. The lexicon is searched only if one is."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon

    @cached_property
    def _is_utf8(self) -> bool:
        return not re.search("[\udc80-\udcff]", "".join(self.lexicon))

    def remedy(self, word: str) -> str:
        if not word.isascii() and not self._is_utf8:
            return "the lexicon is not UTF-8: save it as UTF-8"
        return "add its pronunciation, or correct the spelling"
