"""The commands of an HHEd script, each a method of the editor."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from asrkit.acoustic import tying
from asrkit.acoustic.context_lookup import ContextLookup
from asrkit.acoustic.context_tying import add_leaves
from asrkit.acoustic.gmm import mixtures
from asrkit.acoustic.gmm.clustering import LEAST_VARIANCE, weighted_moments
from asrkit.acoustic.parts import parts_at, put_parts
from asrkit.acoustic.questions import answers, base_phone
from asrkit.acoustic.state_clusters import cluster_states, state_distances
from asrkit.acoustic.transitions import add_transition, remove_transition
from asrkit.acoustic.trees import Limits, Root, grow_trees
from asrkit.errors import InputError, Problem
from asrkit.formats.htk.config import HtkConfig
from asrkit.formats.htk.hmmdefs.parsing import MAX_COMPONENTS
from asrkit.formats.htk.item_lists import ITEM_KINDS, ItemSet
from asrkit.formats.htk.lists import write_model_list
from asrkit.formats.htk.model_edits import Edit, Growth, add_question, as_question
from asrkit.formats.htk.occupancies import Occupancy, read_occupancies
from asrkit.formats.htk.trees import Trees, read_trees, write_trees
from asrkit.formats.model_set import Hmm, ModelSet, without_unused
from asrkit.htk.arguments import warn
from asrkit.htk.items import htk_order, select
from asrkit.htk.model_files import read_nonempty_list

MAX_VALUES = 200_000_000  # in the means of a set that MU makes

Items = Sequence[ItemSet]


class _NoItemsError(Exception):
    """An item list matches nothing. As in HTK, that is worth a warning and no more."""


class Editor:
    def __init__(self, models: ModelSet, config: HtkConfig, trace: int) -> None:
        self.models, self.trace = models, trace
        self.names = htk_order(models.names)
        self.trees = Trees({}, {})
        self.occupancies: dict[str, Occupancy] = {}
        floor = max(config.number("MINVAR"), LEAST_VARIANCE)
        self.limits = Limits(0, 0, floor, merge_leaves=config.flag("TREEMERGE", True))

    def apply(self, edit: Edit, script: Path) -> None:
        try:
            _COMMANDS[edit.command](self, *edit.arguments)
        except _NoItemsError as error:
            warn(Problem(f"{edit.command} does nothing: {error}", script, edit.line))
        except InputError as error:
            error.problems = [
                problem
                if problem.path
                else Problem(f"{edit.command}: {problem}", script, edit.line)
                for problem in error.problems
            ]
            raise
        if self.trace:
            sizes = f"{len(self.models.names)} logical and {len(self.models.hmms)} physical models"
            print(f"{edit.command} at line {edit.line}: {sizes}")

    def places(self, items: Items) -> list:
        if not (places := select(self.models, self.names, items)):
            raise _NoItemsError(f"its list matches no {ITEM_KINDS[items[0].kind]} in these models")
        return places

    def adopt(self, models: ModelSet) -> None:
        """Take a set whose logical names differ."""
        self.models, self.names = models, htk_order(models.names)

    def edit_transitions(self, items: Items, edit: Callable[[np.ndarray], np.ndarray]) -> None:
        matrices = list(self.models.transitions)
        for index, hmm in {self.models.hmms[i].transitions: i for i in self.places(items)}.items():
            try:
                matrices[index] = edit(matrices[index])
            except InputError as error:
                raise InputError(f"in {self.models.hmms[hmm].name}, {error}") from None
        self.models = replace(self.models, transitions=tuple(matrices))

    def add_transition(self, i: int, j: int, probability: float, items: Items) -> None:
        self.edit_transitions(items, lambda matrix: add_transition(matrix, i, j, probability))

    def remove_transition(self, i: int, j: int, items: Items) -> None:
        self.edit_transitions(items, lambda matrix: remove_transition(matrix, i, j))

    def tie(self, name: str, items: Items) -> None:
        if items[0].kind == "h":
            self.models = tying.tie_models(self.models, self.places(items), name)
        else:
            self.models = tying.tie(self.models, items[0].kind, self.places(items), name)

    def untie(self, items: Items) -> None:
        self.models = tying.untie(self.models, items[0].kind, self.places(items))

    def split(self, growth: Growth, items: Items) -> None:
        # What earlier edits left unused must not count towards the usual width of a Gaussian.
        self.models = without_unused(self.models, keep_macros=True)
        states = parts_at(self.models, "s", self.places(items))
        targets = np.zeros(self.models.state_count, np.int64)
        targets[states] = growth.components
        if growth.relative:
            targets[states] += mixtures.live_components(self.models)[states]
        values = int(targets.max()) * len(targets) * self.models.dimensions
        if not growth.components or targets.max() > MAX_COMPONENTS or values > MAX_VALUES:
            raise InputError(
                f"ask for 1 to {MAX_COMPONENTS} components, and at most {MAX_VALUES:,} for states"
                " times components times dimensions"
            )
        self.models = mixtures.split_mixtures(self.models, targets)

    def merge(self, components: int, items: Items) -> None:
        if not components:
            raise InputError("a state needs at least 1 component")
        targets = np.diff(self.models.state_start)
        targets[parts_at(self.models, "s", self.places(items))] = components
        self.models = mixtures.merge_components(self.models, targets)

    def clone(self, path: Path) -> None:
        names, known = read_nonempty_list(path), self.models.names
        sources = {name: base_phone(name, known) for name in names.values()}
        if absent := sorted(set(sources.values()) - known.keys()):
            raise InputError(f"there is no model to clone for {', '.join(absent)}", path)
        clones = tying.clone(self.models, sources, share_transitions=False)
        self.adopt(replace(clones, names={a: clones.names[b] for a, b in names.items()}))

    def compact(self, path: Path) -> None:
        index = {hmm.name: i for i, hmm in enumerate(self.models.hmms)}
        models = tying.merge_identical(self.models, [index[name] for name in htk_order(index)])
        pairs = [(name, models.hmm(name).name) for name in self.names]
        write_model_list(path, dict(pairs))
        self.models = models

    def load_occupancies(self, path: Path) -> None:
        self.occupancies = read_occupancies(path)

    def set_least_occupancy(self, frames: float, path: Path | None) -> None:
        self.limits = self.limits._replace(min_occupancy=frames)
        if path:
            self.load_occupancies(path)

    def ask(self, name: str, items: Items) -> None:
        add_question(self.trees.questions, as_question(name, tuple(items)))

    def cluster_to_count(self, count: int, prefix: str, items: Items) -> None:
        if not count:
            raise InputError("there must be at least 1 cluster")
        self.cluster(count, math.inf, prefix, items)

    def cluster_to_size(self, size: float, prefix: str, items: Items) -> None:
        self.cluster(1, size, prefix, items)

    def cluster(self, count: int, size: float, prefix: str, items: Items) -> None:
        places, least = self.places(items)[::-1], self.limits.min_occupancy
        distances = state_distances(self.models, parts_at(self.models, "s", places))
        frames = self.frames(places) if least else np.zeros(len(places))
        for number, members in enumerate(cluster_states(distances, count, size, frames, least), 1):
            chosen = [places[member] for member in members]
            self.models = tying.tie(self.models, "s", chosen, f"{prefix}{number}")

    def grow_tree(self, gain: float, prefix: str, items: Items) -> None:
        places, models = self.places(items), self.models
        hmms = [models.hmms[hmm] for hmm, _ in places]
        key = self.tree_key(hmms, places)
        states = parts_at(models, "s", places)
        if (np.diff(models.state_start)[states] > 1).any() or len(set(states)) < len(states):
            raise InputError("it needs untied states of one Gaussian; put TB before TI and MU")
        gaussians = models.component_gaussian[models.state_start[states]]
        moments = weighted_moments(
            self.frames(places),
            models.means[models.gaussian_mean[gaussians]],
            models.variances[models.gaussian_variance[gaussians]],
        )
        questions = self.trees.questions
        root = Root(prefix, moments, answers(list(questions.values()), [hmm.name for hmm in hmms]))
        (grown,) = grow_trees([root], list(questions), self.limits._replace(min_gain=gain))
        models, leaves = add_leaves(models, grown.leaves, grown.moments, self.limits.variance_floor)
        models = put_parts(models, "s", places, leaves[grown.item_leaf])
        self.models = tying.forget_unused_macros(models, "s", states)
        self.trees.trees[key] = grown.tree

    def tree_key(self, hmms: list[Hmm], places: list[tuple[int, int]]) -> tuple[str, int]:
        keys = {(base_phone(h.name), p + 2) for h, (_, p) in zip(hmms, places, strict=True)}
        if len(keys) > 1:
            found = ", ".join(f"{phone}[{number}]" for phone, number in sorted(keys)[:5])
            raise InputError(f"a tree is for one state of one phone, but this list has {found}")
        return keys.pop()

    def frames(self, places: list[tuple[int, int]]) -> np.ndarray:
        if not self.occupancies:
            raise InputError("it needs the statistics of HERest -s; load them with RO or LS")
        known, hmms = self.occupancies, [self.models.hmms[hmm] for hmm, _ in places]
        if absent := [
            h.name
            for h in hmms
            if h.name not in known or len(known[h.name].states) != len(h.states)
        ]:
            message = f"the statistics lack the states of {', '.join(absent)}"
            raise InputError(f"{message}; write them with HERest -s from these models")
        frames = np.array([known[self.models.hmms[i].name].states[at] for i, at in places])
        # States that were never seen are averaged, for want of anything to weigh them by.
        return frames if frames.sum() > 1e-9 else np.full(len(hmms), 1e-12)

    def add_unseen(self, path: Path) -> None:
        wanted, models = list(read_nonempty_list(path)), self.models
        rooted = {phone for phone, _ in self.trees.trees}
        phones = {base_phone(name, rooted) for name in wanted if name not in models.names}
        if bare := sorted(phones - rooted):
            raise InputError(f"there are no trees for {', '.join(bare)}; use TB or LT first")
        taken = {hmm.name for hmm in models.hmms}
        new = ContextLookup(models, self.trees).parts(wanted)
        if clashes := sorted(taken & new.keys()):
            raise InputError(f"add these physical models to the model list: {', '.join(clashes)}")
        names = models.names | {name: i for i, name in enumerate(new, len(models.hmms))}
        hmms = models.hmms + tuple(Hmm(name, *parts) for name, parts in new.items())
        self.adopt(tying.with_names(replace(models, hmms=hmms), {n: names[n] for n in wanted}))

    def save_trees(self, path: Path) -> None:
        write_trees(path, self.trees)

    def load_trees(self, path: Path) -> None:
        loaded = read_trees(path)
        for question in loaded.questions.values():
            add_question(self.trees.questions, question)
        self.trees.trees.update(loaded.trees)

    def set_trace(self, flags: int) -> None:
        self.trace = flags

    def show(self) -> None:
        print("Summary of Current HMM Set\n")
        macros = self.models.macros
        for number, name in enumerate(self.names, 1):
            hmm = self.models.hmm(name)
            print(f"{number}.Name: {name}" + (f" [{hmm.name}]" if hmm.name != name else ""))
            parts = {f"State {i}": ("s", state) for i, state in enumerate(hmm.states, 2)}
            for label, key in (parts | {"TransP": ("t", hmm.transitions)}).items():
                if key in macros:
                    print(f"  {label}: ~{key[0]} {macros[key]}")


_COMMANDS: dict[str, Callable[..., None]] = {
    "AT": Editor.add_transition,
    "AU": Editor.add_unseen,
    "CL": Editor.clone,
    "CO": Editor.compact,
    "LS": Editor.load_occupancies,
    "LT": Editor.load_trees,
    "MD": Editor.merge,
    "MU": Editor.split,
    "NC": Editor.cluster_to_count,
    "QS": Editor.ask,
    "RO": Editor.set_least_occupancy,
    "RT": Editor.remove_transition,
    "SH": Editor.show,
    "ST": Editor.save_trees,
    "TB": Editor.grow_tree,
    "TC": Editor.cluster_to_size,
    "TI": Editor.tie,
    "TR": Editor.set_trace,
    "UT": Editor.untie,
}
