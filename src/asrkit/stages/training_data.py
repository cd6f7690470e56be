"""The training data as one system sees it, aligned by forward-backward."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asrkit.decoding.system import load_system
from asrkit.features.frames import Batch, Frames
from asrkit.features.front_end import transformed
from asrkit.graphs.spelling import Contexts
from asrkit.graphs.states import StateGraph
from asrkit.graphs.units import UnitGraph
from asrkit.models.questions import base_phone
from asrkit.stages.archives import VALUE, Chunk
from asrkit.stages.call import Call
from asrkit.stages.memory import remembered
from asrkit.stages.tally import Measurer, Tally
from asrkit.stages.transcripts import read_transcripts
from asrkit.training.posteriors import Posteriors
from asrkit.training.statistics import Accumulator

_GRAPH_BYTES_A_FRAME = 20


class Aligned(NamedTuple):
    chunk: Chunk
    frames: Frames
    units: UnitGraph
    graph: StateGraph
    posteriors: Posteriors


class TrainingData:
    def __init__(self, call: Call, contexts: Contexts | None = None) -> None:
        """With other `contexts`, a context that has no model takes that of its phone."""
        self.system = load_system(call.input("system"))
        self.transcripts = read_transcripts(call.input("labels"))
        self.rows = self.transcripts.trained_on(call.settings["leave_out"])
        spelling = self.system.spelling
        self.spelling = replace(spelling, contexts=contexts or spelling.contexts)
        self.lexicon = self.spelling.lexicon(self.transcripts.lexicon)
        self.accumulator = Accumulator(self.system.models)
        self._values = sum(path.stat().st_size for path in call.inputs.get("values", ())) // 4
        self._beams = [*call.settings["beams"], math.inf]

    def measurer(self, sums_of: Callable[[Aligned], dict[str, np.ndarray]]) -> Measurer:
        """The tally also has the `totals` of the pass, and a row for each skipped utterance."""

        def measure(chunk: Chunk) -> Tally:
            aligned = self._align(chunk)
            posteriors = aligned.posteriors
            skipped = {chunk.at_speed(chunk.ids[i]): why for i, why in posteriors.skipped.items()}
            return Tally(sums_of(aligned) | {"totals": posteriors.totals(aligned.frames)}, skipped)

        return Measurer(measure, self.rows)

    def _align(self, chunk: Chunk) -> Aligned:
        archive, dimensions = chunk.archive, self.system.models.dimensions
        length, whole = chunk.length, self._values // archive.dimensions
        if self.system.front_end.normalisation == "none":
            frames = self.frames(chunk.read())  # as cheap to read as to keep
        else:
            frames = remembered(
                (chunk.key, self._front_end_key),
                lambda: self.frames(chunk.read()),
                *(count * dimensions * VALUE.itemsize for count in (length, whole)),
            )
        units = remembered(
            (self.transcripts.digest, self.spelling, chunk.ids),
            lambda: self.spelling.transcripts(
                [*map(self.transcripts.words, chunk.ids)], self.lexicon
            ),
            *(count * _GRAPH_BYTES_A_FRAME for count in (length, whole)),
        )
        modelled, known = units, self.system.models.names
        if self.spelling != self.system.spelling:
            modelled = replace(units, units=tuple(base_phone(unit, known) for unit in units.units))
        return Aligned(
            chunk, frames, units, *self.accumulator.posteriors(modelled, frames, self._beams)
        )

    def frames(self, batch: Batch) -> Frames:
        frames, known = self.system.front_end.apply(batch), self.system.speaker_transforms
        if not known:
            return frames
        dimensions = self.system.models.dimensions
        unchanged = np.eye(dimensions, dimensions + 1)
        transforms = np.array([known.get(speaker or "", unchanged) for speaker in batch.speakers])
        return transformed(frames, batch.frame_bounds, transforms)

    @cached_property
    def _front_end_key(self) -> tuple:
        front_end, transforms = self.system.front_end, self.system.speaker_transforms
        digest = hashlib.sha256()
        for array in front_end.mean, front_end.variance, front_end.matrix, *transforms.values():
            digest.update(b"-" if array is None else array.tobytes())
        return front_end.normalisation, front_end.splice, tuple(transforms), digest.digest()
