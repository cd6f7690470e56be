"""Growing decision trees that pool states by their contexts, and looking contexts up in them."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.gmm.clustering import Floor, log_likelihood
from asrkit.formats.htk.trees import Node, Tree


class Limits(NamedTuple):
    min_gain: float  # in log-likelihood, for a split to be made and for two leaves to stay apart
    min_occupancy: float  # frames on each side of a split
    variance_floor: Floor
    max_leaves: int | None = None  # over all the trees, each of which has at least one
    merge_leaves: bool = True


class Root(NamedTuple):
    """The items of one tree."""

    prefix: str  # Leaves are named by this and a number from 1.
    moments: np.ndarray  # (items, statistics), as `pack_moments` makes them
    answers: np.ndarray  # bool (items, questions)


class GrownTree(NamedTuple):
    tree: Tree
    leaves: list[str]
    moments: np.ndarray  # (leaves, statistics)
    item_leaf: np.ndarray  # (items,)


@dataclass(eq=False)
class _Cluster:
    items: np.ndarray
    question: int = -1
    branches: list["_Cluster"] = field(default_factory=list)  # no, then yes


def grow_trees(roots: Sequence[Root], questions: Sequence[str], limits: Limits) -> list[GrownTree]:
    """Make the split that gains most, in whichever tree, for as long as the limits allow."""
    tops = [_Cluster(np.arange(len(root.moments))) for root in roots]
    splits: list[list[_Cluster]] = [[] for _ in roots]
    queue: list[tuple[float, int, int, _Cluster]] = []
    arrival = count()

    def offer(tree: int, cluster: _Cluster) -> None:
        gain, cluster.question = _best_split(roots[tree], cluster.items, limits)
        if gain > limits.min_gain:
            heapq.heappush(queue, (-gain, next(arrival), tree, cluster))

    for tree, top in enumerate(tops):
        offer(tree, top)
    leaves = len(roots)
    while queue and (limits.max_leaves is None or leaves < limits.max_leaves):
        _, _, tree, cluster = heapq.heappop(queue)
        yes = roots[tree].answers[cluster.items, cluster.question]
        cluster.branches = [_Cluster(cluster.items[~yes]), _Cluster(cluster.items[yes])]
        splits[tree].append(cluster)
        leaves += 1
        for branch in cluster.branches:
            offer(tree, branch)
    return [_finish(*each, questions, limits) for each in zip(roots, tops, splits, strict=True)]


def _best_split(root: Root, items: np.ndarray, limits: Limits) -> tuple[float, int]:
    moments, least = root.moments[items], max(limits.min_occupancy, 1e-6)
    total = moments.sum(axis=0)
    if len(items) < 2 or total[0] < 2 * least:
        return -np.inf, -1
    asked = root.answers[items].astype(np.float64)
    frames = moments[:, 0] @ asked
    allowed = np.flatnonzero((frames >= least) & (total[0] - frames >= least))
    if not len(allowed):
        return -np.inf, -1
    yes = asked[:, allowed].T @ moments
    scores = log_likelihood(np.stack([yes, total - yes]), limits.variance_floor).sum(axis=0)
    # Of questions that part the items alike, rounding must not choose: the first one wins.
    best = np.argmax(scores >= scores.max() - 1e-8 * total[0])
    return float(scores[best] - log_likelihood(total, limits.variance_floor)), int(allowed[best])


def _finish(
    root: Root, top: _Cluster, splits: list[_Cluster], questions: Sequence[str], limits: Limits
) -> GrownTree:
    ends = _ends(top)
    moments = np.array([root.moments[end.items].sum(axis=0) for end in ends])
    groups = _merged(moments, limits) if limits.merge_leaves else np.arange(len(ends))
    leaves = [f"{root.prefix}{number}" for number in range(1, groups.max() + 2)]
    pooled = np.zeros((len(leaves), moments.shape[1]))
    np.add.at(pooled, groups, moments)
    item_leaf = np.empty(len(root.moments), np.int64)
    branch: dict[_Cluster, int | str] = {cluster: i for i, cluster in enumerate(splits)}
    for end, group in zip(ends, groups, strict=True):
        item_leaf[end.items], branch[end] = group, leaves[group]
    nodes = tuple(
        Node(questions[cluster.question], branch[cluster.branches[0]], branch[cluster.branches[1]])
        for cluster in splits
    )
    return GrownTree(nodes or leaves[0], leaves, pooled, item_leaf)


def _ends(top: _Cluster) -> list[_Cluster]:
    """The clusters that were not split, with "no" ahead of "yes"."""
    ends, stack = [], [top]
    while stack:
        cluster = stack.pop()
        stack += cluster.branches[::-1]
        if not cluster.branches:
            ends.append(cluster)
    return ends


def _merged(moments: np.ndarray, limits: Limits) -> np.ndarray:
    """Number the leaves so that pairs which differ by less than a split must gain are one.

    As in HTK, each leaf from the last takes in at most one earlier leaf: the closest.
    """
    own = log_likelihood(moments, limits.variance_floor)
    groups = np.arange(len(moments))
    for leaf in range(len(moments) - 1, 0, -1):
        free = np.flatnonzero(groups[:leaf] == np.arange(leaf))
        if groups[leaf] == leaf and len(free):
            merged = log_likelihood(moments[free] + moments[leaf], limits.variance_floor)
            losses = own[free] + own[leaf] - merged
            if losses.min() < limits.min_gain:
                groups[free[losses.argmin()]] = leaf
    return np.unique(groups, return_inverse=True)[1]


def find_leaves(
    tree: Tree, answers: np.ndarray, columns: dict[str, int]
) -> list[tuple[str, np.ndarray]]:
    """Each leaf that rows of `answers` reach, with those rows. `columns` is by question name."""
    everyone = np.arange(len(answers))
    if isinstance(tree, str):
        return [(tree, everyone)]
    reached, leaves = {0: everyone}, []
    for index, node in enumerate(tree):
        if (rows := reached.pop(index, None)) is None:
            continue
        yes = answers[rows, columns[node.question]]
        for branch, chosen in ((node.no, rows[~yes]), (node.yes, rows[yes])):
            if not len(chosen):
                continue
            if isinstance(branch, str):
                leaves.append((branch, chosen))
            else:
                reached[branch] = chosen
    return leaves
