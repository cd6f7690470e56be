"""The states that decision trees give to a phone in any context."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

import numpy as np

from asrkit.acoustic.questions import answers, base_phone
from asrkit.acoustic.trees import find_leaves
from asrkit.errors import InputError
from asrkit.formats.htk.trees import Trees
from asrkit.formats.model_set import Hmm, ModelSet, without_unused

Parts = tuple[tuple[int, ...], int]  # the states of a model, and its transitions


class ContextLookup:
    """A phone that has no trees stands for itself in every context."""

    def __init__(self, models: ModelSet, trees: Trees) -> None:
        self._models, self._trees = models, trees
        self._rooted = {phone for phone, _ in trees.trees}
        self._macros = {(letter, name): index for (letter, index), name in models.macros.items()}
        used = {n.question for t in trees.trees.values() if not isinstance(t, str) for n in t}
        self._columns = {name: i for i, name in enumerate(sorted(used))}
        # A phone has the transitions of its first model, or else the macro T_phone.
        self._matrices = {
            phone: self._macros[key]
            for phone in self._rooted
            if (key := ("t", f"T_{phone}")) in self._macros
        }
        for name, hmm in reversed(models.names.items()):
            self._matrices[base_phone(name, self._rooted)] = models.hmms[hmm].transitions

    def parts(self, wanted: Sequence[str]) -> dict[str, Parts]:
        """For each wanted name that the set lacks."""
        models, rooted = self._models, self._rooted
        new = [name for name in dict.fromkeys(wanted) if name not in models.names]
        groups = by_phone(new, rooted)
        refuse_unknown(
            p for p in groups if p not in (self._matrices if p in rooted else models.names)
        )
        answered = answers([self._trees.questions[name] for name in self._columns], new)
        found: dict[int, Parts] = {}
        for phone, members in groups.items():
            if phone not in rooted:
                found |= dict.fromkeys(members, models.hmm(phone)[1:])
                continue
            own, matrix = answered[members], self._matrices[phone]
            numbers = range(2, len(models.transitions[matrix]))
            rows = zip(*(self._states(phone, number, own) for number in numbers), strict=True)
            found |= {i: (row, matrix) for i, row in zip(members, rows, strict=True)}
        return {name: found[i] for i, name in enumerate(new)}

    def with_contexts(self, wanted: Sequence[str]) -> ModelSet:
        """Add each wanted name that the set lacks. Names with the same states share one model."""
        hmms, names = list(self._models.hmms), dict(self._models.names)
        existing = {hmm[1:]: i for i, hmm in reversed(list(enumerate(hmms)))}
        for name, parts in self.parts(wanted).items():
            names[name] = existing.setdefault(parts, len(hmms))
            if names[name] == len(hmms):
                hmms.append(Hmm(name, *parts))
        models = replace(self._models, hmms=tuple(hmms), names=names)
        return without_unused(models, keep_macros=True)

    def only(self, wanted: Sequence[str]) -> ModelSet:
        """The wanted models alone, in a time that does not grow with the set."""
        new = self.parts(wanted)
        hmms = [Hmm(name, *new[name]) if name in new else self._models.hmm(name) for name in wanted]
        names = {name: i for i, name in enumerate(wanted)}
        return replace(self._models, hmms=tuple(hmms), names=names)

    def _states(self, phone: str, number: int, answered: np.ndarray) -> list[int]:
        if (tree := self._trees.trees.get((phone, number))) is None:
            raise InputError(
                f"there is no tree for state {number} of {phone}; each state needs one"
            )
        states = np.empty(len(answered), np.int64)
        for leaf, rows in find_leaves(tree, answered, self._columns):
            if ("s", leaf) not in self._macros:
                message = f'the trees lead to the state ~s "{leaf}", which the models lack'
                raise InputError(f"{message}; use the trees that were grown with these models")
            states[rows] = self._macros["s", leaf]
        return states.tolist()


def by_phone(names: Sequence[str], phones: Container[str]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for i, name in enumerate(names):
        groups.setdefault(base_phone(name, phones), []).append(i)
    return groups


def refuse_unknown(phones: Iterable[str]) -> None:
    if unknown := sorted(phones):
        raise InputError(
            f"there is no model for the phones {', '.join(unknown)}; use only phones that were"
            " trained, and keep - and + out of their names"
        )
