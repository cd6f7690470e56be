import numpy as np
import pytest

from asrkit.formats.dither import is_silent, telling_samples


@pytest.mark.parametrize(
    ("values", "silent"),
    [
        ([], True),
        (range(-4, 5), True),
        ([-256, 0, 256], True),
        ([-256, 0, 1, 256], False),
        ([-256, 0, 512], False),
        (range(-5, 5), False),
    ],
)
def test_silence_is_judged_alike_whole_and_in_chunks(values, silent):
    samples = np.random.default_rng(0).permutation(np.tile(np.float32([*values]), 5))
    telling = samples[:0]
    for chunk in np.array_split(samples, 7):
        telling = telling_samples(np.concatenate([telling, chunk]))
    assert is_silent(samples) == is_silent(telling) == silent
