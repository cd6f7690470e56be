"""The recipe `auto` with a pretrained encoder: Gaussians align, and a small head recognises."""

from asrkit.pipeline.jobs import Job
from asrkit.pipeline.recipes.auto import START_SIZE, best_combination, first_models
from asrkit.pipeline.recipes.builder import AS_RECORDED, Builder, Copy, Step
from asrkit.pipeline.recipes.choosing import Combination, finish, tune

# Augmented copies bring a small corpus up to about so much audio.
ENOUGH_SECONDS = 5400
_SPEEDS = (0.9, 1.1, 0.95, 1.05, 0.85, 1.15)


def with_encoder(build: Builder) -> Job:
    count = max(0, round(ENOUGH_SECONDS / build.snapshot.training_seconds) - 1)
    speeds = _SPEEDS[:count] if build.settings.auto.speeds else ()
    copies = (*AS_RECORDED, *(Copy(speed, True) for speed in speeds))
    systems: dict[str, Step] = {}
    gaussians: list[Step] = []
    for role, (units, start) in zip(("main", "secondary"), first_models(build), strict=False):
        # Only the main Gaussians stay in the model, so only they need all the data.
        gaussians.append(build.split(start._replace(copies=copies), START_SIZE, 2, role == "main"))
        projected = build.step("project", gaussians[-1], refit=False)
        fitted = build.step("fit_head", projected)
        systems[role] = tune(build, fitted, f"{units}, encoder")
    best = best_combination(build, systems) if build.has_dev else Combination(systems)
    return finish(build, best._replace(systems=best.systems | {"aligner": gaussians[0]}))
