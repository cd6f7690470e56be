import io
import struct

import numpy as np
import pytest
import soundfile

from asrkit.errors import InputError
from asrkit.formats import audio_streams
from asrkit.formats.audio_streams import file_stream, pipe_stream

SAMPLES = np.random.default_rng(0).integers(-128, 128, (1000, 2)).astype(np.int16) * 256
SCALES = {"u1": (128, 256), "i2": (0, 1), "i4": (0, 2**-16), "f4": (0, 2**15), "f8": (0, 2**15)}


class Trickle(io.BytesIO):
    def read1(self, size):
        return super().read1(min(size, 7))


def encoded(form="WAV", subtype="PCM_16"):
    soundfile.write(file := io.BytesIO(), SAMPLES / 32768, 22050, subtype, format=form)
    return file.getvalue()


def piped(data, rate=None):
    rate, blocks = pipe_stream(Trickle(data), "the pipe", rate)
    samples = np.concatenate([*blocks])
    zero, scale = SCALES[samples.dtype.str[1:]]
    return rate, (samples.astype(float) - zero) * scale


@pytest.mark.parametrize("form", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_a_pipe_of_wav_gives_its_samples_however_it_is_cut(form, subtype):
    rate, samples = piped(encoded(form, subtype))
    assert (rate, samples) == (22050, pytest.approx(SAMPLES, abs=1))


@pytest.mark.parametrize("length", [0, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_a_length_that_a_recorder_could_not_know_is_passed_over(length):
    data = encoded()
    assert np.array_equal(piped(data[:40] + struct.pack("<I", length) + data[44:])[1], SAMPLES)


def test_a_tag_after_the_samples_is_no_audio_and_raw_samples_need_no_header():
    assert np.array_equal(piped(encoded() + b"LIST\4\0\0\0INFO")[1], SAMPLES)
    assert np.array_equal(piped(SAMPLES.tobytes() + b"\0", 8000)[1].ravel(), SAMPLES.ravel())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no audio"),
        (SAMPLES.tobytes(), "--rate"),
        (encoded("FLAC"), "ffmpeg"),
        (encoded(subtype="ULAW"), "ffmpeg"),
        (encoded()[:30], "cut short"),
        (b"RIFF\0\0\0\0WAVEJUNK\xff\xff\xff\x7f", "damaged"),
    ],
    ids=range(6),
)
def test_a_pipe_that_cannot_be_read_says_why(data, message):
    with pytest.raises(InputError, match=f"the pipe: .*{message}"):
        piped(data)


def test_a_file_is_read_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(audio_streams, "_FILE_BLOCK_SAMPLES", 300)
    soundfile.write(tmp_path / "a.flac", SAMPLES[:, 0], 8000)
    blocks = [*file_stream(tmp_path / "a.flac").blocks]
    assert [*map(len, blocks)] == [300, 300, 300, 100]
    assert np.array_equal(np.concatenate(blocks) * 32768, SAMPLES[:, 0])
