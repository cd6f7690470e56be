"""Python's search for reference cycles, which by default costs as much as a tenth of a run."""

import gc


def collect_seldom() -> None:
    """For a program's own process. Imports, corpora and paths are many objects with no cycles."""
    gc.set_threshold(200_000)
