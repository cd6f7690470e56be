"""The first scorer on encoded frames, in closed form: LDA, and a Gaussian for each state."""

from dataclasses import replace

from asrkit.acoustic.encoder.head import EncoderFrontEnd, Head, with_one_gaussian
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.model_outputs import gather_pass, write_acoustic_model
from asrkit.pipeline.stages.train.training_data import Aligned, TrainingData
from asrkit.training.head import best_pdfs, encoded_moments, estimate_projection
from asrkit.training.pass_statistics import Sums

# Twice the spread within a state, since two frames share each encoded one.
VARIANCE = 2.0


def run(call: Call[PassOptions]) -> str:
    data = TrainingData(call)
    stats, gaussians = gather_pass(call, _chunk_accumulator(data)), data.acoustic_model
    projection, means = estimate_projection(*(stats.sums[k] for k in ("counts", "sums", "scatter")))
    settings, rate = gaussians.front_end.settings, gaussians.front_end.rate
    projected = replace(
        gaussians.finished(),
        models=with_one_gaussian(gaussians.models, means, VARIANCE),
        front_end=EncoderFrontEnd(settings, rate, head=Head(projection)),
    )
    return write_acoustic_model(call, projected, stats)


def chunk_accumulator(call: Call[PassOptions]) -> ChunkAccumulator:
    return _chunk_accumulator(TrainingData(call))


def _chunk_accumulator(data: TrainingData) -> ChunkAccumulator:
    def sums_of(aligned: Aligned) -> Sums:
        pdfs = best_pdfs(aligned.graph, aligned.posteriors, len(aligned.frames.values))
        encoded, states = aligned.chunk.read_encoded(), data.acoustic_model.models.state_count
        return encoded_moments(encoded.values, aligned.frames, pdfs, states)

    return data.chunk_accumulator(sums_of)
