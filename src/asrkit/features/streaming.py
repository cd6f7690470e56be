"""Features of audio that arrives in chunks."""

import numpy as np

from asrkit.features.analysis import analyser_for
from asrkit.features.pauses import Shortened, shorten_pauses
from asrkit.features.settings import FeatureSettings
from asrkit.kernels.pauses import BANDS


class FeatureStream:
    """Analyses each window as soon as it is whole. How the audio is cut changes nothing."""

    def __init__(self, settings: FeatureSettings, rate: float) -> None:
        self._analyser = analyser_for(settings, rate)
        self._pending = np.empty(0, np.float32)
        self._next_start = 0  # in `_pending`; beyond its end if the step exceeds the window
        self._rows = np.empty((0, self._analyser.width + BANDS), np.float32)  # statics and levels
        self.frames = 0

    def add(self, samples: np.ndarray) -> np.ndarray:
        """Take mono samples on the 16-bit scale, and return the levels of the new frames."""
        pending = np.concatenate([self._pending, samples], dtype=np.float32)
        statics, levels = self._analyser.analyse(pending[self._next_start :], self._analyser.width)
        start = self._next_start + len(statics) * self._analyser.step
        self._pending, self._next_start = pending[start:].copy(), max(0, start - len(pending))
        first, self.frames = self.frames, self.frames + len(statics)
        if self.frames > len(self._rows):
            self._rows = np.pad(self._rows[:first], ((0, 2 * self.frames - first), (0, 0)))
        self._rows[first : self.frames] = np.hstack([statics, levels])
        return levels

    def speech(self, frames: np.ndarray) -> Shortened:
        """What `speech_features` would give if these frames were the whole utterance."""
        settings, rows = self._analyser.settings, self._rows[frames]
        room = self._analyser.width * settings.parameter_kind.derivatives
        statics, levels = np.pad(rows[:, :-BANDS], ((0, 0), (0, room))), rows[:, -BANDS:].copy()
        speech = shorten_pauses(statics, levels, np.array([[0, len(rows)]]), settings)
        return speech._replace(times=frames[speech.times])
