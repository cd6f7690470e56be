"""Encoding: the kernels and the whole network beside plain numpy, windows, and the real weights."""

import math
import os
import tracemalloc
from pathlib import Path

import numba
import numpy as np
import pytest
import soundfile
import soxr
from encoder_factory import CONFIG, random_weights, write_whisper_folder

from asrkit.acoustic.encoder.dense import add_product, multiply, quantise
from asrkit.acoustic.encoder.encoding import Framing, encode, encode_pieces
from asrkit.acoustic.encoder.log_mel import log_mel
from asrkit.acoustic.encoder.network import run_network
from asrkit.acoustic.encoder.pretrained import download, pretrained_encoder
from asrkit.kernels import integer_lanes
from asrkit.kernels.attention import attend, new_scratch

TESTS = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_whisper_folder(tmp_path_factory.mktemp("encoder") / "tiny")


@pytest.fixture(scope="module")
def encoder(folder):
    return pretrained_encoder(folder)


def sound(length):
    noise = np.random.default_rng(length).normal(size=length)
    return (noise * (1.05 + np.sin(np.arange(length) / 700))).astype(np.float32)


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / np.sqrt(2))) / 2


def normalised(x):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)


def attention(queries, keys, values, heads):
    parts = []
    for q, k, v in zip(*(np.hsplit(x, heads) for x in (queries, keys, values)), strict=True):
        weights = np.exp(q @ k.T - (q @ k.T).max(1, keepdims=True))
        parts.append(weights / weights.sum(1, keepdims=True) @ v)
    return np.hstack(parts)


def plain_log_mel(signal):
    signal = np.pad(signal.astype(float) * 0.5 / np.abs(signal).max(), 200, "reflect")
    frames = np.array([signal[at : at + 400] for at in range(0, len(signal) - 400, 160)])
    power = np.abs(np.fft.rfft(frames * np.sin(np.pi * np.arange(400) / 400) ** 2)) ** 2
    corners = [
        200 * mel / 3 if mel < 15 else 1000 * math.exp(0.06875178 * (mel - 15))
        for mel in np.linspace(0, 45.24564, 82)
    ]
    filters = [
        np.interp(
            40 * np.arange(201), corners[c : c + 3], [0, 2 / (corners[c + 2] - corners[c]), 0]
        )
        for c in range(80)
    ]
    levels = np.log10(np.maximum(power @ np.transpose(filters), 1e-10))
    return (np.maximum(levels, levels.max() - 8) + 4) / 4


def plain_layers(x):
    weights, heads = random_weights(), CONFIG["encoder_attention_heads"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def norm(x, name):
        return normalised(x) * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    for name, stride in ("conv1", 1), ("conv2", 2):
        padded, taps = np.pad(x, [(1, 1), (0, 0)]), weights[f"{name}.weight"]
        sums = sum(padded[tap : tap + len(x)] @ taps[:, :, tap].T for tap in range(3))
        x = gelu(sums[::stride] + weights[f"{name}.bias"])
    x = x + weights["embed_positions.weight"][: len(x)]
    for layer in (f"layers.{n}" for n in range(CONFIG["encoder_layers"])):
        y = norm(x, f"{layer}.self_attn_layer_norm")
        q, k, v = (linear(y, f"{layer}.self_attn.{name}_proj") for name in "qkv")
        mixed = attention(q / np.sqrt(q.shape[1] / heads), k, v, heads)
        x = x + linear(mixed, f"{layer}.self_attn.out_proj")
        y = gelu(linear(norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        x = x + linear(y, f"{layer}.fc2")
        yield normalised(x)


@pytest.mark.parametrize(("count", "inputs", "outputs"), [(0, 2, 3), (1, 1, 1), (203, 1150, 37)])
def test_a_product_of_any_shape_is_within_the_rounding_of_its_weights(count, inputs, outputs):
    random = np.random.default_rng(1)
    rows, matrix = random.normal(size=(count, inputs)), random.normal(size=(outputs, inputs))
    bias = random.normal(size=outputs)
    dense = quantise(matrix, bias)
    product = multiply(rows, dense)
    deviation = dense.steps.max() * np.sqrt(inputs / 12)
    np.testing.assert_allclose(product[:, :outputs], rows @ matrix.T + bias, atol=5 * deviation)
    assert not product[:, outputs:].any()
    totals = np.ones_like(product)
    add_product(rows, dense, totals)
    np.testing.assert_array_equal(totals, product + 1)
    with pytest.raises(ValueError, match="the weights take"):
        multiply(np.zeros((1, inputs + 16)), dense)


@pytest.mark.parametrize("inputs", [512, 528, 1 << 15])
def test_the_largest_sums_do_not_overflow(inputs):
    rows = np.outer([1, -1e9, 0], np.ones(inputs))
    product = multiply(rows, quantise(np.ones((16, inputs)), np.zeros(16)))
    np.testing.assert_allclose(product[:, 0], rows.sum(1), rtol=2e-3)


@pytest.mark.parametrize("for_x86", [True, False])
def test_both_forms_of_the_integer_product_are_exact(monkeypatch, for_x86):
    monkeypatch.setattr(integer_lanes, "_HAS_PAIR_PRODUCTS", for_x86)
    random, count = np.random.default_rng(3), integer_lanes.TILE_ROWS
    rows = random.integers(-32767, 32768, (count, 48), np.int16)
    matrix = random.integers(-128, 128, (16, 48), np.int8)
    tile = rows.reshape(count, 3, 16).swapaxes(0, 1).copy()
    panel = matrix.reshape(16, 24, 2).swapaxes(0, 1).copy()
    sums = np.empty((count, 16), np.float32)
    product = numba.njit(lambda a, b, c: integer_lanes.multiply_tile(a, 0, 48, b, 0, c, 0, 16))
    product(tile, panel, sums)
    np.testing.assert_array_equal(sums, (rows.astype(int) @ matrix.T).astype(np.float32))


def test_gelu_is_that_of_the_normal_distribution():
    x = np.concatenate([np.linspace(-12, 12, 2000), [-6e4, 6e4] * 8])
    found = multiply(np.zeros((1, 16)), quantise(np.zeros((len(x), 16)), x), gelu=True)
    np.testing.assert_allclose(found[0], gelu(x), atol=3e-5)


@pytest.mark.parametrize("frames", [1, 15, 16, 17, 500])
@pytest.mark.parametrize("kind", ["flat", "sharp", "constant"])
def test_attention_is_the_softmax_of_products(frames, kind):
    inputs = np.random.default_rng(2).normal(size=(frames, 3 * 128)).astype(np.float32)
    inputs[:, :128] *= 0.01 if kind == "flat" else 1
    if kind == "constant":  # every sum is as large as it can be
        inputs[:] = 3
    found = np.empty((frames, 128), np.float32)
    attend(inputs, 64, found, new_scratch(frames, 64))
    np.testing.assert_allclose(found, attention(*np.hsplit(inputs.astype(float), 3), 2), atol=0.01)


@pytest.mark.parametrize(("length", "padding"), [(1, 0), (320, 25), (5555, 0), (50001, 25)])
def test_encoding_equals_plain_numpy(encoder, length, padding):
    samples, frames = sound(length), math.ceil(length / 320)
    spectrogram = plain_log_mel(np.pad(samples, (0, 320 * (frames + padding) - length)))
    np.testing.assert_allclose(log_mel(samples, len(spectrogram), 80), spectrogram, atol=1e-4)
    (found,) = encode(encoder, [samples], Framing(padding))
    np.testing.assert_allclose(
        found, np.hstack(list(plain_layers(spectrogram)))[:frames], atol=4e-3
    )


def test_layers_after_the_last_chosen_are_left_out(folder, encoder):
    shallow = pretrained_encoder(folder, [2])
    assert len(shallow.layers) == 2
    (found,), (whole,) = encode(shallow, [sound(9000)]), encode(encoder, [sound(9000)])
    np.testing.assert_array_equal(found, whole[:, 64:128])


def test_company_and_threads_change_no_byte(encoder):
    lengths = [0, 1, 16000, 333, 200_000, 0, 7000, 64001, *range(20000, 30000, 999)]
    recordings = [sound(length) for length in lengths]
    alone = [encode(encoder, [samples])[0] for samples in recordings]
    assert [len(frames) for frames in alone] == [math.ceil(length / 320) for length in lengths]
    for threads in 1, 3:
        together = encode(encoder, recordings, threads=threads)
        assert [each.tobytes() for each in together] == [each.tobytes() for each in alone]


def test_the_level_and_the_sample_format_do_not_matter(encoder):
    whole = np.clip(sound(8000) * 9000, -32768, 32767).astype(np.int16)
    loud, quiet, silent = encode(encoder, [whole, whole / 2.0**24, 0 * whole])
    np.testing.assert_array_equal(loud, quiet)
    assert np.isfinite(silent).all()


@pytest.mark.parametrize("frame", [7, 400, 931])
def test_frame_t_is_centred_on_t_times_20_ms(encoder, frame):
    click = np.zeros(320_000)
    click[320 * frame] = 1
    levels = log_mel(click, 2000, 80).sum(1)
    assert levels.argmax() == 2 * frame
    assert levels[2 * frame - 1] == pytest.approx(levels[2 * frame + 1], abs=1e-3)
    (encoded,) = encode(encoder, [click])
    assert np.linalg.norm(encoded - np.median(encoded, axis=0), axis=1).argmax() == frame


def test_windows_fade_into_one_another(encoder):
    samples = sound(380 * 320)
    spectrogram = log_mel(samples, 760, 80)
    first, second = run_network(encoder, [spectrogram[:400], spectrogram[360:]])
    (found,) = encode(encoder, [samples], Framing(padding=0))
    np.testing.assert_array_equal(found[:180], first[:180])
    np.testing.assert_array_equal(found[200:], second[20:])
    gap = second[:20] - first[180:]
    share = ((found[180:200] - first[180:]) * gap).sum(1) / (gap * gap).sum(1)
    steps = np.diff([0, *share, 1])
    assert 0 < steps.min() < steps.max() < 0.08


@pytest.mark.parametrize("framing", [Framing(0, 10), Framing(25, 10), Framing(3, 31)])
def test_pieces_cover_every_length_once(encoder, framing):
    covered = [0] * 70
    recordings = (sound(320 * frames) for frames in range(70))
    for recording, start, values in encode_pieces(encoder, recordings, framing):
        assert start == covered[recording]
        assert 0 < len(values) <= framing.window
        covered[recording] += len(values)
    assert covered == list(range(70))


def test_a_long_recording_takes_less_memory_than_its_samples(encoder):
    samples = sound(300 * 16000)
    encode(encoder, [samples[:320]])
    tracemalloc.start()
    frames = sum(len(piece.values) for piece in encode_pieces(encoder, [samples]))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert frames == 15000
    assert peak < samples.nbytes


@pytest.mark.skipif(
    os.environ.get("ASRKIT_ENCODER_TESTS") != "1",
    reason="ASRKIT_ENCODER_TESTS is not 1, and this test downloads whisper-tiny",
)
def test_whisper_tiny_gives_the_values_of_transformers():
    """The fixture is [::10, ::4] of what benchmarks/encoder_reference.py makes of these samples."""
    samples, rate = soundfile.read(
        TESTS.parent / "data/demo/audio/voice-m1-0.flac", dtype="float32"
    )
    encoder = pretrained_encoder("whisper-tiny")
    found = encode(encoder, [soxr.resample(samples, rate, 16000)])[0][::10, ::4]
    recorded = np.load(TESTS / "fixtures/whisper-tiny-frames.npy").astype(np.float32)
    errors = np.linalg.norm(found - recorded, axis=1) / np.linalg.norm(recorded, axis=1)
    assert errors.max() < 0.08
    assert "Copyright (c) 2022 OpenAI" in encoder.licence
    assert pretrained_encoder(download("whisper-tiny"), [1]).licence == encoder.licence
