"""The sample rate that a corpus is trained at, and the files that fall below it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from asrkit.corpus.recordings import Recording
from asrkit.corpus.utterances import TRAINING_SPLITS, Utterance, name_some
from asrkit.errors import Problem

WIDEBAND = 16000  # Hz; this rate holds all the speech that recognition needs
FEW = 0.2  # a smaller share of the training files does not make a corpus a mixed one
NEGLIGIBLE = 0.01  # a loss of bandwidth; HTK's files round their rate


class RateChoice(NamedTuple):
    rate: float  # 0 if there is no training audio to tell it
    problems: list[Problem]
    warnings: list[Problem]


def choose_rate(
    utterances: Sequence[Utterance], recordings: dict[str, Recording], asked: float | None
) -> RateChoice:
    """The rate asked for, or else the lowest in training, unless a few files drag that down."""
    training = {u.audio for u in utterances if u.split in TRAINING_SPLITS} & recordings.keys()
    rates = sorted(recordings[path].rate for path in training)
    rate = asked or min(rates, default=0.0)
    if rates and not asked:
        usual = rates[int(FEW * len(rates) - 1e-9)]
        enough = min(usual, WIDEBAND) * (1 - NEGLIGIBLE)
        if rate < enough:
            low = {path: each.rate for path, each in recordings.items() if each.rate < enough}
            return RateChoice(rate, [_too_low(low, f"{usual:g} Hz of most training files")], [])
    if low := {path: each.rate for path, each in recordings.items() if each.rate < rate}:
        wanted = f"{rate:g} Hz {'asked for' if asked else 'of the training files'}"
        return RateChoice(rate, [_too_low(low, wanted)], [])
    return RateChoice(rate, [], _mixed(recordings, rate))


def _too_low(low: dict[str, float], wanted: str) -> Problem:
    count, them = ("1 file is", "it") if len(low) == 1 else (f"{len(low)} files are", "them")
    rates = " or ".join(f"{rate:g}" for rate in sorted(set(low.values())))
    return Problem(
        f"{count} sampled at {rates} Hz, below the {wanted}: {name_some(low)}; remove {them},"
        f" or set sample_rate to {min(low.values()):g} to train the whole model at that rate"
    )


def _mixed(recordings: dict[str, Recording], rate: float) -> list[Problem]:
    counts = sorted(Counter([each.rate for each in recordings.values()]).items())
    if len(counts) < 2:
        return []
    listed = ", ".join(f"{count} at {each:g} Hz" for each, count in counts)
    message = f"the files have mixed sample rates ({listed}); all are resampled to {rate:g} Hz"
    if lowest := [path for path, each in recordings.items() if each.rate == rate]:
        message += f", the rate of {name_some(lowest, 3)}"
    return [Problem(message)]
