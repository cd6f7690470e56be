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


def job_threads(workflow: Any, job: Job) -> int:
    """On one machine a job that reads audio takes all cores."""
    if is_on_cluster(workflow):
        return resources.threads(job)
    return (workflow.resource_settings.cores or 1) if job.seconds else 1


def is_on_cluster(workflow: Any) -> bool:
    return workflow.non_local_exec or workflow.remote_exec or _has_cluster_profile(workflow)


def _has_cluster_profile(workflow: Any) -> bool:
    """The executor itself is not known until the Snakefile has been read."""
    return "accumulate" in workflow.resource_settings.overwrite_scatter
