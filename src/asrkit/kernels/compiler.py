"""How kernels are compiled and cached.

numba's cache watches only the file that defines a function, and races when several processes
fill it. So the cache folder is named for the source of all kernels and for the CPU, and it is
filled under a file lock. Loading from it runs code, so it must be the user's alone.
"""

import atexit
import hashlib
import os
import pickle
import shutil
import stat
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import codegen, config

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so reference counting would be pure cost. "contract" allows fused
# multiply-adds; the rest of fastmath would break the tests for -inf.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}
_DAMAGED = (EOFError, pickle.UnpicklingError)  # as a file is after a power cut
_announced = False
_defining = threading.Lock()
_dispatchers: list[Any] = []


def _cache_folder() -> Path:
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    digest.update(
        f"{config.CPU_NAME}{config.CPU_FEATURES or codegen.get_host_cpu_features()}".encode()
    )
    user = os.geteuid() if os.name == "posix" else ""
    # A cluster's nodes may have the home folder read-only.
    for root in config.CACHE_DIR or platformdirs.user_cache_dir("asrkit"), tempfile.gettempdir():
        folder = Path(root, f"asrkit-kernels-{user}-{digest.hexdigest()[:16]}")
        with suppress(OSError):
            folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(0o700, exist_ok=True)
            if _is_private(folder):
                tempfile.TemporaryFile(dir=folder).close()
                return folder
    folder = Path(tempfile.mkdtemp(prefix="asrkit-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _is_private(folder: Path) -> bool:
    """No other user made it, can write in it, or can put another in its place."""
    if os.name != "posix":
        return True
    own, parent = folder.lstat(), folder.parent.stat()
    shared = stat.S_IWGRP | stat.S_IWOTH
    return (
        stat.S_ISDIR(own.st_mode)
        and own.st_uid == os.geteuid()
        and not own.st_mode & shared
        and parent.st_uid in (0, os.geteuid())
        and (not parent.st_mode & shared or bool(parent.st_mode & stat.S_ISVTX))
    )


CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and its caller owns all memory."""
    with _defining:  # stages are imported on several threads
        users_folder, config.CACHE_DIR = config.CACHE_DIR, os.fspath(CACHE_FOLDER)
        try:
            dispatcher: Any = numba.njit(cache=True, **_OPTIONS)(function)
        finally:
            config.CACHE_DIR = users_folder
    cache = dispatcher._cache
    # The public `load_overload` first imports all of numba's compiler, which takes 0.4 s.
    load, save = cache._load_overload, cache.save_overload

    def load_or_announce(*arguments: Any) -> Any:
        with suppress(*_DAMAGED):
            if (compiled := load(*arguments)) is not None:
                return compiled
        _announce()
        return None

    def save_alone(*arguments: Any) -> None:
        from filelock import FileLock

        # With a full disk, or one that has no locks, the next run compiles again.
        with suppress(OSError, NotImplementedError), FileLock(CACHE_FOLDER / "lock"):
            try:
                save(*arguments)
            except _DAMAGED:
                cache.flush()
                save(*arguments)

    cache.load_overload, cache.save_overload = load_or_announce, save_alone
    _dispatchers.append(dispatcher)
    return cast(Function, dispatcher)


def load_compiled_kernels() -> None:
    """Those that are imported, ahead of their first calls."""
    for dispatcher in _dispatchers:
        with suppress(*_DAMAGED):
            for signature, *_ in dispatcher._cache._cache_file._load_index():
                dispatcher.compile(signature)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call. numba converts its arguments' number types."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def _announce() -> None:
    global _announced
    if not _announced:
        _announced = True
        message = "compiling kernels for this CPU, which takes some seconds; later runs reuse them"
        sys.stderr.write(f"asrkit: {message}\n")
