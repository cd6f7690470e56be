"""Context-dependent models whose states are the leaves of decision trees."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

import numpy as np

from asrkit.acoustic.gmm.clustering import Floor, mean_and_variance, pack_moments, relative_floor
from asrkit.acoustic.parts import add_estimated_gaussians, add_states, copy_parts, tied_parts
from asrkit.acoustic.questions import answers, base_phone
from asrkit.acoustic.trees import GrownTree, Limits, Root, find_leaves, grow_trees
from asrkit.acoustic.tying import name_parts, with_names
from asrkit.errors import InputError
from asrkit.formats.htk.model_edits import Question, add_question
from asrkit.formats.htk.trees import Tree, Trees
from asrkit.formats.model_set import Hmm, ModelSet, use_counts, without_unused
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
    return add_contexts(_with_leaves(monophones, grown, floor), trees, wanted), trees


def _phones_in_context(monophones: ModelSet, names: Iterable[str]) -> list[str]:
    bases = {base_phone(name) for name in names if name not in monophones.names}
    _refuse_unknown(bases - monophones.names.keys())
    return [phone for phone in monophones.names if phone in bases]


def _refuse_unknown(phones: Iterable[str]) -> None:
    if unknown := sorted(phones):
        raise InputError(
            f"there is no model for the phones {', '.join(unknown)}; use only phones that were"
            " trained, and keep - and + out of their names"
        )


def _by_phone(names: Sequence[str], phones: Container[str]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for i, name in enumerate(names):
        groups.setdefault(base_phone(name, phones), []).append(i)
    return groups


def _roots(
    monophones: ModelSet,
    phones: list[str],
    names: Sequence[str],
    moments: np.ndarray,
    answered: np.ndarray,
) -> dict[tuple[str, int], Root]:
    groups = _by_phone(names, monophones.names)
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


def add_contexts(models: ModelSet, trees: Trees, wanted: Sequence[str]) -> ModelSet:
    """Add each wanted name that the set lacks. Names with the same states share one model."""
    hmms, names = list(models.hmms), dict(models.names)
    existing = {hmm[1:]: i for i, hmm in reversed(list(enumerate(hmms)))}
    for name, parts in parts_by_trees(models, trees, wanted).items():
        names[name] = existing.setdefault(parts, len(hmms))
        if names[name] == len(hmms):
            hmms.append(Hmm(name, *parts))
    return without_unused(replace(models, hmms=tuple(hmms), names=names), keep_macros=True)


def parts_by_trees(
    models: ModelSet, trees: Trees, wanted: Sequence[str]
) -> dict[str, tuple[tuple[int, ...], int]]:
    """The states and the transitions for each wanted name that the set lacks.

    A phone that has no trees stands for itself in every context.
    """
    new = [name for name in dict.fromkeys(wanted) if name not in models.names]
    rooted = {phone for phone, _ in trees.trees}
    groups = _by_phone(new, rooted)
    macros = {(letter, name): index for (letter, index), name in models.macros.items()}
    matrices = _transitions(models, macros, rooted)
    _refuse_unknown(p for p in groups if p not in (matrices if p in rooted else models.names))
    used = {n.question for t in trees.trees.values() if not isinstance(t, str) for n in t}
    columns = {name: i for i, name in enumerate(sorted(used))}
    answered = answers([trees.questions[name] for name in columns], new)
    found: dict[int, tuple[tuple[int, ...], int]] = {}
    for phone, members in groups.items():
        if phone not in rooted:
            found |= dict.fromkeys(members, models.hmm(phone)[1:])
            continue
        own, matrix = answered[members], matrices[phone]
        states = [
            _states(_tree(trees, phone, number), own, columns, macros).tolist()
            for number in range(2, len(models.transitions[matrix]))
        ]
        found |= {
            i: (row, matrix) for i, row in zip(members, zip(*states, strict=True), strict=True)
        }
    return {name: found[i] for i, name in enumerate(new)}


def _transitions(
    models: ModelSet, macros: dict[tuple[str, str], int], phones: set[str]
) -> dict[str, int]:
    """For each phone, the transitions of its first model, or else the macro T_phone."""
    matrices = {
        phone: macros["t", f"T_{phone}"] for phone in phones if ("t", f"T_{phone}") in macros
    }
    for name, hmm in reversed(models.names.items()):
        matrices[base_phone(name, phones)] = models.hmms[hmm].transitions
    return matrices


def _tree(trees: Trees, phone: str, number: int) -> Tree:
    if (phone, number) not in trees.trees:
        raise InputError(f"there is no tree for state {number} of {phone}; each state needs one")
    return trees.trees[phone, number]


def _states(
    tree: Tree, answered: np.ndarray, columns: dict[str, int], macros: dict[tuple[str, str], int]
) -> np.ndarray:
    states = np.empty(len(answered), np.int64)
    for leaf, rows in find_leaves(tree, answered, columns):
        if ("s", leaf) in macros:
            states[rows] = macros["s", leaf]
        elif len(rows):
            message = f'the trees lead to the state ~s "{leaf}", which the models lack'
            raise InputError(f"{message}; use the trees that were grown with these models")
    return states
