"""The training transcripts that do not seem to match their audio.

Comparing each with a free decoding would take as long as many passes. So the utterances that fit
the final model worst come first, a few at a time, for as long as that finds any.
"""

import numpy as np

from asrkit.decoding.model_folder import load_model
from asrkit.decoding.paths import Level
from asrkit.decoding.suspects import TranscriptChecker
from asrkit.features.frames import Batch
from asrkit.formats.files import write_json
from asrkit.stages.archives import Chunk
from asrkit.stages.call import Call
from asrkit.stages.tally import Measurer, Tally, gather
from asrkit.stages.transcripts import read_transcripts

AT_A_TIME = 4


def run(call: Call) -> str:
    doubts = dict(sorted(gather(call, measurer(call)).rows.items()))
    write_json(call.outputs["doubts"], doubts)
    return f"{len(doubts):,} training transcripts look wrong"


def measurer(call: Call) -> Measurer:
    recognizer = load_model(call.input("model").with_name("final"))
    transcripts = read_transcripts(call.input("labels"))
    lexicon = transcripts.lexicon
    checker = TranscriptChecker(recognizer.system, lexicon)

    def measure(chunk: Chunk) -> Tally:
        batch, said = chunk.read(), [transcripts.words(name) for name in chunk.ids]
        frames = recognizer.system.front_end.apply(batch)
        order = _worst_first(recognizer.decoder.align_words(frames, said, lexicon)[1])
        tally, timelines = Tally(), chunk.timelines(recognizer.system.front_end)
        for first in range(0, len(order), AT_A_TIME):
            rows = order[first : first + AT_A_TIME]
            few = Batch.of(batch.frames.take(rows), [None] * len(rows))
            doubts = checker.doubts(
                few, [said[row] for row in rows], lexicon, [timelines[row] for row in rows]
            )
            if not any(doubts):
                break
            tally.rows |= {
                chunk.ids[row]: why for row, why in zip(rows, doubts, strict=True) if why
            }
        return tally

    return Measurer(measure, transcripts.rows)


def _worst_first(words: Level) -> list[int]:
    """By the log-likelihood a frame of each one's worst word. Those with no path come first."""
    utterances, frames = len(words.bounds) - 1, words.end - words.start
    owner, timed = np.arange(utterances).repeat(np.diff(words.bounds)), frames > 0
    fits = np.full(utterances, np.inf)
    np.minimum.at(fits, owner[timed], words.score[timed] / frames[timed])
    return np.argsort(np.where(fits < np.inf, fits, -np.inf), kind="stable").tolist()
