"""Making Snakemake run what the ledger finds out of date, and clearing the way for it."""

from collections.abc import Callable
from typing import Any

from snakemake.settings.types import RerunTrigger

from asrkit.planning import hosting
from asrkit.planning.jobs import Job, Key, Output, Undecided
from asrkit.planning.ledger import Inputs, Ledger, output_paths, receipt_keys
from asrkit.planning.runs import Planned, Run

WAITING_FOR = "waiting_for"


class Freshness:
    """For the main process. Only a real run writes: not -n, --dag, --summary or --report."""

    def __init__(
        self,
        workflow: Any,
        run: Run,
        planned: Planned,
        ledger: Ledger,
        on_start: Callable[[], None],
    ) -> None:
        self._workflow, self._run, self._ledger, self._on_start = workflow, run, ledger, on_start
        self._graph, self._targets = planned
        self._folder = run.folder
        self._is_module = not workflow.modifier.is_main_snakefile()
        self._is_real: bool | None = None  # not known while the Snakefile is read
        self._waiting: set[Key] = set()
        self._forced: dict[Key, set[str]] = {}

    def inputs(self, job: Job) -> Inputs:
        """A waiting job asks only for checkpoints. Snakemake asks again when one is finished."""
        if self._is_real is None:
            self._begin()
        elif job.key in self._waiting:
            self._survey()
        self._force_unless_current(job.key)
        if job.key in self._ledger.waiting:
            self._waiting.add(job.key)
            return {WAITING_FOR: [*self._ledger.checkpoints_behind(job)]}
        self._waiting.discard(job.key)
        inputs = self._ledger.inputs(job)
        if self._is_real:
            return inputs
        return {name: list(filter(self._is_to_be_had, files)) for name, files in inputs.items()}

    def is_settled(self, job: Job) -> bool:
        """Then the dates of its inputs say nothing: a copy of the folder shuffles them."""
        asked = self._workflow.dag_settings
        is_forcing = asked.forceall or asked.forcerun or asked.forcetargets
        return job.key in self._ledger.current and not is_forcing

    def _is_to_be_had(self, file: str | Output) -> bool:
        """Only a real run writes the snapshot."""
        return isinstance(file, Output) or (self._folder.path / file).exists()

    def _begin(self) -> None:
        workflow, ledger = self._workflow, self._ledger
        self._is_real = bool(workflow.executor_plugin) and not (workflow.dryrun or workflow.touch)
        self._folder.refuse_users_files(self._graph)
        if self._is_real:
            self._folder.lock()
            self._folder.set_aside_edited(receipt_keys(self._folder.path))
            self._run.freeze(self._graph)
            self._on_start()
        if not self._is_module:
            # The lock and the receipts stand in for Snakemake's, which a crash leaves wrong.
            workflow.persistence.lock = workflow.persistence.noop
            workflow.dag_settings.rerun_triggers = frozenset({RerunTrigger.MTIME})
            workflow.dag.ignore_incomplete = workflow.dag_settings.force_incomplete = True
            if self._is_real:
                hosting.lift_rate_limit(workflow)
        self._survey()
        if self._is_real:
            self._folder.discard(ledger.started - self._graph.jobs.keys())
            # Those that sum the run up go at once, so that an unfinished run has none.
            outdated = ledger.stale | ({target.key for target in self._targets} - ledger.current)
            self._folder.discard(ledger.started & outdated, keep_models=True)
            self._survey()

    def _survey(self) -> None:
        self._ledger.survey(restamp=bool(self._is_real))
        asked = {*self._workflow.dag_settings.targets, *self._workflow.dag_settings.forcerun}
        if self._is_real and not self._is_module and asked <= {"all"}:
            self._discard_unchosen()

    def _discard_unchosen(self) -> None:
        """The sizes and designs that an earlier run tried, and that this one does not reach."""
        try:
            needed = self._graph.needed_by([*self._targets], self._ledger.read)
        except Undecided:
            return
        unchosen = self._ledger.started - {job.key for job in needed}
        self._folder.set_aside_edited(unchosen)
        self._folder.discard(unchosen)
        self._ledger.started -= unchosen
        self._ledger.current -= unchosen

    def _has_files(self, key: Key) -> bool:
        return key in self._ledger.started or any(
            (self._folder.path / name).exists() for name in output_paths(key)
        )

    def _force_unless_current(self, key: Key) -> None:
        """What was never made needs no forcing: Snakemake sees that it is missing."""
        forced = self._workflow.dag.forcefiles
        forced -= self._forced.pop(key, set())
        if key not in self._ledger.current and self._has_files(key):
            paths = {str(self._folder.path / name) for name in output_paths(key)}
            self._forced[key] = paths - forced
            forced |= self._forced[key]
