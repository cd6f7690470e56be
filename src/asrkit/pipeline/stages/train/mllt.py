"""A rotation of the features under which diagonal Gaussians fit best."""

from dataclasses import replace

import numpy as np

from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.model_outputs import gather_pass, write_acoustic_model
from asrkit.pipeline.stages.train.training_data import Aligned, TrainingData
from asrkit.training.adaptation import transform_statistics
from asrkit.training.transforms import RowStatistics, estimate_mllt, in_new_space


def run(call: Call[PassOptions]) -> str:
    data = TrainingData(call)
    acoustic_model, models = data.acoustic_model, data.acoustic_model.models
    stats = gather_pass(call, _chunk_accumulator(data))
    sums = stats.sums
    rows = RowStatistics(sums["frames"], sums["linear"], sums["quadratic"])
    matrix = estimate_mllt(rows, models, sums["counts"], sums["sums"])
    models = in_new_space(
        models,
        sums["counts"],
        models.means[models.component_mean] @ matrix.T,
        models.variances[models.component_variance],
        call.settings.variance_floor,
    )
    before = acoustic_model.front_end.matrix
    front_end = replace(
        acoustic_model.front_end, matrix=matrix if before is None else matrix @ before
    )
    return write_acoustic_model(
        call, replace(acoustic_model, models=models, front_end=front_end), stats
    )


def chunk_accumulator(call: Call[PassOptions]) -> ChunkAccumulator:
    return _chunk_accumulator(TrainingData(call))


def _chunk_accumulator(data: TrainingData) -> ChunkAccumulator:
    def sums_of(aligned: Aligned) -> dict[str, np.ndarray]:
        frames = aligned.frames
        rows, counts, sums = transform_statistics(
            data.accumulator,
            aligned.graph,
            aligned.posteriors,
            frames,
            frames,
            frames.starts[[0, -1]],
        )
        return {
            "frames": rows.counts,
            "linear": rows.linear,
            "quadratic": rows.quadratic,
            "counts": counts,
            "sums": sums,
        }

    return data.chunk_accumulator(sums_of)
