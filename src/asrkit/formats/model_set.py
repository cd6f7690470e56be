"""A model set: a few flat arrays with index tables. Tying is a shared index.

Every kind of index, from the top down:

    name        a logical model, as labels and dictionaries spell it
    hmm         a physical model: its states and its transition matrix
    state       an output distribution: a run of components
    component   a weight and a Gaussian
    gaussian    a row of `means` and a row of `variances`
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from asrkit.ragged import run_starts, take_runs


class Hmm(NamedTuple):
    name: str
    states: tuple[int, ...]  # the emitting states alone
    transitions: int


@dataclass(frozen=True, eq=False)
class ModelSet:
    """Treated as immutable: an edit returns a new set, which may share arrays with the old."""

    kind: str  # HTK's parameter kind, such as "MFCC_E_D_A"
    means: np.ndarray  # float64 (means, dimensions)
    variances: np.ndarray  # float64 (variances, dimensions)
    gaussian_mean: np.ndarray  # int64 (gaussians,)
    gaussian_variance: np.ndarray  # int64 (gaussians,)
    component_gaussian: np.ndarray  # int64 (components,)
    component_weight: np.ndarray  # float64 (components,)
    state_start: np.ndarray  # int64 (states + 1,): state s owns components [s] up to [s + 1]
    transitions: tuple[np.ndarray, ...]  # float64 (n, n) probabilities, entry and exit included
    hmms: tuple[Hmm, ...]
    names: dict[str, int]  # logical name to hmm
    variance_floor: np.ndarray | None = None  # HTK's macro varFloor1
    # (letter, index) to macro name: s state, t transitions, m gaussian, u mean, v variance
    macros: dict[tuple[str, int], str] = field(default_factory=dict)

    @property
    def dimensions(self) -> int:
        return self.means.shape[1]

    @property
    def state_count(self) -> int:
        return len(self.state_start) - 1

    @property
    def component_state(self) -> np.ndarray:
        return np.repeat(np.arange(self.state_count), np.diff(self.state_start))

    @property
    def component_mean(self) -> np.ndarray:
        """The row of `means` for each component."""
        return self.gaussian_mean[self.component_gaussian]

    @property
    def component_variance(self) -> np.ndarray:
        """The row of `variances` for each component."""
        return self.gaussian_variance[self.component_gaussian]

    def hmm(self, name: str) -> Hmm:
        return self.hmms[self.names[name]]

    @property
    def gaussian_constants(self) -> np.ndarray:
        """HTK's GCONST for each Gaussian: the log of (2 pi)^n times the determinant."""
        return np.log(2 * np.pi * self.variances).sum(axis=1)[self.gaussian_variance]

    def components_of(self, states: np.ndarray) -> np.ndarray:
        """The components of these states, one run after another."""
        return take_runs(self.state_start, states)[1]


def use_counts(models: ModelSet, *, macros_count: bool = True) -> dict[str, np.ndarray]:
    """How often each part is used, by macro letter. A part that is not in use uses nothing.

    With `macros_count`, a part with a macro name is in use even if no model reaches it.
    """
    counts: dict[str, np.ndarray] = {}

    def count(letter: str, references: Sequence[int] | np.ndarray, size: int) -> np.ndarray:
        counts[letter] = np.bincount(np.asarray(references, np.int64), minlength=size)
        return np.flatnonzero(_in_use(models, letter, counts[letter], macros_count))

    count("t", [hmm.transitions for hmm in models.hmms], len(models.transitions))
    states = count("s", [s for hmm in models.hmms for s in hmm.states], models.state_count)
    components = models.components_of(states)
    gaussians = count("m", models.component_gaussian[components], len(models.gaussian_mean))
    count("u", models.gaussian_mean[gaussians], len(models.means))
    count("v", models.gaussian_variance[gaussians], len(models.variances))
    return counts


def named(models: ModelSet, letter: str) -> list[int]:
    """The parts of one kind that have a macro name."""
    return [index for kind, index in models.macros if kind == letter]


def _in_use(models: ModelSet, letter: str, counts: np.ndarray, macros_count: bool) -> np.ndarray:
    used = counts > 0
    if macros_count:
        used[named(models, letter)] = True
    return used


def without_unused(models: ModelSet, *, keep_macros: bool) -> ModelSet:
    """Drop the parts that no physical model reaches. The rest keep their order."""
    used = {
        letter: _in_use(models, letter, counts, keep_macros)
        for letter, counts in use_counts(models, macros_count=keep_macros).items()
    }
    if all(mask.all() for mask in used.values()):
        return models
    new = {letter: np.cumsum(mask) - 1 for letter, mask in used.items()}
    state, matrix = new["s"].tolist(), new["t"].tolist()
    components = used["s"][models.component_state]
    return replace(
        models,
        means=models.means[used["u"]],
        variances=models.variances[used["v"]],
        gaussian_mean=new["u"][models.gaussian_mean[used["m"]]],
        gaussian_variance=new["v"][models.gaussian_variance[used["m"]]],
        component_gaussian=new["m"][models.component_gaussian[components]],
        component_weight=models.component_weight[components],
        state_start=run_starts(np.diff(models.state_start)[used["s"]]),
        transitions=tuple(compress(models.transitions, used["t"])),
        hmms=tuple(
            Hmm(hmm.name, tuple([state[s] for s in hmm.states]), matrix[hmm.transitions])
            for hmm in models.hmms
        ),
        macros={
            (letter, int(new[letter][index])): name
            for (letter, index), name in models.macros.items()
            if used[letter][index]
        },
    )
