"""The systems that one config asks for, and the job that compares them."""

from collections.abc import Mapping
from typing import NamedTuple

from asrkit.pipeline.config.settings import BASE, Settings
from asrkit.pipeline.jobs import Job, JobGraph, Source, in_folder
from asrkit.pipeline.stages.options import CompareOptions


class Trial(NamedTuple):
    """One run of a recipe: of a variant, on the corpus as it is split or with one fold as test."""

    variant: str
    settings: Settings
    fold: tuple[int, int] | None  # how many, and which


class Scored(NamedTuple):
    summary: Job
    files: Mapping[str, Source]  # of its snapshot


def trials(settings: Settings) -> dict[str, Trial]:
    """List the trials by folder. The config's own is `base`, in the results folder itself."""
    found = {}
    for name, own in {BASE: settings, **settings.variants}.items():
        folder = "." if name == BASE else f"variants/{name}"
        found[folder] = Trial(name, own, None)
        for fold in range(folds := settings.folds or 0):
            found[in_folder(folder, f"folds/{fold + 1}")] = Trial(name, own, (folds, fold))
    return found


def add_comparison(graph: JobGraph, settings: Settings, scored: Mapping[str, Scored]) -> Job:
    """Plans the table."""
    inputs: dict[str, list[Source]] = {}
    owners: dict[str, list[str]] = {}
    for folder, trial in trials(settings).items():
        summary, files = scored[folder]
        measures = {"folds": "test"} if trial.fold else {"dev": "dev", "test": "test"}
        for measure, split in measures.items():
            if scores := summary.inputs.get(split):
                owners.setdefault(measure, []).append(trial.variant)
                inputs.setdefault(measure, []).append(scores)
                inputs.setdefault(f"{measure}_references", []).append(files[f"{split}.json"])
    own = CompareOptions([BASE, *settings.variants], owners)
    return graph.add(Job("compare", ".", dict(inputs), own, 0.0))
