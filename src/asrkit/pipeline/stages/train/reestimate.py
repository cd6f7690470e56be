"""One pass of embedded Baum-Welch."""

from dataclasses import replace

from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.model_outputs import gather_pass, write_acoustic_model
from asrkit.pipeline.stages.train.training_data import TrainingData
from asrkit.training.statistics import Statistics
from asrkit.training.update import UpdateOptions, update_models


def run(call: Call[PassOptions]) -> str:
    data = TrainingData(call)
    stats = gather_pass(call, _chunk_accumulator(data))
    statistics = Statistics(**stats.sums)
    models = update_models(data.acoustic_model.models, statistics, update_options(call)).models
    acoustic_model = replace(
        data.acoustic_model, models=models, counts=statistics.counts, examples=statistics.examples
    )
    return write_acoustic_model(call, acoustic_model, stats)


def chunk_accumulator(call: Call[PassOptions]) -> ChunkAccumulator:
    return _chunk_accumulator(TrainingData(call))


def _chunk_accumulator(data: TrainingData) -> ChunkAccumulator:
    return data.chunk_accumulator(
        lambda aligned: data.accumulator.statistics(
            aligned.graph, aligned.posteriors, aligned.frames
        ).arrays()
    )


def update_options(call: Call[PassOptions]) -> UpdateOptions:
    return UpdateOptions(
        min_frames=2,
        variance_prior_frames=call.settings.variance_prior_frames,
        min_weight=1e-4,
        min_transition=1e-3,
    )
