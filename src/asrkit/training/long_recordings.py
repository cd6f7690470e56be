"""First models from recordings that are minutes long.

Flat models place words at an even pace, which in mid-recording is many seconds from the truth.
Only at its ends is a recording's place in its transcript known. So training begins on a few
seconds at each end, and reaches twice as far inwards each time that the models have improved.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from asrkit.features.frames import Frames
from asrkit.formats.model_set import ModelSet
from asrkit.formats.word_network import NULL, WordNetwork
from asrkit.graph.units import UnitGraph
from asrkit.parallel import ordered_map
from asrkit.training.statistics import Accumulator, Statistics, add_up
from asrkit.training.update import UpdateOptions, update_models

REACHES = (500, 1000, 2000, 4000, 8000, 16_000)  # frames from each end
PASSES = 3  # at each reach
PACE_SLACK = 1.5  # an excerpt may have this many times more or fewer words than its share
_BEAMS = (600.0, 1500.0)
# With so little data, variances of their own would fit any alignment.
_UPDATE = UpdateOptions(min_frames=2, variance_prior_frames=1000, min_transition=1e-3)


class Ends(NamedTuple):
    """What is kept of a recording: no more frames at each end than the last reach."""

    words: Sequence[str]
    frames: int
    head: np.ndarray
    tail: np.ndarray

    @classmethod
    def of(cls, words: Sequence[str], features: np.ndarray) -> "Ends":
        most = min(REACHES[-1], len(features) // 2)
        return cls(words, len(features), features[:most].copy(), features[-most:].copy())


def train_from_ends(
    models: ModelSet,
    recordings: Sequence[Ends],
    expand_words: Callable[[WordNetwork], UnitGraph],
    threads: int,
) -> ModelSet:
    # The first pass has no slack: it teaches the transitions the pace.
    for reach, slack, passes in (REACHES[0], 1.0, 1), *((r, PACE_SLACK, PASSES) for r in REACHES):
        excerpts = [
            (expand_words(excerpt_network(each.words, len(x) / each.frames, slack, at_head)), x)
            for each in recordings
            for at_head, x in ((True, each.head[:reach]), (False, each.tail[-reach:]))
        ]
        for _ in range(passes):
            models = _reestimated(models, excerpts, threads)
    return models


def excerpt_network(words: Sequence[str], share: float, slack: float, at_head: bool) -> WordNetwork:
    """About this share of the words, from the first on or up to the last."""
    most = min(len(words), max(1, round(share * len(words) * slack)))
    fewest = min(most, max(1, round(share * len(words) / slack)))
    inwards = (words if at_head else words[::-1])[:most]
    numbers = {word: number for number, word in enumerate(dict.fromkeys(inwards))}
    edge, cut = 0, most + 1
    outer = np.array([*range(most), *range(fewest, cut)])
    inner = np.array([*range(1, cut), *[cut] * (cut - fewest)])
    source, target, start, end = (outer, inner, edge, cut) if at_head else (inner, outer, cut, edge)
    node_word = np.array([NULL, *(numbers[word] for word in inwards), NULL])
    return WordNetwork(tuple(numbers), node_word, source, target, np.zeros(len(outer)), start, end)


def _reestimated(
    models: ModelSet, excerpts: list[tuple[UnitGraph, np.ndarray]], threads: int
) -> ModelSet:
    accumulator = Accumulator(models)

    def measure(excerpt: tuple[UnitGraph, np.ndarray]) -> Statistics:
        units, frames = excerpt[0], Frames.join([excerpt[1]])
        return accumulator.statistics(*accumulator.posteriors(units, frames, _BEAMS), frames)

    statistics = add_up(ordered_map(measure, excerpts, threads))
    return update_models(models, statistics, _UPDATE).models if statistics.frames else models
