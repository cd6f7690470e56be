"""The utterances with most errors: reference against hypothesis, under a spectrogram."""

import heapq
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from asrkit.formats.audio import audio_info, read_audio
from asrkit.pipeline.stages.audio_lists import read_audio_rows
from asrkit.recognizer.results import Word
from asrkit.report.axes import Axis, round_ticks
from asrkit.report.evaluation import Evaluation
from asrkit.report.spectrogram import highest_frequency, spectrogram_uri
from asrkit.report.word_labels import WordLabel, place_labels, text_width
from asrkit.scoring.alignment import align_words

MOST_UTTERANCES = 20
MOST_PICTURES = 4
MOST_COLUMNS = 60
MOST_SECONDS = 8.0
_LINES_OF_WORDS = 2  # quick speech gets fewer seconds, so that its words fill about so many
# Of a long utterance, this much is shown before its first error.
_COLUMNS_BEFORE, _SECONDS_BEFORE = 5, 1.5


class Column(NamedTuple):
    said: str | None
    heard: Word | None

    @property
    def kind(self) -> str:
        if self.heard is None:
            return "deleted"
        if self.said is None:
            return "inserted"
        return "right" if self.said == self.heard.text else "substituted"


class Picture(NamedTuple):
    uri: str
    kilohertz: float
    time: Axis
    words: list[tuple[Column, WordLabel]]
    lines: int  # of words


class Shown(NamedTuple):
    name: str
    speaker: str | None
    errors: int
    words: int
    columns: list[Column]
    cut: tuple[bool, bool]  # whether columns are left out before and after
    picture: Picture | None


class _Stretch(NamedTuple):
    path: str
    start: float | None
    end: float | None


def worst_utterances(evaluation: Evaluation, audio_lists: Sequence[Path]) -> list[Shown]:
    """If there are no errors, the first utterance stands as an example."""
    names, errors = list(evaluation.references), evaluation.scores.utterance_errors
    sizes = evaluation.scores.utterance_words
    wrong = (row for row, count in enumerate(errors) if count)
    rows = heapq.nsmallest(MOST_UTTERANCES, wrong, lambda row: (-errors[row], sizes[row])) or [0]
    stretches = _stretches(audio_lists, {names[row] for row in rows[:MOST_PICTURES]})
    return [_shown(evaluation, names[row], stretches.get(names[row])) for row in rows]


def _stretches(audio_lists: Sequence[Path], names: set[str]) -> dict[str, _Stretch]:
    rows = read_audio_rows(audio_lists)
    return {row[1]: _Stretch(*row[2:5]) for row in rows if row[1] in names}


def _shown(evaluation: Evaluation, name: str, stretch: _Stretch | None) -> Shown:
    said, speaker = evaluation.references[name]
    columns = _columns(said, evaluation.heard(name))
    wrong = [index for index, column in enumerate(columns) if column.kind != "right"]
    first_error = min(wrong, default=0)
    first = max(0, min(first_error - _COLUMNS_BEFORE, len(columns) - MOST_COLUMNS))
    last = first + MOST_COLUMNS
    picture = _picture(stretch, columns, first_error) if stretch else None
    cut = first > 0, last < len(columns)
    return Shown(name, speaker, len(wrong), len(said), columns[first:last], cut, picture)


def _columns(said: Sequence[str], heard: list[Word]) -> list[Column]:
    timed = iter(heard)
    pairs = align_words(said, [word.text for word in heard])
    return [Column(word, None if other is None else next(timed)) for word, other in pairs]


def _picture(stretch: _Stretch, columns: list[Column], first_error: int) -> Picture | None:
    path, offset = Path(stretch.path), stretch.start or 0.0
    info = audio_info(path)
    whole = info.samples / info.rate
    length = min(stretch.end or whole, whole) - offset
    reached = max((c.heard.start for c in columns[: first_error + 1] if c.heard), default=0.0)
    heard = [(column, word) for column in columns if (word := column.heard)]
    lines = sum(text_width(word.text) for _, word in heard) / 100
    seconds = min(MOST_SECONDS, length / max(1, lines / _LINES_OF_WORDS))
    start = max(0.0, min(reached - min(_SECONDS_BEFORE, seconds / 2), length - seconds))
    end = min(start + seconds, length)
    if end <= start:
        return None
    time = Axis(start, end, round_ticks(start, end))
    shown = [(column, word) for column, word in heard if word.end > start and word.start < end]
    labels = place_labels(
        (word.text, time.place(max(word.start, start)), time.place(min(word.end, end)))
        for _, word in shown
    )
    uri = spectrogram_uri(read_audio(path, offset + start, offset + end))
    words = [(column, label) for (column, _), label in zip(shown, labels, strict=True)]
    kilohertz = highest_frequency(info.rate) / 1000
    return Picture(uri, kilohertz, time, words, len({label.line for label in labels}))
