"""The folders and peers of a run, and the timing of pinned processes."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

COMPILING = "compiling kernels"
PEER_VARIABLES = {"HTK": ("HTK_BIN", "HERest"), "Kaldi": ("KALDI_BIN", "gmm-est")}
KERNELS = {
    "native": {},
    "avx2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"},
    "generic": {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
}
_CHECKOUT = Path(__file__).resolve().parents[2]
_DONE = ".done"
_PATIENCE = 10.0  # seconds of one side, after which it is not run again


class UnavailableError(Exception):
    """This machine lacks what a side needs."""


class ProcessError(Exception):
    pass


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    accuracy: str = ""
    output: str = ""
    value: Any = None  # what a task returned
    samples: Sequence[float] = ()  # the seconds of each run, if a task was repeated

    def judged(self, accuracy: str) -> "Measurement":
        return self._replace(accuracy=accuracy)


@dataclass(eq=False)
class Bench:
    work: Path
    shared: Path
    repeats: int
    kernels: str = "native"
    compiled: bool = False  # set when a process says that it compiles
    cores: list[int] = field(default_factory=lambda: sorted(os.sched_getaffinity(0)))

    def lacks(self, tool: str) -> str | None:
        if tool not in PEER_VARIABLES:
            return None
        variable, program = PEER_VARIABLES[tool]
        if not os.environ.get(variable):
            return f"{variable} is not set"
        return (
            None if Path(os.environ[variable], program).exists() else f"no {program} in {variable}"
        )

    def run(
        self, words: Sequence[object], folder: Path, cores: int = 1, **variables: str
    ) -> Measurement:
        """A whole process. GNU time finds its peak: a child of Python would inherit Python's."""
        if cores > len(self.cores):
            raise UnavailableError(f"needs {cores} cores")
        log, peak = self.work / "process.log", self.work / "peak.txt"
        command = ["time", "-f", "%M", "-o", str(peak), *map(str, words)]
        search = [str(Path(sys.executable).parent), os.environ["PATH"]]
        search[:0] = [
            str(Path(os.environ[variable]).resolve())
            for variable, _ in PEER_VARIABLES.values()
            if os.environ.get(variable)
        ]
        variables = {**os.environ, **KERNELS[self.kernels], "PATH": ":".join(search), **variables}
        os.sched_setaffinity(0, self.cores[-cores:])
        with log.open("wb") as file:
            started = time.perf_counter()
            status = subprocess.call(
                command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, stdout=file,
                stderr=file,
            )  # fmt: skip
            seconds = time.perf_counter() - started
        output = log.read_text(errors="replace")
        if status:
            raise ProcessError(
                f"{' '.join(command[5:])[:300]} failed in {folder}:\n{output[-2000:]}"
            )
        self.compiled |= COMPILING in output
        return Measurement(seconds, int(peak.read_text()) / 1024, output=output)

    def script(self, lines: Iterable[str], folder: Path, cores: int = 1) -> Measurement:
        path = write_lines(self.work / "script.sh", lines)
        return self.run(["bash", "-e", "-o", "pipefail", path], folder, cores, LC_ALL="C")

    def task(self, name: str, folder: Path, /, **arguments: Any) -> Measurement:
        """A task of `internals` or `plain_tasks`, timed inside a process of its own."""
        result = self.work / "task.json"
        words = [sys.executable, "-m", f"{__package__}.worker", name, self.repeats]
        paths = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(_CHECKOUT)]))
        process = self.run(
            [*words, json.dumps(arguments, default=str), result], folder, PYTHONPATH=paths
        )
        return process._replace(**json.loads(result.read_text()))

    def fresh(self, name: str) -> Path:
        folder = self.work / name
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        return folder

    def scratch(self, source: Path | None = None) -> Path:
        """A folder with links to everything in `source`, and an empty `out` to write to."""
        folder = self.fresh("scratch")
        for path in source.iterdir() if source else ():
            (folder / path.name).symlink_to(path)
        (folder / "out").mkdir()
        return folder

    def prepared(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder of inputs, which is made once and kept between calls."""
        folder = self.work / name
        if not (folder / _DONE).exists():
            print(f"  preparing {name}", file=sys.stderr)
            make(self.fresh(name))
            (folder / _DONE).touch()
        return folder


def wants_more(samples: Sequence[float], repeats: int) -> bool:
    return len(samples) < repeats and sum(samples) < _PATIENCE


def write_lines(path: Path, lines: Iterable[object]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines))
    return path
