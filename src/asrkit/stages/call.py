"""What a rule hands to its stage."""

import gc
import importlib
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from asrkit.formats.files import write_json

_IN_MOST_RUNS = ("features", "flat_start", "reestimate", "task", "final", "decode", "report")


@dataclass(frozen=True)
class Call:
    stage: str
    name: str  # the job's folder, within the results
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    settings: dict[str, Any]
    threads: int

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path


def module_name(stage: str) -> str:
    """Within the package. The report is a front end, so it lies above the stages."""
    return "report.stage" if stage == "report" else f"stages.{stage}"


def stage_module(stage: str) -> ModuleType:
    return importlib.import_module(f"asrkit.{module_name(stage)}")


def warm_up() -> None:
    """All that the first jobs would wait for, done while the process has time to spare."""
    for stage in _IN_MOST_RUNS:
        stage_module(stage)
    _limit_library_threads()
    gc.collect(1)


def run_stage(call: Call, log: Path) -> str:
    """Times go to the log, so that outputs are the same in every run."""
    started = time.perf_counter()
    module = stage_module(call.stage)
    _limit_library_threads()
    said = module.run(call)
    gc.collect(1)  # a cycle may hold a model
    seconds = round(time.perf_counter() - started, 3)
    write_json(
        log, {"stage": call.stage, "seconds": seconds, "threads": call.threads, "result": said}
    )
    return said


@cache
def _limit_library_threads() -> None:
    """Matrix products would round differently with the number of threads."""
    import numpy  # noqa: F401  only loaded libraries are limited
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
