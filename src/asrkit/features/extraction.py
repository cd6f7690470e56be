"""From audio to features."""

from collections.abc import Sequence

import numpy as np

from asrkit.features.analysis import analyser_for
from asrkit.features.frames import Frames
from asrkit.features.qualifiers import complete_frames
from asrkit.features.settings import FeatureSettings
from asrkit.formats.audio import BATCH_SAMPLES, Audio
from asrkit.ragged import run_starts

_RESAMPLING_BLOCK = 1 << 20


def compute_features(audio: Audio, settings: FeatureSettings) -> np.ndarray:
    """Float32 (frames, dimensions), with no rows if the audio is shorter than a window."""
    analyser = analyser_for(settings, audio.rate)
    columns = analyser.width * (1 + settings.parameter_kind.derivatives)
    return complete_frames(analyser.analyse(audio.samples, columns), settings)


def compute_together(recordings: Sequence[Audio], settings: FeatureSettings) -> Frames:
    """Just the same for several of one rate, in a few calls that let other threads run."""
    analyser = analyser_for(settings, recordings[0].rate)
    samples = np.array([len(audio.samples) for audio in recordings])
    starts = run_starts([*map(analyser.frame_count, samples.tolist())])
    if len(recordings) == 1:
        return Frames(compute_features(recordings[0], settings), starts)
    if samples.max() > BATCH_SAMPLES:  # not worth a copy
        return Frames.join([compute_features(audio, settings) for audio in recordings])
    # Each begins where a window does. The windows that straddle two are dropped.
    firsts = run_starts(-(-samples // analyser.step))
    signal = np.zeros(
        firsts[-1] * analyser.step, np.result_type(*{a.samples.dtype for a in recordings})
    )
    for audio, at in zip(recordings, (firsts * analyser.step).tolist(), strict=False):
        signal[at : at + len(audio.samples)] = audio.samples
    rows = np.arange(starts[-1]) + np.repeat((firsts - starts)[:-1], np.diff(starts))
    columns = analyser.width * (1 + settings.parameter_kind.derivatives)
    frames = analyser.analyse(signal, columns).take(rows, axis=0)
    return Frames(complete_frames(frames, settings, starts), starts)


def resample(audio: Audio, rate: float) -> Audio:
    if audio.rate == rate:
        return audio
    import soxr

    # In float32, since soxr would dither 16-bit samples at random.
    stream = soxr.ResampleStream(audio.rate, rate, 1, "float32")
    blocks = np.array_split(audio.samples, 1 + len(audio.samples) // _RESAMPLING_BLOCK)
    parts = [stream.resample_chunk(b.astype(np.float32), last=b is blocks[-1]) for b in blocks]
    return Audio(np.concatenate(parts), rate)
