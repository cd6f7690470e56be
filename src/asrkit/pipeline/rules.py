"""What a rule asks of the plan: its jobs' inputs, settings and needs, and the call of its stage."""

import importlib
import math
import re
import string
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stderr
from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local

from asrkit.errors import InputError
from asrkit.pipeline import resources
from asrkit.pipeline.console import reported, say_done
from asrkit.pipeline.intake.importing import Import
from asrkit.pipeline.jobs import CONTENTS, MODEL_STAGES, Job, Undecided
from asrkit.pipeline.plan import Plan
from asrkit.pipeline.stages.call import Call, logged

# The folder of a variant, of a fold of an experiment, and of a lane or a cut; each may be absent.
TRIAL = r"(?:variants/[^/]+/)?(?:folds/\d+/)?(?:fold\d+/|refit/|cut\d/)?"
_PATTERNS = {
    "trial": TRIAL,
    "model": TRIAL + r"(?:hmm\d+|prototypes(?:/\w+)?)",
    "system": TRIAL + r"(?:hmm\d+|trials/\w+)",
    "shard": r"(?:train|dev|test)-[\w.-]+",
    "question": r"[\w-]+",
    "part": r".+/\d+",
}
_CHANGED = "a file of the run, or asrkit, changed while it ran; run again"


class Stage:
    """The jobs of one rule.

    The function `run` of `module` does their work, and is imported when the first of them runs.
    `folder` is the pattern of their folders in the results.
    """

    def __init__(self, plan: Plan, name: str, module: str, folder: str) -> None:
        self._plan, self._name, self._folder = plan, name, folder
        plan.modules[name] = module

    @property
    def wildcards(self) -> dict[str, str]:
        """Their constraints. Many rules write an hmmN, so each is held to its own, if known."""
        names = [name for _, name, _, _ in string.Formatter().parse(self._folder) if name]
        if names == ["model"] and self._plan.is_planned:
            own = (folder for stage, folder in self._plan.graph.jobs if stage == self._name)
            return {"model": "|".join(["(?!)", *map(re.escape, own)])}
        return {name: _PATTERNS[name] for name in names}

    def input(self, name: str) -> Callable[[Any], list[str]]:
        """An input function. A job with no use for that input gets no files."""

        def files(wildcards: Any) -> list[str]:
            # Until the plan is known, one rule must answer for every hmmN: the likeliest.
            if self._plan.is_planned or self._name not in set(MODEL_STAGES) - {"reestimate"}:
                if waiting := self._plan.await_corpus():
                    return waiting
                if job := self._job(wildcards):
                    return self._plan.input(job, name)
            return [f"(the recipe has no such job of {self._name})"]

        return files

    def terms(self, wildcards: Any) -> dict[str, Any]:
        return self._plan.terms(job) if (job := self._job(wildcards)) else {}

    def threads(self, wildcards: Any) -> int:
        return self._plan.host.threads_asked(job) if (job := self._job(wildcards)) else 1

    def mem_mb(self, wildcards: Any, threads: int, attempt: int) -> int:
        job = self._job(wildcards)
        return resources.megabytes(job, self._corpus_seconds, threads, attempt) if job else 0

    def runtime(self, wildcards: Any, threads: int, attempt: int) -> int:
        # Snakemake adds up the times in a group, whose first step alone has to start up.
        starts_up = not self._plan.group(self._name) or self._name in resources.STARTING_STAGES
        job = self._job(wildcards)
        return resources.minutes(job, threads, attempt, starts_up) if job else 0

    def run(self, wildcards: Any, inputs: Any, outputs: Any, log: Any, threads: int) -> None:
        plan, job = self._plan, self._job(wildcards)
        with reported():
            if not job or not self._are_known(job):
                raise InputError(_CHANGED)
            call = Call(
                job.stage,
                job.folder,
                {name: [*map(Path, inputs[name])] for name in job.inputs},
                {name: Path(path) for name, path in outputs.items()},
                job.settings,
                plan.host.threads_used(job, threads),
                plan.modules[job.work],
            )

            def work() -> str:
                return importlib.import_module(plan.modules[job.stage]).run(call)

            with plan.ledger.recording(job):
                said = logged(work, job.stage, call.threads, Path(log[0]))
        say_done(job.key, said)

    def _are_known(self, job: Job) -> bool:
        try:
            list(self._plan.graph.resolve([*job.inputs.values()], self._plan.ledger.read))
        except Undecided:
            return False
        return True

    def _job(self, wildcards: Any) -> Job | None:
        folder = self._folder.format_map(dict(wildcards.items())).rstrip("/") or "."
        return self._plan.graph.jobs.get((self._name, folder))

    @cached_property
    def _corpus_seconds(self) -> float:
        return resources.corpus_seconds([*self._plan.graph.jobs.values()])


class ImportStage:
    """The one job of the checkpoint `import_corpus`."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._run, self._was_read = plan, plan.run, plan.is_planned
        self._names = tuple(plan.graph.files.values())
        # Of a corpus that a rule makes, only the checkpoint can tell the files.
        self.files = [*map(plan.path, self._names)]
        self._dates = self._source_dates()

    def sources(self, wildcards: Any) -> list[str]:
        """What the config names. Other rules may make these."""
        plan, contents = self._plan, self._plan.results / CONTENTS.path
        if not plan.host.is_main_process:
            return []
        plan.begin()
        is_current = self._run.corpus.is_current
        plan.declare(CONTENTS.key, is_current, self._names)
        # The date of a folder whose corpus is unchanged says nothing.
        imported = contents.stat().st_mtime if is_current else math.inf
        return [
            local(ancient(path) if date > imported else path)
            for path, date in self._dates.items()
            # Snakemake takes braces for wildcards, and a date in the future for a fault.
            if not re.search("[{}]", path) and date <= time.time() and (date or not self._was_read)
        ]

    def terms(self, wildcards: Any) -> dict[str, Any]:
        is_known = self._was_read and self._plan.host.is_main_process
        return self._run.corpus.terms if is_known else {}

    def run(self) -> None:
        with reported():
            say_done(CONTENTS.key, self._import())

    def _import(self) -> str:
        run, corpus = self._run, self._run.corpus
        if not self._was_read:
            return Import(run.settings, self._plan.results).run()
        if self._plan.host.is_main_process:
            is_same = self._source_dates(files_alone=True).items() <= self._dates.items()
        else:  # it reads again what the main process has read and warned of
            with chdir(run.origin), redirect_stderr(StringIO()):
                is_same = corpus.snapshots == run.snapshots
        if not is_same:
            raise InputError(
                "an input changed after the run was planned; run again. If a rule makes it, put"
                " that rule above asrkit's"
            )
        return corpus.run()

    def _source_dates(self, files_alone: bool = False) -> dict[str, float]:
        """Date each source, by its path from the working folder. A missing one has the date 0."""
        origin = Path() if self._run.origin == Path.cwd() else self._run.origin
        paths = (origin / Path(name).expanduser() for name in self._run.corpus.sources)
        return {
            str(path): path.stat().st_mtime if path.exists() else 0
            for path in paths
            if path.is_file() or not files_alone
        }
