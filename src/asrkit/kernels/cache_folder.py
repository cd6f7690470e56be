"""Where compiled kernels are kept.

numba's cache watches only the file that defines a function, so the folder is named for the source
of all kernels, and for the CPU. Loading from it runs code, so it must be the user's alone.
"""

import atexit
import hashlib
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

import numba
import platformdirs
from llvmlite.binding import get_host_cpu_name
from numba import config


def cache_folder() -> Path:
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    digest.update(f"{config.CPU_NAME or get_host_cpu_name()}{config.CPU_FEATURES}".encode())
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
