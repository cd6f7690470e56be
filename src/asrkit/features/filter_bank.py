"""Mel filters, and the linear maps from their outputs to cepstra or autocorrelations."""

import numpy as np

from asrkit.errors import InputError
from asrkit.features.settings import FeatureSettings
from asrkit.formats.audio import HTK_TICKS


def mel_filters(settings: FeatureSettings, rate: float, fft_size: int) -> list[np.ndarray]:
    """Triangles, as three arrays with an entry for each tap: channel, FFT bin and weight."""
    spacing = _filter_rate(rate) / fft_size
    first, stop = 1, fft_size // 2
    if settings.low_hz is not None:
        first = int(settings.low_hz / spacing + 1.5)
    if settings.high_hz is not None:
        stop = min(stop, int(settings.high_hz / spacing + 0.5))
    bins = np.arange(first, stop)
    corners = _corners(settings, rate)
    # Between corners c and c + 1, a bin falls off channel c - 1 and rises into channel c.
    position = np.interp(_mel(bins * spacing), corners, np.arange(len(corners)))
    below = position.astype(np.int64)
    channel = np.concatenate([below, below - 1])
    weight = np.concatenate([position - below, 1 - (position - below)])
    taps = np.flatnonzero((channel >= 0) & (channel < settings.channels))
    taps = taps[np.argsort(channel[taps], kind="stable")]
    return [channel[taps], np.tile(bins, 2)[taps], weight[taps]]


def lifter_weights(settings: FeatureSettings) -> np.ndarray:
    if not settings.lifter:
        return np.ones(settings.cepstra)
    orders = np.arange(1, settings.cepstra + 1)
    return 1 + settings.lifter / 2 * np.sin(np.pi * orders / settings.lifter)


def cosine_transform(settings: FeatureSettings) -> np.ndarray:
    """From log channels to liftered cepstra, with C0 last if the kind has it."""
    channels = settings.channels
    angles = np.outer(np.arange(1, settings.cepstra + 1), np.arange(channels) + 0.5)
    rows = np.cos(np.pi * angles / channels) * lifter_weights(settings)[:, None]
    if settings.parameter_kind.has("0"):
        rows = np.vstack([rows, np.ones(channels)])
    return rows * np.sqrt(2 / channels)


def auditory_transform(settings: FeatureSettings, rate: float) -> np.ndarray:
    """From compressed channels to the autocorrelation of the spectrum at equal loudness."""
    squares = _hertz(_corners(settings, rate)[1:-1]) ** 2
    loudness = (squares / (squares + 1.6e5)) ** 2 * (squares + 1.44e6) / (squares + 9.61e6)
    intervals = settings.channels + 1
    angles = np.outer(np.arange(settings.lpc_order + 1), np.arange(intervals + 1))
    cosines = np.cos(np.pi * angles / intervals) / intervals
    # The outer channels also stand for the two ends of the band.
    cosines[:, 1] += cosines[:, 0] / 2
    cosines[:, -2] += cosines[:, -1] / 2
    return cosines[:, 1:-1] * loudness**settings.compression


def _filter_rate(rate: float) -> float:
    """HTK places its filters as if the sample period were a whole number of 100 ns."""
    return HTK_TICKS / int(HTK_TICKS / rate + 1e-6)


def _corners(settings: FeatureSettings, rate: float) -> np.ndarray:
    """Return in mels the low end of the band, the centre of each channel, and the high end."""
    nyquist = _filter_rate(rate) / 2
    low, high = settings.low_hz or 0.0, settings.high_hz or nyquist
    if not low < high <= nyquist:
        raise InputError(
            f"the filters span {low:g} to {high:g} Hz, but audio at {rate:g} Hz ends at"
            f" {rate / 2:g} Hz; lower the band, or use audio at a higher rate"
        )
    corners = np.linspace(_mel(low), _mel(high), settings.channels + 2)
    if settings.warp == 1:
        return corners
    return _mel(np.interp(_hertz(corners), *_warping(settings, low, high)))


def _warping(settings: FeatureSettings, low: float, high: float) -> tuple[list[float], list[float]]:
    """The knots of a map that divides by the warp between two knees, and keeps the band's ends."""
    cutoffs = (
        settings.warp_low_hz or low + 0.05 * (high - low),
        settings.warp_high_hz or low + 0.85 * (high - low),
    )
    knees = [cutoff * 2 / (1 + 1 / settings.warp) for cutoff in cutoffs]
    before, after = [low, *knees, high], [low, *(knee / settings.warp for knee in knees), high]
    if np.diff([before, after]).min() <= 0:
        raise InputError(
            f"a warp of {settings.warp:g} moves its cut-offs, {cutoffs[0]:g} and {cutoffs[1]:g} Hz,"
            f" out of the band from {low:g} to {high:g} Hz; set them further inside it"
        )
    return before, after


def _mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.divide(hertz, 700))


def _hertz(mels: np.ndarray) -> np.ndarray:
    return 700 * np.expm1(mels / 1127)
