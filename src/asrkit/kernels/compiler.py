"""The decorators that compile kernels."""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import numba
from numba import config
from numba.core import event

from asrkit.errors import InputError
from asrkit.kernels import numba_internals
from asrkit.kernels.cache_folder import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_FOLDER = cache_folder()
# "contract" allows fused multiply-adds; the rest of fastmath would break the tests for -inf.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
    **numba_internals.NO_REFERENCE_COUNTS,
    **numba_internals.NO_C_WRAPPER,
}
_defining = threading.Lock()
_kernels: set[Any] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and its caller owns all memory."""
    if config.DISABLE_JIT:
        return cast(Function, _refuse_to_interpret)
    with _defining:  # stages are imported on several threads
        users_folder, config.CACHE_DIR = config.CACHE_DIR, os.fspath(CACHE_FOLDER)
        try:
            dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
        finally:
            config.CACHE_DIR = users_folder
    numba_internals.guard_cache(dispatcher, CACHE_FOLDER / "lock")
    _kernels.add(dispatcher)
    return cast(Function, dispatcher)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call. numba converts its arguments' number types."""
    return numba.njit(forceinline=True, **numba_internals.NO_PYTHON_WRAPPER, **_OPTIONS)(function)


def _refuse_to_interpret(*_: Any) -> NoReturn:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but asrkit's kernels use vector instructions and run only when"
        " compiled; unset it"
    )


class _FirstCompilation(event.Listener):
    """Explains the wait, once."""

    is_announced = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.is_announced and compilation.data["dispatcher"] in _kernels:
            self.is_announced = True
            sys.stderr.write(
                "asrkit: compiling kernels for this CPU, which takes some seconds;"
                " later runs reuse them\n"
            )

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
