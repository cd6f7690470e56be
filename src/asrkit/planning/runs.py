"""From settings to jobs. The main process freezes what it found, and other processes read that."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError
from asrkit.formats.files import read_json, write_json
from asrkit.formats.folders import STATE_FOLDER
from asrkit.planning.builder import Builder
from asrkit.planning.experiments import Scored, Trial, add_comparison, trials
from asrkit.planning.intake import Reader, take_in
from asrkit.planning.jobs import JobGraph, Output
from asrkit.planning.recipes import RECIPES
from asrkit.planning.reporting import add_report
from asrkit.planning.results_folder import ResultsFolder
from asrkit.planning.settings import Settings
from asrkit.planning.shortcut import Shortcut
from asrkit.planning.snapshot import Snapshot, Snapshots, snapshot_terms, take_snapshot

_FROZEN = f"{STATE_FOLDER}/plan.json"
_RECORDINGS = f"{STATE_FOLDER}/recordings.json"
Deed = Callable[[JobGraph], None]


class Planned(NamedTuple):
    graph: JobGraph
    targets: list[Output]


@dataclass(frozen=True)
class Run:
    settings: Settings
    folder: ResultsFolder
    snapshots: Snapshots
    # They save what spares the next run the reading, once the folder is locked.
    deeds: list[Deed] = field(default_factory=list)

    def scattered(self, by_default: bool) -> "Run":
        scatter = by_default if self.settings.scatter is None else self.settings.scatter
        return replace(self, settings=self.settings.model_copy(update={"scatter": scatter}))

    def plan(self) -> Planned:
        graph, targets, scored = JobGraph(), [], {}
        wanted = trials(self.settings)
        for folder, snapshot in self.snapshots.by_folder.items():
            settings = wanted[folder].settings.model_copy(update={"scatter": self.settings.scatter})
            build = Builder(graph, settings, snapshot, folder)
            summary = RECIPES[settings.recipe](build)
            scored[folder] = Scored(summary, build.files)
            targets.append(summary.output("summary"))
            if folder == ".":
                targets.append(add_report(build, summary).output("report"))
        if len(scored) > 1:
            targets.append(add_comparison(graph, self.settings, scored).output("table"))
        return Planned(graph, targets)

    def freeze(self, graph: JobGraph) -> None:
        """Writes all that the jobs read, and lets go of it: it grows with the corpus."""
        by_folder, contents = self.snapshots
        self.folder.write_snapshot({path: contents[key] for key, path in graph.files.items()})
        snapshots = {folder: asdict(snapshot) for folder, snapshot in by_folder.items()}
        write_json(self.folder.path / _FROZEN, [self.settings.model_dump(mode="json"), snapshots])
        while self.deeds:
            self.deeds.pop()(graph)
        contents.clear()


# `asrkit train` reads the corpus before it starts Snakemake, and hands the run over here.
prepared_run: ContextVar[Run | None] = ContextVar("prepared_run", default=None)


def prepare_run(settings: Settings, results: Path) -> Run:
    """Reads and checks every input. It writes only its cache of what the audio files hold."""
    folder, wanted = ResultsFolder(results), trials(settings)
    shortcut = Shortcut(wanted, results)
    if snapshots := shortcut.take():
        return Run(settings, folder, snapshots)
    is_foreign, reader = folder.is_foreign, Reader(results / _RECORDINGS)
    try:
        snapshots = _take_snapshots(wanted, reader, results)
    finally:
        if not is_foreign:
            with suppress(InputError):  # a dry run needs no right to write
                reader.recordings.save()
    deeds: list[Deed] = []
    if shortcut.covers(reader.sources):
        stamps = reader.recordings.stamps
        deeds.append(lambda graph: shortcut.leave(snapshots, graph.files, stamps))
    if is_foreign:
        recordings = reader.recordings
        deeds.append(lambda _: recordings.save())
    return Run(settings, folder, snapshots, deeds)


def _take_snapshots(wanted: dict[str, Trial], reader: Reader, results: Path) -> Snapshots:
    snapshots = Snapshots({}, {})
    taken: dict[str, Snapshot] = {}
    for name in _in_former_order([*wanted], results):
        trial = wanted[name]
        if (terms := snapshot_terms(trial.settings) + str(trial.fold)) not in taken:
            taken[terms], contents = take_snapshot(take_in(trial, reader, results), trial.settings)
            snapshots.contents.update(contents)
        snapshots.by_folder[name] = taken[terms]
    return snapshots


def frozen_run(results: Path) -> Run:
    settings, snapshots = read_json(results / _FROZEN)
    thawed = {folder: Snapshot(**snapshot) for folder, snapshot in snapshots.items()}
    return Run(Settings.model_validate(settings), ResultsFolder(results), Snapshots(thawed, {}))


def _in_former_order(folders: list[str], results: Path) -> list[str]:
    """A shared job lies with the first trial that asks for it, so new trials come last."""
    try:
        former = [*read_json(results / _FROZEN)[1]]
    except (InputError, LookupError, TypeError):
        former = []
    return [*dict.fromkeys([*(name for name in former if name in folders), *folders])]
