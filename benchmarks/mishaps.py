"""What happens to real recordings. Each mishap turns a `Take` into another."""

import io
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

FULL_SCALE = 32768


class Take(NamedTuple):
    samples: np.ndarray  # floats on the 16-bit scale
    rate: int
    words: np.ndarray  # (words, 2): their starts and ends, in seconds
    random: np.random.Generator

    def sounding(self, samples, delay=0.0):
        return self._replace(samples=samples, words=self.words + delay)


def _rms(samples):
    return float(np.sqrt(np.mean(np.square(samples - samples.mean())))) + 1e-6


def _pieces(take, seconds):
    size = round(seconds * take.rate)
    return np.lib.stride_tricks.sliding_window_view(take.samples, size)[:: size // 4]


def room_tone(take, seconds):
    """The quietest 60 ms, forwards and backwards in turn; and 30 dB below the loudest, or more."""
    pieces = _pieces(take, 0.06)
    levels = pieces.std(axis=1)
    piece = pieces[np.where(levels > 0, levels, np.inf).argmin()]
    piece = piece.mean() + (piece - piece.mean()) * min(1.0, levels.max() / 32 / _rms(piece))
    return np.resize(np.concatenate([piece, piece[::-1]]), round(seconds * take.rate))


def zeros(take, seconds):
    return np.zeros(round(seconds * take.rate))


def hiss(take, seconds):
    """White noise 45 dB below the loudest 60 ms, whatever the recording's own noise is."""
    level = _pieces(take, 0.06).std(axis=1).max() / 180
    return take.random.normal(take.samples.mean(), level, round(seconds * take.rate))


def around(quiet, seconds, take):
    parts = quiet(take, seconds), take.samples, quiet(take, seconds)
    return take.sounding(np.concatenate(parts), seconds)


def between(quiet, seconds, take):
    """After every word but the last, even where the words ran into each other."""
    first, *others = np.split(take.samples, (take.words[:-1, 1] * take.rate).astype(int))
    parts = [first, *(each for part in others for each in (quiet(take, seconds), part))]
    return take.sounding(np.concatenate(parts), seconds * np.arange(len(take.words))[:, None])


def trimmed(take):
    start, end = take.words[0, 0], take.words[-1, 1]
    return take.sounding(take.samples[round(start * take.rate) : round(end * take.rate)], -start)


def gain(decibels, take):
    return take.sounding(take.samples * 10 ** (decibels / 20))


def offset(take):
    return take.sounding(take.samples + 0.05 * FULL_SCALE)


def _filtered(take, response):
    size = len(take.samples) + take.rate
    spectrum = np.fft.rfft(take.samples, size) * response(size)
    filtered = np.fft.irfft(spectrum, size)[: len(take.samples)]
    return take.sounding(filtered * _rms(take.samples) / _rms(filtered))


def tilted(decibels_an_octave, take):
    def response(size):
        hertz = np.maximum(200, np.fft.rfftfreq(size, 1 / take.rate))
        return 10 ** (decibels_an_octave * np.log2(hertz / 1000) / 20)

    return _filtered(take, response)


def reverberant(take):
    """A synthetic room: 0.5 s to fall by 60 dB, and a tail as strong as the direct sound."""
    seconds = np.arange(take.rate // 2) / take.rate
    tail = take.random.normal(size=len(seconds)) * 10 ** (-3 * seconds / 0.5)
    tail /= np.linalg.norm(tail)
    tail[0] = 1.0
    return _filtered(take, partial(np.fft.rfft, tail))


def as_mp3(take):
    """Near the lowest quality of variable rate."""
    file = io.BytesIO()
    options = {"format": "MP3", "compression_level": 0.9, "bitrate_mode": "VARIABLE"}
    soundfile.write(file, take.samples / FULL_SCALE, take.rate, **options)
    file.seek(0)
    return take.sounding(soundfile.read(file)[0] * FULL_SCALE)


@cache
def _sounds(folder, rate):
    """Without the digital silence that fills up some of the clips."""
    clips = (soundfile.read(path) for path in sorted(Path(folder).glob("*.[of][gl]*")))
    return [soxr.resample(x[np.abs(x) > 1e-5], own, rate) for x, own in clips]


def with_sounds(folder, decibels, take):
    """One clip, so far below the level of the words."""
    clips = _sounds(folder, take.rate)
    clip = clips[take.random.integers(len(clips))]
    noise = np.resize(np.roll(clip, take.random.integers(len(clip))), len(take.samples))
    scale = _rms(trimmed(take).samples) / _rms(noise) * 10 ** (-decibels / 20)
    return take.sounding(take.samples + scale * noise)


def as_recorded(samples):
    return np.clip(np.round(samples), -FULL_SCALE, FULL_SCALE - 1).astype(np.int16)


QUIET = {
    "Plain": lambda take: take,
    "Trimmed to the words": trimmed,
    "2 s of room tone at both ends": partial(around, room_tone, 2),
    "60 s of it": partial(around, room_tone, 60),
    "2 s of zeros at both ends": partial(around, zeros, 2),
    "5 s of hiss at both ends": partial(around, hiss, 5),
    "3 s of room tone between the words": partial(between, room_tone, 3),
}


def other_mishaps(sounds):
    return {
        "Gain of -30 dB": partial(gain, -30),
        "Gain of +10 dB, clipped": partial(gain, 10),
        "DC offset of 5%": offset,
        "Tilt of +4 dB an octave": partial(tilted, 4),
        "Tilt of -4 dB an octave": partial(tilted, -4),
        "MP3": as_mp3,
        "Reverberation": reverberant,
        "Sounds at 20 dB": partial(with_sounds, sounds, 20),
        "Sounds at 10 dB": partial(with_sounds, sounds, 10),
    }
