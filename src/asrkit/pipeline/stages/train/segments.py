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


def train_on_segments(
    call: Call[PassOptions], acoustic_model: AcousticModel, train: Callable[..., Converged]
) -> str:
    models, stats = acoustic_model.models, PassStatistics({"totals": np.zeros(3)})
    marked = _marked_segments(call, acoustic_model)
    for unit in acoustic_model.models.names:
        names, segments = list(marked[unit]), list(marked[unit].values())
        try:
            converged = train(models, unit, segments, update_options(call))
        except InputError as error:
            raise InputError(
                f"the segments marked {unit} cannot train its model: {error}"
            ) from None
        models = converged.models
        stats.rows |= {names[index]: why for index, why in converged.skipped.items()}
        used = len(segments) - len(converged.skipped)
        stats.sums["totals"] += [converged.log_likelihoods[-1] * used, converged.frames, used]
    check_skipped(stats, call.settings.max_skipped)
    return write_acoustic_model(call, replace(acoustic_model, models=models), stats)


def _marked_segments(
    call: Call[PassOptions], acoustic_model: AcousticModel
) -> dict[str, dict[str, np.ndarray]]:
    rows = read_transcripts(call.input("labels")).trained_on(call.settings.leave_out)
    front_end = acoustic_model.front_end
    marked: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for chunk in chunks_of(call, rows):
        utterances = front_end.apply(chunk.read()).split()
        for name, features, timeline in zip(
            chunk.ids, utterances, chunk.timelines(front_end), strict=True
        ):
            for start, end, unit in rows[name].segments:
                frames = features[timeline.nearest_boundary(start) : timeline.nearest_boundary(end)]
                if len(frames) or unit != SILENCE:  # a marked pause may have been cut out whole
                    marked[unit][f"{name} ({unit} at {start:.3f} s)"] = frames
    return marked
