"""Training the boundary model on alignments, and on the boundaries that a user has marked.

Marked boundaries are held in place while the Gaussians are trained, so the phones learn to begin
where the user begins them. What differences remain are learnt as offsets.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from asrkit.corpus.roles import GARBAGE, SILENCE
from asrkit.features.front_end import FrontEnd
from asrkit.parallel import ordered_map
from asrkit.recognizer.boundaries.model import MOST_STATES, BoundaryModel
from asrkit.recognizer.boundaries.refining import (
    Segmentation,
    States,
    expected_edges,
    lay_out,
    occupancy,
)

PASSES = 8
LEAST_EXAMPLES, MOST_PHONES = 3, 500
LEAST_STATES, STATE_SECONDS = 3, 0.05  # syllables and whole words get more states than phones
MARKED_SHARE = 0.6  # of the weight of all phones, at least
_VARIANCE_PRIOR_FRAMES, _SHIFT_PRIOR_FRAMES, _MEAN_PRIOR_FRAMES = 300, 50, 0.1
_OFFSET_PRIOR, _OFFSET_ROUNDS, _CLOSE_FRAMES = 10, 20, 0.4


class Example(NamedTuple):
    segmentation: Segmentation
    marks: np.ndarray  # for each edge, the row at which the user puts it, or NaN


def train_boundary_model(
    examples: Sequence[Example], front_end: FrontEnd, threads: int = 1
) -> BoundaryModel:
    model = _blank_model([each.segmentation for each in examples], front_end)
    pinned = [*map(_pinned, examples)]
    layouts = [lay_out(model, each, front_end) for each in pinned]
    weights = _state_weights(examples, layouts)
    pdf, shift = np.hstack([(each.pdf, each.shift) for each in layouts])

    def gather(work: tuple[Segmentation, States]) -> tuple[np.ndarray, np.ndarray]:
        return occupancy(model, work[0].features, work[1], front_end, with_moments=True)

    for states in [[*map(_evenly, pinned, layouts)], *[layouts] * (PASSES - 1)]:
        parts = ordered_map(gather, [*zip(pinned, states, strict=True)], threads)
        counts, moments = map(np.concatenate, zip(*parts, strict=True))
        model = _updated(model, pdf, shift, weights, counts, moments)
    return replace(model, offsets=_offsets(model, examples, front_end))


def _blank_model(segmentations: Sequence[Segmentation], front_end: FrontEnd) -> BoundaryModel:
    names = [*chain.from_iterable(each.names for each in segmentations)]
    common = Counter(name for name in names if name not in ("", GARBAGE)).most_common(MOST_PHONES)
    phones = tuple(sorted(name for name, count in common if count >= LEAST_EXAMPLES))
    lengths, named = (
        np.concatenate([np.diff(each.edges) for each in segmentations]),
        np.array(names),
    )
    usual = [0 if phone == SILENCE else np.median(lengths[named == phone]) for phone in phones]
    wanted = np.array([*usual, 0]) // front_end.settings.frames_in(STATE_SECONDS)
    states = wanted.clip(LEAST_STATES, MOST_STATES).astype(np.int64)
    means = np.zeros((states.sum(), 2 * front_end.statics), np.float32)
    shifts = np.zeros((2 * len(states) + 1, means.shape[1]), np.float32)
    stay, offsets = np.full(len(means), 0.5, np.float32), np.zeros((len(states),) * 2, np.float32)
    return BoundaryModel(phones, states, means, means + 1, stay, shifts, offsets)


def _pinned(example: Example) -> Segmentation:
    """Fix the marked edges at their marks. Others move along, and each phone keeps a frame."""
    segmentation, marks = example
    edges, steps = segmentation.edges, np.arange(len(marks))
    fixed = segmentation.fixed | ~np.isnan(marks)
    places = np.where(segmentation.fixed, edges, marks)[fixed]
    spare = np.interp(edges, edges[fixed], places).round().astype(np.int64) - steps
    spare = np.maximum.accumulate(spare).clip(0, edges[-1] - steps[-1])
    return segmentation._replace(edges=spare + steps, fixed=fixed)


def _evenly(segmentation: Segmentation, states: States) -> States:
    """Share each phone's frames equally among its states."""
    bounds = np.interp(np.arange(len(states.pdf) + 1), states.starts, segmentation.edges)
    rows = np.floor(bounds + 0.5).astype(np.int64)
    return states._replace(first=rows[:-1], stop=rows[1:])


def _state_weights(examples: Sequence[Example], layouts: Sequence[States]) -> np.ndarray:
    """A phone with a marked edge counts for more, or a large corpus would drown a few marks."""
    marked = np.concatenate(
        [
            (~np.isnan(marks[:-1]) | ~np.isnan(marks[1:])).repeat(np.diff(states.starts))
            for (_, marks), states in zip(examples, layouts, strict=True)
        ]
    )
    odds = MARKED_SHARE / (1 - MARKED_SHARE) * (~marked).sum() / max(1, marked.sum())
    return np.where(marked, np.clip(odds, 1, 30), 1.0)


def _sums(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return np.column_stack([np.bincount(groups, column, count) for column in values.T])


def _updated(
    model: BoundaryModel,
    pdf: np.ndarray,
    shift: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    moments: np.ndarray,
) -> BoundaryModel:
    """Means and shifts are each fitted to what the other leaves. Variances lean on their mean."""
    pdfs, contexts = len(model.means), len(model.shifts)
    frames = (weights * counts)[:, None]
    sums, squares = (weights[:, None] * moments[:, power] for power in (0, 1))
    totals = _sums(pdf, frames, pdfs) + _MEAN_PRIOR_FRAMES
    means = _sums(pdf, sums - frames * model.shifts[shift], pdfs) / totals
    shifts = _sums(shift, sums - frames * means[pdf], contexts)
    shifts /= _sums(shift, frames, contexts) + _SHIFT_PRIOR_FRAMES
    shifts[-1] = 0
    own = means[pdf] + shifts[shift]
    scatter = _sums(pdf, squares - own * (2 * sums - frames * own), pdfs).clip(0)
    prior = _VARIANCE_PRIOR_FRAMES * np.maximum(scatter.sum(axis=0) / totals.sum(), 1e-6)
    variances = (scatter + prior) / (totals + _VARIANCE_PRIOR_FRAMES)
    stay = (1 - np.bincount(pdf, weights, pdfs) / totals[:, 0]).clip(0.1, 0.95)
    means, variances, stay, shifts = (
        x.astype(np.float32) for x in (means, variances, stay, shifts)
    )
    return replace(model, means=means, variances=variances, stay=stay, shifts=shifts)


def _offsets(model: BoundaryModel, examples: Sequence[Example], front_end: FrontEnd) -> np.ndarray:
    """Fit the remaining errors with a term for all, for each side's phone, and for each pair.

    Reweighting makes the fit follow medians, since a few errors are very large.
    """
    parts = []
    for segmentation, marks in examples:
        if len(edge := np.flatnonzero(~np.isnan(marks) & ~segmentation.fixed)):
            states = lay_out(model, segmentation, front_end)
            found = expected_edges(model, segmentation, states, front_end)
            parts.append(((marks - found)[edge], states.phone[edge - 1], states.phone[edge]))
    if not parts:
        return model.offsets
    errors, left, right = map(np.concatenate, zip(*parts, strict=True))
    phones = len(model.offsets)
    groups = [0 * left, left, right, left * phones + right]
    terms = [np.zeros(size) for size in (1, phones, phones, phones**2)]
    for _ in range(_OFFSET_ROUNDS):
        for group, term in zip(groups, terms, strict=True):
            weights = 1 / np.maximum(abs(errors), _CLOSE_FRAMES)
            errors += term[group]
            term[:] = np.bincount(group, weights * errors, len(term))
            term /= np.bincount(group, weights, len(term)) + _OFFSET_PRIOR
            errors -= term[group]
    overall, before, after, pair = terms
    return (overall + before[:, None] + after + pair.reshape(phones, phones)).astype(np.float32)
