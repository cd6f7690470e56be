"""The recipe of `from`: each acoustic model of a finished model learns from the new takes."""

from typing import Any

from asrkit.features.settings import FeatureSettings
from asrkit.pipeline.config.settings import Decoding, Settings
from asrkit.pipeline.intake.snapshot import Snapshot
from asrkit.pipeline.jobs import Job, JobGraph, Source
from asrkit.pipeline.recipes.builder import AS_RECORDED, Builder, Copy, Step
from asrkit.pipeline.recipes.choosing import (
    Combination,
    model_inputs,
    score_on_dev,
    summarise,
    tune,
)
from asrkit.pipeline.stages.options import DecodingOptions, TeachOptions

ENOUGH_SECONDS = 1200  # altered copies bring the takes up to about so much audio
_SPEEDS = (0.9, 1.1, 0.95, 1.05, 0.85, 1.15, 0.92, 1.08, 0.97, 1.03, 0.87, 1.13, 0.8, 1.2)
_MEMBERS = ("main", "secondary")
_ROLES = (*_MEMBERS, "main_adapted", "secondary_adapted", "aligner")


class AdaptingBuilder(Builder):
    """Its features, encoder and task are the finished model's."""

    def __init__(
        self, graph: JobGraph, settings: Settings, snapshot: Snapshot, folder: str
    ) -> None:
        changes: dict[str, Any] = {"features": FeatureSettings(**snapshot.base["features"])}
        if settings.decoding.beam == Decoding().beam:
            beam = snapshot.base["beam"]
            changes["decoding"] = settings.decoding.model_copy(update={"beam": beam})
        super().__init__(graph, settings.model_copy(update=changes), snapshot, folder)
        self.files["task.json"] = self.files.get("copies/task.json", [])
        self.network = self.files.get("copies/task.npz")

    def part(self, name: str) -> Source | None:
        return self.files.get(f"copies/old-{name}")

    def encoder(self) -> Source:
        return self.files["copies/old-encoder.npz"]

    def tasks(self) -> list[Source]:
        return [self.network] * len(self.lanes) if self.network else super().tasks()


def adaptation(build: AdaptingBuilder) -> Job:
    old = {
        role: Step(role, [system] * len(build.lanes), build.labels, _copies(build))
        for role in _ROLES
        if (system := build.part(f"{role}.npz"))
    }
    words, decoding = build.snapshot.base["own_models"], build.settings.decoding
    new = {role: build.step("teach", step, TeachOptions, words=words) for role, step in old.items()}
    is_set = decoding.insertion_penalty is not None or decoding.lm_weight is not None
    members = [role for role in _MEMBERS if role in old]
    for role in members:
        old[role] = old[role]._replace(scores=build.part(f"{role}.json"))
        if build.snapshot.base["keeps_weights"] and not is_set:
            new[role] = new[role]._replace(scores=old[role].scores)
        else:
            new[role] = tune(build, new[role], f"the {role} system, adapted")
    inputs = model_inputs(build, Combination(new))
    for name, stored in ("boundaries", "boundaries.npz"), ("calibration", "calibration.json"):
        if part := build.part(stored):
            inputs[name] = part
    options = DecodingOptions(**decoding.model_dump())
    model = build.add("final", "", inputs, options).output("checksums")
    results: dict[str, Source] = {}
    if build.has_dev:
        before = AdaptingBuilder(build.graph, build.settings, build.snapshot, build.folder)
        before.network = build.part("task.npz")
        scores = [
            score_on_dev(own, Combination({r: steps[r] for r in members}), name, title).scores or []
            for own, steps, name, title in (
                (before, old, "trials/before", "before adapting"),
                (build, new, "trials/after", "after adapting"),
            )
        ]
        results = {"trials": scores, "dev": scores[-1]}
    return summarise(build, model, results)


def _copies(build: Builder) -> tuple[Copy, ...]:
    """A new word must fit other voices and rooms, and a head needs more frames than takes have."""
    snapshot = build.snapshot
    is_wanted = build.settings.auto.speeds and (snapshot.base["own_models"] or snapshot.encoder)
    count = int(ENOUGH_SECONDS / snapshot.training_seconds) if is_wanted else 0
    return (*AS_RECORDED, *(Copy(speed, True) for speed in _SPEEDS[:count]))
