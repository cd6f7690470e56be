"""Moving each boundary of a best path to its expected place under the boundary model.

A recogniser's wide derivatives and many Gaussians blur where one phone ends, and its best path
jumps by whole frames. Here the phones are given, the features are sharp, and all paths near the
best one are weighed, so a boundary can lie anywhere between two frames.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.questions import base_phone
from asrkit.corpus.roles import PAUSE, SILENCE
from asrkit.features.frames import Batch, Frames
from asrkit.features.front_end import FrontEnd
from asrkit.features.qualifiers import loudness
from asrkit.features.settings import FeatureSettings
from asrkit.kernels.boundaries import Chain, occupy
from asrkit.kernels.lanes import whole_blocks
from asrkit.ragged import run_starts, take_runs
from asrkit.recognizer.boundaries.model import BoundaryModel
from asrkit.search.hypothesis import Hypothesis

REACH_SECONDS = 0.08  # less than the quiet that stays beside a cut pause
# Frames overlap and their values go together, so a second of them counts as this many values.
_INDEPENDENT_VALUES = 340
_ENERGY_EMPHASIS = 1.5
_CLOSURE_SECONDS, _QUIET_DB = 0.08, 4.0  # below the mean level of the speech
_MOST_OF_A_PHONE = 0.45  # that an offset may take from either end


class Segmentation(NamedTuple):
    """The phones of a batch, end to end."""

    names: list[str]
    edges: np.ndarray  # int64 (phones + 1,): the row of `features` at which each starts
    fixed: np.ndarray  # bool, for each edge
    features: np.ndarray  # float32, with the columns padded to whole lanes
    path_edges: np.ndarray  # those of the paths, in which a dropped pause still has two

    def edge_at(self, rows: np.ndarray) -> np.ndarray:
        return self.edges.searchsorted(rows, "right") - 1


class States(NamedTuple):
    """The states of a segmentation's phones, end to end."""

    phone: np.ndarray  # for each phone, its number in the model
    starts: np.ndarray  # for each phone, its first state here; and the number of states
    pdf: np.ndarray  # for each state, its rows in the model
    shift: np.ndarray
    first: np.ndarray  # for each state, the window of frames that it may take
    stop: np.ndarray


def refined_frames(
    model: BoundaryModel, front_end: FrontEnd, batch: Batch, paths: Sequence[Hypothesis]
) -> list[dict[int, float]]:
    """For each path, where the boundaries at its frames truly lie."""
    segmentation = segment(front_end, batch, paths)
    states = lay_out(model, segmentation, front_end)
    moved = expected_edges(model, segmentation, states, front_end)
    lengths, offsets = np.diff(moved), model.offsets[states.phone[:-1], states.phone[1:]]
    moved[1:-1] += offsets.clip(-_MOST_OF_A_PHONE * lengths[:-1], _MOST_OF_A_PHONE * lengths[1:])
    starts = batch.frames.starts
    rows = np.setdiff1d(segmentation.path_edges, starts)
    start = starts[starts.searchsorted(rows) - 1]
    old, new = (
        (rows - start).tolist(),
        (moved[segmentation.edge_at(rows)] - start).round(2).tolist(),
    )
    bounds = pairwise(rows.searchsorted(starts).tolist())
    return [dict(zip(old[first:last], new[first:last], strict=True)) for first, last in bounds]


def segment(front_end: FrontEnd, batch: Batch, paths: Sequence[Hypothesis]) -> Segmentation:
    """Silences in a row become one. An utterance with no path is one phone with no name."""
    starts = batch.frames.starts
    names: list[str] = []
    edges: list[int] = []
    for path, (start, stop) in zip(paths, pairwise(starts.tolist()), strict=True):
        if not path and stop > start:
            names.append("")
            edges.append(start)
        for word in path:
            for unit in word.parts:
                name = _phone(unit.name, word.name, bool(word.output))
                if unit.end > unit.start and not (unit.start and name == SILENCE == names[-1]):
                    names.append(name)
                    edges.append(start + unit.start)
    rows = np.array([*edges, starts[-1]])
    kept = ~_are_closures(names, rows, batch.frames, front_end.settings)
    joined = rows[np.append(True, kept)]  # the phone after a closure begins where that does
    features = _sharp_features(front_end.normalised(batch), front_end.statics)
    return Segmentation([*compress(names, kept)], joined, np.isin(joined, starts), features, rows)


def _are_closures(
    names: list[str], edges: np.ndarray, frames: Frames, settings: FeatureSettings
) -> np.ndarray:
    """A brief pause before a quiet phone is the start of that phone, such as a stop's closure."""
    if (levels := loudness(frames.values, settings)) is None:
        return np.zeros(len(names), bool)
    lengths, is_pause = np.diff(edges), np.array(names) == SILENCE
    level = np.add.reduceat(levels, edges[:-1]) / lengths
    utterance, speech = frames.starts.searchsorted(edges[:-1], "right"), lengths * ~is_pause
    usual = np.bincount(utterance, speech * level) / np.bincount(utterance, speech).clip(1)
    is_quiet, is_inner = level < usual[utterance] - _QUIET_DB, ~np.isin(edges, frames.starts)
    is_brief = lengths <= settings.frames_in(_CLOSURE_SECONDS)
    return is_pause & is_brief & is_inner[:-1] & is_inner[1:] & np.roll(is_quiet, -1)


@lru_cache(maxsize=1 << 16)
def _phone(unit: str, word: str, is_printed: bool) -> str:
    """A silence in a word's own pronunciation has no name, so that it stays as it was aligned."""
    if (phone := base_phone(unit, (word,))) in (SILENCE, PAUSE):
        return "" if is_printed else SILENCE
    return phone


def _sharp_features(frames: Frames, statics: int) -> np.ndarray:
    """The static features, and the difference between the two frames beside each."""
    values = frames.values[:, :statics]
    features = np.zeros((len(values), whole_blocks(2 * statics)), np.float32)
    features[:, :statics] = values
    np.subtract(values[2:], values[:-2], out=features[1:-1, statics : 2 * statics])
    joins = frames.starts[(frames.starts > 0) & (frames.starts < len(values))]
    features[joins, statics:] = features[joins - 1, statics:] = 0
    return features


def lay_out(model: BoundaryModel, segmentation: Segmentation, front_end: FrontEnd) -> States:
    """A phone that has fewer frames than states takes only some of them, so its path still fits."""
    names, edges, fixed, *_ = segmentation
    number, other = {name: index for index, name in enumerate(model.phones)}, len(model.phones)
    phone = np.array([number.get(name, other) for name in names], np.int64)
    counts = np.minimum(model.states[phone], np.diff(edges))
    starts = run_starts(counts)
    owner, state = take_runs(starts, np.arange(len(phone)))
    place = (state - starts[owner] + 0.5) * (model.states[phone] / counts)[owner]
    pdf = model.state_starts[phone][owner] + place.astype(np.int64)

    shift, inner = np.full(len(pdf), len(model.shifts) - 1), np.arange(1, len(phone))
    shift[starts[inner] - 1] = other + 1 + phone[inner]
    shift[starts[inner]] = phone[inner - 1]

    unknown = np.pad(phone == other, 1)
    reach = front_end.settings.frames_in(REACH_SECONDS) * ~(fixed | unknown[:-1] | unknown[1:])
    # Each state needs a frame, so its window starts and stops after that of the state before.
    first = np.maximum.accumulate((edges - reach)[owner] - state) + state
    stop = np.minimum.accumulate(((edges + reach)[owner + 1] - state)[::-1])[::-1] + state
    return States(phone, starts, pdf, shift, first, stop)


def expected_edges(
    model: BoundaryModel, segmentation: Segmentation, states: States, front_end: FrontEnd
) -> np.ndarray:
    counts, _ = occupancy(model, segmentation.features, states, front_end, with_moments=False)
    return np.append(0, counts.cumsum())[states.starts]


def _weights(front_end: FrontEnd) -> np.ndarray:
    """What each feature's squared distance counts for.

    Loudness and the broad shape of the spectrum tell a boundary better than its fine detail.
    """
    settings, emphasis = front_end.settings, np.full(front_end.statics, _ENERGY_EMPHASIS)
    decay = 0.5 if settings.parameter_kind.base in ("MFCC", "PLP") else 0.0
    emphasis[: settings.coefficients] = np.arange(1.0, settings.coefficients + 1) ** -decay
    both = np.tile(emphasis, 2).astype(np.float32)
    return both / both.sum() * (_INDEPENDENT_VALUES * settings.step_ms / 1000 / 2)


def occupancy(
    model: BoundaryModel,
    features: np.ndarray,
    states: States,
    front_end: FrontEnd,
    with_moments: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The expected frames in each state, and perhaps their sums and squares."""
    count, dimensions, width = len(states.pdf), model.means.shape[1], features.shape[1]
    weights = _weights(front_end)
    means, precisions = np.zeros((2, count, width), np.float32)
    means[:, :dimensions] = model.means[states.pdf] + model.shifts[states.shift]
    precisions[:, :dimensions] = (weights / model.variances)[states.pdf]
    constants = -(np.log(model.variances) @ weights)[states.pdf]
    stay = model.stay[states.pdf].astype(np.float64)
    chain = Chain(states.first, states.stop, stay, means, precisions, constants)
    cells = np.empty((states.stop - states.first).sum(), np.float32)
    counts, moments = np.zeros(count), np.zeros((count * with_moments, 2, width))
    occupy(chain, features, cells, np.zeros((2, count + 1)), counts, moments)
    return counts, moments[:, :, :dimensions]
