"""What the Snakefile and its rules ask for. Each rule has one wildcard, the folder of its job."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from asrkit.bundled import DEFAULT_CONFIG, ROOT
from asrkit.errors import InputError
from asrkit.planning import hosting, resources
from asrkit.planning.config import ConfigFile, as_written, overridden, validate
from asrkit.planning.failures import reported
from asrkit.planning.freshness import WAITING_FOR, Freshness
from asrkit.planning.jobs import MODEL_STAGES, OUTPUTS, Job, Output, in_folder, log_path
from asrkit.planning.ledger import Ledger, job_terms
from asrkit.planning.runs import Run, frozen_run, prepare_run, prepared_run
from asrkit.progress import say
from asrkit.stages.call import Call, run_stage


class Plan:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        self._workflow, self._threads = workflow, hosting.Threads(workflow)
        with reported():
            run = self._read(config)
        self._folder, planned = run.folder, run.plan()
        self.graph, self._targets = planned
        self._ledger = Ledger(self.graph, self.results, trusting=not workflow.is_main_process)
        self._freshness: Freshness | None = None
        if workflow.is_main_process:
            on_start = hosting.config_freezer(workflow, self.results)
            self._freshness = Freshness(workflow, run, planned, self._ledger, on_start)
        self._jobs = {
            (stage, _wildcard(folder)): job for (stage, folder), job in self.graph.jobs.items()
        }
        # Then the stages that read audio only sum the parts, which is not worth queuing.
        self.is_scattered = any(stage == "accumulate" for stage, _ in self._jobs)

    def _read(self, config: Mapping[str, Any]) -> Run:
        workflow = self._workflow
        files = [ConfigFile(Path(path)) for path in workflow.configfiles]
        config = as_written(config, files)
        self._declared = Path(str(config.get("results") or "results"))
        self.results = hosting.with_module_prefix(workflow, self._declared)
        if re.search("[{}]", str(self.results)):
            raise InputError("Snakemake reads braces in `results` as wildcards; use --directory")
        if not workflow.is_main_process:
            return frozen_run(self.results)
        if not (run := prepared_run.get()):
            if "corpus" not in config:
                default = ConfigFile(DEFAULT_CONFIG)
                demo = {
                    key: str(ROOT / default.values[key]) for key in ("corpus", "lexicon", "grammar")
                }
                config, files = overridden(default.values | demo, config), [default, *files]
            run = prepare_run(validate(config, files), self.results)
        return run.scattered(hosting.scatters_by_default(workflow, self.results))

    @property
    def targets(self) -> list[str]:
        return list(map(self._path, self._targets))

    @property
    def named_targets(self) -> dict[str, list[str]]:
        """Parts of a run: all_features, final_model, and each hmmN."""
        named: dict[str, list[str]] = {"all_features": [], "final_model": []}
        for job in self.graph.jobs.values():
            if job.stage == "features":
                named["all_features"].append(self._path(job.output("index")))
            elif job.key == ("final", "."):
                named["final_model"].append(self._path(job.output("checksums")))
            elif job.stage in MODEL_STAGES and re.fullmatch(r"hmm\d+", job.folder):
                named[job.folder] = [self._path(job.output("hmmdefs"))]
        return named

    def group(self, name: str) -> str | None:
        """On a cluster, steps that are not scattered share a job, and wait for the queue once."""
        return name if hosting.is_on_cluster(self._workflow) and not self.is_scattered else None

    def job(self, stage: str, wildcards: Any) -> Job:
        return self._jobs[stage, wildcards.folder]

    def folders(self, stage: str) -> str:
        """A pattern for the folders of this stage's jobs, which matches nothing if it has none."""
        return "|".join(
            ["(?!)", *(re.escape(folder) for own, folder in self._jobs if own == stage)]
        )

    def outputs(self, stage: str) -> dict[str, str]:
        folder = f"{{folder,{self.folders(stage)}}}"
        return {name: self._path(folder + file) for name, file in OUTPUTS[stage].items()}

    def log(self, stage: str) -> str:
        return self._path(f"logs/{{folder}}{stage}.json")

    def inputs(self, stage: str) -> Callable[[Any], dict[str, list[str]]]:
        return lambda wildcards: self._inputs(self.job(stage, wildcards))

    def settings(self, stage: str) -> Callable[[Any], str]:
        return lambda wildcards: job_terms(self.job(stage, wildcards))

    def threads(self, stage: str) -> Callable[[Any], int]:
        return lambda wildcards: self._threads.asked(self.job(stage, wildcards))

    def resources(self, stage: str) -> dict[str, Callable[..., int]]:
        corpus = resources.corpus_seconds(list(self._jobs.values()))
        # Snakemake adds up the times in a group, whose first step alone has to start up.
        starts_up = not self.group(stage) or stage in resources.STARTING_STAGES
        return {
            "mem_mb": lambda wildcards, threads, attempt: resources.megabytes(
                self.job(stage, wildcards), corpus, threads, attempt
            ),
            "runtime": lambda wildcards, threads, attempt: resources.minutes(
                self.job(stage, wildcards), threads, attempt, starts_up
            ),
        }

    def run(self, stage: str, wildcards: Any, inputs: Any, threads: int) -> None:
        job = self.job(stage, wildcards)
        call = Call(
            stage,
            job.folder,
            {name: list(map(Path, paths)) for name, paths in inputs.items()},
            {name: self.results / job.output(name).path for name in OUTPUTS[stage]},
            json.loads(json.dumps(job.settings, sort_keys=True)),
            self._threads.used(job, threads),
        )
        with reported():
            if WAITING_FOR in call.inputs:
                raise InputError("a file of the run, or asrkit, changed while it ran; run again")
            self._folder.set_aside_edited([job.key])  # the old final/ served until now
            signature = self._ledger.start(job)
            said = run_stage(call, self.results / log_path(job.key))
            self._ledger.finish(job, signature)
        say(f"{job.folder if job.folder != '.' else '':<23} {stage:<12}{said}")

    def _inputs(self, job: Job) -> dict[str, list[str]]:
        with reported():
            inputs = (self._freshness or self._ledger).inputs(job)
        is_settled = self._freshness and self._freshness.is_settled(job)

        def declared(file: str | Output) -> str:
            """The snapshot is judged by its content alone."""
            is_dateless = is_settled or isinstance(file, str)
            return ancient(self._path(file)) if is_dateless else self._path(file)

        return {name: list(map(declared, files)) for name, files in inputs.items()}

    def _path(self, file: str | Output) -> str:
        """As rules declare it, before any module's prefix."""
        return str(self._declared / (file if isinstance(file, str) else file.path))


def _wildcard(folder: str) -> str:
    return in_folder(folder, "")
