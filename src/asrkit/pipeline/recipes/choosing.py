"""The steps of a recipe that choose on dev data, and those that follow from the choice."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from asrkit.pipeline.config.settings import OF_THE_WHOLE_RUN
from asrkit.pipeline.jobs import (
    ALIGNMENTS,
    MODEL_STAGES,
    Job,
    Lineage,
    MixtureSchedule,
    Output,
    Picked,
    Source,
)
from asrkit.pipeline.recipes.builder import Builder, Step
from asrkit.pipeline.stages.options import (
    AuditOptions,
    DecideOptions,
    DecodingOptions,
    SummaryOptions,
    TuneOptions,
)
from asrkit.scoring.selection import Rule


class Combination(NamedTuple):
    """The systems of a recognizer, by the roles that `evaluate.members` knows."""

    systems: dict[str, Step]
    scores: Source | None = None  # on dev, of them all together


def tune(build: Builder, step: Step, title: str) -> Step:
    """Return the step with its scores on dev, which hold its best weights."""
    if not build.has_dev:
        return step
    return step._replace(
        scores=score_on_dev(build, Combination({"main": step}), step.name, title).scores
    )


def score_on_dev(build: Builder, combination: Combination, name: str, title: str) -> Combination:
    job = _on_dev(build, "tune", combination, name, title)
    return combination._replace(scores=job.output("scores"))


def _on_dev(build: Builder, stage: str, combination: Combination, name: str, title: str) -> Job:
    lanes = slice(build.dev_lanes)
    inputs = _roles(combination, lanes)
    inputs |= {
        "tasks": build.tasks()[lanes],
        "references": build.files["dev.json"],
        "labels": build.labels,
    }
    decoding = build.settings.decoding.model_dump()
    settings = TuneOptions(**decoding, title=title, folds=build.snapshot.folds)
    archives = build.archives("train" if build.snapshot.folds else "dev")
    return build.add(stage, name, inputs, settings, archives)


def _roles(combination: Combination, lanes: slice) -> dict[str, Source]:
    inputs: dict[str, Source] = {
        role: step.systems[lanes] for role, step in combination.systems.items()
    }
    return inputs | {
        f"{role}_scores": s.scores for role, s in combination.systems.items() if s.scores
    }


def decide(
    build: Builder,
    question: str,
    rule: Rule,
    candidates: Sequence[Step | Combination],
    stepwise: bool = False,
) -> Output:
    """With `stepwise`, each candidate is built only if growing still helps."""
    scores: list[Any] = [each.scores for each in candidates]
    inputs: dict[str, Source] = {"scores": MixtureSchedule(scores) if stepwise else scores}
    settings = DecideOptions(question, rule)
    return build.add("decide", f"decisions/{question}", inputs, settings).output("decision")


def picked(decision: Output | None, options: Sequence[Step | None]) -> Step:
    """The option that the decision names; with no decision, the last."""
    *_, last = filter(None, options)
    if decision is None:
        return last
    systems: list[Source] = [
        Picked(decision, [step.systems[lane] if step else [] for step in options])
        for lane in range(len(last.systems))
    ]
    scores = Picked(decision, [(step and step.scores) or [] for step in options])
    return last._replace(systems=systems, scores=scores if last.scores else None)


def picked_combination(decision: Output, combinations: Sequence[Combination]) -> Combination:
    roles = dict.fromkeys(role for combination in combinations for role in combination.systems)
    systems = {
        role: picked(decision, [combination.systems.get(role) for combination in combinations])
        for role in roles
    }
    return Combination(
        systems, Picked(decision, [combination.scores or [] for combination in combinations])
    )


def best_size(
    build: Builder, schedule: list[Step], title: str, question: str = "size", rule: Rule = "last"
) -> tuple[Step, Output | None]:
    """Return the best size and the decision for it; with no dev data or search, the last size."""
    if not (build.has_dev and build.settings.training.search):
        return tune(build, schedule[-1], title), None
    tuned = [tune(build, sized, title) for sized in schedule]
    decision = decide(build, question, rule, tuned, stepwise=True)
    return picked(decision, tuned), decision


def finish_with_best(build: Builder, schedule: list[Step], title: str) -> Job:
    step, _ = best_size(build, schedule, title)
    return finish(build, Combination({"main": step}, step.scores))


def model_inputs(build: Builder, combination: Combination) -> dict[str, Source]:
    """What every job of `final` reads."""
    inputs = _roles(combination, slice(-1, None))
    inputs["task"] = build.tasks()[-1]
    if lexicon := build.files.get("copies/lexicon"):
        inputs["lexicon"] = build.add("lexicon", "lexicon", {"given": lexicon}).output("lexicon")
    if build.snapshot.encoder:
        inputs["encoder"] = build.encoder()
    return inputs


def finish(build: Builder, combination: Combination) -> Job:
    """The final model, its score on the test set, and the summary."""
    inputs = model_inputs(build, combination)
    gaussians = combination.systems.get("aligner") or combination.systems["main"]
    if build.settings.recipe == "auto":
        inputs["boundaries"] = _boundaries(build, gaussians)
    if build.has_dev:
        unadapted = {r: s for r, s in combination.systems.items() if r in ("main", "secondary")}
        calibrated = _on_dev(build, "calibrate", Combination(unadapted), "calibration", "")
        inputs["calibration"] = calibrated.output("calibration")
    decoding = DecodingOptions(**build.settings.decoding.model_dump())
    model = build.add("final", "", inputs, decoding).output("checksums")
    results: dict[str, Source] = {
        "doubts": _audit(build, gaussians, model),
        "trials": Lineage(model, ("tune",), "scores"),
        "decisions": Lineage(model, ("decide",), "decision"),
        "dev": combination.scores or [],
    }
    return summarise(build, model, results)


def summarise(build: Builder, model: Output, results: dict[str, Source]) -> Job:
    """Plans the model's score on the test set, and the summary of that and of the `results`."""
    results = {"model": model, "passes": Lineage(model, MODEL_STAGES, "record"), **results}
    if "test.json" in build.files:
        decoded = build.add("decode", "test", {"model": model}, archives=build.archives("test"))
        scored: dict[str, Source] = {
            "recognised": decoded.output("recognised"),
            "references": build.files["test.json"],
        }
        results["test"] = build.add("score", "test", scored).output("scores")
    shown = build.settings.model_dump(mode="json", exclude=set(OF_THE_WHOLE_RUN))
    return build.add("summary", "", results, SummaryOptions(shown))


def _boundaries(build: Builder, step: Step) -> Output:
    marks = build.files.get("marks.json", [])
    data = build.whole if marks else build  # marks belong to the recordings, not to their pieces
    inputs: dict[str, Source] = {"system": step.systems[-1], "labels": data.labels, "marks": marks}
    job = build.add("boundaries", "boundaries", inputs, archives=data.archives("train"))
    return job.output("model")


def _audit(build: Builder, step: Step, model: Output) -> Output:
    """Adds the audit of every train and dev row. `step` has the counts that `model` lacks."""
    whole = build.whole
    inputs: dict[str, Source] = {"model": model, "main": step.systems[-1], "labels": whole.labels}
    if dev := build.archives("dev"):
        inputs["references"] = build.files["dev.json"]
    settings = AuditOptions(copies=len(step.copies))
    archives = whole.archives("train") + dev
    return build.add("audit", "audit", inputs, settings, archives).output("doubts")


def add_alignment(build: Builder, model: Source) -> Job:
    """Plans the alignment of the whole corpus, which is made only if it is asked for."""
    whole = build.whole
    names = [name for name in ("dev.json", "test.json", "written.json") if name in whole.files]
    inputs: dict[str, Source] = {
        "model": model,
        "labels": whole.labels,
        "references": [whole.files[name] for name in names],
    }
    archives = [each for split in ("train", "dev", "test") for each in whole.archives(split)]
    return build.add("align", ALIGNMENTS.folder, inputs, archives=archives)
