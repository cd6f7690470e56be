"""Audio in blocks as it arrives: from a pipe, a microphone or a file of any length."""

import queue
import struct
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.audio import FULL_SCALE, audio_info, read_audio
from asrkit.formats.wav import is_placeholder

_FILE_BLOCK_SAMPLES = 1 << 21
_PIPE_BLOCK_BYTES = 1 << 16
_ENDLESS = 1 << 62
_LONGEST_HEADER = 1 << 20  # bytes
_MICROPHONE_BLOCK_SECONDS = 0.05
_LONGEST_BACKLOG = 60  # seconds of a microphone's audio that may wait for a busy program
_EXTENSIBLE = 0xFFFE
_TYPES = {
    (1, 8): "u1",
    (1, 16): "<i2",
    (1, 24): "V3",
    (1, 32): "<i4",
    (3, 32): "<f4",
    (3, 64): "<f8",
}
_OTHER_FORMATS = (b"fLaC", b"OggS", b"FORM", b"NIST", b"ID3\3", b"ID3\4", b"caff", b".snd", b"RIFX")
_AS_WAV = "pipe it through `ffmpeg -i - -f wav -`, or name the file"


class AudioStream(NamedTuple):
    rate: float
    blocks: Iterator[np.ndarray]  # (samples,) or (samples, channels); the type tells the scale


def file_stream(path: Path) -> AudioStream:
    info = audio_info(path)

    def blocks() -> Iterator[np.ndarray]:
        for first in range(0, info.samples, _FILE_BLOCK_SAMPLES):
            last = min(first + _FILE_BLOCK_SAMPLES, info.samples) - 1
            yield read_audio(path, span=(first, last)).samples / np.float32(FULL_SCALE)

    return AudioStream(info.rate, blocks())


def pipe_stream(pipe: BufferedIOBase, name: str, raw_rate: float | None) -> AudioStream:
    """WAV, or else raw samples at `raw_rate`: 16 bits, little-endian, one channel."""
    head = pipe.read(12)
    if head[:4] in (b"RIFF", b"RF64") and head[8:] == b"WAVE":
        rate, kind, channels, length = _wav_header(pipe, name)
        return AudioStream(rate, _blocks(pipe, b"", kind, channels, length))
    if not head:
        raise InputError("gave no audio; check the program that writes to it", name)
    if head[:4] in _OTHER_FORMATS or head[4:8] == b"ftyp":
        raise InputError(f"holds neither WAV nor raw samples; {_AS_WAV}", name)
    if raw_rate is None:
        raise InputError("has no WAV header; for raw 16-bit mono samples, give --rate", name)
    return AudioStream(raw_rate, _blocks(pipe, head, np.dtype("<i2"), 1, _ENDLESS))


def _wav_header(pipe: BufferedIOBase, name: str) -> tuple[int, np.dtype, int, int]:
    """Read up to the samples. Give their rate, type, channels and length in bytes."""
    description, passed = b"", 0
    while len(chunk := pipe.read(8)) == 8:
        kind, length = struct.unpack("<4sI", chunk)
        if kind == b"data" and len(description) >= 16:
            coding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", description)
            if coding == _EXTENSIBLE:
                coding = int.from_bytes(description[24:26], "little")
            if (coding, bits) not in _TYPES or not channels:
                raise InputError(f"is WAV whose samples are not plain numbers; {_AS_WAV}", name)
            stated = _ENDLESS if not length or is_placeholder(length) else length
            return rate, np.dtype(_TYPES[coding, bits]), channels, stated
        if (passed := passed + 8 + length) > _LONGEST_HEADER:
            break
        content = pipe.read(length + length % 2)
        description = content if kind == b"fmt " else description
    raise InputError("has a WAV header that is damaged or cut short; check its source", name)


def _blocks(
    pipe: BufferedIOBase, pending: bytes, kind: np.dtype, channels: int, length: int
) -> Iterator[np.ndarray]:
    """Yield whatever has arrived, without waiting for more."""
    while data := pipe.read1(min(_PIPE_BLOCK_BYTES, length)):
        length -= len(data)
        pending += data
        count = len(pending) // (kind.itemsize * channels) * channels
        samples, pending = np.frombuffer(pending, kind, count), pending[count * kind.itemsize :]
        if kind.itemsize == 3:
            samples = np.pad(samples.view("u1").reshape(-1, 3), ((0, 0), (1, 0))).view("<i4")
        if count:
            yield samples.reshape(-1, channels)


def microphone_stream(least_rate: float, device: str | int | None = None) -> AudioStream:
    """Record at the device's own rate, or at `least_rate` if that is higher."""
    try:
        import sounddevice
    except ImportError:
        raise InputError(
            "the microphone needs sounddevice; install it with: pip install 'asrkit[microphone]'"
        ) from None
    except OSError:
        raise InputError(
            "the microphone needs the library PortAudio; on Debian, install libportaudio2"
        ) from None

    def unusable(error: object) -> InputError:
        inputs = [each for each in sounddevice.query_devices() if each["max_input_channels"]]
        names = ", ".join(f"{each['index']} ({each['name']})" for each in inputs)
        remedy = f"choose a device among {names}" if inputs else "connect one, or give a file"
        return InputError(f"the microphone cannot be used ({error}); {remedy}")

    try:
        rate = max(least_rate, sounddevice.query_devices(device, "input")["default_samplerate"])
    except (sounddevice.PortAudioError, ValueError) as error:
        raise unusable(error) from None

    def blocks() -> Iterator[np.ndarray]:
        # The device's own buffer would overflow while an utterance is recognised or acted on.
        waiting: queue.SimpleQueue[np.ndarray | None] = queue.SimpleQueue()

        def receive(samples: np.ndarray, *_: object) -> None:
            if waiting.qsize() * _MICROPHONE_BLOCK_SECONDS > _LONGEST_BACKLOG:
                waiting.put(np.broadcast_to(np.int16(0), samples.shape))  # times stay true
            else:
                waiting.put(samples.copy())

        try:
            with sounddevice.InputStream(
                rate, round(_MICROPHONE_BLOCK_SECONDS * rate), device, 1, "int16",
                callback=receive, finished_callback=lambda: waiting.put(None),
            ):  # fmt: skip
                while (block := waiting.get()) is not None:
                    yield block
        except sounddevice.PortAudioError as error:
            raise unusable(error) from None
        raise unusable("it stopped recording")

    return AudioStream(rate, blocks())
