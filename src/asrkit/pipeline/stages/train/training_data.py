"""The training data as one acoustic model sees it, aligned by forward-backward."""

import hashlib
import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.model import load_acoustic_model
from asrkit.acoustic.questions import base_phone
from asrkit.acoustic.word_expansion import Contexts
from asrkit.features.frames import Batch, Frames
from asrkit.features.front_end import FrontEnd, transformed
from asrkit.graph.states import StateGraph
from asrkit.graph.units import UnitGraph
from asrkit.graph.word_expansion import expand_lexicon, transcript_graph
from asrkit.pipeline.stages.archives import VALUE, Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator, PassStatistics
from asrkit.pipeline.stages.memory import Value, remembered
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.search.posteriors import Posteriors
from asrkit.training.pass_statistics import Sums
from asrkit.training.statistics import Accumulator

_GRAPH_BYTES_A_FRAME = 20


class Aligned(NamedTuple):
    chunk: Chunk
    frames: Frames
    units: UnitGraph
    graph: StateGraph
    posteriors: Posteriors

    def statistics(self) -> PassStatistics:
        """The `totals` of its share of the pass, and a row for each skipped utterance.

        Copies at other speeds add frames, but count neither as used nor as skipped utterances.
        """
        totals = self.posteriors.totals(self.frames)
        skipped = {self.chunk.ids[i]: why for i, why in self.posteriors.skipped.items()}
        if self.chunk.archive.speed != 1:
            totals[2], skipped = 0, {}
        return PassStatistics({"totals": totals}, skipped)


class TrainingData:
    def __init__(self, call: Call[PassOptions], contexts: Contexts | None = None) -> None:
        """With other `contexts`, a context that has no model takes that of its phone."""
        self.acoustic_model = load_acoustic_model(call.input("system"))
        self.transcripts = read_transcripts(call.input("labels"))
        self.rows = self.transcripts.trained_on(call.settings.leave_out)
        expansion = self.acoustic_model.expansion
        self.expansion = replace(expansion, contexts=contexts or expansion.contexts)
        self.lexicon = expand_lexicon(self.expansion, self.transcripts.lexicon)
        self.accumulator = Accumulator(self.acoustic_model.models)
        self._feature_bytes = sum(path.stat().st_size for path in call.inputs.get("values", ()))
        self._beams = [*call.settings.beams, math.inf]
        self._share = call.settings.share

    def chunk_accumulator(
        self, sums_of: Callable[[Aligned], Sums], by_owner: bool = False
    ) -> ChunkAccumulator:
        """Add these sums to the `statistics` of each aligned chunk."""

        def accumulate(chunk: Chunk) -> PassStatistics:
            aligned = self.align(chunk.shortest(self._share))
            stats = aligned.statistics()
            sums = stats.by_owner if by_owner else stats.sums
            sums |= sums_of(aligned) | sums  # its own `totals` stay, which leave out the copies
            return stats

        return ChunkAccumulator(accumulate, self.rows)

    def align(self, chunk: Chunk) -> Aligned:
        def expand_words() -> UnitGraph:
            said = [*map(self.transcripts.words, chunk.ids)]
            return transcript_graph(self.expansion, said, self.lexicon)

        key = self.transcripts.digest, self.expansion, chunk.ids
        units = self._remembered(chunk, key, expand_words, _GRAPH_BYTES_A_FRAME)
        frames, modelled, known = self._frames(chunk), units, self.acoustic_model.models.names
        if self.expansion != self.acoustic_model.expansion:
            modelled = replace(units, units=tuple(base_phone(u, known) for u in units.units))
        graph, posteriors = self.accumulator.posteriors(modelled, frames, self._beams)
        return Aligned(chunk, frames, units, graph, posteriors)

    def untransformed(self, chunk: Chunk, front_end: FrontEnd) -> Frames:
        """Before any speaker's transform."""
        if front_end.cmvn == "none":
            return front_end.apply(chunk.read())  # as cheap to read as to keep
        return self._remembered(
            chunk,
            (chunk.key, _key(front_end)),
            lambda: front_end.apply(chunk.read()),
            front_end.dimensions * VALUE.itemsize,
        )

    def _frames(self, chunk: Chunk) -> Frames:
        front_end, known = self.acoustic_model.front_end, self.acoustic_model.speaker_transforms
        if not known:
            return self.untransformed(chunk, front_end)

        def transform() -> Frames:
            batch = Batch.of(self.untransformed(chunk, front_end), chunk.speakers)
            unchanged = np.eye(front_end.dimensions, front_end.dimensions + 1)
            transforms = [known.get(speaker or "", unchanged) for speaker in batch.speakers]
            return transformed(batch.frames, batch.frame_bounds, np.array(transforms))

        own = (known.get(speaker or "") for speaker in dict.fromkeys(chunk.speakers))
        key = chunk.key, _key(front_end), _digest(own)
        return self._remembered(chunk, key, transform, front_end.dimensions * VALUE.itemsize)

    def _remembered(
        self, chunk: Chunk, key: Hashable, make: Callable[[], Value], bytes_a_frame: int
    ) -> Value:
        all_frames = self._feature_bytes // (chunk.archive.dimensions * VALUE.itemsize)
        own_frames = int(chunk.starts[-1])
        return remembered(key, make, own_frames * bytes_a_frame, all_frames * bytes_a_frame)


def _key(front_end: FrontEnd) -> tuple:
    arrays = front_end.mean, front_end.variance, front_end.matrix
    return front_end.cmvn, front_end.splice, _digest(arrays)


def _digest(arrays: Iterable[np.ndarray | None]) -> bytes:
    return hashlib.sha256(b"".join(b"-" if a is None else a.tobytes() for a in arrays)).digest()
