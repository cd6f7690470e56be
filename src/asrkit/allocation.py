"""How a process of asrkit's own collects its garbage."""

import atexit
import gc


def manage_memory() -> None:
    """Imports, corpora and paths are many objects with no cycles, which Python would search."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
