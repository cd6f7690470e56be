"""The global mean and variance of the data, and models that start from them."""

from dataclasses import dataclass, replace

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.model_set import ModelSet

_LINGER = 0.8


@dataclass(frozen=True, eq=False)
class GlobalMoments:
    """Moments of chunks add: `sum(map(GlobalMoments.of, chunks), GlobalMoments.none(39))`."""

    frames: int
    mean: np.ndarray  # float64 (dimensions,)
    scatter: np.ndarray  # about the mean, so that a constant feature has exactly none

    @classmethod
    def none(cls, dimensions: int) -> "GlobalMoments":
        return cls(0, np.zeros(dimensions), np.zeros(dimensions))

    @classmethod
    def of(cls, features: np.ndarray) -> "GlobalMoments":
        if not len(features):
            return cls.none(features.shape[1])
        deviations = features.astype(np.float64)
        mean = deviations.sum(axis=0) / len(features)
        deviations -= mean
        return cls(len(features), mean, np.einsum("td,td->d", deviations, deviations))

    def __add__(self, other: "GlobalMoments") -> "GlobalMoments":
        frames = self.frames + other.frames
        share, gap = other.frames / max(frames, 1), other.mean - self.mean
        scatter = self.scatter + other.scatter + self.frames * share * gap**2
        return GlobalMoments(frames, self.mean + share * gap, scatter)

    @property
    def variance(self) -> np.ndarray:
        return self.scatter / max(self.frames, 1)


def flat_start(
    models: ModelSet, mean: np.ndarray, variance: np.ndarray, set_means: bool = True
) -> ModelSet:
    """Give every Gaussian this variance, and this mean."""
    if len(constant := np.flatnonzero(~(variance > 0))):
        which = (
            ""
            if len(constant) == len(variance)
            else f" in dimension {', '.join(map(str, constant + 1))}"
        )
        raise InputError(
            f"the features never vary{which}; check that the recordings are not silent or too short"
        )
    means = np.tile(mean, (len(models.means), 1)) if set_means else models.means
    return replace(models, means=means, variances=np.tile(variance, (len(models.variances), 1)))


def with_variance_floor(models: ModelSet, variance: np.ndarray, share: float) -> ModelSet:
    """No later update goes below this share of the global variance."""
    return replace(models, variance_floor=share * variance)


def with_quiet_silence(
    models: ModelSet, silence: str, frames: np.ndarray, loudness: np.ndarray
) -> ModelSet:
    """Start silence from the quiet frames, and all other models from the loud ones."""
    is_quiet = loudness <= _parting_level(loudness)
    if is_quiet.all():
        return models
    quiet, loud = frames[is_quiet], frames[~is_quiet]
    silent = np.isin(models.component_state, models.hmm(silence).states)[:, None]
    means, variances = models.means.copy(), models.variances.copy()
    means[models.component_mean] = np.where(silent, quiet.mean(axis=0), loud.mean(axis=0))
    variances[models.component_variance] = np.where(silent, quiet.var(axis=0), loud.var(axis=0))
    floor = 0.0 if models.variance_floor is None else models.variance_floor
    transitions = tuple(map(_lingering, models.transitions))
    return replace(
        models, means=means, variances=np.maximum(variances, floor), transitions=transitions
    )


def _lingering(matrix: np.ndarray) -> np.ndarray:
    """Make staying cheap in every state, or the larger model of silence would take whole words."""
    slower = matrix.copy()
    slower[1:-1] = (1 - _LINGER) * matrix[1:-1] + _LINGER * np.eye(len(matrix))[1:-1]
    return slower


def _parting_level(levels: np.ndarray) -> float:
    """Otsu's threshold, which leaves the least variance on its two sides."""
    levels = np.sort(levels).astype(np.float64)
    below = np.arange(1, len(levels))
    between = np.cumsum(levels - levels.mean())[:-1] ** 2 / (below * below[::-1])
    return levels[between.argmax()]
