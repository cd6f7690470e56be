"""Models that all start from the global mean and variance, with the edits to `sil` and `sp`."""

import math
from dataclasses import replace

import numpy as np

from asrkit.acoustic.model import AcousticModel, load_acoustic_model
from asrkit.acoustic.transitions import add_transition
from asrkit.acoustic.tying import tie_states
from asrkit.corpus.roles import PAUSE, SILENCE
from asrkit.features.front_end import FrontEnd
from asrkit.features.qualifiers import loudness
from asrkit.formats.model_set import ModelSet
from asrkit.pipeline.intake.snapshot import LONG_SECONDS
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import chunks_of, map_chunks
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.model_outputs import write_acoustic_model
from asrkit.pipeline.stages.training_text import Rows
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.recognizer.long.placing import applied_in_parts
from asrkit.training.flat_start import (
    GlobalMoments,
    flat_start,
    with_quiet_silence,
    with_variance_floor,
)

SILENCE_JUMP = 0.2  # from its first state to its last, and back
PAUSE_SKIP = 0.3
LIST_SECONDS_A_WORD = 1.0  # slower speech is a list of words, and mostly pauses
_SAMPLED_CHUNKS, _SAMPLED_FRAMES = 8, 30_000


def run(call: Call[PassOptions]) -> str:
    acoustic_model = flat_model(call)
    acoustic_model = replace(acoustic_model, models=_with_silence_edits(acoustic_model.models))
    return write_acoustic_model(
        call, replace(acoustic_model, models=_from_the_speech(call, acoustic_model))
    )


def flat_model(call: Call[PassOptions]) -> AcousticModel:
    """The prototypes, with the mean and variance of all the data, and the variance floor."""
    acoustic_model = load_acoustic_model(call.input("system"))
    wanted = read_transcripts(call.input("labels")).trained_on(call.settings.leave_out)
    front_end = acoustic_model.front_end
    moments = _global_moments(call, front_end, wanted)
    models = flat_start(acoustic_model.models, moments.mean, moments.variance)
    if front_end.cmvn != "none":
        front_end = replace(front_end, mean=moments.mean, variance=moments.variance)
        moments = _global_moments(call, front_end, wanted)
        models = flat_start(models, moments.mean, moments.variance)
    models = with_variance_floor(models, moments.variance, call.settings.variance_floor)
    return replace(acoustic_model, models=models, front_end=front_end)


def _global_moments(call: Call[PassOptions], front_end: FrontEnd, wanted: Rows) -> GlobalMoments:
    def of_chunk(chunk: Chunk) -> GlobalMoments:
        return GlobalMoments.of(front_end.apply(chunk.read()).values)

    return sum(map_chunks(call, of_chunk, wanted), GlobalMoments.none(front_end.dimensions))


def _from_the_speech(call: Call[PassOptions], acoustic_model: AcousticModel) -> ModelSet:
    """Where an even spread of the words would be far off, tell silence from speech at once."""
    models, front_end = acoustic_model.models, acoustic_model.front_end
    rows = read_transcripts(call.input("labels")).trained_on(call.settings.leave_out)
    chunks = chunks_of(call, rows)
    sample = chunks[:: math.ceil(len(chunks) / _SAMPLED_CHUNKS)]
    seconds, words = np.array([
        (np.ptp(timeline.span(0, frames)), len(rows[name].words))
        for chunk in sample
        for name, frames, timeline in zip(
            chunk.ids, np.diff(chunk.starts).tolist(), chunk.timelines(front_end), strict=True
        )
    ]).T  # fmt: skip
    is_uneven = (seconds > LONG_SECONDS) | ((words > 1) & (seconds > LIST_SECONDS_A_WORD * words))
    if 2 * seconds[is_uneven].sum() <= seconds.sum():
        return models
    frames = np.concatenate([
        applied_in_parts(front_end, features[:_SAMPLED_FRAMES])
        for chunk in sample
        for features in chunk.read().frames.split()
    ])  # fmt: skip
    levels = loudness(frames, front_end.settings)
    return models if levels is None else with_quiet_silence(models, SILENCE, frames, levels)


def _with_silence_edits(models: ModelSet) -> ModelSet:
    silence, matrices = models.hmm(SILENCE), list(models.transitions)
    first, last = 2, len(silence.states) + 1
    for i, j in (first, last), (last, first):
        matrices[silence.transitions] = add_transition(
            matrices[silence.transitions], i, j, SILENCE_JUMP
        )
    if PAUSE not in models.names:
        return replace(models, transitions=tuple(matrices))
    pause = models.hmm(PAUSE)
    exit_state = len(pause.states) + 2
    matrices[pause.transitions] = add_transition(
        matrices[pause.transitions], 1, exit_state, PAUSE_SKIP
    )
    shared = silence.states[len(silence.states) // 2], pause.states[0]
    return tie_states(replace(models, transitions=tuple(matrices)), shared, "silst")
