import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from asrkit.errors import InputError
from asrkit.formats.htk import features
from asrkit.formats.htk.features import Features, read_features, write_features

FRAMES = np.arange(12, dtype=np.float32).reshape(4, 3)


@given(
    arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-99, 99, width=32)),
    st.sampled_from("<>"),
    st.booleans(),
    st.booleans(),
)
def test_round_trip(tmp_path_factory, frames, order, compressed, checksum):
    path = tmp_path_factory.getbasetemp() / "round.mfc"
    write_features(path, Features(frames, "USER", 123), order, compressed, checksum)
    found = read_features(path, order)
    assert (found.kind, found.period, found.frames.dtype) == ("USER", 123, np.float32)
    np.testing.assert_allclose(found.frames, frames, rtol=0, atol=0.002 * compressed)
    last = len(frames) - 1
    np.testing.assert_array_equal(read_features(path, order, (last, last)).frames, found[0][-1:])


@pytest.mark.parametrize("compressed", [False, True])
def test_the_checksum_is_the_remainder_of_the_data(tmp_path, compressed):
    frames = np.random.default_rng(0).normal(size=(9001, 13)).astype(np.float32)
    write_features(tmp_path / "a", Features(frames, "MFCC_0", 100000), ">", compressed, True)
    data = (tmp_path / "a").read_bytes()
    assert int.from_bytes(data[-2:]) == int.from_bytes(data[12:-2]) % 36897


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-5], "cut short"),
        (lambda data: data[:20] + b"\1" + data[21:], "checksum"),
        (lambda data: struct.pack(">i", 1 << 27) + data[4:], "cut short"),
        (lambda data: data[:10] + b"\0\x0a" + data[12:], "DISCRETE"),
        (lambda data: data[:10] + b"\1\6" + data[12:], "cannot be MFCC_D"),
        (lambda data: data[:10] + b"\0\6\x7f\xc0" + data[14:], "NaN"),
        (lambda data: b"some text, long enough", "not an HTK feature file"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    path = tmp_path / "a"
    write_features(path, Features(FRAMES, "MFCC", 100000), checksum=True)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        read_features(path)


def test_byte_order_span_and_size_are_checked(tmp_path, monkeypatch):
    write_features(tmp_path / "a", Features(FRAMES, "MFCC", 100000), "<")
    with pytest.raises(InputError, match="NATURALREADORDER = T"):
        read_features(tmp_path / "a")
    with pytest.raises(InputError, match="has 4 frames"):
        read_features(tmp_path / "a", "<", (2, 4))
    monkeypatch.setattr(features, "SIZE_LIMIT", 20)
    with pytest.raises(InputError, match="limit"):
        read_features(tmp_path / "a", "<")


def test_nan_is_never_written(tmp_path):
    with pytest.raises(InputError, match="NaN"):
        write_features(tmp_path / "a", Features(FRAMES * np.nan, "MFCC", 100000))
    assert not (tmp_path / "a").exists()
