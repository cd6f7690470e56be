"""Edits of a transition matrix. States have HTK's numbers: the entry state is 1."""

from dataclasses import replace

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.model_set import ModelSet


def add_transition(matrix: np.ndarray, i: int, j: int, probability: float) -> np.ndarray:
    """A copy in which i goes to j with this probability; the rest of row i is scaled to fit."""
    size = len(matrix)
    if not (1 <= i < size and 2 <= j <= size):
        raise InputError(
            f"a model of {size} states has no transition from {i} to {j}: transitions leave"
            f" states 1 to {size - 1} and enter states 2 to {size}"
        )
    if not 0 <= probability <= 1:
        raise InputError(f"a probability lies between 0 and 1, unlike {probability:g}")
    edited = matrix.copy()
    row = edited[i - 1]
    row[j - 1] = 0
    if row.any():
        row *= (1 - probability) / row.sum()
    elif probability < 1:
        raise InputError(f"state {i} leads only to {j}, so add another transition from it first")
    row[j - 1] = probability
    return edited


def remove_transition(matrix: np.ndarray, i: int, j: int) -> np.ndarray:
    return add_transition(matrix, i, j, 0.0)


def with_costly_skips(models: ModelSet, least_states: int, probability: float) -> ModelSet:
    """In each model of so many states, any one state can be jumped."""
    return replace(
        models,
        transitions=tuple(
            np.maximum(matrix, probability * _jumps(len(matrix)))
            if len(matrix) - 2 >= least_states
            else matrix
            for matrix in models.transitions
        ),
    )


def _jumps(size: int) -> np.ndarray:
    jumps = np.eye(size, k=2)
    jumps[0] = 0
    return jumps
