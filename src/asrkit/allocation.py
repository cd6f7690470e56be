"""How a process of asrkit's own manages its memory."""

import atexit
import gc
import sys

_M_ARENA_MAX = -8


def collect_seldom() -> None:
    """Imports, corpora and paths are many objects with no cycles, which Python would search."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def share_one_heap() -> None:
    """glibc would keep a heap for each thread, each as large as that thread ever needed."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
