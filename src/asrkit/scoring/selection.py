"""Choosing among systems by their dev scores, which are few and so are partly luck.

A score is what `dev.json` holds: `model`, `utterance_errors` and `gaussians`.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from asrkit.scoring.significance import paired_p_value

DevScore = dict[str, Any]
Rule = Literal["last", "fewest"]
LEAST_GROWTH = 1.2
SIGNIFICANCE = 0.05

_paired_p_value = lru_cache(maxsize=64)(paired_p_value)  # planning asks the same again and again


def errors(score: DevScore) -> int:
    return sum(score["utterance_errors"])


def p_value(score: DevScore, other: DevScore) -> float:
    """Returns the p-value of their difference, as the table of a decision shows it."""
    pair = (tuple(each["utterance_errors"]) for each in (score, other))
    return round(_paired_p_value(*pair), 4)


def clearly_better(score: DevScore, scores: Sequence[DevScore]) -> DevScore | None:
    """Returns the best of those `scores` that beat `score` by more than chance, if any does."""
    ahead = sorted((each for each in scores if errors(each) < errors(score)), key=errors)
    return next((each for each in ahead if p_value(score, each) < SIGNIFICANCE), None)


def should_grow(scores: Sequence[DevScore]) -> bool:
    """Whether to try a larger model after these, which are ever larger."""
    best = min(scores, key=errors)
    if len(scores) > 1 and scores[-1]["gaussians"] < LEAST_GROWTH * scores[-2]["gaussians"]:
        return False
    twice_behind = len(scores) > 2 and all(errors(score) > errors(best) for score in scores[-2:])
    return not (twice_behind or clearly_better(scores[-1], scores))


def choose(scores: Sequence[DevScore], rule: Rule) -> int:
    """Returns the winner's place: the first with the fewest errors, or the last unbeaten one."""
    if rule == "fewest":
        return scores.index(min(scores, key=errors))
    return max(index for index, score in enumerate(scores) if not clearly_better(score, scores))


def reason(scores: Sequence[DevScore], rule: Rule) -> str:
    """Says why the winner won, and who beat each later one, since that may not be the winner."""
    if len(scores) == 1:
        return "the only one tried"
    choice = choose(scores, rule)
    if rule == "fewest":
        is_tied = [*map(errors, scores)].count(errors(scores[choice])) > 1
        return "the first of those with " * is_tied + "the fewest errors on dev"
    defeats = (
        f"; {better['model']} beats {score['model']} (p {_shown(p_value(score, better))})"
        for score in scores[choice + 1 :]
        if (better := clearly_better(score, scores))
    )
    return f"the last that no other beats on dev with p < {SIGNIFICANCE}" + "".join(defeats)


def _shown(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:g}"
