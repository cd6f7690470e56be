"""The features of one shard of the audio."""

from itertools import chain
from pathlib import Path

import numpy as np
from xxhash import xxh3_128

from asrkit.features.extraction import compute_together, resample
from asrkit.features.frames import Frames
from asrkit.features.settings import FeatureSettings
from asrkit.formats.audio import BATCH_SAMPLES, Audio, read_audio
from asrkit.formats.files import read_json, replacing, write_json
from asrkit.parallel import ordered_map, taking_turns
from asrkit.progress import Progress
from asrkit.stages.archives import VALUE
from asrkit.stages.call import Call
from asrkit.training.chunks import file_batches


def run(call: Call) -> str:
    settings = FeatureSettings(**call.settings["features"])
    rate, speed = call.settings["rate"], call.settings["speed"]
    rows = read_json(call.input("audio"))

    def analyse(batch: range) -> list[Frames]:
        parts = []
        while batch:
            recordings = _read_some(rows[batch.start : batch.stop])
            at_speed = [resample(Audio(x.samples, x.rate * speed), rate) for x in recordings]
            parts.append(compute_together(at_speed, settings))
            batch = batch[len(recordings) :]
        return parts

    frames: list[int] = []
    digest, progress = xxh3_128(), Progress(call.name)
    batches = file_batches(row[2] for row in rows)
    with replacing(call.outputs["values"]) as file:
        for batch in chain.from_iterable(ordered_map(analyse, batches, call.threads)):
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


def _read_some(rows: list[list]) -> list[Audio]:
    recordings, samples = [], 0
    with taking_turns(len(rows)):
        for _, _, path, start, end, _ in rows:
            recordings.append(read_audio(Path(path), start, end))
            if (samples := samples + len(recordings[-1].samples)) > BATCH_SAMPLES:
                break
    return recordings
