"""Chunks of a program's audio, brought to one channel at the model's rate."""

import numpy as np

from asrkit.features.front_end import FrontEnd
from asrkit.recognizer.audio import check_rate_serves, checked_rate, mono_samples


class Resampler:
    """Gives float32 samples on the 16-bit scale. How the audio is cut changes nothing."""

    def __init__(self, rate: float, front_end: FrontEnd) -> None:
        check_rate_serves(checked_rate(rate), front_end)
        self._stream = None
        if rate != front_end.rate:
            import soxr

            self._stream = soxr.ResampleStream(float(rate), front_end.rate, 1, "float32")

    def add(self, samples: np.ndarray) -> np.ndarray:
        return self.add_mono(mono_samples(samples).astype(np.float32))

    def add_mono(self, mono: np.ndarray) -> np.ndarray:
        return self._stream.resample_chunk(mono) if self._stream else mono

    def finish(self) -> np.ndarray:
        """Return the samples that the filter still holds."""
        none = np.empty(0, np.float32)
        return self._stream.resample_chunk(none, last=True) if self._stream else none
