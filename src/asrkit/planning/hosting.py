"""What depends on how Snakemake runs the workflow: as a module, or with jobs on a cluster."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from asrkit.formats.files import write_text
from asrkit.formats.folders import STATE_FOLDER
from asrkit.planning import resources
from asrkit.planning.jobs import PARTS, Job

_JOB_CONFIG = f"{STATE_FOLDER}/job-config.yaml"


def with_module_prefix(workflow: Any, folder: Path) -> Path:
    """Snakemake puts a module's `prefix` before the paths that rules declare, and no others."""
    return Path(workflow.modifier.path_modifier.replace_prefix(f"{folder}/"))


def scatters_by_default(workflow: Any, results: Path) -> bool:
    """If the profile asks for it; and results made in parts stay up to date without the profile."""
    return _has_cluster_profile(workflow) or (results / PARTS).is_dir()


def config_freezer(workflow: Any, results: Path) -> Callable[[], None]:
    """Jobs in other processes load the config files anew, so a real run sends them a copy."""
    config = dict(workflow.config_settings.overwrite_config)
    if workflow.modifier.is_main_snakefile():
        config["results"] = str(results)

    def freeze() -> None:
        write_text(results / _JOB_CONFIG, yaml.safe_dump(config, sort_keys=False))
        workflow.config_settings.configfiles = [(results / _JOB_CONFIG).absolute()]

    return freeze


def lift_rate_limit(workflow: Any) -> None:
    """Snakemake's default protects a cluster's queue. Its timer adds 1 s to a local run."""
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1) and not is_on_cluster(workflow):
        workflow.scheduling_settings.max_jobs_per_timespan = None


class Threads:
    """On one machine, a job that reads audio works on all the cores.

    Jobs in one process feed one pool of threads. There each asks for half of the cores, so that
    a second job can fill the pauses of the first.
    """

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._is_module = workflow, not workflow.modifier.is_main_snakefile()

    def asked(self, job: Job) -> int:
        if is_on_cluster(self._workflow):
            return resources.threads(job)
        return max(1, self._all(job) // 2) if self._are_shared else self._all(job)

    def used(self, job: Job, granted: int) -> int:
        return self._all(job) if self._are_shared else granted

    def _all(self, job: Job) -> int:
        return (self._workflow.resource_settings.cores or 1) if job.seconds else 1

    @property
    def _are_shared(self) -> bool:
        """Not if the user has set threads, or if there are other rules to leave cores to."""
        limits, execution = self._workflow.resource_settings, self._workflow.execution_settings
        is_limited = limits.overwrite_threads or limits.max_threads or self._is_module
        in_one_process = execution and execution.use_threads and not is_on_cluster(self._workflow)
        return bool(in_one_process and not is_limited)


def is_on_cluster(workflow: Any) -> bool:
    return workflow.non_local_exec or workflow.remote_exec or _has_cluster_profile(workflow)


def _has_cluster_profile(workflow: Any) -> bool:
    """The executor itself is not known until the Snakefile has been read."""
    return "accumulate" in workflow.resource_settings.overwrite_scatter
