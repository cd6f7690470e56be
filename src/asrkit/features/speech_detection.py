"""Where speech starts and ends, in a stream or in a whole recording, judged by levels alone.

A stream is first parted at its pauses, which needs no knowledge of what follows them. The edges of
the speech are then found between two pauses, against the background on both sides of it.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asrkit.formats.audio import Audio

PAUSE_SECONDS = 0.25  # longer than the closure of any stop
LONGEST_SECONDS = 20.0  # speech that goes on for longer is parted where it is quietest

_STEP_SECONDS, _WINDOW_SECONDS = 0.01, 0.025
_BAND_EDGES = (120, 500, 1100, 2200, 3800, 8000)  # Hz; mains hum lies below them
_BAND_GAIN = 2.0  # of each band's power over the one below, since hisses are fainter than vowels
# In frames
_MEDIAN = 9  # a click is over in less than half of this
_FLOOR_MEMORY = 150  # a background that rises is followed after so long
_PEAK_MEMORY = 50  # before a pause
_STEADY = 70  # no speech keeps its level in a band for so long
_SHORTEST_SPEECH = 6
_BLOCK = 1000
# In dB
_EDGE, _CORE = 6.0, 10.0  # above the background: where a sound begins, and what it must reach
_STEADY_RANGE = 5.0
_FADED, _FADED_IF_STEADY, _INAUDIBLE = 26.0, 12.0, 38.0  # below the peak


class Sound(NamedTuple):
    """A stretch that may be speech. Telling a word from a cough takes a model."""

    start: float  # seconds
    end: float
    level: float  # of its peak, in dB above one step of 16-bit audio


class SpeechDetector:
    """Gives each sound once `pause` seconds have followed it, however the audio is cut."""

    def __init__(self, rate: float, pause: float = PAUSE_SECONDS) -> None:
        self._step = round(_STEP_SECONDS * rate)
        self._seconds = self._step / rate
        self._taper = np.hanning(round(_WINDOW_SECONDS * rate)).astype(np.float32)
        self._bands = _band_weights(self._taper, rate)
        self._gap = max(1, round(pause / self._seconds))
        self._pause = max(self._gap, round(PAUSE_SECONDS / self._seconds))
        self._memory = self._pause + _FLOOR_MEMORY
        # Digital silence comes before the stream, so that speech may start at its first sample.
        self._samples = np.zeros((len(self._taper) - self._step) // 2, np.float32)
        self._raw = np.zeros((self._bands.shape[1], _MEDIAN // 2))
        self._levels = np.zeros((self._bands.shape[1], self._memory))  # (bands, latest frames)
        self._frames = 0
        self._opened: int | None = None  # the first frame since the last pause
        self._given = 0  # no later sound starts before this frame
        self._heard = 0.0

    @property
    def settled(self) -> float:
        """The time before which no sound will start that has not been given yet."""
        first = self._frames if self._opened is None else self._opened
        return max(self._given, first - self._pause) * self._seconds

    def add(self, samples: np.ndarray) -> list[Sound]:
        """Take mono samples on the 16-bit scale, and return the sounds that have ended."""
        self._heard += len(samples) / self._step * self._seconds
        return self._add(samples)

    def finish(self) -> list[Sound]:
        """Return the sound that the end of the audio cuts short, if there is one."""
        return self._add(np.zeros((self._pause + 2 * _MEDIAN) * self._step, np.float32))

    def _add(self, samples: np.ndarray) -> list[Sound]:
        sounds, block = [], _BLOCK * self._step
        for first in range(0, len(samples), block):
            if count := self._measure(samples[first : first + block]):
                sounds += self._part(self._pauses(count))
        return sounds

    def _measure(self, samples: np.ndarray) -> int:
        """Append the levels of the frames that these samples complete, and count them."""
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        if len(self._samples) < len(self._taper) + (_MEDIAN - 1 - self._raw.shape[1]) * self._step:
            return 0
        windows = sliding_window_view(self._samples, len(self._taper))[:: self._step]
        self._samples = self._samples[len(windows) * self._step :]
        spectra = np.fft.rfft((windows - windows.mean(axis=1, keepdims=True)) * self._taper)
        power = (spectra.real**2 + spectra.imag**2) @ self._bands
        raw = np.hstack([self._raw, 10 * np.log10(1 + power.T)])
        levels = np.sort(sliding_window_view(raw, _MEDIAN, axis=1))[..., _MEDIAN // 2]
        kept = self._memory + (0 if self._opened is None else self._frames - self._opened)
        self._raw = raw[:, 1 - _MEDIAN :]
        self._levels = np.hstack([self._levels[:, -kept:], levels])
        self._frames += levels.shape[1]
        return levels.shape[1]

    def _pauses(self, count: int) -> np.ndarray:
        """Whether a pause ends at each of the latest frames."""

        def before_each(frames: int) -> np.ndarray:
            return sliding_window_view(self._levels[:, 1 - count - frames :], frames, axis=1)

        window = before_each(self._pause)
        top, bottom = window.max(axis=2), window.min(axis=2)
        at_floor = (top < before_each(self._memory).min(axis=2) + _EDGE).all(axis=0)
        fall = before_each(self._pause + _PEAK_MEMORY).max(axis=(0, 2)) - top.max(axis=0)
        is_steady = (top < bottom + _STEADY_RANGE).all(axis=0)
        return at_floor | (fall > np.where(is_steady, _FADED_IF_STEADY, _FADED))

    def _part(self, pauses: np.ndarray) -> list[Sound]:
        sounds, first = [], self._frames - len(pauses)
        changes = first + np.flatnonzero(np.diff(pauses, prepend=self._opened is None))
        longest = round(LONGEST_SECONDS / self._seconds)
        for frame in [*changes.tolist(), self._frames]:
            while self._opened is not None and frame - self._opened > longest:
                seen = self._opened + longest
                loudness = self._between(seen - longest // 2, seen).max(axis=0)
                quietest = int(sliding_window_view(loudness, _MEDIAN).sum(axis=1).argmin())
                cut = seen - longest // 2 + quietest + _MEDIAN // 2
                sounds += self._sounds(self._opened, cut, seen)
                self._opened = self._given = cut
            if frame == self._frames:
                break
            if self._opened is None:
                self._opened = frame
            else:
                sounds += self._sounds(self._opened, frame - self._pause // 2, frame + 1)
                self._opened = None
        return sounds

    def _between(self, first: int, stop: int) -> np.ndarray:
        origin = self._frames - self._levels.shape[1]
        return self._levels[:, first - origin : stop - origin]

    def _sounds(self, opened: int, stop: int, seen: int) -> list[Sound]:
        """Find the sounds that end by `stop`, from the levels up to `seen`."""
        first = max(self._given, opened - self._pause // 2)
        if stop - first < _SHORTEST_SPEECH:
            return []
        around = self._between(first - _STEADY, seen)
        own = slice(_STEADY, _STEADY + stop - first)
        # The pause is taken to go on, since it is too short to show the background by itself.
        lasting = np.pad(around, ((0, 0), (0, _STEADY)), "median", stat_length=self._pause)
        levels, rise = around[:, own], (lasting - _background(lasting))[:, own]
        rise[levels < levels.max() - _INAUDIBLE] = 0
        # Noise between two digital silences rises above them, but never varies.
        live = around[:, around.any(axis=0)][:, 2:-2]
        if not live.size or np.ptp(live, axis=1).max() < _EDGE:
            return []
        sounds = []
        for start, end in _runs((rise > _EDGE).any(axis=0), self._gap):
            if (rise[:, start:end] > _CORE).any(axis=0).sum() >= _SHORTEST_SPEECH:
                self._given = first + end
                times = (first + start) * self._seconds, self._given * self._seconds
                start_time, end_time = (round(min(time, self._heard), 7) for time in times)
                sounds.append(Sound(start_time, end_time, float(levels[:, start:end].max())))
        return sounds


def find_speech(audio: Audio, pause: float = PAUSE_SECONDS) -> list[Sound]:
    """The sounds of a whole recording. Those that less than `pause` seconds part are one."""
    detector = SpeechDetector(audio.rate, pause)
    return detector.add(audio.samples) + detector.finish()


def _band_weights(taper: np.ndarray, rate: float) -> np.ndarray:
    """The matrix from a power spectrum to the bands that this rate has."""
    band = np.digitize(np.fft.rfftfreq(len(taper), 1 / rate), _BAND_EDGES) - 1
    bands = np.flatnonzero(np.array(_BAND_EDGES[:-1]) < 0.4 * rate)
    return (band[:, None] == bands) * _BAND_GAIN**bands * 2 / (len(taper) * (taper**2).sum())


def _background(levels: np.ndarray) -> np.ndarray:
    """The highest level that some whole window round each frame never falls below."""
    lowest = sliding_window_view(levels, _STEADY, axis=1).min(axis=2)
    padded = np.pad(lowest, ((0, 0), (_STEADY - 1, _STEADY - 1)))
    return sliding_window_view(padded, _STEADY, axis=1).max(axis=2)


def _runs(is_sound: np.ndarray, gap: int) -> list[list[int]]:
    """The first frame of each run, and the one after its last. A shorter gap parts nothing."""
    edges = np.flatnonzero(np.diff(is_sound, prepend=False, append=False))
    joined = np.flatnonzero(edges[2::2] - edges[1:-1:2] < gap)
    return np.delete(edges, [2 * joined + 1, 2 * joined + 2]).reshape(-1, 2).tolist()
