"""Sharing parts between models, ending it, and cloning. For `places`, see parts.py."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from asrkit.acoustic.parts import (
    add_vectors,
    copy_parts,
    copy_untied,
    parts_at,
    put_parts,
    tied_parts,
)
from asrkit.errors import InputError
from asrkit.formats.model_set import Hmm, ModelSet, use_counts, without_unused
from asrkit.ragged import run_starts


def compact(models: ModelSet) -> ModelSet:
    """Drop every model that no name means, and every part that no model uses."""
    return without_unused(with_names(models, models.names), keep_macros=False)


def with_names(models: ModelSet, names: dict[str, int]) -> ModelSet:
    """These logical names alone, and the physical models that they mean."""
    index = {old: new for new, old in enumerate(sorted(set(names.values())))}
    hmms = tuple(models.hmms[i] for i in index)
    return replace(models, hmms=hmms, names={name: index[hmm] for name, hmm in names.items()})


def tie_states(models: ModelSet, states: Iterable[int], name: str) -> ModelSet:
    """Use the broadest of these states wherever any of them was used. States are renumbered."""
    chosen = set(states)
    places = [
        (i, position)
        for i, hmm in enumerate(models.hmms)
        for position, state in enumerate(hmm.states)
        if state in chosen
    ]
    return compact(tie(models, "s", places, name))


def tie(models: ModelSet, letter: str, places: Sequence, name: str) -> ModelSet:
    """Put one part, the macro `name`, in all these places.

    It is the broadest state, the average mean, the largest variance, or else the last part.
    """
    parts = parts_at(models, letter, places)
    if letter == "t" and len({len(models.transitions[i]) for i in parts}) > 1:
        raise InputError("these models differ in their numbers of states; tie those that agree")
    if letter == "u":
        models, (part,) = add_vectors(models, "u", models.means[parts].mean(axis=0)[None])
    elif letter == "v":
        models, (part,) = add_vectors(models, "v", models.variances[parts].max(axis=0)[None])
    else:
        part = _broadest(models, parts) if letter == "s" else parts[-1]
        if (letter, part) in models.macros:  # Its other users keep the old macro.
            models, (part,) = copy_parts(models, letter, np.array([part]), tied_parts(models))
    models = put_parts(models, letter, places, [part] * len(places))
    return name_parts(forget_unused_macros(models, letter, parts), letter, {int(part): name})


def tie_models(models: ModelSet, hmms: Sequence[int], name: str) -> ModelSet:
    """The first of these physical models stands for them all, as `name`."""
    chosen, survivor = set(hmms), hmms[0]
    if any(hmm.name == name and i not in chosen for i, hmm in enumerate(models.hmms)):
        raise InputError(f"another model is named {name} already; choose another name")
    renamed = [h._replace(name=name) if i == survivor else h for i, h in enumerate(models.hmms)]
    names = {logical: survivor if i in chosen else i for logical, i in models.names.items()}
    return with_names(replace(models, hmms=tuple(renamed)), names)


def _broadest(models: ModelSet, states: np.ndarray) -> int:
    gaussians = models.component_gaussian[models.components_of(states)]
    logs = np.log(2 * np.pi * models.variances[models.gaussian_variance[gaussians]]).sum(axis=1)
    totals = np.add.reduceat(logs, run_starts(np.diff(models.state_start)[states])[:-1])
    return int(states[::-1][np.argmax(totals[::-1])])


def name_parts(models: ModelSet, letter: str, names: dict[int, str]) -> ModelSet:
    taken = {name for (kind, _), name in models.macros.items() if kind == letter}
    if clashes := sorted(taken.intersection(names.values())):
        raise InputError(f'the macro ~{letter} "{clashes[0]}" exists already; choose another name')
    added = {(letter, part): name for part, name in names.items()}
    return replace(models, macros=models.macros | added)


def forget_unused_macros(models: ModelSet, letter: str, parts: np.ndarray) -> ModelSet:
    """Take the name from each of these parts that nothing uses any more."""
    keys = {(letter, part) for part in parts.tolist()} & models.macros.keys()
    if not keys:
        return models
    counts = use_counts(models)[letter]
    macros = {key: name for key, name in models.macros.items() if key not in keys or counts[key[1]]}
    return replace(models, macros=macros)


def untie(models: ModelSet, letter: str, places: Sequence) -> ModelSet:
    """Give each place a copy of its own."""
    parts = parts_at(models, letter, places)
    models, copies = copy_parts(models, letter, parts, tied_parts(models))
    return forget_unused_macros(put_parts(models, letter, places, copies), letter, parts)


def clone(models: ModelSet, sources: dict[str, str], share_transitions: bool) -> ModelSet:
    """A set of the new names alone, each a copy of its source. Tied parts stay tied."""
    originals = [models.hmm(source) for source in sources.values()]
    tied = tied_parts(models)
    states = np.array([state for hmm in originals for state in hmm.states], np.int64)
    models, states = copy_untied(models, "s", states, tied)
    matrices = np.array([hmm.transitions for hmm in originals], np.int64)
    if not share_transitions:
        models, matrices = copy_untied(models, "t", matrices, tied)
    starts = run_starts([len(hmm.states) for hmm in originals])
    hmms = tuple(
        Hmm(name, tuple(states[starts[i] : starts[i + 1]].tolist()), int(matrices[i]))
        for i, name in enumerate(sources)
    )
    return compact(replace(models, hmms=hmms, names={name: i for i, name in enumerate(sources)}))


def merge_identical(models: ModelSet, order: Iterable[int] | None = None) -> ModelSet:
    """Models made of the very same parts become one: the first of them, or the first in `order`."""
    columns = (models.component_weight, models.component_mean, models.component_variance)
    components = list(zip(*(column.tolist() for column in columns), strict=True))
    states = [tuple(components[a:b]) for a, b in pairwise(models.state_start.tolist())]
    first: dict[tuple, int] = {}
    merged = {}
    for i in range(len(models.hmms)) if order is None else order:
        hmm = models.hmms[i]
        merged[i] = first.setdefault((hmm.transitions, *(states[s] for s in hmm.states)), i)
    return with_names(models, {name: merged[hmm] for name, hmm in models.names.items()})
