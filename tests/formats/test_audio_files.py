import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from asrkit.errors import InputError
from asrkit.formats import audio
from asrkit.formats.audio import Audio, RawFormat, audio_info, read_audio, write_wav

TONE = (8000 * np.sin(np.arange(48000) * 0.17)).astype(np.int16)
LOSSLESS = [
    ("wav", "WAV", "PCM_16"), ("wav", "WAV", "PCM_24"), ("wav", "WAV", "PCM_32"),
    ("wav", "WAV", "FLOAT"), ("wav", "WAV", "DOUBLE"), ("wav", "WAVEX", "PCM_16"),
    ("wav", "RF64", "PCM_16"), ("w64", "W64", "PCM_16"), ("flac", "FLAC", "PCM_16"),
    ("sph", "NIST", "PCM_16"), ("sig", "HTK", "PCM_16"), ("aiff", "AIFF", "PCM_16"),
    ("au", "AU", "PCM_16"), ("caf", "CAF", "PCM_16"),
]  # fmt: skip
LOSSY = [
    ("wav", "WAV", "PCM_U8"), ("wav", "WAV", "ULAW"), ("ogg", "OGG", "VORBIS"),
    ("opus", "OGG", "OPUS"), ("mp3", "MP3", "MPEG_LAYER_III"),
]  # fmt: skip


def saved(folder, suffix="wav", container="WAV", subtype="PCM_16"):
    path = folder / f"一 {{a}}.{suffix}"
    samples = TONE / 32768 if subtype in ("FLOAT", "DOUBLE") else TONE
    soundfile.write(path, samples, 16000, subtype, format=container)
    return path


@pytest.mark.parametrize("form", LOSSLESS, ids=str)
def test_lossless_formats_give_the_same_samples(tmp_path, form):
    path = saved(tmp_path, *form)
    assert audio_info(path) == (16000, len(TONE), 1)
    np.testing.assert_array_equal(read_audio(path).samples, TONE)
    np.testing.assert_array_equal(read_audio(path, 0.5, 0.75).samples, TONE[8000:12000])


@pytest.mark.parametrize("form", LOSSY, ids=str)
def test_lossy_formats_give_the_same_level(tmp_path, form):
    samples = read_audio(saved(tmp_path, *form)).samples
    assert len(samples) == len(TONE)
    assert samples.std() == pytest.approx(TONE.std(), rel=0.03)


@pytest.mark.parametrize("reader", [audio_info, read_audio])
@pytest.mark.parametrize("form", LOSSLESS + LOSSY, ids=str)
def test_a_file_cut_short_is_refused(tmp_path, form, reader):
    path = saved(tmp_path, *form)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) * 9 // 10])
    with pytest.raises(InputError, match="cut short"):
        reader(path)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize("length", [0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_length_left_open_by_a_pipe_is_fine(tmp_path, length, subtype):
    path = saved(tmp_path, subtype=subtype)
    data = bytearray(path.read_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", length)
    path.write_bytes(data)
    np.testing.assert_array_equal(read_audio(path).samples, TONE)


def test_other_chunks_are_not_samples(tmp_path):
    path = saved(tmp_path)
    data, chunk = path.read_bytes(), b"LIST" + struct.pack("<I", 5001) + bytes(5002)
    path.write_bytes(data[:36] + chunk + data[36:] + chunk)
    np.testing.assert_array_equal(read_audio(path).samples, TONE)


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_channels_are_averaged_or_chosen(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, np.array([[30000, 30001], [-4, 2]], np.int16), 8000)
    assert read_audio(path).samples.tolist() == [30000.5, -1]
    assert read_audio(path, channel=1).samples.tolist() == [30001, 2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("a.wav", b"", "empty"), ("a.wav", b"<html>" * 9, "not audio"), ("a.raw", b"12", "not audio")],
)
def test_what_is_not_audio_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        audio_info(tmp_path / name)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_impossible_samples_are_refused(tmp_path, value):
    soundfile.write(tmp_path / "a.wav", np.array([0, value]), 8000, "FLOAT")
    with pytest.raises(InputError, match="NaN, infinite"):
        read_audio(tmp_path / "a.wav")


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="lasts 3 s"):
        read_audio(saved(tmp_path), 4, 5)
    monkeypatch.setattr(audio, "SAMPLE_LIMIT", 1000)
    with pytest.raises(InputError, match="limit of 1000"):
        read_audio(saved(tmp_path))


def test_headerless_samples(tmp_path):
    (tmp_path / "a").write_bytes(b"abc\1\0\0\2")
    assert read_audio(tmp_path / "a", raw=RawFormat(8000, ">", 3)).samples.tolist() == [256, 2]


@given(arrays(np.int16, st.integers(1, 50)), st.sampled_from([8000, 16000]), st.sampled_from("<>"))
def test_round_trip(tmp_path_factory, samples, rate, order):
    folder = tmp_path_factory.getbasetemp()
    write_wav(folder / "round.wav", Audio(samples, rate))
    audio.write_htk_audio(folder / "round.sig", Audio(samples, rate), order)
    for name in "round.wav", "round.sig":
        found = read_audio(folder / name)
        assert (found.samples.tolist(), found.rate) == (samples.tolist(), rate)
