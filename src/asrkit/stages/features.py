"""The features of one shard of the audio, or of an augmented copy of it at another speed."""

from pathlib import Path

import numpy as np
from xxhash import xxh3_128

from asrkit.corpus.groups import stable_hash
from asrkit.features.augmentation import augmented
from asrkit.features.extraction import resample, speech_features
from asrkit.features.pauses import Shortened
from asrkit.features.settings import FeatureSettings
from asrkit.formats.audio import Audio, read_audio
from asrkit.formats.files import read_json, replacing, write_json
from asrkit.parallel import ordered_map
from asrkit.progress import Progress
from asrkit.stages.archives import VALUE
from asrkit.stages.call import Call
from asrkit.training.chunks import chunk_ranges

BATCH_SECONDS = 130  # about 4 MB of samples at 16 kHz


def run(call: Call) -> str:
    settings = FeatureSettings(**call.settings["features"])
    rate, speed = call.settings["rate"], call.settings["speed"]
    rows = read_json(call.input("audio"))

    def analyse(batch: range) -> Shortened:
        own = rows[batch.start : batch.stop]
        recordings = [read_audio(Path(path), start, end) for _, _, path, start, end, *_ in own]
        at_speed = [resample(Audio(x.samples, x.rate * speed), rate) for x in recordings]
        if speed != 1:
            seeds = (stable_hash(f"{name} {speed}") for _, name, *_ in own)
            at_speed = [*map(augmented, at_speed, seeds)]
        return speech_features(at_speed, settings)

    frames: list[int] = []
    cuts: list[str] = []
    digest, progress = xxh3_128(), Progress(call.name)
    batches = chunk_ranges([seconds for *_, seconds in rows], BATCH_SECONDS)
    with replacing(call.outputs["values"]) as file:
        for speech in ordered_map(analyse, batches, call.threads):
            values = np.ascontiguousarray(speech.frames.values, VALUE).data
            file.write(values)
            digest.update(values)
            frames += np.diff(speech.frames.starts).tolist()
            cuts += map(str, speech.cuts())
            progress(len(frames), len(rows))
    index = {
        "digest": digest.hexdigest(),
        "dimensions": settings.dimensions,
        "speed": speed,
        "groups": [row[0] for row in rows],
        "ids": [row[1] for row in rows],
        "frames": frames,
        "cuts": cuts,
    }
    write_json(call.outputs["index"], index, compact=True)
    return f"{sum(frames):,} frames of {settings.kind} from {len(rows):,} utterances"
