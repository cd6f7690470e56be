"""M4A, AAC and the MP3 files that libsndfile would read only in part, decoded by PyAV."""

import os
import re
from collections.abc import Iterator
from io import FileIO
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.audio_faults import cut_short, damaged
from asrkit.formats.channels import BLOCK_FRAMES

_FIRST_FRAME_BYTES = 64
_CLOSING_TAG_BYTES = 128
_SHORTFALL = 0.25  # seconds; a stated length may count the encoder's padding
_AAC_FRAME = re.compile(rb"\xff[\xf0\xf1\xf8\xf9]")
_MP3_FRAME = re.compile(rb"\xff[\xe2-\xe5\xf2-\xf5\xfa-\xfd][\x10-\xef]")
_MP3_SIZE = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)


def mpeg_container(file: FileIO, head: bytes, path: Path) -> str | None:
    """FFmpeg's name for the container, or None for a file that is left to libsndfile.

    libsndfile can seek in an MP3 file, but it stops at the length that is stated or guessed.
    """
    if head[4:8] == b"ftyp":
        return "mp4"
    start = 0
    if head.startswith(b"ID3"):  # the tag's length has seven bits to a byte
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1]))
        file.seek(start)
        head = file.read(_FIRST_FRAME_BYTES)
    if _AAC_FRAME.match(head):
        return "aac"
    if head.startswith(b"fLaC") or not (start or _MP3_FRAME.match(head)):
        return None
    size = file.seek(0, os.SEEK_END)
    if not (stated := _MP3_SIZE.search(head, 0, _FIRST_FRAME_BYTES)):
        return "mp3"
    if int.from_bytes(stated[1]) > size:
        raise cut_short(path)
    return "mp3" if size - start - int.from_bytes(stated[1]) > _CLOSING_TAG_BYTES else None


def decoded_blocks(file: FileIO, container: str, path: Path) -> Iterator[tuple[np.ndarray, int]]:
    """Floats from -1 to 1, as (frames, channels), each block with its sample rate."""
    import av

    try:
        # Given an open file and its format, FFmpeg follows no playlist or address.
        with av.open(file, "r", format=container) as source:
            if not source.streams.audio:
                raise InputError("holds no sound track; export the audio again", path)
            stream, queue, seconds = source.streams.audio[0], av.AudioFifo(), 0.0
            for frame in _frames(source, stream, container == "mp3", path):
                frame.pts = None
                queue.write(frame)
                seconds += frame.samples / frame.rate
                if block := queue.read(BLOCK_FRAMES):
                    yield block.to_ndarray().T, block.rate
            if container == "mp4" and seconds < _stated_seconds(stream) - _SHORTFALL:
                raise cut_short(path)
            if block := queue.read():
                yield block.to_ndarray().T, block.rate
    except (av.FFmpegError, OSError):  # OSError: a seek went astray
        raise damaged(path) from None


def _stated_seconds(stream: Any) -> float:
    return float((stream.duration or 0) * stream.time_base)


def _frames(source: Any, stream: Any, may_hold_tags: bool, path: Path) -> Iterator[Any]:
    import av

    as_floats, form = av.AudioResampler("fltp"), None
    for packet in source.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            if may_hold_tags:  # between files that were joined
                continue
            raise
        for frame in frames:
            form = form or (frame.rate, frame.layout.name)
            if form != (frame.rate, frame.layout.name):
                raise InputError(
                    "joins parts that differ in sample rate or channels; convert it to WAV", path
                )
            yield from as_floats.resample(frame)
