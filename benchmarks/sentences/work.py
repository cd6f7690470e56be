"""What both sides are given, and what they measure."""

import resource
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..speed import internals
from ..speed.bench import Bench, Measurement
from ..speed.internals import Recording

Figures = dict[str, Any]  # plain values, which are kept as JSON
PASS_STEP = 4  # the timed pass decodes every fourth test utterance


@dataclass(frozen=True)
class Work:
    bench: Bench  # each side has its own folder, so that the two may run at once
    corpus: Path
    lexicon: Path
    lm: Path

    def recordings(self, split: str) -> list[Recording]:
        every = internals.read_corpus(self.corpus)
        return sorted((each for each in every if each.split == split), key=lambda each: each.id)

    def timed_share(self) -> list[Recording]:
        return self.recordings("test")[::PASS_STEP]


Measure = Callable[[Work], Figures]


class Row(NamedTuple):
    """A line of the table. Its cells are format strings over the figures, by their measure."""

    title: str
    kaldi: str
    asrkit: str
    target: str
    is_met: Callable[[dict[str, Figures], dict[str, Figures]], bool]  # of Kaldi's and asrkit's


def cost(run: Callable[[], Measurement]) -> Figures:
    """The CPU seconds of all the processes that `run` starts, and the memory of the largest."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, measured = used(), run()
    return {"seconds": used() - before, "megabytes": measured.megabytes}
