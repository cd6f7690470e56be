"""Appending parts to a model set. Old indices stay valid until the set is compacted."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from asrkit.formats.model_set import ModelSet, named, use_counts
from asrkit.ragged import run_starts

Tied = dict[str, np.ndarray]
Grown = tuple[ModelSet, np.ndarray]  # the larger set, and the index of each part asked for


def tied_parts(models: ModelSet) -> Tied:
    """Tell, by macro letter, which parts are shared or named. Copies go on sharing those."""
    tied = {letter: counts > 1 for letter, counts in use_counts(models).items()}
    for letter, mask in tied.items():
        mask[named(models, letter)] = True
    return tied


def add_vectors(models: ModelSet, letter: str, rows: np.ndarray) -> Grown:
    """Append means (u) or variances (v)."""
    old = models.means if letter == "u" else models.variances
    new = np.concatenate([old, rows])
    models = replace(models, means=new) if letter == "u" else replace(models, variances=new)
    return models, np.arange(len(old), len(new))


def add_gaussians(models: ModelSet, means: np.ndarray, variances: np.ndarray) -> Grown:
    """Append Gaussians that are made of these rows."""
    grown = replace(
        models,
        gaussian_mean=np.concatenate([models.gaussian_mean, means]),
        gaussian_variance=np.concatenate([models.gaussian_variance, variances]),
    )
    return grown, len(models.gaussian_mean) + np.arange(len(means))


def add_states(
    models: ModelSet, sizes: np.ndarray, gaussians: np.ndarray, weights: np.ndarray
) -> Grown:
    grown = replace(
        models,
        component_gaussian=np.concatenate([models.component_gaussian, gaussians]),
        component_weight=np.concatenate([models.component_weight, weights]),
        state_start=run_starts(np.concatenate([np.diff(models.state_start), sizes])),
    )
    return grown, models.state_count + np.arange(len(sizes))


def add_estimated_gaussians(models: ModelSet, means: np.ndarray, variances: np.ndarray) -> Grown:
    """Append Gaussians with these values."""
    models, mean_rows = add_vectors(models, "u", means)
    models, variance_rows = add_vectors(models, "v", variances)
    return add_gaussians(models, mean_rows, variance_rows)


def copy_parts(models: ModelSet, letter: str, parts: np.ndarray, tied: Tied) -> Grown:
    """Append a copy of each part, and of all that is below it and not tied."""
    if letter == "t":
        matrices = models.transitions + tuple(models.transitions[i].copy() for i in parts)
        copies = np.arange(len(models.transitions), len(matrices))
        return replace(models, transitions=matrices), copies
    if letter == "s":
        components = models.components_of(parts)
        sizes, weights = np.diff(models.state_start)[parts], models.component_weight[components]
        models, gaussians = copy_untied(models, "m", models.component_gaussian[components], tied)
        return add_states(models, sizes, gaussians, weights)
    if letter == "m":
        models, means = copy_untied(models, "u", models.gaussian_mean[parts], tied)
        models, variances = copy_untied(models, "v", models.gaussian_variance[parts], tied)
        return add_gaussians(models, means, variances)
    return add_vectors(models, letter, (models.means if letter == "u" else models.variances)[parts])


def copy_untied(models: ModelSet, letter: str, parts: np.ndarray, tied: Tied) -> Grown:
    """Like `copy_parts`, but a tied part stands for its own copy."""
    result, loose = parts.copy(), ~tied[letter][parts]
    models, result[loose] = copy_parts(models, letter, parts[loose], tied)
    return models, result


# A place is where a part is used. For a state it is (hmm, position); for transitions, an hmm;
# for a Gaussian, a component; for a mean or a variance, a Gaussian.
_TABLES = {"m": "component_gaussian", "u": "gaussian_mean", "v": "gaussian_variance"}


def parts_at(models: ModelSet, letter: str, places: Sequence) -> np.ndarray:
    if letter == "s":
        return np.array([models.hmms[hmm].states[position] for hmm, position in places], np.int64)
    if letter == "t":
        return np.array([models.hmms[hmm].transitions for hmm in places], np.int64)
    return getattr(models, _TABLES[letter])[list(places)]


def put_parts(models: ModelSet, letter: str, places: Sequence, parts: Iterable[int]) -> ModelSet:
    if letter in _TABLES:
        table = getattr(models, _TABLES[letter]).copy()
        table[list(places)] = list(parts)
        return replace(models, **{_TABLES[letter]: table})
    hmms = list(models.hmms)
    for place, part in zip(places, map(int, parts), strict=True):
        if letter == "t":
            hmms[place] = hmms[place]._replace(transitions=part)
        else:
            hmm, position = place
            old = hmms[hmm].states
            hmms[hmm] = hmms[hmm]._replace(states=(*old[:position], part, *old[position + 1 :]))
    return replace(models, hmms=tuple(hmms))
