"""The features of one shard of the audio."""

import hashlib
import os
from pathlib import Path

import numpy as np

from asrkit.features.extraction import compute_features, resample
from asrkit.features.frames import Frames
from asrkit.features.settings import FeatureSettings
from asrkit.formats.audio import Audio, read_audio
from asrkit.formats.files import MEGABYTE, read_json, replacing, write_json
from asrkit.parallel import ordered_map
from asrkit.progress import Progress
from asrkit.stages.archives import VALUE
from asrkit.stages.call import Call
from asrkit.training.chunks import chunk_ranges

# Of audio files. Handing a small one to a thread costs more than it saves.
BATCH_BYTES = 4 * MEGABYTE


def run(call: Call) -> str:
    settings = FeatureSettings(**call.settings["features"])
    rate, speed = call.settings["rate"], call.settings["speed"]
    rows = read_json(call.input("audio"))

    def analyse(row: list) -> np.ndarray:
        _, _, path, start, end, _ = row
        audio = read_audio(Path(path), start, end)
        at_speed = resample(Audio(audio.samples, audio.rate * speed), rate)
        return compute_features(at_speed, settings)

    def analyse_all(batch: range) -> Frames:
        return Frames.join([analyse(rows[index]) for index in batch])

    frames: list[int] = []
    digest, progress = hashlib.sha256(), Progress(call.name)
    batches = chunk_ranges([_size(row[2]) for row in rows], BATCH_BYTES)
    with replacing(call.outputs["values"]) as file:
        for batch in ordered_map(analyse_all, batches, call.threads):
            values = np.ascontiguousarray(batch.values, VALUE).data
            file.write(values)
            digest.update(values)
            frames += np.diff(batch.starts).tolist()
            progress(len(frames), len(rows))
    index = {
        "digest": digest.hexdigest(),
        "dimensions": settings.dimensions,
        "speed": speed,
        "groups": [row[0] for row in rows],
        "ids": [row[1] for row in rows],
        "frames": frames,
    }
    write_json(call.outputs["index"], index, compact=True)
    return f"{sum(frames):,} frames of {settings.kind} from {len(rows):,} utterances"


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size  # noqa: PTH116
    except OSError:  # reported when it is read
        return 0
