from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_factories import assert_same_models, mixture, transitions

from asrkit.acoustic.context_lookup import ContextLookup
from asrkit.acoustic.context_tying import tie_by_trees
from asrkit.acoustic.gmm.clustering import weighted_moments
from asrkit.acoustic.gmm.mixtures import drop_components, split_mixtures
from asrkit.acoustic.prototypes import left_to_right, prototype_set
from asrkit.acoustic.questions import (
    Question,
    answers,
    base_phone,
    derive_questions,
    position_questions,
)
from asrkit.acoustic.trees import Limits, Root, grow_trees
from asrkit.acoustic.tying import clone, merge_identical, tie_states
from asrkit.errors import InputError
from asrkit.formats.htk.hmmdefs.reading import read_models
from asrkit.formats.htk.hmmdefs.writing import write_models
from asrkit.formats.htk.trees import Node, read_trees, write_trees


def prototypes(**states):
    return prototype_set("USER", 1, {name: left_to_right(n) for name, n in states.items()})


@pytest.mark.parametrize("skips", [False, True])
@pytest.mark.parametrize("states", [1, 2, 4])
def test_topologies(states, skips):
    matrix = left_to_right(states, skips)
    np.testing.assert_allclose(matrix.sum(axis=1), [1] * (states + 1) + [0])
    assert matrix[0, -1] == 0
    assert np.triu(matrix, 2).any() == (skips and states > 1)


def test_splitting_is_even_and_replaces_defunct_components():
    two = split_mixtures(prototypes(a=2), np.array([2, 0]))
    np.testing.assert_allclose(mixture(two, "a"), [[0.5, 0.2, 1], [0.5, -0.2, 1]])
    uneven = replace(two, component_weight=np.array([0.9, 0.1, 1]))
    four = split_mixtures(uneven, np.array([4, 1]))
    np.testing.assert_allclose(mixture(four, "a")[:, 0], [0.45, 0.05, 0.45, 0.05])
    assert len(mixture(split_mixtures(four, np.array([2, 1])), "a")) == 4
    defunct = replace(two, component_weight=np.array([1e-7, 1, 1]))
    mended = split_mixtures(defunct, np.array([2, 1]))
    np.testing.assert_allclose(mixture(mended, "a"), [[0.5, -0.4, 1], [0.5, 0, 1]])


def test_a_collapsed_gaussian_is_not_split():
    models = split_mixtures(prototypes(a=20), np.full(20, 2))
    models.variances[0], models.component_weight[:2] = 1e-20, (0.9, 0.1)
    np.testing.assert_allclose(
        mixture(split_mixtures(models, np.full(20, 3)), "a")[:, 0], [0.9, 0.05, 0.05]
    )


def test_dropping_keeps_a_component_in_every_state():
    models = split_mixtures(prototypes(a=2), np.array([3, 3]))
    dropped = drop_components(models, np.array([1, 1, 0, 0, 0, 0]))
    np.testing.assert_allclose(mixture(dropped, "a")[:, 0], [1 / 3, 2 / 3])
    np.testing.assert_allclose(mixture(dropped, "a", 1), [[1, -0.2, 1]])
    assert len(dropped.means) == 3


def test_clones_share_only_what_was_tied():
    models = tie_states(prototypes(a=1, sil=3, sp=1), [2, 4], "silst")
    sources = {"x-a": "a", "y-a": "a", "sil": "sil", "sp": "sp", "pause": "sp"}
    clones = clone(models, sources, share_transitions=True)
    assert clones.hmm("x-a").states != clones.hmm("y-a").states
    assert clones.hmm("x-a").transitions == clones.hmm("y-a").transitions
    assert clones.macros == {("s", clones.hmm("sil").states[1]): "silst"}
    assert len(clones.means) == 5
    assert [hmm.name for hmm in merge_identical(clones).hmms] == ["x-a", "y-a", "sil", "sp"]
    assert len(clone(models, sources, share_transitions=False).transitions) == 5


@given(
    st.lists(
        st.lists(st.sampled_from(["a-*", "b-*", "*+a", "-*"]) | st.text("ab-+*?"), max_size=3)
    ),
    st.lists(st.text("ab-+", max_size=6)),
)
def test_answers_are_those_of_plain_matching(patterns, names):
    got = answers([Question("q", tuple(each)) for each in patterns], names)
    assert got.tolist() == [[any(fnmatchcase(n, p) for p in ps) for ps in patterns] for n in names]


def test_word_positions():
    names = ["l-p^B+r", "p^I+r", "l-p^E", "p^S", "p"]
    assert {base_phone(name) for name in names} == {"p"}
    assert answers(position_questions()[:4], names).tolist() == np.eye(5, 4, dtype=bool).tolist()


def test_derived_questions_listen_to_the_nearer_edge():
    means = np.array([[0, 0], [0.1, 9], [9, 0.1], [9.1, 9.1]])[..., None]
    questions = derive_questions("abcd", np.full((4, 2), 10), 10 * means, 10 * (means**2 + 1))
    patterns = {question.patterns for question in questions}
    assert {("a-*", "c-*"), ("b-*", "d-*"), ("*+a", "*+b"), ("*+c", "*+d")} <= patterns
    assert {("a-*",), ("*+d",), ("*-*",), ("*+*",)} <= patterns
    assert len({question.name for question in questions}) == len(questions)


def root(means, prefix="s"):
    """Four items of ten frames, and a question for each bit of their numbers."""
    moments = weighted_moments(np.full(4, 10.0), np.array(means)[:, None], np.ones((4, 1)))
    return Root(prefix, moments, np.array([[0, 0], [0, 1], [1, 0], [1, 1]], bool))


def test_a_split_worked_by_hand():
    # The pooled variance is 2, and 1 on each side: the gain is 40 / 2 * ln 2 = 13.86.
    def tree(gain, occupancy):
        return grow_trees([root([-1, 1, -1, 1])], "pq", Limits(gain, occupancy, 0.01))[0].tree

    assert tree(13.8, 20) == (Node("q", "s1", "s2"),)
    assert tree(13.9, 20) == tree(13.8, 21) == "s1"


def test_leaves_merge_and_their_total_is_limited():
    (merged,) = grow_trees([root([0, 5, 5, 20])], "pq", Limits(1, 0, 0.01))
    assert len(merged.leaves) == 3
    assert merged.item_leaf[1] == merged.item_leaf[2]
    roots = [root([0, 3, 0, 3]), root([0, 9, 0, 9])]
    grown = grow_trees(roots, "pq", Limits(1, 0, 0.01, max_leaves=3))
    assert [len(tree.leaves) for tree in grown] == [1, 2]


@pytest.fixture
def tied():
    monophones = tie_states(prototypes(a=2, b=2, z=2, sil=3, sp=1), [7, 9], "silst")
    monophones = split_mixtures(monophones, np.full(monophones.state_count, 2))
    names = ["b-a^B+b", "sil", "z-a^I+b", "a^E", "a-b"]
    means = np.array([5, 1, 0, 0, 0, -5, 1, -5, 1, 2, 3.0])[:, None]
    questions = [Question("L_b", ("b-*",)), *position_questions()]
    wanted = ["b-a^I+z", "z-a^B", "a", "a-z+a", "sil"]
    moments = np.full(11, 50), 50 * means, 50 * (means**2 + 1)
    limits = {"min_occupancy": 10, "min_gain": 20}
    return monophones, *tie_by_trees(monophones, names, *moments, questions, wanted, **limits)


def test_tying_by_trees(tied):
    monophones, models, _ = tied
    assert set(models.names) == {"b-a^I+z", "z-a^B", "a", "a-z+a", "sil", "sp"}
    np.testing.assert_allclose(mixture(models, "b-a^I+z"), [[1, 5, 1]])
    np.testing.assert_allclose(mixture(models, "a"), [[1, -5, 1]])
    assert models.names["a"] == models.names["z-a^B"]
    assert models.hmm("a").states[1] == models.hmm("b-a^I+z").states[1]
    assert models.hmm("a").transitions == models.hmm("b-a^I+z").transitions
    np.testing.assert_array_equal(mixture(models, "a-z+a"), mixture(monophones, "z"))
    np.testing.assert_array_equal(mixture(models, "sp"), mixture(monophones, "sp"))
    assert models.macros["s", models.hmm("sil").states[1]] == "silst"
    assert models.hmm("sp").states == models.hmm("sil").states[1:2]


def test_unseen_contexts_after_splitting_and_saving(tied, tmp_path):
    _, models, trees = tied
    models = split_mixtures(models, np.full(models.state_count, 2))
    write_models(tmp_path / "hmmdefs", models)
    write_trees(tmp_path / "trees", trees)
    models = read_models([tmp_path / "hmmdefs"])
    wanted = ["b-a+a", "z-b+z", "a-sil+b"]
    more = ContextLookup(models, read_trees(tmp_path / "trees")).with_contexts(wanted)
    assert more.names["b-a+a"] == more.names["b-a^I+z"]
    assert more.names["a-sil+b"] == more.names["sil"]
    np.testing.assert_allclose(mixture(more, "z-b+z", 1)[:, 1], [3.2, 2.8])
    np.testing.assert_allclose(transitions(more, "z-b+z"), left_to_right(2))
    assert_same_models(ContextLookup(more, trees).with_contexts(wanted), more)
    few = ContextLookup(models, trees).only(wanted)
    assert {name: few.hmm(name)[1:] for name in few.names} == {n: more.hmm(n)[1:] for n in wanted}
    with pytest.raises(InputError, match="phones q, r"):
        ContextLookup(models, trees).with_contexts(["a-q", "r+a"])
