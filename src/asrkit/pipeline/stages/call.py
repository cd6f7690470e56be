"""What a rule hands to its stage."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from asrkit.formats.files import write_json

Settings_co = TypeVar("Settings_co", covariant=True)  # a class of `options`


@dataclass(frozen=True)
class Call(Generic[Settings_co]):
    stage: str
    name: str  # the job's folder, within the results
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    settings: Settings_co
    threads: int
    module: str = ""  # of the stage whose work it is; a part does the work of another stage

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path


def logged(work: Callable[[], str], stage: str, threads: int, log: Path) -> str:
    """Does a job's work. Times go to the log, so that outputs are the same in every run."""
    started = time.perf_counter()
    _limit_library_threads()
    said = work()
    gc.collect(1)  # a cycle may hold a model
    seconds = round(time.perf_counter() - started, 3)
    write_json(log, {"stage": stage, "seconds": seconds, "threads": threads, "result": said})
    return said


@cache
def _limit_library_threads() -> None:
    """Matrix products would round differently with the number of threads."""
    import numpy  # noqa: F401  only loaded libraries are limited
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
