"""Context-dependent models whose states are the leaves of decision trees."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from asrkit.acoustic.context_lookup import ContextLookup, by_phone, refuse_unknown
from asrkit.acoustic.gmm.clustering import Floor, mean_and_variance, pack_moments, relative_floor
from asrkit.acoustic.parts import add_estimated_gaussians, add_states, copy_parts, tied_parts
from asrkit.acoustic.questions import answers, base_phone
from asrkit.acoustic.trees import GrownTree, Limits, Root, grow_trees
from asrkit.acoustic.tying import name_parts, with_names
from asrkit.formats.htk.model_edits import Question, add_question
from asrkit.formats.htk.trees import Trees
from asrkit.formats.model_set import ModelSet, use_counts
from asrkit.ragged import run_starts

_FEWEST_FRAMES = 3  # With fewer in a whole tree, the monophone's state is the better estimate.


def tie_by_trees(
    monophones: ModelSet,
    names: Sequence[str],
    counts: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
    questions: Sequence[Question],
    wanted: Sequence[str],
    *,
    min_occupancy: float,
    min_gain: float,
    max_states: int | None = None,
) -> tuple[ModelSet, Trees]:
    """Grow a tree for each phone and state, and build the `wanted` models from the leaves.

    The moments have a row for each emitting state of each of `names`, in order. Phones that never
    have a context keep their models. Leaves are state macros, and stay in the set even if nothing
    wanted uses them: `add_contexts` finds them by name.
    """
    asked: dict[str, Question] = {}
    for question in questions:
        add_question(asked, question)
    moments = pack_moments(counts, sums, squares)
    floor = monophones.variance_floor
    floor = relative_floor(moments) if floor is None else floor
    phones = _phones_in_context(monophones, [*names, *wanted])
    roots = _roots(monophones, phones, names, moments, answers(list(asked.values()), names))
    limits = Limits(min_gain, min_occupancy, floor, max_states)
    grown = dict(zip(roots, grow_trees(list(roots.values()), list(asked), limits), strict=True))
    trees = Trees(asked, {key: each.tree for key, each in grown.items()})
    return ContextLookup(_with_leaves(monophones, grown, floor), trees).with_contexts(wanted), trees


def _phones_in_context(monophones: ModelSet, names: Iterable[str]) -> list[str]:
    bases = {base_phone(name) for name in names if name not in monophones.names}
    refuse_unknown(bases - monophones.names.keys())
    return [phone for phone in monophones.names if phone in bases]


def _roots(
    monophones: ModelSet,
    phones: list[str],
    names: Sequence[str],
    moments: np.ndarray,
    answered: np.ndarray,
) -> dict[tuple[str, int], Root]:
    groups = by_phone(names, monophones.names)
    sizes = np.zeros(len(names), np.int64)
    for phone, members in groups.items():
        sizes[members] = len(monophones.hmm(phone).states)
    starts = run_starts(sizes)
    if starts[-1] != len(moments):
        raise ValueError(f"the names have {starts[-1]} states, but the moments {len(moments)} rows")
    roots = {}
    for phone in phones:
        members = groups.get(phone, [])
        own = answered[members]
        for position in range(len(monophones.hmm(phone).states)):
            rows = moments[starts[members] + position]
            roots[phone, position + 2] = Root(f"{phone}_s{position + 2}_", rows, own)
    return roots


def add_leaves(
    models: ModelSet, leaves: Sequence[str], moments: np.ndarray, floor: Floor
) -> tuple[ModelSet, np.ndarray]:
    """Append a named state of one Gaussian for each row of moments."""
    means, variances = mean_and_variance(moments)
    models, gaussians = add_estimated_gaussians(models, means, np.maximum(variances, floor))
    ones = np.ones(len(leaves), np.int64)
    models, states = add_states(models, ones, gaussians, ones.astype(np.float64))
    return name_parts(models, "s", dict(zip(states.tolist(), leaves, strict=True))), states


def _with_leaves(
    monophones: ModelSet, grown: dict[tuple[str, int], GrownTree], floor: Floor
) -> ModelSet:
    """The monophones that have no trees; the leaves and transitions of those that have."""
    trained, sources = [], {}
    for (phone, number), tree in grown.items():
        if len(tree.leaves) > 1 or tree.moments[0, 0] >= _FEWEST_FRAMES:
            trained.append(tree)
        else:
            sources[tree.leaves[0]] = monophones.hmm(phone).states[number - 2]
    phones = list(dict.fromkeys(phone for phone, _ in grown))
    models, tied = monophones, tied_parts(monophones)
    models, states = copy_parts(models, "s", np.array(list(sources.values()), np.int64), tied)
    matrices = np.array([monophones.hmm(phone).transitions for phone in phones], np.int64)
    models, matrices = copy_parts(models, "t", matrices, tied)
    kept = {name: hmm for name, hmm in monophones.names.items() if name not in phones}
    models = _without_other_models(models, kept)
    models = name_parts(models, "s", dict(zip(states.tolist(), sources, strict=True)))
    models = name_parts(
        models, "t", {int(i): f"T_{p}" for i, p in zip(matrices, phones, strict=True)}
    )
    if not trained:
        return models
    leaves = [leaf for tree in trained for leaf in tree.leaves]
    return add_leaves(models, leaves, np.concatenate([tree.moments for tree in trained]), floor)[0]


def _without_other_models(models: ModelSet, names: dict[str, int]) -> ModelSet:
    """Parts keep their indices, but lose their macro names unless these models use them."""
    models = with_names(models, names)
    counts = use_counts(models, macros_count=False)
    macros = {key: name for key, name in models.macros.items() if counts[key[0]][key[1]]}
    return replace(models, macros=macros)
