"""One acoustic model of a finished model, after it has learnt from new takes."""

import numpy as np

from asrkit.acoustic.model import load_acoustic_model
from asrkit.features.frames import Frames
from asrkit.features.front_end import FrontEnd
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import chunks_of
from asrkit.pipeline.stages.options import TeachOptions
from asrkit.pipeline.stages.train.model_outputs import check_skipped, write_acoustic_model
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.recognizer.teaching.takes import Alignment, Takes
from asrkit.recognizer.teaching.teacher import front_end_for_takes, taught
from asrkit.training.pass_statistics import PassStatistics


def run(call: Call[TeachOptions]) -> str:
    old, words = load_acoustic_model(call.input("system")), call.settings.words
    transcripts = read_transcripts(call.input("labels"))
    chunks = chunks_of(call, transcripts.trained_on(call.settings.leave_out))

    def takes(front_end: FrontEnd, chunks: list[Chunk]) -> Takes:
        return Takes(
            Frames.join([own for chunk in chunks for own in front_end.apply(chunk.read()).split()]),
            [transcripts.words(name) for chunk in chunks for name in chunk.ids],
            transcripts.lexicon,
            np.array([chunk.archive.speed == 1 for chunk in chunks for _ in chunk.ids]),
        )

    new = taught(old, takes(front_end_for_takes(old), chunks), words)
    recorded = [chunk for chunk in chunks if chunk.archive.speed == 1]
    names, own = [name for chunk in recorded for name in chunk.ids], takes(new.front_end, recorded)
    _, posteriors = Alignment(new, own).posteriors()
    skipped = {names[row]: why for row, why in posteriors.skipped.items()}
    stats = PassStatistics({"totals": posteriors.totals(own.frames)}, skipped)
    line = write_acoustic_model(call, new, check_skipped(stats, call.settings.max_skipped))
    return f"{line}; new models for {' '.join(words)}" if words else line
