"""Two cores against one, and the most that the machine's second core gives to the same work.

A shared machine's speed drifts by more than is to be measured here, so the sides take turns.
"""

import shlex
import statistics
from functools import cache

from . import runs
from .bench import Bench, Measurement
from .rows import OURS, Row, Side

_ONE, _TWO, _APART = "snakemake --cores 1", "snakemake --cores 2", "two runs of --cores 1, halved"


def _apart(bench: Bench, config: runs.Config) -> Measurement:
    folder, lines = bench.scratch(), []
    for core in bench.cores[-2:]:
        (own := folder / str(core)).mkdir()
        words = ["taskset", "-c", core, *runs.snakemake_words(config, own, 1)]
        lines.append(f"(cd {core}; {shlex.join(map(str, words))}) &")
    measured = bench.script([*lines, "wait -n", "wait -n"], folder, cores=2)
    return measured._replace(seconds=measured.seconds / 2)


@cache
def _rounds(bench: Bench, _kernels: str) -> dict[str, list[Measurement]]:
    config = runs.tenfold_config(bench)
    sides = {
        _TWO: runs.recipe(runs.tenfold_config, 2).run,
        _ONE: runs.recipe(runs.tenfold_config).run,
        _APART: lambda bench: _apart(bench, config),
    }
    sides[_TWO](bench)  # compiles, if need be
    rounds = [{name: run(bench) for name, run in sides.items()} for _ in range(bench.repeats)]
    return {name: [each[name] for each in rounds] for name in sides}


def _side(name: str) -> Side:
    def run(bench: Bench) -> Measurement:
        measured = _rounds(bench, bench.kernels)[name]
        samples = [each.seconds for each in measured]
        return measured[0]._replace(seconds=statistics.median(samples), samples=samples)

    return Side(OURS, name, run)


_ONE_CORE = _side(_ONE)
# The goal is three quarters of the gain of the second row, which differs from machine to machine.
ROWS = [
    Row("two-cores", "Ten times AN4, two cores against one", _side(_TWO), _ONE_CORE),
    Row("two-runs", "The limit of that: a separate run on each core", _side(_APART), _ONE_CORE),
]
