"""One pass of embedded Baum-Welch."""

from dataclasses import replace

from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import Measurer
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.model_outputs import gather_pass, write_system
from asrkit.pipeline.stages.train.training_data import TrainingData
from asrkit.training.statistics import Statistics
from asrkit.training.update import UpdateOptions, update_models


def run(call: Call[PassOptions]) -> str:
    data = TrainingData(call)
    tally = gather_pass(call, _measurer(data))
    statistics = Statistics(**tally.sums)
    models = update_models(data.system.models, statistics, update_options(call)).models
    system = replace(
        data.system, models=models, counts=statistics.counts, examples=statistics.examples
    )
    return write_system(call, system, tally)


def measurer(call: Call[PassOptions]) -> Measurer:
    return _measurer(TrainingData(call))


def _measurer(data: TrainingData) -> Measurer:
    return data.measurer(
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
