"""Known transforms are recovered from sampled data."""

from dataclasses import replace

import numpy as np
import pytest
from factories import random_models, sample

from asrkit.acoustic.prototypes import left_to_right
from asrkit.features.frames import Batch, Frames
from asrkit.features.front_end import FrontEnd, transformed
from asrkit.features.settings import FeatureSettings
from asrkit.graph.units import unit_sequences
from asrkit.kernels.transforms import invert
from asrkit.training.adaptation import speaker_transforms, transform_statistics
from asrkit.training.statistics import Accumulator
from asrkit.training.transforms import estimate_lda, estimate_mllt

UNITS = ["a", "b", "c", "d"]


@pytest.fixture(scope="module")
def spoken():
    rng = np.random.default_rng(0)
    topologies = {unit: left_to_right(3) for unit in [*UNITS, "sil"]}
    models = random_models(rng, topologies, dimensions=4, spread=6.0)
    models = replace(models, variances=rng.uniform(0.1, 4, models.variances.shape))
    said = [list(rng.choice(UNITS, 20)) for _ in range(200)]
    frames = Frames.join([sample(rng, models, units) for units in said])
    accumulator = Accumulator(models)
    return accumulator, *accumulator.posteriors(unit_sequences(said), frames, [np.inf]), frames


def test_each_speakers_distortion_is_undone(spoken):
    *alignment, frames = spoken
    rng = np.random.default_rng(1)
    distortions = np.eye(4, 5) + rng.uniform(-0.15, 0.15, (2, 4, 5))
    bounds = frames.starts[[0, 100, 200]]
    heard = transformed(frames, bounds, distortions)
    found = speaker_transforms(*alignment, frames, heard, bounds)
    for transform, distortion in zip(found, distortions, strict=True):
        both = transform @ np.vstack([distortion, np.eye(5)[-1]])
        assert both[:, :4] == pytest.approx(np.eye(4), abs=0.02)
        assert both[:, 4] == pytest.approx(0, abs=0.1)  # the features spread by about 6


def test_a_speaker_with_no_frames_is_left_alone(spoken):
    *alignment, frames = spoken
    (transform,) = speaker_transforms(*alignment, frames, frames, np.array([0, 0]))
    assert transform == pytest.approx(np.eye(4, 5), abs=1e-6)


def test_mllt_finds_the_axes_along_which_the_gaussians_are_diagonal(spoken):
    accumulator, graph, posteriors, frames = spoken
    mixing = np.eye(4) + np.random.default_rng(2).uniform(-0.3, 0.3, (4, 4))
    mixed = frames._replace(values=(frames.values @ mixing.T).astype(np.float32))
    bounds = frames.starts[[0, -1]]
    rows, counts, sums = transform_statistics(accumulator, graph, posteriors, frames, mixed, bounds)
    matrix = estimate_mllt(rows, accumulator.models, counts, sums @ mixing.T)
    assert np.abs(matrix @ mixing) == pytest.approx(np.eye(4), abs=0.04)


def test_lda_finds_the_one_direction_that_parts_the_classes():
    rng = np.random.default_rng(3)
    classes = rng.integers(3, size=30_000)
    hidden = rng.normal(size=(len(classes), 5)) * [1, 9, 9, 9, 9]
    hidden[:, 0] += 4 * classes
    mixing = rng.normal(size=(5, 5))
    features = hidden @ mixing.T
    sums = np.array([features[classes == k].sum(axis=0) for k in range(3)])
    (row,) = estimate_lda(np.bincount(classes), sums, features.T @ features, 1)
    assert np.abs(row @ mixing) == pytest.approx([1, 0, 0, 0, 0], abs=0.02)


def test_splicing_repeats_the_edges_of_each_utterance():
    front_end = FrontEnd(FeatureSettings("MFCC_D", cepstra=1), 8000)
    frames = Frames.join([np.array([[1, 9], [2, 9], [3, 9]]), np.array([[4, 9], [5, 9]])])
    expected = [[1, 1, 2], [1, 2, 3], [2, 3, 3], [4, 4, 5], [4, 5, 5]]
    assert front_end.spliced(frames, 1).tolist() == expected


def test_normalisation_by_speaker_removes_each_speakers_level_and_spread():
    rng = np.random.default_rng(4)
    settings = FeatureSettings("MFCC", cepstra=2)
    front_end = FrontEnd(settings, 8000, "speaker", np.zeros(2), np.ones(2))
    parts = [rng.normal(mean, spread, (50_000, 2)) for mean, spread in [(2, 3), (0, 3), (-1, 0.5)]]
    first, second, other = front_end.apply(Batch.of(Frames.join(parts), ["a", "a", "b"])).split()
    assert first.mean() == pytest.approx(-second.mean(), abs=0.01)
    assert first.mean() == pytest.approx(10**-0.5, abs=0.01)
    assert (other.mean(), other.std()) == pytest.approx((0, 1), abs=0.01)


def test_frame_boundaries_are_true_times():
    timeline = FrontEnd(FeatureSettings(), 22_050).timeline()
    seconds = timeline.seconds(360_000, 360_000, 360_050)
    assert seconds == pytest.approx((360_000 * 220 + (551 - 220) / 2) / 22_050)
    assert timeline.nearest_boundary(seconds + 0.004) == 360_000


@pytest.mark.parametrize("size", [1, 2, 5, 16, 41])
def test_inverses_agree_with_numpy(size):
    rows = np.random.default_rng(size).normal(size=(3, size, 2 * size + 3))
    rows *= np.geomspace(1e-3, 1e3, size)[:, None]
    matrices = rows @ rows.swapaxes(1, 2)
    expected = np.linalg.inv(matrices)
    invert(matrices, np.empty(size))
    np.testing.assert_allclose(matrices, expected, rtol=1e-7)
