"""A path in true time, as users see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from asrkit.decoding.paths import Span, spoken
from asrkit.features.front_end import FrontEnd
from asrkit.formats.labels import TIME_UNITS_PER_SECOND, Label
from asrkit.models.questions import base_phone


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
class Result:
    """The words of one utterance, without its silences."""

    words: list[Word]
    doubt: str | None = None  # of an alignment: why its transcript looks wrong

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def timed_words(
    path: Sequence[Span] | None, front_end: FrontEnd, offset: float = 0.0
) -> list[Word]:
    """Those that are printed. `offset` is where the utterance starts in its file."""

    words = spoken(path)
    frames = {at for word in words for span in (word, *word.parts) for at in (span.start, span.end)}
    seconds = {at: round(offset + front_end.boundary_seconds(at), 7) for at in frames}
    return [
        Word(
            word.output,
            seconds[word.start],
            seconds[word.end],
            word.score / max(1, word.end - word.start),
            word.confidence,
            tuple(
                Phone(base_phone(unit.name, (word.name,)), seconds[unit.start], seconds[unit.end])
                for unit in word.parts
            ),
        )
        for word in words
    ]


def as_labels(words: Sequence[Word]) -> list[Label]:
    ticks = TIME_UNITS_PER_SECOND
    return [Label(w.text, round(w.start * ticks), round(w.end * ticks), w.score) for w in words]
