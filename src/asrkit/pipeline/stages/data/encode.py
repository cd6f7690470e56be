"""One feature archive's audio, through the pretrained encoder."""

import numpy as np

from asrkit.acoustic.encoder.encoder_file import read_encoder
from asrkit.acoustic.encoder.speech import encode_for_training, encode_speech, kept_samples
from asrkit.corpus.groups import stable_hash
from asrkit.errors import InputError
from asrkit.features.pauses import kept_times
from asrkit.formats.files import read_json, replacing
from asrkit.parallel import ordered_map
from asrkit.pipeline.stages.archives import parsed_cuts
from asrkit.pipeline.stages.audio_lists import read_audio_rows
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.data.features import BATCH_SECONDS, read_copy
from asrkit.pipeline.stages.options import EncodeOptions
from asrkit.progress import Progress
from asrkit.training.chunks import chunk_ranges


def run(call: Call[EncodeOptions]) -> str:
    encoder, settings = read_encoder(call.input("encoder")), call.settings
    rows, index = read_audio_rows(call.inputs["audio"]), read_json(call.input("features"))

    def samples(row: int) -> np.ndarray:
        times = kept_times(parsed_cuts(index["cuts"][row]), index["frames"][row])
        try:
            return kept_samples(read_copy(rows[row], settings), times, settings.features)
        except IndexError:
            raise InputError("changed while the run was at work; run again", rows[row][2]) from None

    def encode(batch: range) -> np.ndarray:
        utterances = [*map(samples, batch)]
        if settings.for_training:
            return encode_for_training(
                encoder, utterances, stable_hash(rows[batch.start][1])
            ).values
        return encode_speech(encoder, utterances).values

    batches = [*chunk_ranges([seconds for *_, seconds in rows], BATCH_SECONDS)]
    progress, frames = Progress(call.name), 0
    with replacing(call.outputs["encoded"]) as file:
        for done, values in enumerate(ordered_map(encode, batches, call.threads), 1):
            file.write(values.ravel().data)
            frames += len(values)
            progress(done, len(batches))
    return f"{frames:,} frames from {len(rows):,} utterances"
