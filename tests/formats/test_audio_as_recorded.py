"""Audio as recorders, phones and editors leave it."""

import struct

import av
import numpy as np
import pytest
import soundfile

from asrkit.errors import InputError
from asrkit.formats.audio import RawFormat, audio_info, read_audio
from asrkit.recognizer.audio import mono_samples

RATE = 16000
TONE = (8000 * np.sin(np.arange(3 * RATE) * 0.17)).astype(np.int16)
NOISE = np.random.default_rng(0).integers(-8000, 8000, RATE, np.int16)


def encoded(path, codec, samples=TONE, **options):
    with av.open(str(path), "w", options=options) as file:
        stream = file.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    return path


def assert_holds_the_tone(path, seconds=3):
    whole = read_audio(path).samples
    assert len(whole) == audio_info(path).samples
    assert seconds <= len(whole) / RATE < seconds + 0.25
    assert whole.std() == pytest.approx(TONE.std(), rel=0.1)
    np.testing.assert_array_equal(read_audio(path, 1, 2).samples, whole[RATE : 2 * RATE])


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.m4a", "alac"), ("a.aac", "aac")])
def test_what_phones_record(tmp_path, name, codec):
    assert_holds_the_tone(encoded(tmp_path / name, codec))
    assert audio_info(encoded(tmp_path / name, codec, np.tile(TONE, 2))).samples >= 6 * RATE


@pytest.mark.parametrize("options", [{}, {"movflags": "faststart"}])
def test_m4a_cut_short(tmp_path, options):
    path = encoded(tmp_path / "a.m4a", "aac", **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        read_audio(path)


def test_m4a_with_a_tag_that_is_not_utf8(tmp_path):
    data = (path := encoded(tmp_path / "a.m4a", "aac")).read_bytes()
    assert b"SoundHandler" in data
    path.write_bytes(data.replace(b"SoundHandler", "录音机的声音".encode("gbk")))
    assert_holds_the_tone(path)


def test_joined_mp3_files(tmp_path):
    path = encoded(tmp_path / "a.mp3", "mp3")
    path.write_bytes(2 * path.read_bytes())
    assert_holds_the_tone(path, 6)


def test_mp3_with_a_variable_rate_and_no_length(tmp_path):
    path = tmp_path / "a.mp3"
    soundfile.write(path, np.concatenate([NOISE, np.zeros(5 * RATE, np.int16), TONE]), RATE)
    assert b"Xing" in path.read_bytes()
    data = path.read_bytes()
    path.write_bytes(data[data.index(data[:2], data.index(b"Xing") + 200) :])
    samples = read_audio(path).samples
    assert 9 <= len(samples) / RATE < 9.25
    assert samples[-2 * RATE : -RATE].std() == pytest.approx(TONE.std(), rel=0.1)


@pytest.mark.parametrize("subtype", ["GSM610", "G721_32"])
def test_telephone_codings(tmp_path, subtype):
    soundfile.write(tmp_path / "a.wav", TONE, RATE, subtype)
    assert_holds_the_tone(tmp_path / "a.wav")


@pytest.mark.parametrize("tail", [b"", b"LIST\4\0\0\0INFO"])
@pytest.mark.parametrize("stated", [0, 6000])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_a_wav_header_that_states_too_little(tmp_path, subtype, stated, tail):
    soundfile.write(path := tmp_path / "a.wav", TONE, RATE, subtype)
    data = bytearray(path.read_bytes())
    data[4:8], data[40:44] = struct.pack("<I", 36 + stated), struct.pack("<I", stated)
    path.write_bytes(data + tail)
    np.testing.assert_array_equal(read_audio(path).samples, TONE)


@pytest.mark.parametrize("tag", [b"TAG" + bytes(125), b"ID3\3" + bytes(9999)], ids=len)
def test_a_tag_after_a_wav_file_is_no_audio(tmp_path, tag):
    soundfile.write(path := tmp_path / "a.wav", TONE, RATE)
    path.write_bytes(path.read_bytes() + tag)
    np.testing.assert_array_equal(read_audio(path).samples, TONE)


def test_wav_files_run_together(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", TONE, RATE)
    path.write_bytes(2 * path.read_bytes())
    with pytest.raises(InputError, match="several WAV files"):
        read_audio(path)


def test_stereo_sphere_cut_short(tmp_path):
    soundfile.write(path := tmp_path / "a.sph", np.c_[TONE, TONE], RATE, format="NIST")
    np.testing.assert_array_equal(read_audio(path).samples, TONE)
    path.write_bytes(path.read_bytes()[:-4000])
    with pytest.raises(InputError, match="cut short"):
        read_audio(path)


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_opposed_channels_do_not_cancel(tmp_path, suffix):
    opposed = np.c_[TONE, -TONE]
    soundfile.write(path := tmp_path / f"a.{suffix}", opposed, RATE)
    np.testing.assert_array_equal(read_audio(path).samples, TONE)
    assert not read_audio(path, channel=None).samples.any()
    for chunks in 1, 30, 4000:
        parts = [mono_samples(part) for part in np.array_split(opposed, chunks)]
        np.testing.assert_array_equal(np.concatenate(parts), TONE)


def test_unrelated_channels_are_averaged():
    pair = np.c_[NOISE, TONE[:RATE]]
    np.testing.assert_array_equal(mono_samples(pair), pair.mean(axis=1))


def test_a_header_is_not_taken_for_bare_samples(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.c_[TONE, TONE], 48000)
    found = read_audio(path, raw=RawFormat(RATE))
    assert (found.rate, found.samples.tolist()) == (48000, TONE.tolist())
