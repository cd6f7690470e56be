"""The encoder's view of the frames that remain when long pauses are cut short.

It has a frame for every two of the front end's, and each value is stored in 8 bits.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asrkit.acoustic.encoder.encoding import STEP, Framing, encode_pieces
from asrkit.acoustic.encoder.log_mel import RATE
from asrkit.acoustic.encoder.network import Encoder
from asrkit.features.extraction import resample
from asrkit.features.frames import Frames, encoded_count
from asrkit.features.settings import FeatureSettings
from asrkit.formats.audio import Audio
from asrkit.ragged import run_starts

# Stored heads were trained with these, so a change needs a new model format.
FRAMING = Framing(padding=10, window=500)
LEVELS = 8  # steps of a stored value for each standard deviation of a layer's output


def kept_samples(audio: Audio, times: np.ndarray, settings: FeatureSettings) -> np.ndarray:
    """The step of samples at the middle of each of these frames, at 16 kHz and a peak of 1."""
    step = settings.step_samples(audio.rate)
    first = max(0, settings.window_samples(audio.rate) - step) // 2
    if not len(times):
        return np.empty(0, np.float32)
    steps = sliding_window_view(audio.samples[first:], step)[::step]
    samples = steps[times].ravel().astype(np.float32)
    # A step counts as exactly 10 ms, so that the two kinds of frame never drift apart.
    samples = resample(Audio(samples - samples.mean(), 100.0 * step), RATE).samples
    samples = np.pad(samples, (0, STEP))[: encoded_count(len(times)) * STEP]
    return samples / max(float(np.abs(samples).max()), 1e-6)


def encode_speech(encoder: Encoder, utterances: Sequence[np.ndarray]) -> Frames:
    """Encode what `kept_samples` gave, each utterance by itself."""
    starts = run_starts([len(samples) // STEP for samples in utterances])
    return Frames(_encoded(encoder, utterances, starts[-1]), starts)


def encode_for_training(encoder: Encoder, utterances: Sequence[np.ndarray], seed: int) -> Frames:
    """Encode a random half of them end to end, and each of the others by itself.

    The encoder's output follows the place in its window and the neighbouring words. A head that
    has met single words alone would misread a string of them.
    """
    order = np.random.default_rng(seed).permutation(len(utterances))
    shuffled, half = [utterances[row] for row in order], (len(order) + 1) // 2
    starts = run_starts([len(samples) // STEP for samples in shuffled])
    values = _encoded(encoder, [np.concatenate(shuffled[:half]), *shuffled[half:]], starts[-1])
    return Frames(values, starts).take(np.argsort(order).tolist())


def _encoded(encoder: Encoder, recordings: Iterable[np.ndarray], frames: int) -> np.ndarray:
    values, row = np.empty((frames, encoder.dimensions), np.int8), 0
    for piece in encode_pieces(encoder, recordings, FRAMING):
        values[row : row + len(piece.values)] = np.rint(piece.values * LEVELS).clip(-127, 127)
        row += len(piece.values)
    return values
