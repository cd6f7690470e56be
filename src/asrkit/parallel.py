"""Threads over kernels that release the GIL. Results come in order, so sums never vary."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


_SECONDS_AN_ITEM = 200e-6


class _Turn(threading.local):
    items: int | None = None  # None outside a turn
    is_held = False  # and not merely begun, after another was overdue


class _Turns:
    """For work that lets go of the GIL often but briefly, as reading many small files does.

    Threads that do it together pass the GIL to and fro at every call, and are slower than one.
    If a turn lasts long for its number of items, the time goes to a disk or a decoder, and then
    nobody waits for its end.
    """

    def __init__(self) -> None:
        self._lock, self._due, self._own = threading.Lock(), 0.0, _Turn()

    @contextmanager
    def __call__(self, items: int) -> Iterator[None]:
        if self._own.items is not None:  # within another
            yield
            return
        try:
            self._take(items)
            yield
        finally:
            self._give_up()

    @contextmanager
    def pause(self) -> Iterator[None]:
        """Around a long kernel. Threads that met in one turn then stay out of each other's way."""
        items = self._own.items
        self._give_up()
        yield
        if items is not None:
            self._take(items)

    def _take(self, items: int) -> None:
        self._own.items = items
        has_turn = self._lock.acquire(blocking=False)
        while not has_turn and (left := self._due - time.monotonic()) > 0:
            has_turn = self._lock.acquire(timeout=left)
        if has_turn:
            self._own.is_held, self._due = True, time.monotonic() + items * _SECONDS_AN_ITEM

    def _give_up(self) -> None:
        self._own.items = None
        if self._own.is_held:
            self._own.is_held = False
            self._lock.release()


taking_turns = _Turns()


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, on threads. It runs only a little ahead of its consumer, to bound memory.

    Callers that ask for as many threads share them, so `function` must not call this in turn.
    """
    if threads <= 1:
        yield from map(function, items)
        return
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(_pool(threads).submit(function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        wait([future for future in running if not future.cancel()])


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)
