"""All that asrkit needs of Snakemake beyond its documented interface.

A Snakefile is not told whether a run is real, where a module's prefix puts its files, or how its
jobs are executed, and it cannot say that a file is out of date. Only this module looks inside
`workflow` for that. Locks, rerun triggers and incomplete files work as usual for all other rules.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from snakemake.io import IOFile

from asrkit.formats.files import write_text
from asrkit.formats.folders import STATE_FOLDER
from asrkit.pipeline import resources
from asrkit.pipeline.jobs import Job

_JOB_CONFIG = f"{STATE_FOLDER}/job-config.yaml"


class Host:
    def __init__(self, workflow: Any) -> None:
        """To be made while the Snakefile is read, since a module shows only then."""
        self._workflow, self._forced = workflow, set[str]()
        self.is_module = not workflow.modifier.is_main_snakefile()
        self.is_main_process: bool = workflow.is_main_process
        self.config_files = [*map(Path, workflow.configfiles)]
        # The executor is not known until the Snakefile has been read, but its profile is.
        self.has_cluster_profile = "accumulate" in workflow.resource_settings.overwrite_scatter

    def with_prefix(self, folder: Path) -> Path:
        """Where a module's `prefix` puts a folder that its rules declare."""
        return Path(self._workflow.modifier.path_modifier.replace_prefix(f"{folder}/"))

    def has_rule_for(self, path: str) -> bool:
        """Whether one of the rules so far makes this file."""
        return any(rule.is_producer(path) for rule in self._workflow.rules)

    @property
    def is_executing(self) -> bool:
        """False for --dag, --summary, --report and --delete-all-output."""
        return bool(self._workflow.executor_plugin)

    @property
    def is_real(self) -> bool:
        """Whether jobs will run. Like `is_executing`, it is known once the Snakefile is read."""
        return self.is_executing and not (self._workflow.dryrun or self._workflow.touch)

    @property
    def is_on_cluster(self) -> bool:
        workflow = self._workflow
        return workflow.non_local_exec or workflow.remote_exec or self.has_cluster_profile

    @property
    def is_verbose(self) -> bool:
        return self._workflow.output_settings.verbose

    @property
    def is_forcing(self) -> bool:
        asked = self._workflow.dag_settings
        return bool(asked.forceall or asked.forcerun or asked.forcetargets)

    @property
    def asks_for_all_alone(self) -> bool:
        asked = self._workflow.dag_settings
        names = {*(asked.targets or [self._workflow.default_target]), *asked.forcerun}
        return not self.is_module and names == {"all"}

    def force(self, paths: Iterable[str], is_outdated: bool) -> None:
        """Does what --forcerun does, for the outputs of one of asrkit's jobs.

        Deleting them is not enough: a dry run must not, and Snakemake does not make a missing file
        again for a user's rule whose own output exists.
        """
        forced = self._workflow.dag.forcefiles
        if is_outdated:
            self._forced |= (new := set(paths) - forced)
            forced |= new
        else:
            forced -= self._forced.intersection(paths)

    def drop_wrong_notes(self, paths: Iterable[str]) -> None:
        """Does what --cleanup-metadata does, where the notes on asrkit's files have gone wrong.

        A crash leaves whole files marked as incomplete, and a run from another working folder
        leaves notes on files that have since been made anew.
        """
        notes = self._workflow.persistence
        for path in paths:
            notes._unmark_incomplete(path)
            record = notes.metadata(IOFile(path))
            if record and Path(path).exists() and record.endtime != Path(path).stat().st_mtime:
                notes.cleanup_metadata(IOFile(path))

    def drop_dead_locks(self, paths: set[str]) -> None:
        """Does what --unlock does, for the runs that had these files of asrkit's in use.

        They are dead, since this process holds the lock of the results. Other runs keep theirs.
        """
        locks = self._workflow.persistence.path / "locks"
        dates = {lock: lock.stat().st_mtime for lock in locks.glob("*.lock")}
        for lock in [each for each in dates if paths & {*each.read_text().splitlines()}]:
            # A run writes the locks of its inputs and of its outputs at the same moment.
            gaps = {o: abs(dates[o] - dates[lock]) for o in dates if o.suffixes != lock.suffixes}
            if gaps and gaps[other := min(gaps, key=gaps.__getitem__)] < 1:
                other.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)

    def look_again(self) -> None:
        """Has Snakemake forget which files it has seen, since some were deleted."""
        self._workflow.iocache.clear()
        # That leaves folders marked as listed, and all the files in them would seem missing.
        self._workflow.iocache.exists_local.has_inventory.clear()

    def prepare_execution(self, results: Path) -> None:
        workflow = self._workflow
        # Jobs in other processes load the config files anew, so they are sent a copy.
        config = dict(workflow.config_settings.overwrite_config)
        config |= {} if self.is_module else {"results": str(results)}
        write_text(results / _JOB_CONFIG, yaml.safe_dump(config, sort_keys=False))
        workflow.config_settings.configfiles = [(results / _JOB_CONFIG).absolute()]
        # The default limit protects a queue. Its timer adds 1 s to a local run; no flag lifts it.
        limit = workflow.scheduling_settings.max_jobs_per_timespan
        is_default = limit and (limit.max_jobs, limit.timespan) == (100, 1)
        if is_default and not (self.is_on_cluster or self.is_module):
            workflow.scheduling_settings.max_jobs_per_timespan = None

    def threads_asked(self, job: Job) -> int:
        """Jobs that share one pool ask for half the cores, so that two fill each other's pauses."""
        if self.is_on_cluster:
            return resources.threads(job)
        return max(1, self._cores(job) // 2) if self._share_threads else self._cores(job)

    def threads_used(self, job: Job, granted: int) -> int:
        return self._cores(job) if self._share_threads else granted

    @property
    def cores(self) -> int:
        return self._workflow.resource_settings.cores or 1

    def _cores(self, job: Job) -> int:
        return self.cores if job.seconds else 1

    @property
    def _share_threads(self) -> bool:
        """Jobs in one process do, unless the user has set threads or has a workflow around them."""
        limits, execution = self._workflow.resource_settings, self._workflow.execution_settings
        is_limited = limits.overwrite_threads or limits.max_threads or self.is_module
        return bool(execution and execution.use_threads and not (is_limited or self.is_on_cluster))
