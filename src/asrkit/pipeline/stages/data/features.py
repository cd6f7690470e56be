"""The features of one shard of the audio, or of a copy of it at another speed."""

from functools import partial
from itertools import chain

import numpy as np
from xxhash import xxh3_128

from asrkit.corpus.groups import stable_hash
from asrkit.errors import InputError
from asrkit.features.augmentation import augmented
from asrkit.features.batches import read_batch
from asrkit.features.extraction import resample, speech_of_each
from asrkit.features.pauses import Cuts
from asrkit.formats.audio import Audio, read_part
from asrkit.formats.files import replacing, write_json
from asrkit.parallel import ordered_map
from asrkit.pipeline.stages.archives import VALUE
from asrkit.pipeline.stages.audio_lists import read_audio_rows
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import FeatureOptions
from asrkit.progress import Progress
from asrkit.training.chunks import chunk_ranges

BATCH_SECONDS = 130  # about 4 MB of samples at 16 kHz


def read_copy(row: list, settings: FeatureOptions) -> Audio:
    """The audio of a row of a shard's list, at the copy's speed and the model's rate."""
    _, name, path, start, end, channel, *_ = row
    audio, speed = read_part(path, start, end, channel), settings.speed
    audio = resample(Audio(audio.samples, audio.rate * speed), settings.rate)
    return augmented(audio, stable_hash(f"{name} {speed}")) if settings.augmented else audio


def run(call: Call[FeatureOptions]) -> str:
    settings = call.settings.features
    rows, read = read_audio_rows(call.inputs["audio"]), partial(read_copy, settings=call.settings)

    def analyse(batch: range) -> list[tuple[np.ndarray, Cuts] | InputError]:
        own = rows[batch.start : batch.stop]
        return read_batch(own, read, lambda recordings: speech_of_each(recordings, settings))

    frames: list[int] = []
    cuts: list[str] = []
    digest, progress = xxh3_128(), Progress(call.name)
    batches = chunk_ranges([seconds for *_, seconds in rows], BATCH_SECONDS)
    with replacing(call.outputs["values"]) as file:
        for coded in chain.from_iterable(ordered_map(analyse, batches, call.threads)):
            if isinstance(coded, InputError):
                raise coded
            values = np.ascontiguousarray(coded[0], VALUE).ravel().data
            file.write(values)
            digest.update(values)
            frames.append(len(coded[0]))
            cuts.append(str(coded[1]))
            progress(len(frames), len(rows))
    index = {
        "digest": digest.hexdigest(),
        "dimensions": settings.dimensions,
        "speed": call.settings.speed,
        "groups": [row[0] for row in rows],
        "ids": [row[1] for row in rows],
        "frames": frames,
        "cuts": cuts,
    }
    write_json(call.outputs["index"], index, compact=True)
    return f"{sum(frames):,} frames of {settings.kind} from {len(rows):,} utterances"
