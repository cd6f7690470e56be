"""Training each model by itself, on the segments that are marked with its name."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from asrkit.acoustic.model import AcousticModel
from asrkit.corpus.roles import SILENCE
from asrkit.errors import InputError
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import PassStatistics, chunks_of
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.model_outputs import check_skipped, write_acoustic_model
from asrkit.pipeline.stages.train.reestimate import update_options
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.training.segments import Converged

Place = tuple[str, str]  # an utterance, and which of its segments


def train_on_segments(
    call: Call[PassOptions], acoustic_model: AcousticModel, train: Callable[..., Converged]
) -> str:
    models = acoustic_model.models
    marked, shortened = _marked_segments(call, acoustic_model)
    counts, totals = np.zeros(len(models.component_weight)), np.zeros(3)
    skipped: dict[Place, str] = {}
    for unit in acoustic_model.models.names:
        places, segments = list(marked[unit]), list(marked[unit].values())
        try:
            converged = train(models, unit, segments, update_options(call))
        except InputError as error:
            raise InputError(
                f"the segments marked {unit} cannot train its model: {error}"
            ) from None
        models, counts = converged.models, counts + converged.counts
        skipped |= {places[index]: why for index, why in converged.skipped.items()}
        used = len(segments) - len(converged.skipped)
        totals += [converged.log_likelihoods[-1] * used, converged.frames, used]
    # A pause that was long enough as the user marked it is no fault of the corpus.
    skipped = {place: why for place, why in skipped.items() if place not in shortened}
    named = {f"{name} ({segment})": why for (name, segment), why in skipped.items()}
    check_skipped(PassStatistics({"totals": totals}, named), call.settings.max_skipped, "segments")
    utterances = {name for places in marked.values() for name, _ in places}
    stats = _by_utterance(totals, utterances, skipped)
    return write_acoustic_model(call, replace(acoustic_model, models=models, counts=counts), stats)


def _by_utterance(
    totals: np.ndarray, utterances: set[str], skipped: dict[Place, str]
) -> PassStatistics:
    """Count utterances, as other passes do. One counts as skipped if any of its segments was."""
    reasons: dict[str, list[str]] = defaultdict(list)
    for (name, segment), why in sorted(skipped.items()):
        reasons[name].append(f"{segment}: {why}")
    return PassStatistics(
        {"totals": np.array([*totals[:2], len(utterances) - len(reasons)])},
        {name: "; ".join(own) for name, own in reasons.items()},
    )


def _marked_segments(
    call: Call[PassOptions], acoustic_model: AcousticModel
) -> tuple[dict[str, dict[Place, np.ndarray]], set[Place]]:
    """Return the frames of each unit's segments, and the pauses that were mostly cut out."""
    rows = read_transcripts(call.input("labels")).trained_on(call.settings.leave_out)
    front_end = acoustic_model.front_end
    marked: dict[str, dict[Place, np.ndarray]] = defaultdict(dict)
    shortened: set[Place] = set()
    for chunk in chunks_of(call, rows):
        utterances = front_end.apply(chunk.read()).split()
        for name, features, timeline in zip(
            chunk.ids, utterances, chunk.timelines(front_end), strict=True
        ):
            for start, end, unit in rows[name].segments:
                frames = features[timeline.nearest_boundary(start) : timeline.nearest_boundary(end)]
                place = name, f"{unit} at {start:.3f} s"
                if unit == SILENCE and 2 * len(frames) < front_end.settings.frames_in(end - start):
                    shortened.add(place)
                if len(frames) or unit != SILENCE:  # a marked pause may have been cut out whole
                    marked[unit][place] = frames
    return marked, shortened
