"""Other Python processes, for work that holds the GIL.

multiprocessing would fork a process that has threads, or else import Snakemake again in each child.
"""

import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_processes(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    processes: int,
    threads_each: int,
    meanwhile: Callable[[], object],
) -> Iterator[Result]:
    """Like `map`. What a child leaves undone is done here, where any error of it can be seen."""
    with ExitStack() as stack:
        children = [stack.enter_context(_start()) for _ in range(processes)]
        for first, child in enumerate(children):
            stack.callback(child.kill)
            with suppress(BrokenPipeError), cast(IO[bytes], child.stdin) as orders:
                pickle.dump((items[first::processes], threads_each, function), orders)
        meanwhile()
        for index, item in enumerate(items):
            try:
                result = pickle.load(cast(IO[bytes], children[index % processes].stdout))
            except (EOFError, pickle.UnpicklingError):
                result = function(item)
            yield result


def _start() -> Popen[bytes]:
    command = [sys.executable, "-P", "-m", __name__]
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=variables)


def _serve() -> None:
    """The pool works on while the parent is too busy to take results."""
    items, threads, function = pickle.loads(sys.stdin.buffer.read())
    for result in ThreadPoolExecutor(threads).map(function, items):
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    _serve()
