"""Choosing the insertion penalty and the language model's weight by their errors on dev data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from asrkit.formats.word_network import WordNetwork
from asrkit.graph.automata import WordAutomaton
from asrkit.recognizer.decoding_network import MOST_WORDS_IN_A_GRAPH
from asrkit.search.hypothesis import Weights

PENALTIES = (40.0, 20.0, 0.0, -20.0, -40.0, -60.0, -80.0, -100.0, -130.0, -160.0)
LM_WEIGHTS = (1.0, 4.0, 8.0, 12.0, 16.0, 20.0, 25.0, 30.0, 40.0)
UNTUNED_PENALTY = -60.0
UNTUNED_WITH_LM = Weights(insertion_penalty=-40.0, lm_weight=16.0)
OPEN_WITH_LM = Weights(insertion_penalty=-20.0, lm_weight=16.0)  # many words make each one costly
ENCODED_WITH_LM = Weights(insertion_penalty=-20.0, lm_weight=8.0)  # for an encoder's scores
ENCODED_PENALTY = -40.0  # where tuning starts for them
_GRIDS = {"lm_weight": LM_WEIGHTS, "insertion_penalty": PENALTIES}


def starting_weights(
    network: WordNetwork | WordAutomaton,
    insertion_penalty: float | None,
    lm_weight: float | None,
    encoded: bool = False,
) -> tuple[Weights, list[str]]:
    """Return the weights that serve with no dev data, and which of them are worth tuning."""
    if isinstance(network, WordAutomaton) or network.log_probability.any():
        is_open = len(network.vocabulary) > MOST_WORDS_IN_A_GRAPH
        start = OPEN_WITH_LM if is_open else ENCODED_WITH_LM if encoded else UNTUNED_WITH_LM
        free = ["lm_weight", "insertion_penalty"]
    elif len(network.source) == 2 * len(network.vocabulary):  # a choice of one word
        start, free = Weights(), []
    else:
        start, free = Weights(UNTUNED_PENALTY), ["insertion_penalty"]
    given = {"insertion_penalty": insertion_penalty, "lm_weight": lm_weight}
    fixed = {name: value for name, value in given.items() if value is not None}
    return replace(start, **fixed), [name for name in free if name not in fixed]


def has_memorised(automaton: WordAutomaton, sentences: Iterable[Sequence[str]]) -> bool:
    """Whether the model was made from these very sentences, which would then overrate it."""
    numbers, backed_off = automaton.numbers, []
    for words in islice(sentences, 200):
        state = automaton.start
        for number in (numbers[word] for word in words if word in numbers):
            _, state, is_unlisted = automaton.step(state, number)
            backed_off.append(is_unlisted)
    is_open = len(numbers) > MOST_WORDS_IN_A_GRAPH  # a few words soon come in every order
    return is_open and sum(backed_off) < 0.05 * len(backed_off)


def tune_weights(
    count_errors: Callable[[Weights], int],
    start: Weights,
    free: Sequence[str],
    encoded: bool = False,
) -> Weights:
    """Search along each free weight in turn. `count_errors` should remember its results."""
    # Two weights can make up for each other, so dev data says less about either one.
    # So do the few errors that an encoder leaves.
    best, caution = start, float(len(free) > 1 or encoded)
    if encoded and list(free) == ["insertion_penalty"] and start.lm_weight == 1:
        best = replace(start, insertion_penalty=ENCODED_PENALTY)
    for name in free:
        line = [replace(best, **{name: value}) for value in _GRIDS[name]]
        nearest = int(np.abs(np.subtract(_GRIDS[name], getattr(best, name))).argmin())
        best = _middle_of_valley(count_errors, line, nearest, caution)
    return best


def _middle_of_valley(
    count_errors: Callable[[Weights], int], line: Sequence[Weights], start: int, caution: float
) -> Weights:
    """With few errors the lowest point is mostly luck, so all the low points have a say.

    With a `caution` of 1, each step from the start counts against a point as the noise does.
    """
    errors = {start: count_errors(line[start])}
    for direction in (1, -1):
        at = start
        while 0 <= at + direction < len(line) and errors[at] <= _within_noise(min(errors.values())):
            at += direction
            errors[at] = count_errors(line[at])
    points, counts = np.array(list(errors)), np.array(list(errors.values()))
    least = counts.min()
    say = np.exp((least - counts) / (_within_noise(least) - least) - caution * abs(points - start))
    return line[round(float(np.average(points, weights=say)))]


def _within_noise(errors: int) -> float:
    return errors + max(1.0, 0.4 * errors**0.5)
