"""The recipe `auto`: two systems are trained, adapted to speakers, and combined."""

from typing import NamedTuple

from asrkit.pipeline.intake.snapshot import COMMON_WORD_SHARE
from asrkit.pipeline.jobs import Job
from asrkit.pipeline.recipes.builder import AS_RECORDED, OPTIONAL_SILENCE, Builder, Copy, Step
from asrkit.pipeline.recipes.choosing import (
    Combination,
    best_size,
    decide,
    finish,
    picked,
    picked_combination,
    score_on_dev,
    tune,
)
from asrkit.pipeline.stages.options import DurationOptions, LdaOptions
from asrkit.scoring.selection import Rule

SECONDS_FOR_LDA = 1200  # with less, it seldom beats derivatives
LEAST_SECONDS_FOR_LDA = 60  # with less, it cannot be estimated
LARGE_SECONDS = 5400  # from here on, there is one system, and no copies of the audio
_SIZES_OF_A_LARGE_CORPUS = 2  # the largest; the others would each cost a search of dev, and lose
# Monophones of 1, 2 and 4 Gaussians need no more. They get the shortest utterances, since flat
# models cannot prune, and so pay for each frame by the length of its utterance.
_FIRST_SECONDS = (1800, 3600, 7200)
MANY_SPEAKERS = 10
START_SIZE = 4  # Gaussians a state
_FIRST_SAT_SIZE = 2
_AUGMENTED_SPEED = 1.03


class Design(NamedTuple):
    title: str
    start: Step


def auto(build: Builder) -> Job:
    systems: dict[str, Step] = {}
    adapt = build.settings.auto.adapt and build.snapshot.training_speakers > 1
    # A large model would learn the voices of a few speakers, so then it must prove its worth.
    size_rule: Rule = "fewest" if 0 < build.snapshot.training_speakers < MANY_SPEAKERS else "last"
    for role, design in zip(("main", "secondary"), _designs(build), strict=False):
        start = design.start._replace(copies=_copies(build))
        schedule = _schedule(build, build.passes(start, 2), _larger_sizes(build))
        tried = slice(-_SIZES_OF_A_LARGE_CORPUS if is_large(build) else 0, None)
        question = "size" if role == "main" else "partner-size"
        systems[role], size = best_size(build, schedule[tried], design.title, question, size_rule)
        if adapt:
            systems[f"{role}_adapted"] = picked(size, _adapted(build, design.start)[tried])
    return finish(
        build, best_combination(build, systems) if build.has_dev else Combination(systems)
    )


def is_large(build: Builder) -> bool:
    return build.snapshot.training_seconds >= LARGE_SECONDS


def _system_count(build: Builder) -> int:
    return 2 if build.settings.auto.combine and not is_large(build) else 1


def _copies(build: Builder) -> tuple[Copy, ...]:
    """Noise gets a copy of its own, since putting it on the others costs errors on clean speech."""
    if is_large(build):
        return AS_RECORDED
    speeds = [speed for speed in dict.fromkeys(build.settings.auto.speeds) if speed != 1]
    return (*AS_RECORDED, *map(Copy, speeds), *[Copy(_AUGMENTED_SPEED, True)] * bool(speeds))


def best_combination(build: Builder, systems: dict[str, Step]) -> Combination:
    """A secondary system stays unless it clearly does harm; adaptation, unless it does any."""

    def combination(*roles: str) -> Combination:
        return Combination({role: systems[role] for role in roles if role in systems})

    unadapted = combination("main")._replace(scores=systems["main"].scores)
    adapted = combination("main", "main_adapted")
    if "secondary" in systems:
        both = score_on_dev(
            build, combination("main", "secondary"), "trials/combined", "both together"
        )
        decision = decide(build, "combination", "last", [unadapted, both])
        unadapted = picked_combination(decision, [unadapted, both])
        adapted = picked_combination(decision, [adapted, Combination(systems)])
    if "main_adapted" not in systems:
        return unadapted
    candidates = [score_on_dev(build, adapted, "trials/adapted", "adapted to speakers"), unadapted]
    return picked_combination(decide(build, "adaptation", "fewest", candidates), candidates)


def first_model(build: Builder) -> Step:
    return _FAMILIES[_units_to_try(build)[0]](build)


def first_models(build: Builder) -> list[tuple[str, Step]]:
    """Plan a small model for the main units, and one for the secondary ones if there are any."""
    wanted = _units_to_try(build)[: _system_count(build)]
    return [(units, _FAMILIES[units](build)) for units in wanted]


def _designs(build: Builder) -> list[Design]:
    """Return the main design and the secondary one, with other units or another front end."""
    ranked = [_front_ends(build, units) for units in _units_to_try(build)]
    designs = ranked[0] if len(ranked) == 1 else [own[0] for own in ranked]
    return designs[: _system_count(build)]


def _front_ends(build: Builder, units: str) -> list[Design]:
    """Rank the front ends by dev data where that may tell, and else by the amount of speech."""
    base, seconds = _FAMILIES[units](build), build.snapshot.training_seconds
    starts = {"derivatives": base}
    if build.settings.auto.splice and seconds >= LEAST_SECONDS_FOR_LDA:
        starts["LDA and MLLT"] = _projected(build, base)
    designs = [
        Design(f"{units}, {name}", build.split(step, START_SIZE, 2, refit=False))
        for name, step in starts.items()
    ]
    if seconds >= SECONDS_FOR_LDA:
        return designs[::-1]
    if not build.has_dev or len(designs) == 1:
        return designs
    tuned = [tune(build, design.start, design.title) for design in designs]
    decision = decide(build, f"front-end-of-{units.split()[-1]}", "fewest", tuned)
    return [
        Design(f"{units}, the better front end", picked(decision, tuned)),
        Design(f"{units}, the other front end", picked(decision, tuned[::-1])),
    ]


def _units_to_try(build: Builder) -> list[str]:
    """Phones come first, since any word can be made of them."""
    corpus, wanted = build.snapshot, build.settings.auto.units
    if wanted != "best":
        return [wanted]
    if not corpus.has_phones:
        return ["given units"]
    if corpus.common_word_share >= COMMON_WORD_SHARE:
        return ["phones", "words"]
    return ["phones"]


def _bootstrapped(build: Builder, name: str, whole_words: bool) -> Step:
    """Plan a first model, which is good enough to align the data."""
    prototypes = build.prototypes(name, "utterance", whole_words=whole_words, **OPTIONAL_SILENCE)
    step = build.step("flat_start", prototypes, refit=False)
    first, *later = (1.0 if whole_words else _share(build, each) for each in _FIRST_SECONDS)
    step = build.passes(step._replace(share=first), build.settings.training.passes, refit=False)
    for size, share in zip((2, 4), later, strict=True):
        step = build.split(step._replace(share=share), size, 2, refit=False)
    return step._replace(share=1.0)


def _share(build: Builder, seconds: float) -> float:
    """A part of a corpus has examples of all phones, if it is long or its words are varied."""
    corpus = build.snapshot
    if corpus.has_phones and (is_large(build) or corpus.common_word_share < COMMON_WORD_SHARE):
        return min(1.0, seconds / corpus.training_seconds)
    return 1.0


def _settled(build: Builder, step: Step) -> Step:
    return build.split(build.passes(step, 3, refit=False), 2, 2, refit=False)


def _sized_by_duration(build: Builder, step: Step) -> Step:
    settings = build.settings.auto.model_dump(include={"frames_per_state"})
    fixed = sorted(build.settings.models.states)
    return _settled(
        build, build.step("durations", step, DurationOptions, refit=False, fixed=fixed, **settings)
    )


def _words(build: Builder) -> Step:
    return _sized_by_duration(build, _bootstrapped(build, "prototypes/words", whole_words=True))


def _given_units(build: Builder) -> Step:
    return _sized_by_duration(build, _bootstrapped(build, "prototypes", whole_words=False))


def _phones(build: Builder) -> Step:
    monophones = _bootstrapped(build, "prototypes/phones", whole_words=False)
    return _settled(build, build.tie(monophones, monophones, "across_words"))


_FAMILIES = {"words": _words, "phones": _phones, "letters": _phones, "given units": _given_units}


def _projected(build: Builder, step: Step) -> Step:
    step = build.step("lda", step, LdaOptions, refit=False, splice=build.settings.auto.splice)
    for _ in range(2):
        step = build.step("mllt", build.passes(step, 1, refit=False), refit=False)
    return build.passes(step, 1, refit=False)


def _larger_sizes(build: Builder) -> list[int]:
    return [size for size in build.settings.training.mixtures if size > START_SIZE]


def _schedule(build: Builder, step: Step, sizes: list[int], splits_made: int = 0) -> list[Step]:
    return [step, *build.grow(step, sizes, splits_made)] if sizes else [step]


def _adapted(build: Builder, step: Step) -> list[Step]:
    """Plan speaker-adaptive training (SAT) for each size of the independent system.

    With few speakers that one stays small. This one need not, since their voices are removed.
    For the same reason it has no use for copies at other speeds.
    """
    schedule, sizes = [with_transforms(build, step)], _larger_sizes(build)
    if sizes:  # a better model gives better transforms
        grown = with_transforms(build, *build.grow(schedule[0], sizes[:1]))
        schedule += _schedule(build, grown, sizes[1:], splits_made=1)
    least = min(_FIRST_SAT_SIZE, len(schedule) - 1)
    settled = [build.passes(sized, 2) for sized in schedule[least:]]
    return settled[:1] * least + settled


def with_transforms(build: Builder, step: Step) -> Step:
    for _ in range(2):
        step = build.passes(build.step("adapt", step), 1)
    return step
