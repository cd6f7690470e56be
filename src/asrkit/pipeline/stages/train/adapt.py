"""A transform for each training speaker. Later passes train on the transformed features."""

from dataclasses import replace

import numpy as np

from asrkit.features.frames import Batch
from asrkit.features.front_end import FrontEnd
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.model_outputs import gather_pass, write_acoustic_model
from asrkit.pipeline.stages.train.training_data import Aligned, TrainingData
from asrkit.training.adaptation import speaker_transforms


def run(call: Call[PassOptions]) -> str:
    data = TrainingData(call)
    stats = gather_pass(call, _chunk_accumulator(data))
    transforms = {name: own.astype(np.float32) for name, own in sorted(stats.by_owner.items())}
    acoustic_model = replace(
        data.acoustic_model, front_end=_by_speaker(data), speaker_transforms=transforms
    )
    return write_acoustic_model(call, acoustic_model, stats)


def chunk_accumulator(call: Call[PassOptions]) -> ChunkAccumulator:
    return _chunk_accumulator(TrainingData(call))


def _by_speaker(data: TrainingData) -> FrontEnd:
    return replace(data.acoustic_model.front_end, cmvn="speaker")


def _chunk_accumulator(data: TrainingData) -> ChunkAccumulator:
    def sums_of(aligned: Aligned) -> dict[str, np.ndarray]:
        """A speaker is in one chunk alone, so no two transforms are added."""
        chunk = aligned.chunk
        batch = Batch.of(data.untransformed(chunk, _by_speaker(data)), chunk.speakers)
        known = np.flatnonzero([bool(speaker) for speaker in batch.speakers])
        if not len(known):
            return {}
        # Utterances of unknown speakers come first in an archive.
        transforms = speaker_transforms(
            data.accumulator, aligned.graph, aligned.posteriors, aligned.frames,
            batch.frames, batch.frame_bounds[known[0] :],
        )  # fmt: skip
        return dict(zip(filter(None, batch.speakers), transforms, strict=True))

    return data.chunk_accumulator(sums_of, by_owner=True)
