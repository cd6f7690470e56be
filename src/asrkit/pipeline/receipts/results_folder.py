"""The results folder: one run at a time, nothing stale in it, and no harm to users' files.

A file is asrkit's own if a job that writes it has a receipt, or if the list of the snapshot names
it. Both are written before the file is.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import write_bytes, write_text
from asrkit.formats.folders import STATE_FOLDER, clear_partials, made_files
from asrkit.pipeline.jobs import CONTENTS, Key, in_folder, log_path, output_paths
from asrkit.pipeline.receipts.receipt import RECEIPTS, Receipts, receipt_path
from asrkit.progress import say

_SNAPSHOT_LIST = f"{STATE_FOLDER}/snapshot.txt"
_SNAPSHOT_FILE = re.compile(r"(\w[^/]*/)*corpus/(\w+/)?\w[\w.-]*")
_MOST_NAMED = 20


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.receipts = path, Receipts(path)
        self._lock: FileLock | None = None

    @property
    def is_foreign(self) -> bool:
        """It holds things, but no run."""
        return (
            self.path.exists()
            and not (self.path / STATE_FOLDER).is_dir()
            and (not self.path.is_dir() or any(self.path.iterdir()))
        )

    def lock(self) -> None:
        """The system drops the lock when the process ends, however it ends."""
        self._lock = FileLock((self.path / STATE_FOLDER / "lock").absolute(), thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                "another run is at work here; wait for it, or choose another results folder",
                self.path,
            ) from None
        self._clear_partials([receipt_path(CONTENTS.key), RECEIPTS])

    @property
    def is_locked(self) -> bool:
        return bool(self._lock and self._lock.is_locked)

    def unlock(self) -> None:
        if self._lock:
            self._lock.release()

    def refuse_users_files(self, files: Iterable[str], jobs: Collection[Key]) -> None:
        if self.path.is_file():
            raise InputError("is a file; name a folder for the results", self.path)
        wanted = {*files, *(name for key in jobs for name in _files(key))}
        folders = _folders_above(wanted | {receipt_path(CONTENTS.key)})
        models = {folder for key in jobs if (folder := _model_folder(key))}
        root = str(self.path)  # pathlib would cost several times the look
        present = {name for name in wanted | folders | models if os.path.lexists(f"{root}/{name}")}
        # Read after looking, since a run in progress claims each file and then writes it.
        started = self.receipts.started()
        own = {*self.snapshot_files(), *(name for key in started for name in _files(key))}
        own |= {folder for key in started if (folder := _model_folder(key))}
        raise_problems(
            Problem("is a link out of the results; link the whole results folder instead", path)
            for name in sorted(present & (folders | models))
            if (path := self.path / name).is_symlink() and not self._holds(path)
        )
        free = {name for name in present & folders if (self.path / name).is_dir()}
        free |= {name for name in present & models if _is_empty_folder(self.path / name)}
        free |= {name for name in present - own if _is_empty_log(self.path, name)}
        if in_the_way := sorted(present - own - free):
            cause = "was not made by asrkit, and this run would replace it"
            problems = [Problem(cause, self.path / name) for name in in_the_way[:_MOST_NAMED]]
            them = f"these {len(in_the_way)}" if len(in_the_way) > 1 else "it"
            remedy = f"nothing was changed; move {them} away, or choose another results folder"
            raise_problems([*problems, Problem(remedy)])

    def refuse_as_inputs(self, paths: Iterable[str | Path]) -> None:
        """Refuses those that a run here would replace or delete."""
        names = self.snapshot_files()
        for key in self.receipts.started():
            names.update(_files(key), self.model_files(key))
        if own := {_identity(self.path / name, os.lstat) for name in names} - {None}:
            cause = "is among the results, which this run replaces; copy it out, and name the copy"
            raise_problems(
                Problem(cause, path) for path in paths if _identity(path, os.stat) in own
            )

    def set_aside_edited(self, keys: Iterable[Key]) -> None:
        """Renames the files of these jobs that have changed, so that making them loses nothing."""
        for key in keys:
            for name in self.receipts.changed(key, self.receipts.read(key), restamp=True):
                path = self.path / name
                if path.is_file() and not path.name.startswith(".") and self._holds(path.parent):
                    names = (f"{path}.edited{n if n > 1 else ''}" for n in count(1))
                    kept = path.rename(next(n for n in names if not os.path.lexists(n)))
                    say(f"warning: {path.absolute()}: was edited or damaged, so it is made again;"
                        f" the changed file is kept as {kept.name}")  # fmt: skip

    def write_snapshot(self, contents: Mapping[str, bytes]) -> None:
        old = self.snapshot_files()
        self._delete(old - contents.keys())
        self._clear_partials([*old, *_files(CONTENTS.key)])
        if old != contents.keys():
            write_text(self.path / _SNAPSHOT_LIST, "".join(f"{name}\n" for name in contents))
        for name, content in contents.items():
            path = self.path / name
            if path.is_symlink():
                path.unlink()
            write_bytes(path, content)

    def discard(self, keys: Iterable[Key], keep_models: bool = False) -> None:
        """All that these jobs wrote. A model that is to be replaced can serve until then."""
        for key in keys:
            names = _files(key)
            self._clear_partials(names)
            if keep_models and _model_folder(key):
                self._delete(names)
            else:
                self._delete([*names, *self.model_files(key), receipt_path(key)])

    def discard_empty_logs(self, keys: Iterable[Key]) -> None:
        self._delete(name for name in map(log_path, keys) if _is_empty_log(self.path, name))

    def model_files(self, key: Key) -> list[str]:
        folder = _model_folder(key)
        return [f"{folder}/{name}" for name in made_files(self.path / folder)] if folder else []

    def _holds(self, folder: Path) -> bool:
        """Whether it lies in the results, once links and `..` are followed."""
        return Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(self.path))

    def snapshot_files(self) -> set[str]:
        listing = self.path / _SNAPSHOT_LIST
        lines = listing.read_text("utf-8", "replace").split("\n")[:-1] if listing.is_file() else []
        return {name for name in lines if _SNAPSHOT_FILE.fullmatch(name)}

    def _clear_partials(self, beside: Iterable[str]) -> None:
        for folder in filter(self._holds, {(self.path / name).parent for name in beside}):
            clear_partials(folder)

    def _delete(self, names: Iterable[str]) -> None:
        """Delete these files, and the folders that this leaves empty."""
        for name in names:
            if not self._holds((self.path / name).parent):
                continue
            (self.path / name).unlink(missing_ok=True)
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    with suppress(FileNotFoundError):
                        (self.path / parent).rmdir()


def _files(key: Key) -> list[str]:
    return [*output_paths(key), log_path(key)]


def _identity(path: str | Path, look: Callable[..., os.stat_result]) -> tuple[int, int] | None:
    try:
        status = look(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _model_folder(key: Key) -> str | None:
    """What a job writes beside its declared outputs, so that the old model serves meanwhile."""
    return in_folder(key[1], "final") if key[0] == "final" else None


def _is_empty_log(results: Path, name: str) -> bool:
    """Snakemake leaves such a log of a job that has failed, and of each job under --touch."""
    path = results / name
    return name.startswith("logs/") and path.is_file() and not path.stat().st_size


def _folders_above(names: set[str]) -> set[str]:
    parents = {name.rpartition("/")[0] for name in names} - {""}
    return parents | _folders_above(parents) if parents else set()


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())
