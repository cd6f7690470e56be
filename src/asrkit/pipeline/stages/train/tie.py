"""States of phones in context, tied by decision trees."""

from collections import defaultdict

import numpy as np

from asrkit.acoustic.context_tying import tie_by_trees
from asrkit.acoustic.model import AcousticModel, load_acoustic_model
from asrkit.acoustic.questions import (
    base_phone,
    derive_questions,
    position_questions,
    stress_questions,
)
from asrkit.corpus.roles import PAUSE, Role, unit_role
from asrkit.formats.htk.model_edits import Question
from asrkit.graph.word_expansion import transcript_graph
from asrkit.lexicon.lookup import units_of
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator
from asrkit.pipeline.stages.options import TieOptions
from asrkit.pipeline.stages.train.model_outputs import gather_pass, write_acoustic_model
from asrkit.pipeline.stages.train.training_data import Aligned, TrainingData
from asrkit.ragged import run_starts
from asrkit.training.statistics import class_moments


def run(call: Call[TieOptions]) -> str:
    data, settings = _data(call), call.settings
    stats = gather_pass(call, _chunk_accumulator(data))
    moments = dict(sorted(stats.by_owner.items()))
    questions = [Question(name, tuple(patterns)) for name, patterns in settings.questions]
    questions = questions or _derived_questions(moments)
    if data.expansion.contexts == "across_words":
        questions += position_questions() + stress_questions() * data.expansion.shares_stress
    names = [name for name in moments if unit_role(name) is Role.SPEECH]
    monophones = load_acoustic_model(call.input("monophones")).models
    models, trees = tie_by_trees(
        monophones,
        names,
        *_unpacked(np.concatenate([moments[name] for name in names])),
        questions,
        sorted({*names, *_other_contexts(data, settings.leave_out)}),
        min_occupancy=settings.min_frames,
        min_gain=settings.min_gain,
        max_states=settings.max_states,
    )
    return write_acoustic_model(
        call, AcousticModel(models, data.acoustic_model.front_end, data.expansion, trees), stats
    )


def chunk_accumulator(call: Call[TieOptions]) -> ChunkAccumulator:
    return _chunk_accumulator(_data(call))


def _data(call: Call[TieOptions]) -> TrainingData:
    return TrainingData(call, contexts=call.settings.contexts)


def _chunk_accumulator(data: TrainingData) -> ChunkAccumulator:
    def sums_of(aligned: Aligned) -> dict[str, np.ndarray]:
        """For each state of a unit, its count, sums and squares side by side."""
        graph, models = aligned.graph, data.acoustic_model.models
        starts = run_starts(np.array([len(models.hmm(unit).states) for unit in graph.units.units]))
        position = np.arange(len(graph.node_arc)) - graph.arc_node[graph.node_arc]
        classes = starts[graph.units.unit[graph.node_arc]] + position
        moments = class_moments(aligned.posteriors, classes, starts[-1], aligned.frames.values)
        rows = np.split(np.column_stack(moments), starts[1:-1])
        return dict(zip(aligned.units.units, rows, strict=True))

    return data.chunk_accumulator(sums_of, by_owner=True)


def _unpacked(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sums, squares = np.split(moments[..., 1:], 2, axis=-1)
    return moments[..., 0], sums, squares


def _derived_questions(moments: dict[str, np.ndarray]) -> list[Question]:
    """From the first, middle and last state of each phone."""
    by_phone: dict[str, np.ndarray | float] = defaultdict(float)
    for name, rows in moments.items():
        if name != PAUSE:
            by_phone[base_phone(name)] += rows[[0, len(rows) // 2, -1]]
    return derive_questions(list(by_phone), *_unpacked(np.array(list(by_phone.values()))))


def _other_contexts(data: TrainingData, leave_out: int | None) -> set[str]:
    """List the contexts that later passes meet, once held-back utterances are trained on too."""
    if data.expansion.contexts == "inside_words":
        return units_of(each for entries in data.lexicon.values() for each in entries)
    held = [row.words for row in data.transcripts.held_back(leave_out).values()]
    return set(transcript_graph(data.expansion, held, data.lexicon).units) if held else set()
