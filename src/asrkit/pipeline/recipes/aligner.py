"""The recipe `auto` where alignment is the goal: one small system, and nothing to choose on dev.

Larger models, a second system and copies of the audio all help recognition, but they place
boundaries no better.
"""

from asrkit.pipeline.jobs import Job
from asrkit.pipeline.recipes.auto import START_SIZE, first_model, with_transforms
from asrkit.pipeline.recipes.builder import Builder
from asrkit.pipeline.recipes.choosing import Combination, finish


def aligner(build: Builder) -> Job:
    systems = {"main": build.split(first_model(build), START_SIZE, 2)}
    if build.settings.auto.adapt and build.snapshot.training_speakers > 1:
        systems["main_adapted"] = with_transforms(build, systems["main"])
    return finish(build, Combination(systems))
