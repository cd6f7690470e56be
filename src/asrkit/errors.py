"""The one error that users see. It names every culprit, each with its file, line and remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import NamedTuple


class Problem(NamedTuple):
    message: str
    path: str | PathLike[str] | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message


class InputError(Exception):
    """Something that the user can mend. Front ends print it without a traceback."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        super().__init__(message, path, line)
        self.problems = [Problem(message, path, line)]

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


@contextmanager
def noting(problems: list[Problem]) -> Iterator[None]:
    """Keep what goes wrong, to report it together with what goes wrong later."""
    try:
        yield
    except InputError as error:
        problems += error.problems


def raise_problems(problems: Iterable[Problem]) -> None:
    """Raise all the problems as one error; do nothing if there are none."""
    found = list(problems)
    if found:
        error = InputError(*found[0])
        error.problems = found
        raise error
