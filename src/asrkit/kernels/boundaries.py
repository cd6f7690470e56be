"""Forward-backward along a chain of states, each of which is held to a window of frames."""

import math
from typing import NamedTuple

import numpy as np

from asrkit.kernels import lanes
from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.lanes import LANES, load

# However badly a state fits, the chain can be left through it.
_LEAST_LOG_RATIO, _LEAST_PROBABILITY = -15.0, 1e-200
_NEGLIGIBLE = 1e-4


class Chain(NamedTuple):
    """A row for each state. A window starts and stops after the one before, with no gap."""

    first: np.ndarray  # int64: the first frame of the window
    stop: np.ndarray  # int64
    stay: np.ndarray  # float64: the probability of the self-loop
    means: np.ndarray  # float32 (states, dimensions in whole lanes)
    precisions: np.ndarray  # float32: a state scores `constant - sum(precision * (x - mean) ** 2)`
    constants: np.ndarray  # float32


@inlined
def _score(chain: Chain, features: np.ndarray, state: int, frame: int) -> float:
    width, total = features.shape[1], lanes.splat(0.0)
    for column in range(0, width, LANES):
        at = state * width + column
        distance = load(features, frame * width + column) - load(chain.means, at)
        total = total + distance * distance * load(chain.precisions, at)
    return chain.constants[state] - lanes.total(total)


@kernel
def occupy(
    chain: Chain,
    features: np.ndarray,  # float32 (frames, dimensions in whole lanes)
    entered: np.ndarray,  # float32, scratch: a cell for each frame of each window
    work: np.ndarray,  # float64 (2, states + 1), zero
    counts: np.ndarray,  # float64 (states,), zero: gets the expected frames in each state
    moments: np.ndarray,  # float64 (states, 2, dimensions), zero; or empty, if none are wanted
) -> None:
    """Each cell notes the share of its paths that has just entered, and hands that share back."""
    states, width = chain.means.shape
    mass, scores = work[0], work[1]  # the mass of state s is at s + 1
    low = high = cell = 0
    mass[0] = 1.0
    for frame in range(len(features)):
        previous_low = low
        while chain.stop[low] <= frame:
            low += 1
        while high < states and chain.first[high] <= frame:
            high += 1
        best, total = -math.inf, 0.0
        for state in range(low, high):
            scores[state] = _score(chain, features, state, frame)
            best = max(best, scores[state])
        for state in range(high - 1, low - 1, -1):
            entering = 0.0
            if state > previous_low or not frame:
                entering = mass[state] * (1 - chain.stay[max(state - 1, 0)]) + _LEAST_PROBABILITY
            arriving = entering + mass[state + 1] * chain.stay[state]
            entered[cell] = entering / arriving if entering else 0.0
            cell += 1
            mass[state + 1] = arriving * math.exp(max(scores[state] - best, _LEAST_LOG_RATIO))
            total += mass[state + 1]
        for state in range(low, high):
            mass[state + 1] /= total

    for state in range(states):
        mass[state] = 0.0
    mass[states] = 1.0
    for frame in range(len(features) - 1, -1, -1):
        while low and chain.stop[low - 1] > frame:
            low -= 1
        while chain.first[high - 1] > frame:
            high -= 1
        for state in range(low, high):
            cell -= 1
            share = mass[state + 1]
            if share < _LEAST_PROBABILITY:
                continue
            counts[state] += share
            mass[state] += share * entered[cell]
            mass[state + 1] = share * (1 - entered[cell])
            if len(moments) and share > _NEGLIGIBLE:
                for column in range(0, width, LANES):
                    x = load(features, frame * width + column)
                    lanes.add_into(moments, 2 * state * width + column, x * share)
                    lanes.add_into(moments, (2 * state + 1) * width + column, x * x * share)
