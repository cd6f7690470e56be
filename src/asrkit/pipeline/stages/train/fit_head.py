"""The final scorer: the data is aligned again by the first, and a network is fitted to that."""

from dataclasses import replace

import numpy as np

from asrkit.acoustic.encoder.head import EncoderFrontEnd, as_gaussians, with_one_gaussian
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import chunks_of, map_chunks
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.model_outputs import check_skipped, write_acoustic_model
from asrkit.pipeline.stages.train.training_data import TrainingData
from asrkit.training.head import UNALIGNED, best_pdfs, train_network
from asrkit.training.pass_statistics import PassStatistics, add_statistics

MOST_FRAMES = 1_000_000  # 320 MB; of a larger corpus, frames are taken at wider steps
SCALE = 2.0  # of the log posteriors, so that the beams of Gaussians suit them


def run(call: Call[PassOptions]) -> str:
    data = TrainingData(call)
    first, front_end = data.acoustic_model, data.acoustic_model.front_end
    assert isinstance(front_end, EncoderFrontEnd)
    lengths = [int(chunk.starts[-1]) for chunk in chunks_of(call, data.rows)]
    stride = max(2, -(-sum(lengths) // MOST_FRAMES))

    def examples(chunk: Chunk) -> tuple[np.ndarray, np.ndarray, PassStatistics]:
        aligned = data.align(chunk)
        pdfs = best_pdfs(aligned.graph, aligned.posteriors, len(aligned.frames.values))
        rows = np.flatnonzero(pdfs != UNALIGNED)[::stride]
        return aligned.frames.values[rows], pdfs[rows], aligned.statistics()

    room = sum(lengths) // stride + len(lengths)
    frames, pdfs = np.empty((room, front_end.dimensions), np.float16), np.empty(room, np.int64)
    parts, used = [], 0
    for own_frames, own_pdfs, part in map_chunks(call, examples, data.rows):
        rows = slice(used, used := used + len(own_pdfs))
        frames[rows], pdfs[rows] = own_frames, own_pdfs
        parts.append(part)
    stats = check_skipped(add_statistics(parts), call.settings.max_skipped)
    hidden, means = as_gaussians(
        *train_network(frames[:used], pdfs[:used], first.models.state_count)
    )
    fitted = replace(
        first,
        models=with_one_gaussian(first.models, means, 1 / SCALE),
        front_end=replace(
            front_end,
            head=front_end.head._replace(hidden=hidden),
            centres=first.models.means.astype(np.float32),
        ),
    )
    return write_acoustic_model(call, fitted, stats)
