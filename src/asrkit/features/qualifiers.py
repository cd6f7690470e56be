"""What needs the whole utterance: normalisation, derivatives, and changes of kind."""

import math
from functools import cache

import numpy as np

from asrkit.errors import InputError
from asrkit.features.settings import FeatureSettings
from asrkit.formats.htk.parameter_kind import ParameterKind, conversion_obstacle
from asrkit.kernels import front_end


def complete_frames(
    frames: np.ndarray, settings: FeatureSettings, starts: np.ndarray | None = None
) -> np.ndarray:
    """Turn static frames, in rows with room for their derivatives, into features, in place.

    With `starts`, they are those of several utterances.
    """
    kind, starts = settings.parameter_kind, _as_one(frames) if starts is None else starts
    if kind.has("E") and settings.normalize_energy:
        column = settings.coefficients + kind.energies - 1
        depth = settings.silence_floor_db * math.log(10) / 10
        front_end.normalize_energy(frames, starts, column, depth, float(settings.energy_scale))
    if kind.has("0") and settings.normalize_c0:
        front_end.normalize_energy(frames, starts, settings.coefficients, math.inf, 1.0)
    return _add_qualifiers(frames, starts, kind.without("DATZN"), kind, settings)


def loudness(features: np.ndarray, settings: FeatureSettings) -> np.ndarray | None:
    """The level of each frame in dB, but for a constant. Cepstra alone do not tell it."""
    kind, count = settings.parameter_kind, settings.coefficients
    if kind.base == "FBANK":
        nepers = features[:, :count].mean(axis=1) * (2 - settings.power)
    elif kind.has("N") or not kind.energies or not settings.energy_scale:
        return None
    elif not kind.has("0"):
        nepers = features[:, count] / (settings.energy_scale if settings.normalize_energy else 1)
    else:
        gain = settings.compression if kind.base == "PLP" else math.sqrt(2 * settings.channels)
        nepers = features[:, count] * ((2 - settings.power) / gain)
    return nepers * (10 / math.log(10))


def convert_frames(
    frames: np.ndarray, source: ParameterKind, target: ParameterKind, settings: FeatureSettings
) -> np.ndarray:
    """Add and drop qualifiers. Of `settings`, only those for derivatives count."""
    if obstacle := conversion_obstacle(source, target):
        raise InputError(
            f"holds {source}, which cannot be turned into {target}: {obstacle};"
            " compute the features from the audio again"
        )
    coefficients = source.coefficients(frames.shape[1])
    energies = [letter for letter in "0E" if source.has(letter)]
    kept = list(range(coefficients))
    kept += [coefficients + at for at, letter in enumerate(energies) if target.has(letter)]
    orders = 1 + min(source.derivatives, target.derivatives)
    width = coefficients + source.energies
    columns = [order * width + column for order in range(orders) for column in kept]
    result = np.empty((len(frames), len(kept) * (1 + target.derivatives)), np.float32)
    result[:, : len(columns)] = frames[:, columns]
    return _add_qualifiers(result, _as_one(result), source, target, settings)


def _as_one(frames: np.ndarray) -> np.ndarray:
    return np.array([0, len(frames)])


def _add_qualifiers(
    frames: np.ndarray,
    starts: np.ndarray,
    present: ParameterKind,
    target: ParameterKind,
    settings: FeatureSettings,
) -> np.ndarray:
    width = frames.shape[1] // (1 + target.derivatives)
    windows = settings.delta_window, settings.acceleration_window, settings.third_window
    for order in range(present.derivatives, target.derivatives):
        weights = _slope_weights(windows[order], settings.simple_differences)
        front_end.differentiate(frames, starts, order * width, width, weights)
    if target.has("Z") and not present.has("Z"):
        front_end.remove_means(frames, starts, np.empty(width - target.has("E")))
    return np.delete(frames, width - 1, axis=1) if target.has("N") else frames


@cache
def _slope_weights(window: int, simple: bool) -> np.ndarray:
    distances = np.arange(1, window + 1)
    weights = distances == window if simple else distances
    return (weights / (2 * weights @ distances)).astype(np.float32)
