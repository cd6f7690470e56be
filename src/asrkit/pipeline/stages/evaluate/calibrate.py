"""The confidences and the threshold of the final model, from what is heard in dev data."""

from dataclasses import asdict, replace

import numpy as np

from asrkit.formats.files import read_json, write_json
from asrkit.parallel import ordered_map
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.evaluate.members import assemble
from asrkit.pipeline.stages.evaluate.tune import dev_chunks
from asrkit.pipeline.stages.options import TuneOptions
from asrkit.recognizer.calibration import Heard
from asrkit.recognizer.decoding_network import load_decoding_network
from asrkit.recognizer.recognizer import Recognizer
from asrkit.recognizer.verification import calibration_of, measure
from asrkit.scoring.alignment import align_words

ENOUGH_FRAMES = 60_000  # of more dev data, utterances are taken at wider steps


def run(call: Call[TuneOptions]) -> str:
    """Each lane's systems hear the utterances that were held back from them."""
    references = read_json(call.input("references"))
    lanes = [
        assemble(call, load_decoding_network(task), lane)
        for lane, task in enumerate(call.inputs["tasks"])
    ]
    work = [(own, chunk) for lane, own in enumerate(lanes) for chunk in dev_chunks(call, lane)]
    step = 1 + sum(int(chunk.starts[-1]) for _, chunk in work) // ENOUGH_FRAMES

    def hear(task: tuple[Recognizer, Chunk]) -> tuple[Heard, list[bool]] | None:
        recognizer, chunk = task[0], replace(task[1], rows=task[1].rows[::step])
        paths = recognizer.recognise(batch := chunk.read(), confidences=True)
        right = [
            said == heard
            for name, path in zip(chunk.ids, paths, strict=True)
            for said, heard in align_words(references[name][0], path.printed)
            if heard is not None
        ]
        return (measure(recognizer, batch, paths), right) if right else None

    calibration = calibration_of(lanes[0])
    if parts := [part for part in ordered_map(hear, work, call.threads) if part]:
        heard, right = zip(*parts, strict=True)
        calibration = calibration.fitted(Heard.joined(heard), np.concatenate(right))
    write_json(call.outputs["calibration"], asdict(calibration))
    return f"`listen` takes words from a confidence of {calibration.threshold:g}"
