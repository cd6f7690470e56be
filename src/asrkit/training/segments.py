"""Training one model on segments that each hold one example of it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError
from asrkit.features.frames import Frames
from asrkit.formats.model_set import ModelSet
from asrkit.graph.units import unit_sequences
from asrkit.ragged import take_runs
from asrkit.search.posteriors import compute_posteriors
from asrkit.search.searcher import Searcher
from asrkit.training.chunks import chunk_ranges
from asrkit.training.statistics import Accumulator, Statistics, add_up
from asrkit.training.update import UpdateOptions, update_models

NO_PATH = "no path through the model has this many frames"
_EXACT = (math.inf,)
_NOTHING = np.empty((0, 0))
_CLUSTERING_ROUNDS = 10


class Converged(NamedTuple):
    models: ModelSet
    log_likelihoods: list[float]  # the average for a segment, before each update
    frames: int  # of the segments that were used
    skipped: dict[int, str]  # segment to reason
    settled: bool  # false if the iterations ran out first
    counts: np.ndarray  # the frames of each component in the last update


def initialise_from_segments(
    models: ModelSet,
    name: str,
    segments: Sequence[np.ndarray],
    options: UpdateOptions,
    *,
    max_iterations: int = 20,
    tolerance: float = 1e-4,
    start_uniformly: bool = True,
) -> Converged:
    """Share each segment evenly among the states, then realign and update until it settles."""
    examples = _Examples(models, name, segments, options)
    if start_uniformly:
        models = examples.update(models, _uniform_statistics(models, examples), transitions=False)
    history: list[float] = []
    while len(history) < max_iterations and not _has_settled(history, tolerance):
        statistics = _viterbi_statistics(models, examples)
        history.append(float(statistics.totals[0]) / statistics.utterances)
        if not _has_settled(history, tolerance):
            models = examples.update(models, statistics)
    return examples.result(models, history, tolerance)


def reestimate_from_segments(
    models: ModelSet,
    name: str,
    segments: Sequence[np.ndarray],
    options: UpdateOptions,
    *,
    max_iterations: int = 20,
    tolerance: float = 1e-4,
    allow_short: bool = False,
) -> Converged:
    """Baum-Welch until it settles. `allow_short` admits segments that must skip a state."""
    examples = _Examples(models, name, segments, options, allow_short)
    history: list[float] = []
    while len(history) < max_iterations and not _has_settled(history, tolerance):
        statistics = _expected_statistics(models, examples)
        history.append(float(statistics.totals[0]) / statistics.utterances)
        models = examples.update(models, statistics)
    return examples.result(models, history, tolerance)


def _has_settled(history: list[float], tolerance: float) -> bool:
    return len(history) > 1 and abs(history[-1] - history[-2]) < tolerance


class _Examples:
    """The segments that are still in use, with their indices, and why the others are not."""

    def __init__(
        self,
        models: ModelSet,
        name: str,
        segments: Sequence[np.ndarray],
        options: UpdateOptions,
        allow_short: bool = False,
    ) -> None:
        self.name, self.options = name, options
        self.units = unit_sequences([[name]])
        self.indices, self.frames = np.arange(len(segments)), Frames.join(segments or [_NOTHING])
        self.skipped: dict[int, str] = {}
        self.counts = np.zeros(len(models.component_weight))
        shortest = 1 if allow_short else len(models.hmm(name).states)
        self.skip(
            {
                row: f"it has {len(segment)} frames, and the model needs {shortest}"
                for row, segment in enumerate(segments)
                if len(segment) < shortest
            }
        )

    def skip(self, reasons: dict[int, str]) -> None:
        """Leave out some segments, given by their rows of `frames`."""
        self.skipped |= {self.indices.item(row): reason for row, reason in reasons.items()}
        rows = np.delete(np.arange(len(self.indices)), [*reasons])
        if len(rows) < (needed := max(self.options.min_examples, 1)):
            lost = f" ({len(self.skipped)} more are too short for it)" if self.skipped else ""
            raise InputError(
                f"{self.name} has {len(rows)} usable examples{lost} and needs {needed};"
                " mark more of them, or give the model fewer states"
            )
        if reasons:
            self.indices, self.frames = self.indices[rows], self.frames.take(rows.tolist())

    def update(
        self, models: ModelSet, statistics: Statistics, transitions: bool = True
    ) -> ModelSet:
        self.counts = statistics.counts
        transitions &= self.options.transitions
        options = replace(self.options, min_examples=1, transitions=transitions)
        return update_models(models, statistics, options).models

    def result(self, models: ModelSet, history: list[float], tolerance: float) -> Converged:
        frames, skipped = len(self.frames.values), dict(sorted(self.skipped.items()))
        return Converged(
            models, history, frames, skipped, _has_settled(history, tolerance), self.counts
        )


def _expected_statistics(models: ModelSet, examples: _Examples) -> Statistics:
    accumulator, parts = Accumulator(models), []
    lost: dict[int, str] = {}
    graph = accumulator.expand(examples.units)
    for chunk in chunk_ranges(np.diff(examples.frames.starts)):
        frames = examples.frames.part(chunk)
        posteriors = compute_posteriors(graph, accumulator.gaussians, frames, _EXACT)
        lost |= {chunk[row]: NO_PATH for row in posteriors.skipped}
        parts.append(accumulator.statistics(graph, posteriors, frames))
    examples.skip(lost)
    statistics = add_up(parts)
    statistics.examples[models.names[examples.name]] = statistics.utterances
    return statistics


def _uniform_statistics(models: ModelSet, examples: _Examples) -> Statistics:
    count, starts = len(models.hmm(examples.name).states), examples.frames.starts
    segment, row = take_runs(starts, np.arange(len(starts) - 1))
    positions = (row - starts[segment]) * count // np.diff(starts)[segment]
    return _counted_statistics(models, examples, positions, 0.0, by_clustering=True)


def _viterbi_statistics(models: ModelSet, examples: _Examples) -> Statistics:
    searcher = Searcher(models)
    graph = searcher.expand(examples.units)
    backpointers, bounds = searcher.best_paths(graph, examples.frames, _EXACT, trace_nodes=True)
    examples.skip(dict.fromkeys(np.flatnonzero(np.diff(bounds) == 0).tolist(), NO_PATH))
    # Each path is its visits to states, and then its end.
    is_visit = backpointers["place"] < graph.nodes
    stays = np.diff(backpointers["time"])[is_visit[:-1]]
    positions, total = (
        np.repeat(backpointers["place"][is_visit], stays),
        backpointers["score"][~is_visit].sum(),
    )
    return _counted_statistics(models, examples, positions, total, by_clustering=False)


def _counted_statistics(
    models: ModelSet,
    examples: _Examples,
    positions: np.ndarray,
    log_likelihood: float,
    by_clustering: bool,
) -> Statistics:
    """Each frame belongs wholly to the state at its position, and to one of its Gaussians."""
    hmm, (features, starts) = models.hmm(examples.name), examples.frames
    frame_state = np.array(hmm.states)[positions]
    counts = np.zeros(len(models.component_weight))
    sums, squares = np.zeros((2, len(counts), models.dimensions))
    for state in set(hmm.states):
        rows = features[frame_state == state].astype(np.float64)
        components = np.arange(*models.state_start[state : state + 2])
        if len(components) == 1:
            chosen = np.zeros(len(rows), np.int64)
        elif by_clustering:
            chosen = _cluster(rows, len(components))
        else:
            chosen = _likeliest(models, components, rows)
        for position, component in enumerate(components):
            members = rows[chosen == position] if len(components) > 1 else rows
            counts[component], sums[component] = len(members), members.sum(axis=0)
            squares[component] = np.einsum("td,td->d", members, members)
    seen = np.zeros(len(models.hmms))
    seen[models.names[examples.name]] = len(starts) - 1
    totals = np.array([log_likelihood, len(features), len(starts) - 1])
    transitions = _count_transitions(models, hmm.transitions, positions, starts)
    return Statistics(counts, sums, squares, transitions, seen, totals)


def _count_transitions(
    models: ModelSet, matrix: int, positions: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    sizes = [each.size for each in models.transitions]
    size = len(models.transitions[matrix])
    source = np.insert(positions + 1, starts[:-1], 0)
    target = np.insert(positions + 1, starts[1:], size - 1)
    cells = sum(sizes[:matrix]) + source * size + target
    return np.bincount(cells, minlength=sum(sizes) + 1).astype(np.float64)


def _likeliest(models: ModelSet, components: np.ndarray, rows: np.ndarray) -> np.ndarray:
    means = models.means[models.component_mean[components]]
    variances = models.variances[models.component_variance[components]]
    costs = [
        ((rows - mean) ** 2 / variance).sum(axis=1) + np.log(variance).sum()
        for mean, variance in zip(means, variances, strict=True)
    ]
    return np.argmin(costs, axis=0)


def _cluster(rows: np.ndarray, count: int) -> np.ndarray:
    """K-means, grown by halving the cluster with the most scatter along its widest dimension."""
    cluster = np.zeros(len(rows), np.int64)
    for new in range(1, count):
        scatter = np.array([_scatter(rows[cluster == old]) for old in range(new)])
        widest = scatter.sum(axis=1).argmax()
        column = rows[:, scatter[widest].argmax()]
        cluster[(cluster == widest) & (column > column[cluster == widest].mean())] = new
        for _ in range(_CLUSTERING_ROUNDS):
            present = np.unique(cluster)
            centres = np.array([rows[cluster == each].mean(axis=0) for each in present])
            cluster = present[((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)]
    return cluster


def _scatter(rows: np.ndarray) -> np.ndarray:
    return rows.var(axis=0) * len(rows) if len(rows) else np.zeros(rows.shape[1])
