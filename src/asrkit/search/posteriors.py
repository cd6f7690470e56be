"""Forward-backward over a batch of utterances: which node explains which frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from asrkit.features.frames import Frames
from asrkit.graph.states import StateGraph
from asrkit.kernels import forward_backward as kernels
from asrkit.kernels.lanes import LANES, aligned
from asrkit.kernels.scorer import Scorer, check_frames
from asrkit.kernels.search import BACKPOINTER, Utterances, new_search

MAX_TRELLIS_BLOCKS = 5_000_000  # 660 MB
LONG_FRAMES = 4000  # in more, one stretch that fits badly would lose all that follows it
TOO_SHORT = "no path through its models fits it: it has too few frames for its transcript"
OUT_OF_BEAM = "it fell out of the widest beam; its transcript may not match its audio"
_EVERYWHERE = (0.0, 0.0, math.inf)


@dataclass(frozen=True, eq=False)
class Posteriors:
    """An entry holds the probabilities of one node for 16 frames from its row on."""

    node: np.ndarray
    row: np.ndarray
    weights: np.ndarray
    transition_counts: np.ndarray
    log_likelihoods: np.ndarray  # for each utterance; -inf if it was skipped
    skipped: dict[int, str]  # utterance to reason

    def only(self, entries: np.ndarray) -> "Posteriors":
        """The transition counts and log-likelihoods stay those of all."""
        node, row, weights = self.node[entries], self.row[entries], self.weights[entries]
        return replace(self, node=node, row=row, weights=weights)

    def totals(self, frames: Frames) -> np.ndarray:
        """The log-likelihood, frames and number of the utterances that were used."""
        used = np.isfinite(self.log_likelihoods)
        lengths = np.diff(frames.starts)[used]
        return np.array([self.log_likelihoods[used].sum(), lengths.sum(), len(lengths)], np.float64)


def compute_posteriors(
    graph: StateGraph, scorer: Scorer, frames: Frames, beams: Sequence[float]
) -> Posteriors:
    """Utterance i follows network i, or the only one. Each beam is tried until one holds."""
    check_frames(scorer, frames.values)
    room = 8 * len(frames.values) + 64  # what is never written takes no memory
    while True:
        runner = _Runner(graph, scorer, frames, room)
        posteriors = runner.run(beams)
        if runner.results.used[0] <= room:
            return posteriors
        room = int(runner.results.used[0])


class _Runner:
    def __init__(self, graph: StateGraph, scorer: Scorer, frames: Frames, room: int) -> None:
        self.graph, self.scorer, self.frames = graph, scorer, frames
        forward, arrivals = graph.layout.forward, graph.layout.arrivals
        self.search = new_search(forward, scorer)
        self.longest = int(np.diff(frames.starts).max(initial=0))
        self.trellis = self._new_trellis(min(8 * self.longest + 1024, MAX_TRELLIS_BLOCKS))
        self.flow = kernels.Flow(
            aligned((graph.places,)),
            np.empty(graph.nodes, np.uint32),
            np.empty(graph.nodes, np.float32),
            np.empty(max(len(arrivals.source), LANES), np.float32),
            np.full(graph.nodes, -1),
        )
        count = len(frames.starts) - 1
        ends = graph.ends_for(count)
        self.utterances = Utterances(frames.values, frames.starts, ends)
        entries = kernels.Entries(
            np.empty(room, np.uint32), np.empty(room, np.int64), aligned((room, LANES), None)
        )
        counts = kernels.Counts(np.zeros(forward.inner.shape), np.zeros(len(arrivals.source)))
        self.results = kernels.Results(entries, np.zeros(1, np.int64), counts, np.empty(count))

    def run(self, beams: Sequence[float]) -> Posteriors:
        entries, used, counts, log_likelihoods = self.results
        is_long, skipped, at = np.diff(self.frames.starts) > LONG_FRAMES, {}, 0
        widest = max((beam for beam in beams if beam < math.inf), default=math.inf)
        for stop in [*np.flatnonzero(is_long).tolist(), len(is_long)]:
            while at <= stop and (at := self._attempt(at, stop, beams[0])) < len(is_long):
                wider = [beam for beam in beams if beam >= widest] if is_long[at] else beams
                if reason := self._persist(at, wider):
                    skipped[at], log_likelihoods[at] = reason, -math.inf
                at += 1
        node, row, weights = (array[: used[0]] for array in entries)
        transitions = self.graph.layout.transition_counts(counts, self.graph.transition_count)
        return Posteriors(node, row, weights, transitions, log_likelihoods, skipped)

    def _persist(self, index: int, beams: Sequence[float]) -> str | None:
        """Try all means on one utterance. If none works, say why."""
        for beam in beams:
            if self._attempt(index, index + 1, beam) > index:
                return None
            if self.results.log_likelihoods[index] == kernels.NO_ROOM:
                band = self._band(
                    index if len(self.graph.ends) > 1 else 0,
                    int(np.diff(self.frames.starts)[index]),
                )
                return (
                    None if self._attempt(index, index + 1, math.inf, band) > index else OUT_OF_BEAM
                )
        return TOO_SHORT if beams[-1] == math.inf else OUT_OF_BEAM

    def _band(self, network: int, frames: int) -> tuple[float, float, float]:
        """Vague models cannot prune a long recording, so it is held near an even pace."""
        nodes = np.flatnonzero(self.graph.units.arc_network()[self.graph.node_arc] == network)
        # Non-emitting states need room too, and may be unevenly spread.
        nonemitting_states = np.count_nonzero(
            np.diff(self.graph.layout.forward.link_start[self.graph.nodes :])
        )
        backpointers = 2 * LANES * nonemitting_states / self.graph.nodes
        blocks = MAX_TRELLIS_BLOCKS / max(1, backpointers)
        half_width = (blocks / frames - 4) * LANES / 2
        return float(nodes[0]), len(nodes) / frames, half_width

    def _attempt(
        self, first: int, stop: int, beam: float, band: tuple[float, float, float] = _EVERYWHERE
    ) -> int:
        """The first of these utterances that fails, or else `stop`."""
        layout = self.graph.layout
        while True:
            first = kernels.forward_backward(
                layout.forward, layout.arrivals, self.scorer, self.search, self.trellis,
                self.flow, self.utterances, self.results, first, stop, float(beam), band,
            )  # fmt: skip
            room = len(self.trellis.blocks)
            if (
                first == stop
                or self.results.log_likelihoods[first] != kernels.NO_ROOM
                or room >= MAX_TRELLIS_BLOCKS
            ):
                return first
            self.trellis = self._new_trellis(min(4 * room, MAX_TRELLIS_BLOCKS))

    def _new_trellis(self, blocks: int) -> kernels.Trellis:
        return kernels.Trellis(
            np.empty(blocks, np.uint32),
            aligned((blocks, 2, LANES), None),
            np.empty(blocks + len(self.graph.nonemitting_states), BACKPOINTER),
            np.empty(self.longest + 2, np.int64),
            np.empty(self.longest + 1),
        )
