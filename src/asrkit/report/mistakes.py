"""Errors by word and by speaker, in tables whose size does not grow with the corpus."""

from collections import Counter
from typing import NamedTuple

from asrkit.report.evaluation import Evaluation
from asrkit.scoring.alignment import Pair
from asrkit.scoring.scores import percent

MOST_WORDS = 24
MOST_ERRORS = 12
MOST_SPEAKERS = 24


class Matrix(NamedTuple):
    """Rows are what was said and columns what was heard.

    After the words come all other words together, if some are left out, and then no word.
    """

    words: list[str]
    vocabulary: int
    counts: list[list[int]]  # of other words against each other, only the errors
    most_errors: int  # in one cell that names its words


class Speaker(NamedTuple):
    name: str
    errors: int
    words: int
    rate: float | None  # there is none without reference words


class Speakers(NamedTuple):
    worst: list[Speaker]
    total: int


def confusion_matrix(confusions: Counter[Pair]) -> Matrix:
    """Tabulate the confusions of the words that are part of most errors."""
    involved: Counter[str] = Counter()
    for pair, count in confusions.items():
        for word in pair:
            if word is not None:
                involved[word] += count * (pair[0] != pair[1])
    words = sorted(word for word, _ in involved.most_common(MOST_WORDS))
    other = len(words)
    nothing = other + (len(involved) > len(words))
    places = {None: nothing} | {word: place for place, word in enumerate(words)}
    counts = [[0] * (nothing + 1) for _ in range(nothing + 1)]
    for (said, heard), count in confusions.items():
        if said != heard or said in places:
            counts[places.get(said, other)][places.get(heard, other)] += count
    named = (n for (a, b), n in confusions.items() if a != b and a in places and b in places)
    return Matrix(words, len(involved), counts, max(named, default=1))


def commonest_errors(confusions: Counter[Pair]) -> list[tuple[Pair, int]]:
    wrong = Counter({pair: count for pair, count in confusions.items() if pair[0] != pair[1]})
    return wrong.most_common(MOST_ERRORS)


def speaker_errors(evaluation: Evaluation) -> Speakers:
    errors: Counter[str] = Counter()
    words: Counter[str] = Counter()
    scores = evaluation.scores
    rows = evaluation.references.values(), scores.utterance_errors, scores.utterance_words
    for (_, speaker), wrong, said in zip(*rows, strict=True):
        if speaker is not None:
            errors[speaker] += wrong
            words[speaker] += said
    speakers = [
        Speaker(name, errors[name], n, percent(errors[name], n) if n else None)
        for name, n in words.items()
    ]
    speakers.sort(key=lambda each: (-(each.rate or 0), -each.errors, each.name))
    return Speakers(speakers[:MOST_SPEAKERS], len(speakers))
