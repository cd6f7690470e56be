"""From settings to jobs. The main process freezes what it found, and other processes read that."""

from contextvars import ContextVar
from dataclasses import asdict, dataclass
from pathlib import Path

from asrkit.formats.files import read_json, write_json
from asrkit.formats.folders import STATE_FOLDER
from asrkit.pipeline.config.settings import Settings
from asrkit.pipeline.intake.importing import Import
from asrkit.pipeline.intake.snapshot import Snapshot, Snapshots, file_places
from asrkit.pipeline.jobs import JobGraph, Output
from asrkit.pipeline.receipts.results_folder import ResultsFolder
from asrkit.pipeline.recipes.adaptation import AdaptingBuilder, adaptation
from asrkit.pipeline.recipes.builder import Builder
from asrkit.pipeline.recipes.catalog import RECIPES
from asrkit.pipeline.recipes.choosing import add_alignment
from asrkit.pipeline.recipes.cutting import builder_for
from asrkit.pipeline.recipes.experiments import Scored, add_comparison, trials
from asrkit.pipeline.recipes.reporting import add_report

_FROZEN = f"{STATE_FOLDER}/plan.json"


@dataclass
class Run:
    settings: Settings
    folder: ResultsFolder
    corpus: Import
    origin: Path  # the folder that the config's paths count from
    snapshots: Snapshots | None = None  # None while the corpus is still to be made

    @classmethod
    def of(cls, settings: Settings, results: Path) -> "Run":
        return cls(settings, ResultsFolder(results), Import(settings, results), Path.cwd())

    @property
    def targets(self) -> list[Output]:
        """What a whole run ends in."""
        base, *others = (Output("summary", name, "summary") for name in trials(self.settings))
        table = [Output("compare", ".", "table")] if others else []
        return [base, Output("report", ".", "report"), *others, *table]

    def plan(self) -> JobGraph:
        assert self.snapshots
        graph, scored = JobGraph(file_places(self.snapshots)), {}
        wanted = trials(self.settings)
        for folder, snapshot in self.snapshots.items():
            settings = wanted[folder].settings.model_copy(update={"scatter": self.settings.scatter})
            build: Builder
            if snapshot.base:
                summary = adaptation(build := AdaptingBuilder(graph, settings, snapshot, folder))
            else:
                build = builder_for(graph, settings, snapshot, folder)
                summary = RECIPES[settings.recipe](build)
            scored[folder] = Scored(summary, build.files)
            if folder == ".":
                base = build, summary
                add_alignment(build, summary.inputs["model"])
        if len(scored) > 1:
            add_comparison(graph, self.settings, scored)
        add_report(*base)
        return graph

    def freeze(self) -> None:
        snapshots = {folder: asdict(each) for folder, each in (self.snapshots or {}).items()}
        frozen = [self.settings.model_dump(mode="json"), str(self.origin), snapshots]
        write_json(self.folder.path / _FROZEN, frozen)


# `asrkit train` reads the corpus before it starts Snakemake, and hands the run over here.
prepared_run: ContextVar[Run | None] = ContextVar("prepared_run", default=None)


def prepare_run(settings: Settings, results: Path) -> Run:
    """A run whose inputs have all been checked."""
    run = Run.of(settings, results)
    run.snapshots = run.corpus.snapshots
    return run


def frozen_run(results: Path) -> Run:
    settings, origin, snapshots = read_json(results / _FROZEN)
    run = Run.of(Settings.model_validate(settings), results)
    run.origin = Path(origin)
    run.snapshots = {folder: Snapshot(**each) for folder, each in snapshots.items()} or None
    return run
