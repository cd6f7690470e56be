"""The best path through a state graph, for whole utterances or for frames as they arrive."""

from collections.abc import Callable, Sequence

import numpy as np

from asrkit.features.frames import Frames
from asrkit.graph.states import StateGraph
from asrkit.kernels import viterbi as kernels
from asrkit.kernels.gaussians import new_tile
from asrkit.kernels.scorer import Scorer, check_frames, pdf_count
from asrkit.kernels.search import BACKPOINTER, NO_BACKPOINTER, Utterances, new_search
from asrkit.kernels.viterbi import Paths
from asrkit.ragged import run_starts

BACKPOINTERS_BEFORE_COLLECTING = 1 << 20
ALTERNATIVE_MARGIN = 60.0
LONG_FRAMES = 6000


class Viterbi:
    """A search over one graph. It can be used again and again, by one thread at a time."""

    def __init__(
        self,
        graph: StateGraph,
        scorer: Scorer,
        trace_nodes: bool = False,
        olabel_margin: float = 0.0,
        keep_alternatives: bool = False,
        slots: int = 0,
    ) -> None:
        """Where a word ends, the beam is narrower by the share `olabel_margin`.

        With `keep_alternatives`, a long search keeps the `backpointers` near the best path too.
        """
        self.graph, self.scorer, self.trace_nodes = graph, scorer, trace_nodes
        self._search, self._keep_alternatives = (
            new_search(graph.layout.forward, scorer, slots),
            keep_alternatives,
        )
        self._search.status["olabel_margin"] = olabel_margin
        self._backpointers, self._indices = np.empty(0, BACKPOINTER), np.empty(0, np.int32)
        self._start, self._final, self._beam = -1, -1, 0.0
        self._room = graph.places  # for the backpointers of one frame

    def use(self, scorer: Scorer) -> None:
        """Score the utterances that follow with another scorer of the same pdfs."""
        if pdf_count(scorer) != pdf_count(self.scorer):
            raise ValueError(f"{pdf_count(scorer)} pdfs cannot replace {pdf_count(self.scorer)}")
        if scorer is not self.scorer:
            self.scorer, self._search = scorer, self._search._replace(tile=new_tile(scorer))

    def best_paths(
        self,
        frames: Frames,
        beams: Sequence[float],
        alone: Callable[[np.ndarray, int], np.ndarray] | None = None,
    ) -> Paths:
        """Utterance i follows network i, or the only one. All are searched in one call, but a
        long one, or one that falls out of the first beam, is left to `alone(features, network)`.
        """
        check_frames(self.scorer, frames.values)
        graph, starts = self.graph, frames.starts
        per_frame = graph.places if self.trace_nodes else len(graph.nonemitting_states)
        self._make_room(min(BACKPOINTERS_BEFORE_COLLECTING, per_frame * len(frames.values)))
        room = len(frames.values) + len(graph.nonemitting_states)
        backpointers, bounds = paths = Paths(np.empty(room, BACKPOINTER), np.empty_like(starts))
        utterances = Utterances(*frames, graph.ends_for(len(starts) - 1))
        kernels.find_paths(
            graph.layout.forward, self.scorer, self._search, self._backpointers, self._indices,
            utterances, LONG_FRAMES - 1, float(beams[0]), self.trace_nodes, paths,
        )  # fmt: skip
        lengths = bounds[1:] - bounds[:-1]
        if lengths.all():
            return Paths(backpointers[: bounds[-1]], bounds)
        pieces: list[np.ndarray] = []
        done = 0
        for row in np.flatnonzero(lengths == 0).tolist():
            features, network = frames.values[starts[row] : starts[row + 1]], row % len(graph.ends)
            path = alone(features, network) if alone else self.best_path(features, beams, network)
            pieces += backpointers[done : bounds[row]], path
            lengths[row], done = len(path), bounds[row]
        return Paths(
            np.concatenate([*pieces, backpointers[done : bounds[-1]]]), run_starts(lengths)
        )

    def best_path(
        self, features: np.ndarray, beams: Sequence[float], network: int = 0
    ) -> np.ndarray:
        """The backpointers along the best path, under the first beam that one survives; or none."""
        for beam in beams:
            self.begin(beam, network)
            self.advance(features)
            if len(path := self.path()):
                break
        return path

    def begin(self, beam: float, network: int = 0) -> None:
        self._start, self._final = self.graph.ends[network].tolist()
        self._beam = float(beam)
        self._make_room(BACKPOINTERS_BEFORE_COLLECTING)

    def advance(self, features: np.ndarray) -> None:
        check_frames(self.scorer, features)
        while True:
            consumed, self._start = self._consume(features), -1
            if consumed == len(features):
                return
            features = features[consumed:]
            self._collect()

    def path(self, finished: bool = True) -> np.ndarray:
        """The best path that reaches the end, if any; or the best so far, wherever it is."""
        final = self._final if finished else -1
        count = kernels.trace_back(self._search, self._backpointers, final, self._indices)
        self._traced = self._indices[:count][::-1]
        return self._backpointers.take(self._traced)

    def settle(self, count: int) -> None:
        """Forget the first `count` backpointers of the latest `path`, of which the next is first.

        A stream's paths then take no longer to trace, and no more memory, as it goes on.
        """
        self._keep_alternatives = False
        self._backpointers["previous"][self._traced[count]] = NO_BACKPOINTER

    @property
    def backpointers(self) -> np.ndarray:
        """The backpointers of the best path and of its alternatives."""
        return self._backpointers[: self._search.status["backpointers"][0]]

    def _consume(self, features: np.ndarray) -> int:
        return kernels.advance(
            self.graph.layout.forward, self.scorer, self._search, self._backpointers, features,
            self._start, self._beam, self.trace_nodes,
        )  # fmt: skip

    def _worth_keeping(self, backpointers: np.ndarray) -> np.ndarray | bool:
        return self._keep_alternatives and _are_near_best(backpointers)

    def _collect(self) -> None:
        backpointers = self.backpointers
        self._indices[: len(backpointers)] = self._worth_keeping(backpointers)
        kernels.drop_dead_backpointers(self._search, self._backpointers, self._indices)
        kept = self.backpointers
        if 2 * len(kept) > len(self._backpointers) - self._room:
            self._make_room(2 * len(self._backpointers))
            self._backpointers[: len(kept)] = kept

    def _make_room(self, backpointers: int) -> None:
        if (size := backpointers + 2 * self._room) > len(self._backpointers):
            self._backpointers, self._indices = (
                np.empty(size, self._backpointers.dtype),
                np.empty(size, np.int32),
            )


def _are_near_best(backpointers: np.ndarray) -> np.ndarray:
    first = np.flatnonzero(np.diff(backpointers["time"], prepend=-1))
    best = np.maximum.reduceat(backpointers["score"], first)
    return (
        backpointers["score"]
        > best.repeat(np.diff(first, append=len(backpointers))) - ALTERNATIVE_MARGIN
    )
