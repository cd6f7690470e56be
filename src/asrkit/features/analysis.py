"""From samples to static frames: the part of the front end that sees one window at a time."""

from functools import lru_cache

import numpy as np

from asrkit.features import filter_bank
from asrkit.features.settings import FeatureSettings
from asrkit.kernels import front_end
from asrkit.kernels.lanes import LANES, aligned
from asrkit.kernels.pauses import BANDS

_BLOCK_SAMPLES = 1 << 18  # converted to float32 at a time
_SCALES = {"MELSPEC": front_end.LINEAR, "PLP": front_end.ROOT}


class Analyser:
    """The tables for one setting at one sample rate. Threads may share it."""

    def __init__(self, settings: FeatureSettings, rate: float) -> None:
        kind = settings.parameter_kind
        self.settings = settings
        self.width = settings.coefficients + kind.energies
        self.window, self.step = settings.window_samples(rate), settings.step_samples(rate)
        size = 1 << ((self.window - 1).bit_length() + settings.double_fft)
        places = _bit_reversal(size // 2) * 2 * LANES
        channel, bins, weight = filter_bank.mel_filters(settings, rate, size)
        projection = _projection(settings, rate)
        energy = front_end.RAW_ENERGY if settings.raw_energy else front_end.WINDOWED_ENERGY
        turns = np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64)
        self._lifter = filter_bank.lifter_weights(settings) if kind.base == "PLP" else None
        self._work_size = LANES * (size + sum(projection.shape) + 1)
        self._tables = (
            self.step,
            bool(settings.remove_offset),
            float(settings.preemphasis),
            (np.hamming if settings.hamming else np.ones)(self.window).astype(np.float32),
            energy if kind.has("E") else front_end.NO_ENERGY,
            turns.view(np.float32).reshape(size, 2),
            places,
            bool(settings.power),
            np.searchsorted(channel, np.arange(settings.channels + 1)),
            places[bins],
            weight.astype(np.float32),
            _SCALES.get(kind.base, front_end.LOGARITHM),
            float(settings.compression),
            np.ascontiguousarray(projection, np.float32),
        )

    def frame_count(self, samples: int) -> int:
        return max(0, (samples - self.window) // self.step + 1)

    def analyse(self, samples: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
        """For each whole window, a row of `columns` with the first `width` filled, and levels."""
        count = self.frame_count(len(samples))
        frames = np.empty((count, columns), np.float32)
        levels = np.empty((count, BANDS), np.float32)
        work, starts = aligned((self._work_size,), None), np.empty(LANES, np.uint32)
        block = LANES * (1 + _BLOCK_SAMPLES // (LANES * self.step))
        for first in range(0, count, block):
            rows, own = frames[first : first + block], levels[first : first + block]
            stop = (first + len(rows) - 1) * self.step + self.window
            signal = samples[first * self.step : stop].astype(np.float32)
            if self._lifter is None:
                front_end.analyse_frames(signal, rows, own, work, starts, *self._tables)
            else:
                lags = np.empty((len(rows), self.settings.lpc_order + 2), np.float32)
                front_end.analyse_frames(signal, lags, own, work, starts, *self._tables)
                self._predict(lags, rows, self._lifter)
        return frames, levels

    def _predict(self, lags: np.ndarray, rows: np.ndarray, lifter: np.ndarray) -> None:
        kind, order = self.settings.parameter_kind, self.settings.lpc_order
        work = np.empty((2, max(order, len(lifter)) + 1))
        front_end.predict_cepstra(lags, rows, lifter, kind.has("0"), work, order)
        if kind.has("E"):
            rows[:, self.width - 1] = lags[:, -1]


@lru_cache(maxsize=64)
def analyser_for(settings: FeatureSettings, rate: float) -> Analyser:
    return Analyser(settings, rate)


def _projection(settings: FeatureSettings, rate: float) -> np.ndarray:
    match settings.parameter_kind.base:
        case "MFCC":
            return filter_bank.cosine_transform(settings)
        case "PLP":
            return filter_bank.auditory_transform(settings, rate)
    return np.eye(settings.channels)


def _bit_reversal(count: int) -> np.ndarray:
    order = np.zeros(1, np.int64)
    while len(order) < count:
        order = np.concatenate([2 * order, 2 * order + 1])
    return order
