"""Spliced frames, projected on the directions that best tell the states apart."""

from dataclasses import replace

import numpy as np

from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator
from asrkit.pipeline.stages.options import LdaOptions
from asrkit.pipeline.stages.train.model_outputs import gather_pass, write_acoustic_model
from asrkit.pipeline.stages.train.training_data import Aligned, TrainingData
from asrkit.training.transforms import estimate_lda, in_new_space

DIMENSIONS = 40


def run(call: Call[LdaOptions]) -> str:
    data = TrainingData(call)
    acoustic_model, models = data.acoustic_model, data.acoustic_model.models
    stats = gather_pass(call, _chunk_accumulator(data, call.settings.splice))
    counts, sums = stats.sums["counts"], stats.sums["sums"]
    state_counts, state_sums = (
        np.add.reduceat(each, models.state_start[:-1]) for each in (counts, sums)
    )
    matrix = estimate_lda(state_counts, state_sums, stats.sums["scatter"], DIMENSIONS)
    means = sums @ matrix.T / np.maximum(counts, 1e-3)[:, None]
    # The projection gives each state a variance of about 1, until the next pass measures it.
    models = in_new_space(models, counts, means, np.ones_like(means), call.settings.variance_floor)
    front_end = replace(acoustic_model.front_end, splice=call.settings.splice, matrix=matrix)
    return write_acoustic_model(
        call, replace(acoustic_model, models=models, front_end=front_end), stats
    )


def chunk_accumulator(call: Call[LdaOptions]) -> ChunkAccumulator:
    return _chunk_accumulator(TrainingData(call), call.settings.splice)


def _chunk_accumulator(data: TrainingData, splice: int) -> ChunkAccumulator:
    def sums_of(aligned: Aligned) -> dict[str, np.ndarray]:
        spliced = data.acoustic_model.front_end.spliced(aligned.frames, splice)
        statistics = data.accumulator.statistics(
            aligned.graph, aligned.posteriors, aligned.frames, spliced
        )
        used = np.isfinite(aligned.posteriors.log_likelihoods)
        spliced[~np.repeat(used, np.diff(aligned.frames.starts))] = 0
        scatter = (spliced.T @ spliced).astype(np.float64)
        return {"counts": statistics.counts, "sums": statistics.sums, "scatter": scatter}

    return data.chunk_accumulator(sums_of)
