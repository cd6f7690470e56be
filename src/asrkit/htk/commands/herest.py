"""HERest: one pass of embedded Baum-Welch over a model set."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.features.frames import Frames
from asrkit.formats.htk.features import Features
from asrkit.formats.htk.occupancies import Occupancy, write_occupancies
from asrkit.formats.model_set import ModelSet
from asrkit.graph.units import unit_sequences
from asrkit.htk.accumulators import sum_accumulators, write_accumulators
from asrkit.htk.arguments import (
    FORMAT_FLAGS,
    LABEL_FLAGS,
    MODEL_FLAGS,
    Arguments,
    Flag,
    at_least,
    command,
    pick,
    warn,
)
from asrkit.htk.data_files import DataFiles, read_transcripts, unknown_names
from asrkit.htk.model_files import load_listed_models, save_model_files
from asrkit.htk.training_flags import (
    BEAM_FLAG,
    UPDATE_FLAGS,
    beams,
    update_options,
    without_weightless,
)
from asrkit.training.statistics import Accumulator, Statistics, add_up
from asrkit.training.update import update_models

MAX_LOST_SHARE = 0.5
# HTK prunes backwards in time and asrkit forwards, where the same beam can lose more.
_WIDENING = 3


@command(
    "HERest", "hmmList dataFiles...",
    Flag("p", "Write the statistics to HERN.acc; with 0, sum such files", at_least(0)),
    Flag("s", "Write the occupancy of each state to this file", Path),
    BEAM_FLAG, *UPDATE_FLAGS, *LABEL_FLAGS, *MODEL_FLAGS, *pick(FORMAT_FLAGS, "FG"),
    lacks={
        **dict.fromkeys("ahlzEJK", "adaptation transforms"),
        "c": "tied-mixture pruning",
        "r": "single-pass retraining",
    },
)  # fmt: skip
def main(arguments: Arguments) -> None:
    model_list, *data_files = arguments.positional
    loaded = load_listed_models(arguments, model_list)
    models, options = loaded.models, update_options(arguments, loaded.models)
    if arguments["p"] == 0:
        statistics = sum_accumulators([Path(name) for name in data_files], models)
    else:
        statistics = _accumulate(arguments, models)
    if arguments["s"]:
        write_occupancies(arguments["s"], _occupancies(models, statistics))
    if arguments["p"]:
        path = (arguments["M"] or Path()) / f"HER{arguments['p']}.acc"
        write_accumulators(path, statistics, models)
        return
    update = update_models(models, statistics, options)
    if update.starved_hmms:
        warn(
            f"these models have fewer than {options.min_examples} examples (-m), and only what they"
            f" share with others is updated: {', '.join(update.starved_hmms)}"
        )
    save_model_files(arguments, loaded, without_weightless(update.models))
    if arguments.trace:
        if update.floored_variances:
            print(f"Total {update.floored_variances} floored variance elements")
        average = statistics.log_likelihood_per_frame
        print(f"Reestimation complete - average log prob per frame = {average:e}")
        print(f"     - total frames seen          = {statistics.frames:e}")


def _accumulate(arguments: Arguments, models: ModelSet) -> Statistics:
    model_list, *data_files = arguments.positional
    widths, accumulator = [_WIDENING * beam for beam in beams(arguments)], Accumulator(models)
    problems: list[Problem] = []
    data = DataFiles(arguments, data_files, models, problems)
    transcripts = read_transcripts(arguments, data, problems)
    problems += [
        Problem(
            f"lacks {unit}, which is a label of {users}; add it, or mend the labels", model_list
        )
        for unit, users in unknown_names(transcripts, data, set(models.names)).items()
    ]
    raise_problems(problems)

    def gather(chunk: range, loaded: list[Features]) -> tuple[Statistics, dict[int, str]]:
        frames = Frames.join([features.frames for features in loaded])
        units = unit_sequences(transcripts[chunk.start : chunk.stop])
        graph, posteriors = accumulator.posteriors(units, frames, widths)
        skipped = {chunk[index]: reason for index, reason in posteriors.skipped.items()}
        return accumulator.statistics(graph, posteriors, frames), skipped

    def parts() -> Iterator[Statistics]:
        for part, skipped in data.map_chunks(gather):
            for index, reason in skipped.items():
                why = reason if transcripts[index] else "its transcript is empty"
                warn(f"{data.names[index]} is skipped: {why}")
            yield part

    statistics = add_up(parts())
    summary = f"{len(data_files) - statistics.utterances} of {len(data_files)} files were skipped"
    if statistics.utterances < (1 - MAX_LOST_SHARE) * len(data_files):
        raise InputError(f"{summary}, so nothing is written; check the labels, or widen -t")
    if statistics.utterances < len(data_files):
        warn(summary)
    return statistics


def _occupancies(models: ModelSet, statistics: Statistics) -> dict[str, Occupancy]:
    frames = np.bincount(models.component_state, statistics.counts).tolist()
    return {
        hmm.name: Occupancy(int(examples), [frames[state] for state in hmm.states])
        for hmm, examples in zip(models.hmms, statistics.examples, strict=True)
    }
