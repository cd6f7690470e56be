"""The jobs of a run as Snakemake asks for them, and the sweep that clears the way for them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.ioflags import before_update

from asrkit.bundled import DEFAULT_CONFIG, ROOT
from asrkit.errors import InputError
from asrkit.pipeline.config.reading import ConfigFile, as_written, overridden, validate
from asrkit.pipeline.console import reported, show_briefly
from asrkit.pipeline.forecast import expected_seconds, forecast
from asrkit.pipeline.hosting import Host
from asrkit.pipeline.intake.importing import Import
from asrkit.pipeline.jobs import (
    ALIGNMENTS,
    CONTENTS,
    MODEL_STAGES,
    OUTPUTS,
    PARTS,
    Job,
    JobGraph,
    Key,
    Output,
    Undecided,
    output_paths,
    path_of,
)
from asrkit.pipeline.receipts.ledger import Ledger
from asrkit.pipeline.receipts.receipt import RECEIPTS
from asrkit.pipeline.receipts.sources import code_digest
from asrkit.pipeline.recipes.experiments import trials
from asrkit.pipeline.runs import Run, frozen_run, prepared_run
from asrkit.progress import say

_ALWAYS_IN_A_MODEL = {"model.json", "hmmdefs", "hmmlist"}


class Plan:
    """A corpus that exists is checked at once, so that -n and --until see the jobs behind it.

    If a rule makes it, the jobs are planned when the checkpoint `import_corpus` has run.
    """

    def __init__(self, config: Mapping[str, Any], workflow: Any, checkpoints: Any) -> None:
        self.host, self._checkpoints = Host(workflow), checkpoints
        self.modules: dict[str, str] = {}  # of each stage, as its rule names it
        self.graph, self._has_begun, self._is_used = JobGraph({}), False, False
        self._told: dict[Key, bool] = {}  # of the jobs that Snakemake has asked for
        with reported():
            self.run = self._read(config)
        self.is_scattered = bool(self.run.settings.scatter)
        self.is_planned = bool(self.run.snapshots)
        if self.is_planned:
            self._plan()

    def _read(self, config: Mapping[str, Any]) -> Run:
        files = [*map(ConfigFile, self.host.config_files)]
        config = as_written(config, files)
        self._declared = Path(str(config.get("results") or "results"))
        self.results = self.host.with_prefix(self._declared)
        if re.search("[{}]", str(self.results)):
            raise InputError("Snakemake reads braces in `results` as wildcards; use --directory")
        if not self.host.is_main_process:
            return frozen_run(self.results)
        if not (run := prepared_run.get()):
            if "corpus" not in config:
                default = ConfigFile(DEFAULT_CONFIG)
                demo = {
                    key: str(ROOT / default.values[key]) for key in ("corpus", "lexicon", "grammar")
                }
                config, files = overridden(default.values | demo, config), [default, *files]
            run = Run.of(validate(config, files), self.results)
            if not any(map(self._is_to_be_made, run.corpus.sources)):
                run.snapshots = run.corpus.snapshots
        if run.settings.scatter is None:
            # Results that were made in parts stay up to date without the profile.
            scatter = self.host.has_cluster_profile or (self.results / PARTS).is_dir()
            run.settings = run.settings.model_copy(update={"scatter": scatter})
        return run

    def _is_to_be_made(self, path: str) -> bool:
        is_missing = not Path(path).expanduser().exists()
        return self.host.has_rule_for(path) or (self.host.is_module and is_missing)

    def _plan(self) -> None:
        self.graph, self.is_planned = self.run.plan(), True
        self.ledger = Ledger(self.graph, self.results, self.terms, not self.host.is_main_process)

    def path(self, name: str) -> str:
        """A path in the results as rules declare it, before any module's prefix."""
        return str(self._declared / name)

    def group(self, name: str) -> str | None:
        """On a cluster, steps that are not scattered share a job, and wait for the queue once."""
        return name if self.host.is_on_cluster and not self.is_scattered else None

    @property
    def targets(self) -> list[str]:
        return [self.path(target.path) for target in self.run.targets]

    @property
    def models(self) -> list[str]:
        """The name of each hmmN."""
        folders = (folder for stage, folder in self.graph.jobs if stage in MODEL_STAGES)
        return [folder for folder in folders if re.fullmatch(r"hmm\d+", folder)]

    def all_features(self, wildcards: Any) -> list[str]:
        if waiting := self.await_corpus():
            return waiting
        jobs = (job for job in self.graph.jobs.values() if job.stage == "features")
        return [self.path(job.output("index").path) for job in jobs]

    @property
    def model_file_names(self) -> str:
        """A pattern for the names in `final/` that are asrkit's own."""
        names = {Path(name).name for name in self._model_files()} | _ALWAYS_IN_A_MODEL
        return "|".join(map(re.escape, sorted(names)))

    def side_files(self, wildcards: Any) -> list[str]:
        """Results that no job may ask for by name, for --delete-all-output and its like."""
        names = [] if self.host.is_executing else [CONTENTS.path, *self._model_files()]
        return [*map(self.path, names)]

    def _model_files(self) -> list[str]:
        keys = (("final", folder) for folder in trials(self.run.settings))
        return [name for key in keys for name in self.run.folder.model_files(key)]

    def checksums(self, wildcards: Any) -> str:
        """Name a model's checksums. They are written after it, which --summary calls a change."""
        path = self.path(f"{wildcards.trial}final.sha256")
        return path if self.host.is_executing else ancient(path)

    def terms(self, job: Job) -> dict[str, Any]:
        """All that decides a job's result, beside its inputs."""
        code = code_digest(self.modules[job.stage], self.modules[job.work])
        return {"code": code, "settings": job.settings.as_dict()}

    def input(self, job: Job, name: str) -> list[str]:
        """The files of a job's input. Until they are known, it asks for a checkpoint."""
        awaited = None
        while True:
            self.declare(job.key, job.key in self.ledger.current or job.key in self.ledger.waiting)
            try:
                if job.stage in MODEL_STAGES and self.group("training"):
                    # A group cannot span a choice, so a step behind one names no input yet.
                    self.graph.needed_by([*job.inputs.values()], self.ledger.read)
                files = self.ledger.input(job, name)
                break
            except Undecided as choice:
                if choice.checkpoint == awaited:  # it has not truly run, as under --touch
                    return [self.path(choice.checkpoint.path)]
                awaited = choice.checkpoint
            self._await(awaited)
            with reported():
                self._survey()
        return [self._flagged(file, job.key) for file in files]

    def _flagged(self, file: str | Output, reader: Key) -> str:
        """An input's path, flagged so that Snakemake finds no reason to run a current job."""
        path = self.path(path_of(file))
        if not (self.host.is_main_process and reader in self.ledger.current):
            return path
        if isinstance(file, Output):
            is_dateless = reader in self.ledger.misdated and not self.host.is_forcing
            return ancient(path) if is_dateless else path
        if self.run.corpus.is_current or not (self.results / file).exists():
            return ancient(path)
        return before_update(ancient(path))  # the import will leave this file as it is

    def _await(self, checkpoint: Output) -> None:
        """Returns only if the checkpoint has run. If not, Snakemake runs it and asks again."""
        if checkpoint.stage == "tune":
            self._checkpoints.tune.get(system=checkpoint.folder)
        else:
            trial, _, question = checkpoint.folder.rpartition("decisions/")
            self._checkpoints.decide.get(trial=trial, question=question)

    def await_corpus(self) -> list[str]:
        """Plans the jobs if that is still to do. Returns what they wait for, if anything."""
        self.begin()
        if not self.is_planned:
            self._checkpoints.import_corpus.get()
            corpus = Import(self.run.settings, self.results)
            if not (self.host.is_main_process and corpus.is_current):
                return [self.path(CONTENTS.path)]
            self.run.snapshots = corpus.snapshots
            self._plan()
            with reported():
                self.run.folder.refuse_users_files((), self.graph.jobs)
                self._sweep()
        return []

    def declare(self, key: Key, is_sound: bool, more: tuple[str, ...] = ()) -> None:
        """Tells Snakemake whether a job must run. In a new folder it sees that by itself."""
        if self.host.is_main_process and self._told.get(key) != is_sound:
            paths = [str(self.results / name) for name in (*output_paths(key), *more)]
            self.host.force(paths, self._is_used and not is_sound)
            if key not in self._told:
                self.host.drop_wrong_notes(paths)
            self._told[key] = is_sound

    def begin(self) -> None:
        """Takes charge of the results, when Snakemake first asks for one of asrkit's jobs."""
        if self._has_begun or not self.host.is_main_process:
            return
        host, folder = self.host, self.run.folder
        self._is_used = (self.results / RECEIPTS).is_dir()
        with reported():
            folder.refuse_users_files(self.graph.files.values(), [CONTENTS.key, *self.graph.jobs])
            if host.is_real:
                folder.lock()
                names = CONTENTS.path, *folder.snapshot_files()
                host.drop_dead_locks({str(self.results / name) for name in names})
                host.prepare_execution(self.results)
                folder.set_aside_edited(folder.receipts.started())
                if not self.is_planned:
                    self.run.freeze()
                elif self._imports_at_once():
                    self.run.corpus.run()
                if not (host.is_module or host.is_on_cluster or host.is_verbose):
                    show_briefly({*OUTPUTS, *self.models})
            if self.is_planned:
                self._sweep()
                self._forecast()
        self._has_begun = True

    def _forecast(self) -> None:
        """Says how long a whole run of `auto` on this machine will take, if it has work to do."""
        host, settings = self.host, self.run.settings
        is_whole = host.is_real and host.asks_for_all_alone and not host.is_on_cluster
        if is_whole and settings.recipe == "auto":
            try:
                jobs = self.graph.needed_by([*self.run.targets], self.ledger.read)
            except Undecided:
                jobs = [*self.graph.jobs.values()]
            if left := [job for job in jobs if job.key not in self.ledger.current]:
                say(forecast(expected_seconds(left, settings, host.cores), host.cores))

    def _imports_at_once(self) -> bool:
        """Whether the corpus that was just read is written now, and not by the rule's job.

        No job would ask for an import that adds nothing, so every later run would read the corpus
        again. On a cluster the job would read it a second time, in a process of its own.
        """
        corpus = self.run.corpus
        return not corpus.is_current and (self.host.is_on_cluster or corpus.adds_nothing)

    def _sweep(self) -> None:
        """Deletes what is out of date or no longer planned. Only a real run does."""
        folder = self.run.folder
        self._survey()
        if self.host.is_real:
            self.run.freeze()
            sound = {CONTENTS.key, *self.ledger.current, *self.ledger.waiting}
            outdated = folder.receipts.started() - sound
            folder.discard(outdated - self.graph.jobs.keys())
            folder.discard(outdated & self.graph.jobs.keys(), keep_models=True)
            folder.discard_empty_logs(self.graph.jobs.keys() - sound)
            self.host.look_again()

    def _survey(self) -> None:
        self.ledger.survey(restamp=self.host.is_real)
        if self.host.is_real and self.host.asks_for_all_alone:
            with suppress(Undecided):
                self._discard_unchosen()

    def _discard_unchosen(self) -> None:
        """Deletes the sizes and designs that an earlier run tried and this one does not reach."""
        folder, wanted = self.run.folder, [*self.run.targets, ALIGNMENTS]
        needed = {job.key for job in self.graph.needed_by([*wanted], self.ledger.read)}
        unchosen = (folder.receipts.started() & self.graph.jobs.keys()) - needed - {*self._told}
        folder.set_aside_edited(unchosen)
        folder.discard(unchosen)
        self.ledger.current -= unchosen
