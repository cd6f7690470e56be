"""Words that last as long as two of them would.

A steady syllable that is said twice has hardly a seam, and an HMM stretches one word over both at
almost no cost. Its duration tells, beside that of the other words in the utterance.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.model_set import ModelSet
from asrkit.lexicon.lookup import units_of

# The spread of a word's log duration about the speaker's pace, and how many words that is worth.
PRIOR_SPREAD, PRIOR_WORDS = 0.25, 4
# Frames are far from independent, so acoustic scores overstate their evidence by about so much.
DURATION_WEIGHT = 25.0
_TWICE = math.log(2)


def usual_frames(models: ModelSet, lexicon: Lexicon) -> dict[str, float]:
    """The mean duration of each word that has a model to itself. Phones tell it too loosely."""
    users = Counter(unit for entries in lexicon.values() for unit in units_of(entries))
    return {
        word: _mean_frames(models.transitions[models.hmm(unit).transitions])
        for word, (first, *others) in lexicon.items()
        for unit in first.units[:1]
        if not others and len(first.units) == users[unit] == 1 and unit in models.names
    }


def _mean_frames(matrix: np.ndarray) -> float:
    visits = np.linalg.pinv(np.eye(len(matrix) - 2) - matrix[1:-1, 1:-1])
    return max(1.0, float(matrix[0, 1:-1] @ visits.sum(axis=1)))


def repeat_odds(durations: Sequence[int], usual: Sequence[float]) -> np.ndarray:
    """For each word, the weighted log odds by its duration that it is two words and not one."""
    stretch, count = np.log(np.divide(durations, usual)), len(durations)
    # The pace and the spread are judged by the other words, and by a prior pace worth one word.
    others = stretch.sum() - stretch
    pace = others / count
    scatter = (stretch @ stretch - stretch**2) - others * pace
    variance = (
        (scatter + PRIOR_WORDS * PRIOR_SPREAD**2) / (count - 1 + PRIOR_WORDS) * (1 + 1 / count)
    )
    excess = np.minimum(stretch - pace, _TWICE)
    # The sum of two durations has half the variance of one, on a log scale.
    return DURATION_WEIGHT * (excess**2 / 2 - (excess - _TWICE) ** 2) / variance
