"""Best paths as HTK's labels: words, models (-m) or states (-f), in the form that -o asks for."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.htk.labels import format_labels
from asrkit.formats.model_set import ModelSet
from asrkit.graph.states import StateGraph
from asrkit.kernels.viterbi import Paths
from asrkit.lexicon.word_contexts import split_context
from asrkit.search.paths import Level, read_levels

_ROUNDING = 0.01  # less is left of a word's score only by float32 arithmetic


@dataclass(frozen=True)
class LabelStyle:
    models: ModelSet
    lexicon: Lexicon
    pronunciation_scale: float
    show_models: bool
    show_states: bool
    letters: str  # of -o

    @cached_property
    def model_names(self) -> dict[str, str]:
        """HTK shows the physical model."""
        names = {name: self.models.hmm(name).name for name in self.models.names}
        if "X" in self.letters:
            return {logical: split_context(physical)[1] for logical, physical in names.items()}
        return names

    @cached_property
    def weighted_words(self) -> set[str]:
        entries = self.lexicon.items()
        return {
            word
            for word, pronunciations in entries
            if any(x.probability < 1 for x in pronunciations)
        }

    def shown(self, level: Level) -> list[float | None]:
        """Return a level's scores as they are to be shown."""
        if "S" in self.letters:
            return [None] * len(level.score)
        if "N" in self.letters:
            frames = level.end - level.start
            return np.where(frames > 0, level.score / np.maximum(frames, 1), 0.0).tolist()
        return level.score.tolist()


class PathLabels:
    """The labels of some paths. Each table of rows is a `Level`, with names as its items."""

    def __init__(self, style: LabelStyle, graph: StateGraph, paths: Paths) -> None:
        self._style, self._graph = style, graph.units
        self._words, self._units, self._states = read_levels(graph, paths)

    def texts(self, periods: Sequence[int]) -> list[str]:
        """The lines of each path."""
        letters = self._style.letters
        rows, more = self._rows()
        starts = ends = [None] * len(more)
        if "T" not in letters:
            period = np.repeat(periods, np.diff(rows.bounds))
            inset = period // 2 * ("C" in letters)
            starts, ends = (
                (rows.start * period + inset).tolist(),
                (rows.end * period - inset).tolist(),
            )
        labels = [
            *zip(rows.item.tolist(), starts, ends, self._style.shown(rows), more, strict=True)
        ]
        return [format_labels(labels[first:last]) for first, last in pairwise(rows.bounds.tolist())]

    def summaries(self) -> Iterator[str]:
        """The trace of each path, whose units must be known."""
        words, names = self._words, self._word_names
        for run in (slice(*bounds) for bounds in pairwise(words.bounds.tolist())):
            if not names[run]:
                yield "No tokens survived to final node of network"
                continue
            total, language = words.score[run].sum(), self._language_scores[run].sum()
            frames = words.end[run.stop - 1]
            yield (
                f"{' '.join(names[run])}  ==  [{frames} frames]"
                f" {total / max(frames, 1):.4f} [Ac={total - language:.1f} LM={language:.1f}]"
            )

    def _rows(self) -> tuple[Level, list[tuple]]:
        """Return the rows of the labels, and the further columns of each."""
        style, words, units = self._style, self._words, self._units
        if not (style.show_models or style.show_states):
            outputs = _named((olabel.output for olabel in self._graph.olabels), words)
            printed = np.flatnonzero(outputs != "")
            columns = (column[printed] for column in (outputs, words.start, words.end, words.score))
            return Level._make([*columns, printed.searchsorted(words.bounds)]), [()] * len(printed)
        models = _named((style.model_names[unit] for unit in self._graph.units), units)
        rows = self._state_rows(models) if style.show_states else units._replace(item=models)
        more: list[tuple] = [()] * len(rows.item)
        if style.show_states and style.show_models and "M" not in style.letters:
            _add_column(more, self._states.bounds, models.tolist(), style.shown(units))
        if "W" not in style.letters:
            language = self._language_scores * ("S" not in style.letters)
            _add_column(more, rows.bounds, self._word_names, [x or None for x in language.tolist()])
        return rows._replace(bounds=rows.bounds[words.bounds]), more

    def _state_rows(self, models: np.ndarray) -> Level:
        """With the bounds of words. HTK leaves the way into a model out of its first state."""
        units, states = self._units, self._states
        firsts, of_words = states.bounds[:-1], states.bounds[units.bounds]
        entered, hmms = firsts < states.bounds[1:], self._style.models
        ways_in = [hmms.transitions[hmms.hmm(unit).transitions][0] for unit in self._graph.units]
        pairs = zip(
            units.item[entered].tolist(), states.item[firsts[entered]].tolist(), strict=True
        )
        between, score = units.score.copy(), states.score.copy()
        between[entered] = np.log([ways_in[unit][state - 1] for unit, state in pairs])
        score[firsts[entered]] -= between[entered]
        if self._style.show_models:
            names = [f"s{number}" for number in states.item.tolist()]
        else:
            # With no model to hold them, the scores between states fall to the state before.
            follows = firsts > np.repeat(of_words[:-1], np.diff(units.bounds))
            np.add.at(score, firsts[follows] - 1, between[follows])
            has_states = np.diff(of_words) > 0
            score[of_words[1:][has_states] - 1] += self._pronunciation_scores[has_states]
            owners = models.repeat(np.diff(states.bounds))
            names = [*map("{}[{}]".format, owners.tolist(), states.item.tolist())]
        return states._replace(item=np.array(names, object), score=score, bounds=of_words)

    @cached_property
    def _word_names(self) -> list[str]:
        return _named((olabel.word for olabel in self._graph.olabels), self._words).tolist()

    @cached_property
    def _language_scores(self) -> np.ndarray:
        """What the network and the insertion penalty gave each word."""
        count = len(self._words.item)
        word = np.arange(count).repeat(np.diff(self._units.bounds))
        acoustic = np.bincount(word, self._units.score, count)
        scores = self._words.score - acoustic - self._pronunciation_scores
        return np.where(np.abs(scores) > _ROUNDING, scores, 0.0)

    @cached_property
    def _pronunciation_scores(self) -> np.ndarray:
        style, units, scores = self._style, self._units, np.zeros(len(self._word_names))
        for index, word in enumerate(self._word_names if style.weighted_words else ()):
            if word in style.weighted_words:
                said = units.item[units.bounds[index] : units.bounds[index + 1]].tolist()
                phones = _phones(self._graph.units[unit] for unit in said)
                chances = [x.probability for x in style.lexicon[word] if _phones(x.units) == phones]
                scores[index] = style.pronunciation_scale * math.log(max(chances))
        return scores


def _named(names: Iterable[str], level: Level) -> np.ndarray:
    return np.array([*names], object)[level.item]


def _add_column(more: list[tuple], bounds: np.ndarray, names: list[str], scores: list[Any]) -> None:
    """Each name and score stands in the first of its run of rows, if it has any."""
    columns = zip(names, scores, strict=True)
    for (first, last), column in zip(pairwise(bounds.tolist()), columns, strict=True):
        if first < last:
            more[first] += (column,)


def _phones(units: Iterable[str]) -> list[str]:
    return [split_context(unit)[1] for unit in units]
