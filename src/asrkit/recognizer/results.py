"""A hypothesis in true time, as users see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from asrkit.acoustic.questions import written_phone
from asrkit.features.pauses import Timeline
from asrkit.formats.htk.labels import TIME_UNITS_PER_SECOND, Label
from asrkit.search.hypothesis import Hypothesis, Span


@dataclass(frozen=True)
class Phone:
    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Word:
    text: str
    start: float  # seconds
    end: float
    score: float  # the log-likelihood for each frame
    confidence: float | None = None  # from 0 to 1, of a recognised word
    phones: tuple[Phone, ...] = ()  # of an aligned word


@dataclass(frozen=True)
class Alternative:
    text: str
    score: float  # the acoustic score, the weighted language score and the insertion penalties
    acoustic: float  # log-likelihood
    language: float  # natural log of the probability, unweighted
    words: list[Word]


@dataclass(frozen=True)
class Result:
    """The words of one utterance, without its silences."""

    words: list[Word]
    doubt: str | None = None  # of an alignment: why its transcript looks wrong
    alternatives: tuple[Alternative, ...] = ()  # if they were asked for; the first has `words`
    lattice: str | None = field(default=None, repr=False)  # if it was asked for, in HTK's SLF

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def start(self) -> float | None:
        return self.words[0].start if self.words else None

    @property
    def end(self) -> float | None:
        return self.words[-1].end if self.words else None

    @property
    def confidence(self) -> float | None:
        """That of its surest word, which `listen` compares with the threshold."""
        return max((w.confidence for w in self.words if w.confidence is not None), default=None)


def timed_words(
    hypothesis: Hypothesis, timeline: Timeline, refined: Mapping[int, float] | None = None
) -> list[Word]:
    """Give the printed words of a hypothesis their true times.

    `refined` says where the boundaries at some of its frames lie, between frames.
    """
    return [_timed(word, timeline, refined or {}) for word in hypothesis.spoken]


def _timed(word: Span, timeline: Timeline, refined: Mapping[int, float]) -> Word:
    frames = {at for span in (word, *word.parts) for at in (span.start, span.end)}
    seconds = {at: timeline.seconds(refined.get(at, at), word.start, word.end) for at in frames}
    phones = tuple(
        Phone(written_phone(unit.name, (word.name,)), seconds[unit.start], seconds[unit.end])
        for unit in word.parts
    )
    score = word.score / max(1, word.end - word.start)
    return Word(word.output, seconds[word.start], seconds[word.end], score, word.confidence, phones)


def as_labels(words: Sequence[Word]) -> list[Label]:
    ticks = TIME_UNITS_PER_SECOND
    return [Label(w.text, round(w.start * ticks), round(w.end * ticks), w.score) for w in words]


def from_labels(labels: Sequence[Label]) -> list[Word]:
    ticks = TIME_UNITS_PER_SECOND
    return [
        Word(each.name, (each.start or 0) / ticks, (each.end or 0) / ticks, each.score or 0.0)
        for each in labels
    ]


def as_rows(words: Sequence[Word]) -> list[tuple]:
    """Give recognised words as the plain values that `hypotheses.json` holds."""
    return [(w.text, w.start, w.end, w.score, w.confidence) for w in words]


def from_rows(rows: Sequence[Sequence]) -> list[Word]:
    return [Word(*row) for row in rows]
