"""What re-estimation needs from the data. Statistics add, whether over threads, shards or jobs."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from asrkit.features.frames import Frames
from asrkit.graph.states import StateGraph
from asrkit.kernels import accumulation
from asrkit.kernels.gaussians import Gaussians, new_tile
from asrkit.kernels.lanes import LANES, aligned
from asrkit.ragged import group
from asrkit.search.posteriors import Posteriors
from asrkit.search.searcher import Searcher

_NO_PROJECTION = accumulation.Projection(*np.zeros((2, 0, LANES), np.float32))


@dataclass(eq=False)
class Statistics:
    """All float64."""

    counts: np.ndarray  # (components,)
    sums: np.ndarray  # (components, dimensions)
    squares: np.ndarray  # (components, dimensions)
    transitions: np.ndarray  # through all the matrices, row by row, and one spare
    examples: np.ndarray  # (hmms,): how often each stands in the transcripts that were used
    totals: np.ndarray  # log-likelihood, frames, utterances

    def __iadd__(self, other: "Statistics") -> "Statistics":
        for name, array in self.arrays().items():
            array += getattr(other, name)
        return self

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def frames(self) -> int:
        return int(self.totals[1])

    @property
    def utterances(self) -> int:
        return int(self.totals[2])

    @property
    def log_likelihood_per_frame(self) -> float:
        return float(self.totals[0]) / max(self.frames, 1)


def add_up(parts: Iterable[Statistics]) -> Statistics:
    """Add in the order given, which fixes the rounding. The first part is overwritten."""
    remaining = iter(parts)
    total = next(remaining)
    for part in remaining:
        total += part
    return total


class Accumulator(Searcher):
    """Gathers statistics under one model set. Threads may share it."""

    def moments(
        self,
        graph: StateGraph,
        posteriors: Posteriors,
        frames: Frames,
        observed: np.ndarray | None = None,
        projection: accumulation.Projection = _NO_PROJECTION,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With `observed`, the moments are of those features, though `frames` were aligned."""
        return gather_moments(
            self.gaussians,
            graph.node_state[posteriors.node],
            posteriors,
            frames.values,
            frames.values if observed is None else observed,
            self.centres if observed is None else None,
            projection,
        )

    def statistics(
        self,
        graph: StateGraph,
        posteriors: Posteriors,
        frames: Frames,
        observed: np.ndarray | None = None,
    ) -> Statistics:
        counts, sums, squares = self.moments(graph, posteriors, frames, observed)
        hmms, known = graph.arc_hmm, len(self.models.hmms)
        if posteriors.skipped:
            hmms = hmms[np.isfinite(posteriors.log_likelihoods)[graph.units.arc_network()]]
        return Statistics(
            counts,
            sums,
            squares,
            posteriors.transition_counts,
            np.bincount(hmms, minlength=known)[:known].astype(np.float64),
            posteriors.totals(frames),
        )

    @cached_property
    def centres(self) -> np.ndarray:
        return padded(self.models.means[self.models.component_mean], accumulation.SPAN)


def padded(rows: np.ndarray, multiple: int) -> np.ndarray:
    wide = aligned((len(rows), -(-rows.shape[1] // multiple) * multiple))
    wide[:, : rows.shape[1]] = rows
    return wide


def gather_moments(
    gaussians: Gaussians,
    entry_state: np.ndarray,
    posteriors: Posteriors,
    features: np.ndarray,
    observed: np.ndarray,
    centres: np.ndarray | None = None,
    projection: accumulation.Projection = _NO_PROJECTION,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each component's count, and its sums of `observed` and of their squares."""
    components, dimensions = int(gaussians.state_start[-1]), observed.shape[1]
    if centres is None:
        centres = np.repeat(padded(observed[:1], accumulation.SPAN), components, axis=0)
    if not len(observed):
        return np.zeros(components), np.zeros(shape := (components, dimensions)), np.zeros(shape)
    width = centres.shape[1]
    moments = accumulation.Moments(centres, np.zeros(components), *np.zeros((2, components, width)))
    held = accumulation.Held(np.zeros(LANES, np.int64), *aligned((2, LANES)))
    states = len(gaussians.state_start) - 1
    # With nothing to score, it is quicker to read the frames in their own order.
    order = group(entry_state, states)[0] if components > states else np.arange(len(entry_state))
    accumulation.accumulate(
        gaussians, new_tile(gaussians), features, order, entry_state, posteriors.row,
        posteriors.weights, observed, held, moments, projection,
    )  # fmt: skip
    sums, squares = np.empty((2, components, dimensions))
    accumulation.about_zero(moments, sums, squares)
    return moments.counts, sums, squares


def class_moments(
    posteriors: Posteriors, node_class: np.ndarray, classes: int, observed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The moments of classes of nodes, each taken as one Gaussian."""
    one_each = Gaussians(
        np.arange(classes + 1, dtype=np.uint32),
        np.zeros((0, 2, 2), np.float32),
        np.zeros(0, np.float32),
    )
    return gather_moments(one_each, node_class[posteriors.node], posteriors, observed, observed)
