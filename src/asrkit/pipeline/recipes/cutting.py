"""Long recordings are cut into pieces before a recipe trains on them.

In `cut1/`, a model from the recordings' ends makes a first cut. In `cut2/`, a model from those
pieces cuts the recordings again.
"""

from dataclasses import replace

from asrkit.pipeline.config.settings import Settings
from asrkit.pipeline.intake.snapshot import Snapshot
from asrkit.pipeline.jobs import Job, JobGraph, Source, in_folder
from asrkit.pipeline.recipes.builder import OPTIONAL_SILENCE, Builder, Step
from asrkit.pipeline.stages.options import CutOptions

LEAST_SECONDS_TO_SPARE = 600  # a few recordings of so much in all can spare some pieces as dev
_PASSES = 4


def builder_for(graph: JobGraph, settings: Settings, snapshot: Snapshot, folder: str) -> Builder:
    """Return the builder for the recipe. The recipe `isolated` has marks, and needs no cuts."""
    if not snapshot.is_mostly_long or settings.recipe == "isolated":
        return Builder(graph, settings, snapshot, folder)
    plain = replace(snapshot, folds=0)
    whole = Builder(graph, settings, plain, in_folder(folder, "cut1"))

    def cut(build: Builder, step: Step, held_back: float = 0.0) -> Job:
        inputs: dict[str, Source] = {"system": step.systems[0], "labels": whole.labels}
        return build.add("cut", "pieces", inputs, CutOptions(held_back), whole.archives("train"))

    first = cut(whole, whole.step("bootstrap", _flat(whole)))
    again = Builder(graph, settings, plain, in_folder(folder, "cut2"), _files(whole, first))
    step = again.passes(_flat(again), _PASSES)
    for mixtures in 2, 4:
        step = again.split(step, mixtures, 2)

    spares = not whole.has_dev and snapshot.training_seconds >= LEAST_SECONDS_TO_SPARE
    last = cut(again, step, held_back := settings.held_back * spares)
    files = _files(whole, last)
    if folds := snapshot.folds or int(held_back > 0):
        files["dev.json"] = last.output("references")
    return Builder(graph, settings, replace(snapshot, folds=folds), folder, files, whole)


def _flat(build: Builder) -> Step:
    return build.step("flat_start", build.prototypes("prototypes", "utterance", **OPTIONAL_SILENCE))


def _files(whole: Builder, cut: Job) -> dict[str, Source]:
    """Return the files that stand for the snapshot's, when its recordings are cut."""
    lists = (f"audio/train-{shard}.json" for shard in whole.snapshot.shards["train"])
    files: dict[str, Source] = {name: [whole.files[name], cut.output("pieces")] for name in lists}
    return files | {"training.json": cut.output("training")}
