"""What the user can mend is said in a line, and kept from Snakemake's tracebacks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from snakemake.logging import logger

from asrkit.errors import InputError, Problem
from asrkit.progress import say


class AlreadyReported(Exception):
    """Stops the job or the run. Snakemake's account of it is dropped."""


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        for problem in _problems(error):
            say(f"error: {problem}")
        logger.addFilter(_is_not_reported)
        raise AlreadyReported from None


def _problems(error: InputError | OSError) -> list[Problem]:
    """With whole paths: Snakemake may work in another folder than the user."""
    if isinstance(error, OSError):
        return [
            Problem(
                error.strerror or str(error), error.filename and Path(error.filename).absolute()
            )
        ]
    return [
        each._replace(path=each.path.absolute()) if isinstance(each.path, Path) else each
        for each in error.problems
    ]


def _is_not_reported(record: logging.LogRecord) -> bool:
    return AlreadyReported.__name__ not in str(record.msg)
