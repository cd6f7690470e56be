"""How a process of asrkit's own manages its memory."""

import atexit
import gc
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def manage_memory() -> None:
    _collect_seldom()
    _keep_one_heap()


def _collect_seldom() -> None:
    """Imports, corpora and paths are many objects with no cycles, which Python would search."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _keep_one_heap() -> None:
    """glibc would keep a heap for each thread, each as large as that thread ever needed.

    And it would hand a chunk's arrays back to the system, to fault them in again for the next.
    """
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)
