"""What an item list picks from a model set."""

from collections.abc import Iterable, Sequence

import numpy as np

from asrkit.acoustic.questions import matching
from asrkit.formats.htk.item_lists import ItemSet, Ranges
from asrkit.formats.model_set import ModelSet

_BUCKETS = 250007


def htk_order(names: Iterable[str]) -> list[str]:
    """The order in which HTK lists models, which is that of the usual base-31 string hash.

    It decides which of several identical models lends its name to the others.
    """

    def bucket(name: str) -> int:
        value = 0
        for byte in memoryview(name.encode("utf-8", "surrogateescape")).cast("b"):
            value = (31 * value + byte) % 2**32
        return value % _BUCKETS

    latest_first = list(names)[::-1]
    return sorted(latest_first, key=bucket)


def select(models: ModelSet, names: Sequence[str], items: Sequence[ItemSet]) -> list:
    """The places that the items mean (see acoustic/parts.py), each once. Mixtures count as states.

    `names` are the logical names in HTK's order. Where a tie takes the last of its items, HTK's
    choice is the last of these places.
    """
    places: list = []
    for item in items:
        found = (i for pattern in item.patterns for i in matching(pattern, names))
        hmms = list(dict.fromkeys(models.names[names[i]] for i in found))
        within = _within(models, hmms[::-1], item)
        places += reversed(dict.fromkeys(reversed(within)))
    return list(dict.fromkeys(places))


def _within(models: ModelSet, hmms: list[int], item: ItemSet) -> list:
    if item.kind in "ht":
        return hmms
    slots = [(i, p) for i in hmms for p in _offsets(item.states, 2, len(models.hmms[i].states))]
    if item.kind in "sp":
        return slots
    starts = models.state_start.tolist()
    components = [
        starts[state] + offset
        for state in (models.hmms[i].states[position] for i, position in slots)
        for offset in _offsets(item.components, 1, starts[state + 1] - starts[state])
    ]
    if item.kind == "m":
        return components
    return models.component_gaussian[np.array(components, np.int64)].tolist()


def _offsets(ranges: Ranges, first: int, count: int) -> list[int]:
    """Pick by ranges among `count` things numbered from `first`, and return offsets from 0."""
    return [i for i in range(count) if any(low <= first + i <= high for low, high in ranges)]
