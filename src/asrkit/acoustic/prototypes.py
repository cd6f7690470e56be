"""Untrained models: a topology, with zero means and unit variances."""

import numpy as np

from asrkit.formats.model_set import Hmm, ModelSet
from asrkit.ragged import run_starts


def left_to_right(states: int, skips: bool = False) -> np.ndarray:
    """Transitions over `states` emitting states. With `skips`, any one state can be jumped."""
    matrix = np.zeros((states + 2, states + 2))
    matrix[0, 1:3] = (0.5, 0.5) if skips and states > 1 else (1, 0)
    for state in range(1, states + 1):
        onward = [0.6, 0.4] if not skips else [0.4, 0.3, 0.3] if state < states else [0.5, 0.5]
        matrix[state, state : state + len(onward)] = onward
    return matrix


def prototype_set(
    kind: str, dimensions: int, topologies: dict[str, np.ndarray], components: int = 1
) -> ModelSet:
    """A model for each name, with nothing tied. The components of a state start out equal."""
    starts = run_starts([len(matrix) - 2 for matrix in topologies.values()]).tolist()
    count = starts[-1] * components
    return ModelSet(
        kind=kind,
        means=np.zeros((count, dimensions)),
        variances=np.ones((count, dimensions)),
        gaussian_mean=np.arange(count),
        gaussian_variance=np.arange(count),
        component_gaussian=np.arange(count),
        component_weight=np.full(count, 1 / components),
        state_start=np.arange(0, count + 1, components),
        transitions=tuple(np.array(matrix, np.float64) for matrix in topologies.values()),
        hmms=tuple(
            Hmm(name, tuple(range(starts[i], starts[i + 1])), i)
            for i, name in enumerate(topologies)
        ),
        names={name: i for i, name in enumerate(topologies)},
    )
