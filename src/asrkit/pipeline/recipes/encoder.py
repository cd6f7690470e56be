"""The recipe `auto` with a pretrained encoder: Gaussians align, and a small head recognises."""

from asrkit.pipeline.intake.snapshot import COMMON_WORD_SHARE
from asrkit.pipeline.jobs import Job
from asrkit.pipeline.recipes.auto import START_SIZE, best_combination, first_models, is_large
from asrkit.pipeline.recipes.builder import AS_RECORDED, Builder, Copy, Step
from asrkit.pipeline.recipes.choosing import Combination, finish, tune
from asrkit.pipeline.stages.options import HeadOptions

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
        fitted = build.step("fit_head", projected, HeadOptions, scale=_scale(build))
        systems[role] = tune(build, fitted, f"{units}, encoder")
    best = best_combination(build, systems) if build.has_dev else Combination(systems)
    return finish(build, best._replace(systems=best.systems | {"aligner": gaussians[0]}))


def _scale(build: Builder) -> float:
    """Scale the head's scores to suit the beam. Among many words, paths fall further behind."""
    has_rare_words = build.snapshot.common_word_share < COMMON_WORD_SHARE
    has_n_gram = build.settings.lm or build.settings.lm_text
    return 1.0 if is_large(build) or (has_n_gram and has_rare_words) else 2.0
