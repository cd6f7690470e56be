"""Finding out from the sound whether each speaker of a recording has a channel of their own."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from asrkit.formats.audio import AudioInfo, read_audio
from asrkit.formats.utterance import Utterance

STEP = 0.05  # seconds
MOST_STRETCHES, LONGEST_STRETCH = 30, 3.0  # listened to for each speaker; the latter in seconds
LOUDER = 4.0  # in power, or 6 dB: a speaker's own channel over the next
AUDIBLE = 0.01  # of a speaker's usual power; stretches below it hold only their pauses
DEAD = 0.001  # of the power of the loudest channel; one below it has no microphone
ALIKE = 0.5  # the correlation above which two channels carry the same sound

Stretch = tuple[float, float]


def speaker_channels(
    path: Path, info: AudioInfo, parts: Sequence[Utterance], speakers: Sequence[str]
) -> dict[str, int]:
    """Give the channel on which each speaker is clearly loudest while the others are quiet.

    Those who never speak alone take the channels that are left, in their order, provided that the
    numbers agree and the channels differ. Anyone else is left out, and gets the mix.
    """
    if info.channels == 1 or len(speakers) == 1:
        return {}
    length = info.samples / info.rate
    talking = np.zeros((len(speakers), int(length / STEP)), bool)
    rows = {speaker: row for row, speaker in enumerate(speakers)}
    for part in parts:
        times = np.nan_to_num([part.start or 0, part.end or length]).clip(0, length)
        talking[rows.get(part.speaker or "", 0), slice(*(times / STEP).astype(int))] = True
    alone = talking.sum(axis=0) == 1
    channels, undecided = {}, []
    for speaker, own in zip(speakers, talking, strict=True):
        if not own.any():
            continue
        usual, solo = (_covariance(path, info, _stretches(each)) for each in (own, own & alone))
        power = np.diag(solo)
        second, best = np.argsort(power)[-2:]
        if power[best] > AUDIBLE * np.diag(usual).max():
            if power[best] > LOUDER * power[second]:
                channels[speaker] = int(best)
        elif _differ(usual):
            undecided.append(speaker)
    left = [channel for channel in range(info.channels) if channel not in channels.values()]
    return channels | (
        dict(zip(undecided, left, strict=True)) if len(left) == len(undecided) else {}
    )


def _stretches(steps: np.ndarray) -> list[Stretch]:
    """Take the middles of some runs of true steps, from all over the recording."""
    runs = np.flatnonzero(np.diff(steps, prepend=False, append=False)).reshape(-1, 2) * STEP
    runs = runs[:: len(runs) // MOST_STRETCHES + 1]
    spare = np.maximum(runs[:, 1] - runs[:, 0] - LONGEST_STRETCH, 0) / 2
    return [*zip((runs[:, 0] + spare).tolist(), (runs[:, 1] - spare).tolist(), strict=True)]


def _covariance(path: Path, info: AudioInfo, stretches: list[Stretch]) -> np.ndarray:
    if not stretches:
        return np.zeros((info.channels, info.channels))
    samples = [
        np.concatenate([read_audio(path, *each, channel=channel).samples for each in stretches])
        for channel in range(info.channels)
    ]
    return np.cov(samples)


def _differ(covariance: np.ndarray) -> bool:
    """Whether every channel carries sound, and no two the same."""
    power = np.diag(covariance)
    limit = ALIKE * np.sqrt(np.outer(power, power))
    is_heard = power.min() > DEAD * power.max()
    return bool(is_heard and (np.abs(np.triu(covariance, 1)) <= limit).all())
