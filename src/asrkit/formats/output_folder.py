"""A folder of the user's, in which only asrkit's own untouched files may be replaced."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xxhash import xxh3_128

from asrkit.errors import InputError
from asrkit.formats.files import MEGABYTE, file_digest, read_bytes, replacing

RECORD = ".asrkit-outputs"
_RECORD_LIMIT = 2048 * MEGABYTE


class _EditedMeanwhileError(Exception):
    """Leaves `replacing` without replacing."""


class OutputFolder:
    """The record has a line for each content that asrkit gave a file of the folder.

    A line is added before its file is put in place, and none is removed. So the record holds
    after a crash, and several runs may write to one folder at once.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.spared: list[Path] = []  # files that became the user's while the run was at work
        self._record = path / RECORD
        self._lines: set[bytes] | None = None

    def may_replace(self, name: str) -> bool:
        """Whether nothing of the user's would be lost."""
        path = self.path / name
        try:
            if not path.is_file():
                return not path.is_dir()
            line = _line(name, file_digest(path))
        except OSError:
            return False
        if self._lines is None:
            self._lines = self._read_record()
        return line in self._lines

    @contextmanager
    def writing(self, name: str) -> Iterator[Callable[[str], object]]:
        """Gives a function that adds text to the file, which is put in place at the end."""
        digest = xxh3_128()
        with suppress(_EditedMeanwhileError), replacing(self.path / name) as file:

            def write(text: str) -> None:
                data = text.encode("utf-8", "surrogateescape")
                digest.update(data)
                file.write(data)

            yield write
            if not self.may_replace(name):
                self._lines = None  # another run may have written it
                if not self.may_replace(name):
                    self.spared.append(self.path / name)
                    raise _EditedMeanwhileError
            self._note(_line(name, digest.hexdigest()))

    def _read_record(self) -> set[bytes]:
        if not self._record.exists():
            return set()
        return set(read_bytes(self._record, _RECORD_LIMIT).splitlines())

    def _note(self, line: bytes) -> None:
        if self._lines and line in self._lines:
            return
        try:
            with self._record.open("ab") as file:
                file.write(b"\n" + line)  # a line that a crash cut short spoils no other
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", self._record) from None


def _line(name: str, digest: str) -> bytes:
    return f"{digest} {json.dumps(name)}".encode()
