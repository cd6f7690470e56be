"""Flat start, and training one model on its examples."""

from dataclasses import replace

import numpy as np
import pytest
from factories import random_models

from asrkit.acoustic.prototypes import left_to_right
from asrkit.errors import InputError
from asrkit.training.flat_start import GlobalMoments, flat_start, with_variance_floor
from asrkit.training.segments import initialise_from_segments, reestimate_from_segments
from asrkit.training.update import UpdateOptions


def test_moments_of_chunks_add_up_to_those_of_the_whole():
    features = np.random.default_rng(0).normal(1000, 2, (500, 3)).astype(np.float32)
    chunks = np.split(features, [0, 7, 7, 300])
    total = sum(map(GlobalMoments.of, chunks), GlobalMoments.none(3))
    np.testing.assert_allclose(total.mean, features.mean(axis=0, dtype=float))
    np.testing.assert_allclose(total.variance, features.var(axis=0, dtype=float))


def test_flat_start_sets_every_gaussian_and_refuses_a_constant_feature():
    models = random_models(np.random.default_rng(0), {"a": left_to_right(2)}, components=2)
    mean, variance = np.array([1.0, 2, 3]), np.array([4.0, 5, 6])
    flat = with_variance_floor(flat_start(models, mean, variance), variance, 0.5)
    assert (flat.means == mean).all()
    assert (flat.variances == variance).all()
    assert flat.variance_floor.tolist() == [2, 2.5, 3]
    assert (flat_start(models, mean, variance, set_means=False).means == models.means).all()
    with pytest.raises(InputError, match="never vary in dimension 2"):
        flat_start(models, mean, variance * [1, 0, 1])


def test_known_mixtures_are_recovered_and_other_models_stay():
    rng = np.random.default_rng(3)
    slow = np.array([[0, 1, 0, 0], [0, 0.9, 0.1, 0], [0, 0, 0.9, 0.1], [0, 0, 0, 0]])
    truth = random_models(rng, {"a": left_to_right(1), "b": slow}, dimensions=2, components=2)
    means = np.array([[1.0, 1], [2, 2], [-20, -6], [-20, 6], [20, -6], [20, 6]])
    components = np.repeat([2, 4], 10) + rng.integers(2, size=(60, 20))  # ten frames a state
    segments = [*rng.normal(means[components]), np.zeros((1, 2))]
    blank = replace(truth, means=np.zeros_like(means))
    first = initialise_from_segments(blank, "b", segments, UpdateOptions())
    final = reestimate_from_segments(first.models, "b", segments, UpdateOptions())
    assert list(first.skipped) == list(final.skipped) == [60]
    assert final.frames == sum(map(len, segments)) - 1
    assert np.all(np.diff(first.log_likelihoods + final.log_likelihoods) > -1e-3)
    assert not final.models.means[:2].any()
    np.testing.assert_array_equal(final.models.transitions[0], truth.transitions[0])
    np.testing.assert_allclose(final.models.transitions[1], slow, atol=0.02)
    for state in (slice(2, 4), slice(4, 6)):
        found = final.models.means[state]
        np.testing.assert_allclose(found[np.argsort(found[:, 1])], means[state], atol=0.3)
