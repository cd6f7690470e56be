"""Starting the workflow in this process, as `asrkit train` does.

Snakemake works inside the results folder, so that its name may hold anything.
"""

import errno
import io
import logging
import os
from argparse import ArgumentParser, Namespace
from contextlib import chdir, redirect_stderr
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from snakemake import cli
from snakemake.logging import logger

from asrkit.bundled import SNAKEFILE
from asrkit.errors import InputError, Problem, raise_problems
from asrkit.parallel import available_cores
from asrkit.pipeline.config.settings import Settings
from asrkit.pipeline.console import AlreadyReported
from asrkit.pipeline.jobs import CONTENTS
from asrkit.pipeline.receipts.results_folder import ResultsFolder
from asrkit.pipeline.runs import prepare_run, prepared_run
from asrkit.progress import say

_TAKEN = {
    "config": "put settings in a file, and name it by --config before the --",
    "configfile": "name the file by --config before the --",
    "directory": "name the folder by --results before the --",
}
_TARGET_NAMES = {"features": "all_features", "final": "final_model"}
_ALWAYS_SHOWN = ("Nothing to be done", "Report created", "Will exit after", "Terminating")
_UNFINISHED = "At least one job did not complete"
_OF_NO_EFFECT = "Ignore corrupted"  # of Snakemake's own notes, after a crash
_DISK_FULL = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


class Outcome(NamedTuple):
    succeeded: bool
    is_whole_run: bool  # and not a part, a dry run or a picture of it


def launch(settings: Settings, options: list[str], cores: int | None) -> Outcome:
    results = Path(settings.results).absolute()
    parser, arguments = parse_options(options, results, cores)
    run = prepare_run(settings, results)
    if run.folder.is_foreign:  # before Snakemake leaves its notes there
        graph = run.plan()
        run.folder.refuse_users_files(graph.files.values(), [CONTENTS.key, *graph.jobs])
    results.mkdir(parents=True, exist_ok=True)
    folder = ResultsFolder(Path())
    news = _News(results, arguments)
    token = prepared_run.set(replace(run, folder=folder))
    logger.filters.insert(0, news)
    try:
        with chdir(results):
            succeeded = cli.args_to_api(arguments, parser)
    finally:
        logger.removeFilter(news)
        prepared_run.reset(token)
        has_run = folder.is_locked
        folder.unlock()
    is_partial = arguments.targets not in ([], ["all"]) or arguments.until or arguments.omit_from
    return Outcome(succeeded, succeeded and has_run and not is_partial)


def parse_options(
    options: list[str], results: Path, cores: int | None
) -> tuple[ArgumentParser, Namespace]:
    words = ["--snakefile", str(SNAKEFILE), *_with_bundled_profiles(options)]
    words[2:2] = ["--cores", str(cores)] if cores else []
    try:
        with redirect_stderr(said := io.StringIO()):  # it would announce the profile
            parser, arguments = cli.parse_args(words)
    except SystemExit as ending:
        if not ending.code:
            raise
        last = said.getvalue().strip().rpartition("\n")[2]
        raise InputError(f"after the --: {last.rpartition('error: ')[2]}") from None
    raise_problems(
        Problem(f"Snakemake's --{name} cannot be used here; {remedy}")
        for name, remedy in _TAKEN.items()
        if getattr(arguments, name)
    )
    arguments.config, arguments.directory = ["results=."], results
    for option in "targets", "forcerun", "until", "omit_from", "prioritize":
        if names := getattr(arguments, option):
            setattr(arguments, option, [_from_results(name, results) for name in names])
    arguments.targets = [_TARGET_NAMES.get(name, name) for name in arguments.targets]
    if arguments.report:
        arguments.report = Path(arguments.report).absolute()
    if not (arguments.cores or arguments.jobs):
        arguments.cores = available_cores()
    return parser, arguments


def _with_bundled_profiles(options: list[str]) -> list[str]:
    """`--profile slurm` is the bundled one, unless the user has one of that name."""
    words = [
        part
        for word in options
        for part in (word.split("=", 1) if word.startswith("--profile=") else [word])
    ]
    for index, name in enumerate(words[1:], 1):
        bundled = SNAKEFILE.parent / "profiles" / name
        if words[index - 1] == "--profile" and bundled.is_dir() and not cli.get_profile_dir(name):
            words[index] = str(bundled)
    return words


def _from_results(name: str, results: Path) -> str:
    """A file may be named from the user's folder or from the results."""
    if (path := Path(name).absolute()).is_relative_to(results) and path != results:
        name = str(path.relative_to(results))
    return name.removesuffix("/")


class _News(logging.Filter):
    """Each stage prints a line of its own, which says more than Snakemake's ten."""

    def __init__(self, results: Path, arguments: Namespace) -> None:
        super().__init__()
        self._results, self._verbose = results, arguments.verbose
        # A dry run has no other output, and a cluster's jobs print into their own logs.
        is_brief = not arguments.dryrun and arguments.executor in (None, "local")
        self._least_level = logging.WARNING if is_brief else logging.NOTSET
        self._is_explained = False

    def filter(self, record: logging.LogRecord) -> bool:
        message = str(record.msg)
        if self._verbose:
            return True
        if AlreadyReported.__name__ in message:
            self._is_explained = True
        elif not self._is_explained and (full := [c for c in _DISK_FULL if c in message]):
            self._is_explained = True
            say(f"error: {self._results}: {full[0]}; make room and run again")
        elif not self._is_explained and _UNFINISHED in message:
            self._is_explained = True
            say("error: the run did not finish; the same command resumes it")
        if self._is_explained or message.startswith(_OF_NO_EFFECT):
            return False
        return record.levelno >= self._least_level or message.startswith(_ALWAYS_SHOWN)
