"""The recipes. Each returns the job that writes its summary."""

from collections.abc import Callable

from asrkit.pipeline.jobs import Job
from asrkit.pipeline.recipes.aligner import aligner
from asrkit.pipeline.recipes.auto import auto
from asrkit.pipeline.recipes.builder import OPTIONAL_SILENCE, Builder, Step
from asrkit.pipeline.recipes.choosing import finish_with_best
from asrkit.pipeline.recipes.encoder import with_encoder
from asrkit.pipeline.stages.options import Options


def connected(build: Builder) -> Job:
    schedule = build.grow(_monophones(build), build.settings.training.mixtures)
    return finish_with_best(build, schedule, "connected")


def isolated(build: Builder) -> Job:
    step = build.step("initialise", build.prototypes("prototypes", **OPTIONAL_SILENCE))
    for _ in range(build.settings.training.passes):
        step = build.step("converge", step)
    schedule = build.grow(step, build.settings.training.mixtures)
    return finish_with_best(build, schedule, "isolated")


def triphone(build: Builder) -> Job:
    step = _monophones(build)
    inputs = {"system": step.systems[0], "labels": step.labels}
    labels = build.add("realign", "realigned", dict(inputs), archives=build.archives("train"))
    monophones = build.passes(step._replace(labels=labels.output("transcripts")), 2, refit=False)
    step = build.step("clone", monophones, Options, refit=False, more={"labels": monophones.labels})
    step = build.tie(build.passes(step, 2, refit=False), monophones, "inside_words")
    schedule = build.grow(build.passes(step, 2), build.settings.training.mixtures)
    return finish_with_best(build, schedule, "tied triphones")


def _auto(build: Builder) -> Job:
    if build.snapshot.encoder:
        return with_encoder(build)
    return aligner(build) if build.snapshot.is_for_alignment else auto(build)


def _monophones(build: Builder) -> Step:
    flat = build.step("flat_start", build.prototypes("prototypes"), refit=False)
    return build.passes(flat, build.settings.training.passes, refit=False)


RECIPES: dict[str, Callable[[Builder], Job]] = {
    "auto": _auto,
    "connected": connected,
    "isolated": isolated,
    "triphone": triphone,
}
