"""The arcs between the places of a state graph, and their layout for the kernels."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asrkit.kernels.forward_backward import Arrivals, Counts
from asrkit.kernels.lanes import LANES, aligned
from asrkit.kernels.search import DEAD, Graph
from asrkit.ragged import group, take_runs

_BYPASS_ROUNDS = 4  # a longer chain of junctions is rare, and stays as it is


class Arcs(NamedTuple):
    source: np.ndarray  # places
    target: np.ndarray
    weight: np.ndarray  # float32


class Bypasses(NamedTuple):
    arcs: Arcs  # the old ones, then those that each round added
    replaced: np.ndarray  # bool (arcs,)
    rounds: list[tuple[np.ndarray, np.ndarray]]  # the two arcs that each new one joins

    def old_counts(self, counts: np.ndarray) -> np.ndarray:
        """How often each old arc was used, given a count for every arc."""
        for first, second in reversed(self.rounds):
            counts, joined = np.split(counts, [len(counts) - len(first)])
            np.add.at(counts, first, joined)
            np.add.at(counts, second, joined)
        return counts


def bypass(arcs: Arcs, passable: np.ndarray) -> Bypasses:
    """Lead arcs round each `passable` place, where that makes no more of them.

    Paths through junctions are followed one by one, and those within a block all at once.
    """
    near = np.flatnonzero(passable[arcs.source] | passable[arcs.target])
    own = Arcs(*(column[near] for column in arcs))
    added, rounds, total = [arcs], [], len(arcs.source)
    for _ in range(_BYPASS_ROUNDS):
        into = np.bincount(own.target, minlength=len(passable))
        out_of = np.bincount(own.source, minlength=len(passable))
        chosen = passable & (into * out_of <= into + out_of) & (into > 0) & (out_of > 0)
        chosen[own.target[chosen[own.source]]] = False
        entering, leaving = np.flatnonzero(chosen[own.target]), np.flatnonzero(chosen[own.source])
        if not len(entering):
            break
        order, starts = group(own.source[leaving], len(passable))
        owner, member = take_runs(starts, own.target[entering])
        first, second = entering[owner], leaving[order[member]]
        new = Arcs(own.source[first], own.target[second], own.weight[first] + own.weight[second])
        added.append(new)
        rounds.append((near[first], near[second]))
        stays = ~(chosen[own.source] | chosen[own.target])
        near = np.concatenate([near[stays], total + np.arange(len(first))])
        own = Arcs(*(np.concatenate([a[stays], b]) for a, b in zip(own, new, strict=True)))
        total += len(first)
    replaced = np.zeros(total, bool)
    for first, second in rounds:
        replaced[first] = replaced[second] = True
    return Bypasses(Arcs(*map(np.concatenate, zip(*added, strict=True))), replaced, rounds)


@dataclass(frozen=True, eq=False)
class Layout:
    """Which arcs are loops, steps, jumps and links: see `kernels.search`."""

    arcs: Arcs
    inner: np.ndarray  # (3, nodes): the arc of each kind into each node; -1 for none
    links: np.ndarray
    places: int

    @classmethod
    def of(cls, arcs: Arcs, unused: np.ndarray, nodes: int, places: int) -> "Layout":
        source, target, _ = arcs
        within = np.flatnonzero(((source ^ target) < LANES) & (target < nodes) & ~unused)
        ends = target[within]
        kind = np.minimum((ends - source[within]).view(np.uint64), 2).view(np.int64)
        inner = np.full((3, nodes), -1)
        inner.ravel()[kind * nodes + ends] = within  # of several, one stays
        jumps = inner[2, inner[2] >= 0]
        leaving = np.empty(nodes, np.int64)
        leaving[source[jumps]] = jumps
        inner[2, target[jumps[leaving[source[jumps]] != jumps]]] = -1
        taken = np.append(unused, True)
        taken[inner] = True
        return cls(arcs, inner, np.flatnonzero(~taken), places)

    def forward(self, node_state: np.ndarray, marked: np.ndarray) -> Graph:
        """`marked` tells of each junction."""
        source, target, weight = self.arcs
        nodes = self.inner.shape[1]
        order, start = group(source[self.links], self.places)
        links = self.links[order]
        node_row = np.zeros(nodes, np.uint32)
        node_row[: len(node_state)] = node_state * LANES
        linked = np.zeros((2, self.places), bool)
        to_mark = np.concatenate([np.zeros(nodes, np.uint8), marked])[target[links]]
        linked[to_mark, source[links]] = True
        linked_lanes = np.packbits(linked[:, :nodes], axis=1, bitorder="little").view("<u2")
        inner = _by_block(np.append(weight, DEAD)[self.inner])
        return Graph(
            node_row=node_row,
            inner=aligned(inner.shape, inner),
            jump_source=(self._jump_source % LANES).astype(np.uint8),
            linked_lanes=linked_lanes.T.copy(),
            link_start=start.astype(np.uint32),
            link_target=target[links].astype(np.uint32),
            link_weight=weight[links],
            marked=marked.view(np.uint8),
        )

    def arrivals(self) -> Arrivals:
        links, start = self._links_by_target
        jump_target = np.empty(len(self._jump_source), np.uint8)
        jump_target[self._jump_source] = np.arange(len(jump_target)) % LANES
        source = self.arcs.source[links].astype(np.uint32)
        return Arrivals(jump_target, start.astype(np.uint32), source, self.arcs.weight[links])

    def arc_counts(self, counts: Counts) -> np.ndarray:
        by_arc = np.zeros(len(self.arcs.source) + 1)
        by_arc[_by_block(self.inner)] = counts.inner
        by_arc[self._links_by_target[0]] = counts.links
        return by_arc[:-1]

    @cached_property
    def _links_by_target(self) -> tuple[np.ndarray, np.ndarray]:
        order, start = group(self.arcs.target[self.links], self.places)
        return self.links[order], start

    @cached_property
    def _jump_source(self) -> np.ndarray:
        """Nodes that no jump enters are paired with those that none leaves."""
        entered = self.inner[2] >= 0
        source, free = np.empty(len(entered), np.int64), np.ones(len(entered), bool)
        source[entered] = self.arcs.source[self.inner[2, entered]]
        free[source[entered]] = False
        source[~entered] = np.flatnonzero(free)
        return source


def _by_block(by_kind: np.ndarray) -> np.ndarray:
    return by_kind.reshape(3, -1, LANES).swapaxes(0, 1)
