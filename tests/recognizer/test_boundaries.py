"""The boundary model, on made-up features whose true boundaries are known."""

from itertools import combinations, pairwise

import numpy as np
import pytest

from asrkit.errors import InputError
from asrkit.features.frames import Batch, Frames
from asrkit.features.front_end import FrontEnd
from asrkit.features.settings import FeatureSettings
from asrkit.formats.arrays import read_arrays, write_arrays
from asrkit.formats.utterance import Segment
from asrkit.kernels.boundaries import Chain, occupy
from asrkit.recognizer.boundaries.estimation import train_boundary_model
from asrkit.recognizer.boundaries.examples import Marked, with_marks
from asrkit.recognizer.boundaries.model import load_boundary_model, save_boundary_model
from asrkit.recognizer.boundaries.refining import refined_frames, segment
from asrkit.scoring.boundaries import Tiers
from asrkit.search.hypothesis import Hypothesis, Span

FRONT_END = FrontEnd(FeatureSettings(kind="MFCC_0", cepstra=3), 16000)
TIMELINE = FRONT_END.timeline()
SOUNDS = {"sil": [0, 0, 0, -30], "a": [9, 0, 0, 9], "i": [0, 9, 0, 9], "t": [0, 0, 9, -15]}


def path_of(names, edges):
    """Each phone is a word too."""
    return Hypothesis(
        Span(name, *span, 0.0, [Span(name, *span, 0.0)], "" if name == "sil" else name)
        for name, span in zip(names, pairwise(map(int, edges)), strict=True)
    )


def batch_of(features):
    return Batch.of(Frames.join(features), [None] * len(features))


def sound_of(names, edges):
    """A frame that holds a boundary is a blend of the two sounds."""
    shares = np.diff(np.clip(edges - np.arange(edges[-1])[:, None], 0, 1), axis=1)
    return shares @ [SOUNDS.get(name, [5, 5, 5, 9]) for name in names]


@pytest.fixture(scope="module")
def corpus():
    """The batch, paths whose edges are up to three frames off, and the true edges."""
    random, features, paths, truths = np.random.default_rng(0), [], [], []
    for _ in range(40):
        names = ["sil", *(str(name) for name in np.tile(random.permutation([*"ait"]), 2)), "sil"]
        edges = np.append(0, random.uniform(9, 14, len(names)).cumsum())
        edges[-1] = np.ceil(edges[-1])
        features.append(sound_of(names, edges) + random.normal(0, 3, (int(edges[-1]), 4)))
        rough = edges.round() + np.pad(random.integers(-3, 4, len(names) - 1), 1)
        paths.append(path_of(names, rough))
        truths.append(edges[1:-1])
    return batch_of(features), paths, truths


def trained(corpus, marks=()):
    batch, paths, _ = corpus
    marked = [
        Marked(str(row), batch.frames.starts[row], paths[row], TIMELINE, own)
        for row, own in enumerate(marks)
    ]
    examples, used = with_marks([(segment(FRONT_END, batch, paths), marked)], 0.01)
    return train_boundary_model(examples, FRONT_END), used


def errors(model, corpus, first=0):
    batch, paths, truths = corpus
    refined = refined_frames(model, FRONT_END, batch, paths)
    return (np.array([[*each.values()] for each in refined]) - truths)[first:]


def marks_of(corpus, count, late, level):
    """Every boundary is marked `late` frames after its place. Phones have labels of their own."""
    for path, edges in [*zip(*corpus[1:], strict=True)][:count]:
        times = pairwise(TIMELINE.seconds(edge + late, 0, 1000) for edge in edges)
        words = [Segment(*span, w.name) for w, span in zip(path.spoken, times, strict=True)]
        phones = [each._replace(name={"a": "ɑ", "i": "ɪ", "t": "tʰ"}[each.name]) for each in words]
        yield Tiers(words, []) if level == "words" else Tiers([], phones)


def test_the_expected_frames_of_each_state_are_those_of_all_paths_in_the_windows():
    random, first, stop = np.random.default_rng(1), np.array([0, 1, 3, 4]), np.array([4, 5, 8, 9])
    features, means = (random.normal(size=(n, 16)).astype(np.float32) for n in (9, 4))
    precisions = random.uniform(0.02, 0.1, (4, 16)).astype(np.float32)
    stay, constants = random.uniform(0.3, 0.8, 4), random.normal(size=4).astype(np.float32)
    counts, moments = np.zeros(4), np.zeros((4, 2, 16))
    chain = Chain(first, stop, stay, means, precisions, constants)
    occupy(chain, features, np.empty(18, np.float32), np.zeros((2, 5)), counts, moments)

    scores = constants - (precisions * (features[:, None] - means) ** 2).sum(axis=2)
    shares = np.zeros((9, 4))
    for inner in combinations(range(1, 9), 3):
        edges = np.array([0, *inner, 9])
        if (edges[:-1] >= first).all() and (edges[1:] <= stop).all():
            cells = np.arange(9), np.arange(4).repeat(np.diff(edges))
            shares[cells] += np.exp(scores[cells].sum()) * (stay ** np.diff(edges)).prod()
    shares /= shares[0].sum()
    np.testing.assert_allclose(counts, shares.sum(axis=0), rtol=1e-4)
    np.testing.assert_allclose(moments[:, 1], shares.T @ features**2, atol=2e-3)


def test_boundaries_move_to_their_places_which_may_lie_between_frames(corpus):
    off = errors(trained(corpus)[0], corpus)
    assert abs(off).mean() < 0.6  # the paths were 1.7 off
    fractions = (off + corpus[2]) % 1
    assert ((fractions > 0.1) & (fractions < 0.9)).mean() > 0.1


@pytest.mark.parametrize("level", ["words", "phones"])
def test_a_convention_of_the_marks_carries_over_to_other_utterances(corpus, level):
    model, used = trained(corpus, [*marks_of(corpus, 10, 2.5, level)])
    assert len(used) == 10
    assert abs(errors(model, corpus, first=10) - 2.5).mean() < 0.6


def test_marks_of_another_recording_are_left_out(corpus):
    model, used = trained(corpus, [*marks_of(corpus, 3, 20, "words")])
    assert not used
    assert not model.offsets.any()


def test_phones_keep_their_order_and_some_length_whatever_the_sound(corpus):
    model, random = (
        trained(corpus, [*marks_of(corpus, 10, 5, "words")])[0],
        np.random.default_rng(2),
    )
    edges = np.append(0, random.choice([1, 1, 2, 3, 40, 300], 200).cumsum())
    path = path_of(random.choice([*"ait"], 200).tolist(), edges)
    noise = [300 * random.normal(size=(count, 4)) for count in (7, 0, edges[-1])]
    lost, silent, refined = refined_frames(model, FRONT_END, batch_of(noise), [(), (), path])
    assert lost == silent == {}
    assert [*refined] == edges[1:-1].tolist()
    assert np.diff([0, *refined.values(), edges[-1]]).min() >= 0.09


def test_a_phone_that_the_model_lacks_keeps_its_frames(corpus):
    names, edges = ["sil", "a", "new", "i", "sil"], np.arange(6) * 10
    path = path_of(names, [0, 12, 22, 28, 42, 50])
    batch = batch_of([sound_of(names, edges)])
    (refined,) = refined_frames(trained(corpus)[0], FRONT_END, batch, [path])
    assert (refined[22], refined[28]) == (22, 28)
    assert [refined[12], refined[42]] == pytest.approx([10, 40], abs=1)


@pytest.mark.parametrize(
    ("after", "pause", "stays"), [("t", 5, False), ("i", 5, True), ("t", 12, True)]
)
def test_only_a_brief_pause_before_a_quiet_phone_is_its_closure(corpus, after, pause, stays):
    names, edges = ["a", "sil", after, "a"], np.cumsum([0, 20, pause, 10, 20])
    batch = batch_of([sound_of(names, edges)])
    (refined,) = refined_frames(trained(corpus)[0], FRONT_END, batch, [path_of(names, edges)])
    assert (refined[20 + pause] > refined[20]) == stays


@pytest.mark.parametrize("name", ["states", "means", "variances", "stay", "shifts", "offsets"])
def test_a_model_is_stored_whole_and_a_damaged_one_is_named(corpus, tmp_path, name):
    model, path = trained(corpus)[0], tmp_path / "boundaries.npz"
    save_boundary_model(path, model)
    np.testing.assert_array_equal(getattr(load_boundary_model(path, 4), name), getattr(model, name))
    write_arrays(path, read_arrays(path) | {name: getattr(model, name)[1:]})
    with pytest.raises(InputError, match="damaged"):
        load_boundary_model(path, 4)
