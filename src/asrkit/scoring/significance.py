"""How far an error rate can be trusted, and whether two systems really differ."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

_Z = 1.959964
_STUDENT = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}
_EXACT_TEST_CELLS = 20_000_000


def confidence_interval(
    errors: Sequence[int], words: Sequence[int], groups: Sequence[Hashable] | None = None
) -> tuple[float, float]:
    """A 95% interval of the word error rate, in percent, from the counts of each utterance.

    It is the score interval of a Poisson rate, which has width even at zero errors, widened as far
    as errors bunch in utterances. With `groups` (speakers) it also covers Student's interval over
    the groups, so it is wide when there are few and they differ.
    """
    wrong, sizes = np.asarray(errors, float), np.asarray(words, float)
    if not (total := sizes.sum()):
        return 0.0, 100.0
    rate = wrong.sum() / total
    bunching = max(1.0, _variance(wrong, sizes) * total / rate) if rate else 1.0
    shift = _Z**2 * bunching / total / 2
    reach = math.sqrt(2 * rate * shift + shift**2)
    low, high = rate + shift - reach, rate + shift + reach
    if groups is not None and len(ids := {x: i for i, x in enumerate(dict.fromkeys(groups))}) > 1:
        index = [ids[group] for group in groups]
        variance = _variance(np.bincount(index, wrong), np.bincount(index, sizes))
        reach = _student_quantile(len(ids) - 1) * math.sqrt(variance)
        low, high = min(low, rate - reach), max(high, rate + reach)
    # Only insertions take a rate past 100%.
    return 100 * float(max(low, 0.0)), 100 * float(min(high, 1.0) if rate <= 1 else high)


def _variance(errors: np.ndarray, words: np.ndarray) -> float:
    """Estimate the variance of the ratio of sums, with the given units taken as independent."""
    residuals = errors - words * errors.sum() / words.sum()
    return len(errors) / max(len(errors) - 1, 1) * float(residuals @ residuals) / words.sum() ** 2


def _student_quantile(freedom: int) -> float:
    """At 97.5%; the Cornish-Fisher expansion is within 0.01 from five degrees of freedom on."""
    first, second = (_Z**3 + _Z) / 4, (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    third = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
    return _STUDENT.get(freedom, _Z + first / freedom + second / freedom**2 + third / freedom**3)


def paired_p_value(errors_a: Sequence[int], errors_b: Sequence[int]) -> float:
    """The chance of so large a difference if, for each utterance, the systems could be swapped.

    It is exact, or the normal approximation where very many utterances differ.
    """
    differences = [int(a - b) for a, b in zip(errors_a, errors_b, strict=True) if a != b]
    observed, span = abs(sum(differences)), sum(map(abs, differences))
    if not observed:
        return 1.0
    if span * len(differences) > _EXACT_TEST_CELLS:
        return math.erfc((observed - 1) / math.sqrt(2 * sum(x * x for x in differences)))
    chances = np.zeros(span + 1)  # Of each sum of the differences that fall on one side.
    chances[0] = 1
    for size in map(abs, differences):
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, 2 * float(chances[(span + observed) // 2 :].sum()))
