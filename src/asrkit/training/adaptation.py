"""Fitting transforms and means to speech that has been aligned."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from asrkit.corpus.roles import SILENCE
from asrkit.features.frames import Frames
from asrkit.formats.model_set import ModelSet
from asrkit.graph.states import StateGraph
from asrkit.search.posteriors import Posteriors
from asrkit.training.statistics import Accumulator
from asrkit.training.transforms import (
    RowStatistics,
    estimate_speaker_transforms,
    identity_prior,
    precision_projection,
    row_statistics,
)

SILENCE_WEIGHT = 0.05  # silence says little about a voice
PRIOR_FRAMES = 200
MEAN_PRIOR_FRAMES = 10


def transform_statistics(
    accumulator: Accumulator,
    graph: StateGraph,
    posteriors: Posteriors,
    aligned: Frames,
    untransformed: Frames,
    bounds: np.ndarray,
    silence_weight: float = 1.0,
) -> tuple[RowStatistics, np.ndarray, np.ndarray]:
    """Gather fMLLR statistics for each run between `bounds`, and each component's count and sum."""
    models = accumulator.models
    weights = np.ones(models.state_count)
    weights[list(models.hmm(SILENCE).states)] = silence_weight
    projection = precision_projection(models, len(aligned.values), weights)
    counts, sums, _ = accumulator.moments(graph, posteriors, aligned, projection=projection)
    return row_statistics(untransformed.values, projection.frame_rows, bounds), counts, sums


def speaker_transforms(
    accumulator: Accumulator,
    graph: StateGraph,
    posteriors: Posteriors,
    aligned: Frames,
    untransformed: Frames,
    bounds: np.ndarray,
) -> np.ndarray:
    """For each speaker, the transform of `untransformed` that best fits the models."""
    statistics, _, _ = transform_statistics(
        accumulator, graph, posteriors, aligned, untransformed, bounds, SILENCE_WEIGHT
    )
    return estimate_speaker_transforms(statistics, _prior(accumulator))


def with_speakers_means(models: ModelSet, counts: np.ndarray, sums: np.ndarray) -> ModelSet:
    """MAP estimates in two steps: a state's Gaussians move together, and then each alone."""
    means, frames, starts = models.means[models.component_mean], counts[:, None], models.state_start
    pull = sums - frames * means
    together = np.add.reduceat(pull, starts[:-1]) / (
        np.add.reduceat(frames, starts[:-1]) + MEAN_PRIOR_FRAMES
    )
    together = together[models.component_state]
    own = np.arange(len(means))
    return replace(
        models,
        means=means + together + (pull - frames * together) / (frames + MEAN_PRIOR_FRAMES),
        gaussian_mean=own,
        gaussian_variance=models.component_variance,
        component_gaussian=own,
    )


_priors: WeakKeyDictionary[Accumulator, RowStatistics] = WeakKeyDictionary()


def _prior(accumulator: Accumulator) -> RowStatistics:
    if accumulator not in _priors:
        _priors[accumulator] = identity_prior(accumulator.models, PRIOR_FRAMES)
    return _priors[accumulator]
