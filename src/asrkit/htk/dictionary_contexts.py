"""Which model each phone of a dictionary means, by HTK's rules for contexts."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from asrkit.errors import InputError, Problem
from asrkit.formats.htk.config import HtkConfig
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.graph.contexts import across_words
from asrkit.graph.units import EMPTY, NO_OLABEL, UnitGraph
from asrkit.htk.data_files import some_of
from asrkit.lexicon.word_contexts import context_name, split_context, word_internal_lexicon

_INSIDE_WORDS = "set ALLOWXWRDEXP = F if the models' contexts end with the word"


class Contexts:
    """A phone that is in no model's context is context-free: it is no neighbour to any other."""

    def __init__(self, lexicon: Lexicon, models: Collection[str], config: HtkConfig) -> None:
        """The whole dictionary decides whether contexts are used, and whether they cross words."""
        parts = [split_context(name) for name in models]
        lefts = {left for left, _, _ in parts if left}
        rights = {right for _, _, right in parts if right}
        self._lexicon, self._models, contexts = lexicon, models, lefts | rights
        self._dependent = {centre for left, centre, right in parts if left or right}
        self._lefts = contexts if lefts and not config.flag("FORCERIGHTBI") else set()
        self._rights = contexts if rights and not config.flag("FORCELEFTBI") else set()

        forced = any(map(config.flag, ("FORCECXTEXP", "FORCELEFTBI", "FORCERIGHTBI")))
        phones = _units(lexicon)
        self._free = phones - contexts
        self._transparent = () if config.flag("CFWORDBOUNDARY", True) else self._free
        wanted = config.flag("ALLOWCXTEXP", True) and (forced or not phones.issubset(models))
        self._inside = wanted and bool(contexts)
        self._across = (
            self._inside
            and config.flag("ALLOWXWRDEXP")
            and (forced or not _units(self._inside_words(lexicon)).issubset(models))
        )

    def entries(self, words: Iterable[str]) -> Lexicon:
        """Give pronunciations in the names of models. `apply` names those that cross words."""
        wanted = {word: self._lexicon[word] for word in words if word in self._lexicon}
        return self._inside_words(wanted) if self._inside and not self._across else wanted

    def problems(self, entries: Lexicon, model_list: str) -> Iterator[Problem]:
        known = {*self._models, *(self._dependent if self._across else ())}
        users: dict[str, dict[str, None]] = {}
        for word, pronunciations in entries.items():
            for unit in (
                unit for each in pronunciations for unit in each.units if unit not in known
            ):
                users.setdefault(unit, {})[word] = None
        remedy = "add the model, or mend the dictionary"
        for unit, words in users.items():
            message = f"lacks {unit}, which is needed for {some_of([*words])}; {remedy}"
            yield Problem(message, model_list)
        for word, pronunciations in entries.items() if self._across else ():
            if any(self._free.issuperset(each.units) for each in pronunciations):
                message = f"has no phone of {word} as a context; {_INSIDE_WORDS}"
                yield Problem(message, model_list)

    def apply(self, graph: UnitGraph, model_list: str) -> UnitGraph:
        if not self._across:
            return graph
        graph = self._across_words(graph)
        if missing := sorted(set(graph.units).difference(self._models)):
            raise InputError(
                f"lacks {some_of(missing)} for contexts across words; add them with HHEd's AU,"
                f" or {_INSIDE_WORDS}",
                model_list,
            )
        return graph

    def _inside_words(self, lexicon: Lexicon) -> Lexicon:
        return word_internal_lexicon(lexicon, (), self._transparent, self._name)

    def _across_words(self, graph: UnitGraph) -> UnitGraph:
        """Contexts pass through a context-free unit, and beyond the ends there is none."""
        # Such a unit becomes an empty arc, and is noted in the output label of the state after it,
        # to which no other arc leads. Phones go by number, so that no name has a special meaning.
        free = np.array([*(unit in self._free for unit in graph.units), False])[graph.unit]
        base = len(graph.olabels) + 1
        olabels = graph.nonemitting_olabel.copy()
        olabels[graph.target[free]] += base * (graph.unit[free] + 1)
        phones = {str(number): unit for number, unit in enumerate(graph.units)}
        unit = np.where(free, EMPTY, graph.unit)
        hidden = replace(graph, units=tuple(phones), unit=unit, nonemitting_olabel=olabels)
        graph = across_words(hidden, "edge")

        noted, olabels = np.divmod(graph.nonemitting_olabel - NO_OLABEL, base)
        names = [
            self._name(phones.get(left or ""), phones[centre], phones.get(right or ""))
            for left, centre, right in map(split_context, graph.units)
        ]
        noted = noted[graph.target]
        unit = np.where(noted > 0, len(names) + noted - 1, graph.unit)
        names += phones.values()
        used, unit[unit != EMPTY] = np.unique(unit[unit != EMPTY], return_inverse=True)
        units = tuple(names[index] for index in used)
        return replace(graph, units=units, unit=unit, nonemitting_olabel=olabels + NO_OLABEL)

    def _name(self, left: str | None, centre: str, right: str | None) -> str:
        if centre not in self._dependent:
            return centre
        name = context_name(
            left if left in self._lefts else None, centre, right if right in self._rights else None
        )
        return centre if name not in self._models and centre in self._models else name


def _units(lexicon: Lexicon) -> set[str]:
    return {unit for entries in lexicon.values() for entry in entries for unit in entry.units}
