"""From audio to features."""

from collections.abc import Sequence

import numpy as np

from asrkit.features.analysis import analyser_for
from asrkit.features.frames import Frames
from asrkit.features.pauses import Cuts, Shortened, shorten_pauses
from asrkit.features.qualifiers import complete_frames
from asrkit.features.settings import FeatureSettings
from asrkit.formats.audio import BATCH_SAMPLES, Audio
from asrkit.ragged import run_starts

_RESAMPLING_BLOCK = 1 << 20


def compute_features(audio: Audio, settings: FeatureSettings) -> np.ndarray:
    """HTK's, as float32 (frames, dimensions). Audio shorter than a window has none."""
    return complete_frames(_analyse([audio], settings)[0], settings)


def compute_together(recordings: Sequence[Audio], settings: FeatureSettings) -> Frames:
    """Code several recordings of one rate, in a few calls that let other threads run."""
    statics, _, spans = _analyse(recordings, settings)
    frames = Frames.join([statics[first:stop] for first, stop in spans.tolist()])
    return frames._replace(values=complete_frames(frames.values, settings, frames.starts))


def speech_features(recordings: Sequence[Audio], settings: FeatureSettings) -> Shortened:
    """What models are trained on and applied to: the features, with long pauses cut short."""
    return shorten_pauses(*_analyse(recordings, settings), settings)


def speech_of_each(
    recordings: Sequence[Audio], settings: FeatureSettings
) -> list[tuple[np.ndarray, Cuts]]:
    """Give the `speech_features` of each recording, with the cuts that were made in it."""
    speech = speech_features(recordings, settings)
    return [*zip(speech.frames.split(), speech.cuts(), strict=True)]


def _analyse(
    recordings: Sequence[Audio], settings: FeatureSettings
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Static frames with room for derivatives, their levels, and each recording's span of rows."""
    analyser = analyser_for(settings, recordings[0].rate)
    columns = analyser.width * (1 + settings.parameter_kind.derivatives)
    samples = np.array([len(audio.samples) for audio in recordings])
    counts = [*map(analyser.frame_count, samples.tolist())]
    if len(recordings) == 1 or samples.max() > BATCH_SAMPLES:  # not worth a copy of the samples
        firsts = run_starts(counts)[:-1]
        parts = [analyser.analyse(audio.samples, columns) for audio in recordings]
        statics, levels = map(np.concatenate, zip(*parts, strict=True)) if parts[1:] else parts[0]
    else:
        # Each begins where a window does. The windows that straddle two belong to neither.
        *_, steps = bounds = run_starts(-(-samples // analyser.step))
        firsts = bounds[:-1]
        kind = np.result_type(*{audio.samples.dtype for audio in recordings})
        signal = np.zeros(steps * analyser.step, kind)
        for audio, at in zip(recordings, (firsts * analyser.step).tolist(), strict=True):
            signal[at : at + len(audio.samples)] = audio.samples
        statics, levels = analyser.analyse(signal, columns)
    return statics, levels, np.column_stack([firsts, firsts + counts])


def resample(audio: Audio, rate: float) -> Audio:
    if audio.rate == rate:
        return audio
    import soxr

    # In float32, since soxr would dither 16-bit samples at random.
    stream = soxr.ResampleStream(audio.rate, rate, 1, "float32")
    blocks = np.array_split(audio.samples, 1 + len(audio.samples) // _RESAMPLING_BLOCK)
    parts = [stream.resample_chunk(b.astype(np.float32), last=b is blocks[-1]) for b in blocks]
    return Audio(np.concatenate(parts), rate)
