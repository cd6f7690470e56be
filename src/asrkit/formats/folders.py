"""Replacing a whole folder at once, and keeping what others have put into it."""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from asrkit.errors import Problem, raise_problems
from asrkit.formats.files import PARTIAL_PREFIX, write_text

STATE_FOLDER = ".asrkit"  # in a results folder: what a run keeps for the next
_LISTING = ".asrkit-files"  # in a replaced folder: the names that are asrkit's own
_AT_WORKING_FOLDER, _EXCHANGE = -100, 2  # of Linux's renameat2


@contextmanager
def replacing_folder(target: Path) -> Iterator[Path]:
    """A folder to fill with files. Readers see the old folder or the whole new one."""
    target = target.resolve()
    scratch = target.with_name(PARTIAL_PREFIX + target.name)
    _clear_scratch(scratch)
    try:
        (new := scratch / "new").mkdir(parents=True)
        yield new
        names = sorted(path.name for path in new.iterdir())
        write_text(new / _LISTING, "".join(f"{name}\n" for name in names))
        if target.exists():
            _carry_over(target, new)
        if not _exchange(new, target):
            if target.exists():
                target.rename(scratch / "old")
            new.rename(target)
    finally:
        _clear_scratch(scratch)


def made_files(folder: Path) -> list[str]:
    """The names that `replacing_folder` put there."""
    listing = folder / _LISTING
    if not listing.is_file():
        return []
    lines = listing.read_text("utf-8", "replace").split("\n")
    return [*(name for name in lines if name.strip(".") and Path(name).name == name), _LISTING]


def clear_partials(folder: Path) -> None:
    """What killed writers left behind."""
    for path in folder.glob(PARTIAL_PREFIX + "*"):
        if path.is_dir() and not path.is_symlink():
            _clear_scratch(path)
        else:
            path.unlink(missing_ok=True)


def _carry_over(old: Path, new: Path) -> None:
    own = made_files(old)
    others = [path for path in sorted(old.iterdir()) if path.name not in own]
    raise_problems(
        Problem("is not on asrkit's list of its own files, and is in the way; move it away", path)
        for path in others
        if (new / path.name).exists()
    )
    for path in others:
        if path.is_dir() and not path.is_symlink():
            shutil.copytree(path, new / path.name, symlinks=True)
        else:
            shutil.copy2(path, new / path.name, follow_symlinks=False)


def _clear_scratch(scratch: Path) -> None:
    """Between the two renames, it holds the only whole copy of the old folder."""
    if scratch.is_symlink():
        scratch.unlink()
    target = scratch.with_name(scratch.name.removeprefix(PARTIAL_PREFIX))
    if (scratch / "old").exists() and not target.exists():
        (scratch / "old").rename(target)
    shutil.rmtree(scratch, ignore_errors=True)


def _exchange(one: Path, other: Path) -> bool:
    if sys.platform != "linux":
        return False
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    here = _AT_WORKING_FOLDER
    return bool(rename and rename(here, os.fsencode(one), here, os.fsencode(other), _EXCHANGE) == 0)
