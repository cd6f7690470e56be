"""What a run prints: a line for each job, and a line for each fault that the user can mend."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from snakemake.logging import logger

from asrkit.errors import InputError, Problem
from asrkit.pipeline.jobs import Key
from asrkit.progress import say

# Snakemake's lines on its scheduling, by their event or by how they start.
_ROUTINE_EVENTS = ("job_started", "run_info", "resources_info", "progress")
_ROUTINE = (
    "Select jobs", "Updating checkpoint", "DAG of jobs will", "Using shell", "Group jobs",
    "Complete log", "Elapsed time",
)  # fmt: skip
_TARGET_RULES = ("all", "all_features", "final_model", "model_file")


def say_done(key: Key, said: str) -> None:
    stage, folder = key
    say(f"{folder if folder != '.' else '':<23} {stage:<14} {said}")


def show_briefly(rules: Collection[str]) -> None:
    """Leaves out Snakemake's account of these rules' jobs, which print a line of their own."""
    hidden: set[int] = set()

    def is_shown(record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == "job_info" and record.__dict__["rule_name"] in (*rules, *_TARGET_RULES):
            hidden.add(record.__dict__["jobid"])
            return False
        is_routine = event in _ROUTINE_EVENTS or str(record.msg).startswith(_ROUTINE)
        is_hidden = event == "job_finished" and record.__dict__["job_id"] in hidden
        return record.levelno > logging.INFO or not (is_routine or is_hidden)

    logger.addFilter(is_shown)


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
    """Give an error's problems whole paths, since Snakemake may work in another folder."""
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
