"""All that asrkit uses of numba beyond its documented interface, each with its reason.

pyproject.toml bounds numba's version for this module's sake. The tests in tests/kernels
show whether a new version still serves.
"""

import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

# Kernels allocate nothing, so counting references to their many arrays would be pure cost.
NO_REFERENCE_COUNTS = {"_nrt": False}
# Each wrapper that is never called would lengthen the first run.
NO_C_WRAPPER = {"no_cfunc_wrapper": True}
NO_PYTHON_WRAPPER = {"no_cpython_wrapper": True}

_DAMAGED = (EOFError, pickle.UnpicklingError)  # as a file is after a power cut


def guard_cache(dispatcher: Any, lock: Path) -> None:
    """Make one kernel's cache quick to load, safe to fill at once, and able to mend itself.

    numba's own loading first imports its whole compiler, which takes as long as all the rest of
    recognising a file. Processes that save together can pair a signature with another's code,
    and a damaged file raises an error in every later run. numba has no option for any of these.
    """
    cache = dispatcher._cache
    load, save = cache._load_overload, cache.save_overload

    def load_if_whole(*arguments: Any) -> Any:
        with suppress(*_DAMAGED):
            return load(*arguments)
        return None

    def save_alone(*arguments: Any) -> None:
        from filelock import FileLock

        # With a full disk, or one that has no locks, the next run compiles again.
        with suppress(OSError, NotImplementedError), FileLock(lock):
            try:
                save(*arguments)
            except _DAMAGED:
                cache.flush()
                save(*arguments)

    cache.load_overload, cache.save_overload = load_if_whole, save_alone


def cpu_features(context: Any) -> list[str]:
    """Name the features that code is being generated for, which need not be the host's."""
    return context.codegen().magic_tuple()[2].split(",")
