"""A take's label file: read as training reads it, and never replaced unseen."""

import hashlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from asrkit.corpus.transcripts import TEXT_LIMIT, transcribe, with_labels
from asrkit.corpus.utterances import Segment, Utterance
from asrkit.errors import InputError, raise_problems
from asrkit.formats.audio import audio_info
from asrkit.formats.files import read_bytes, write_bytes
from asrkit.formats.htk.labels import (
    TIME_UNITS_PER_SECOND,
    Label,
    read_labels,
    segment_problems,
    write_labels,
)
from asrkit.labeller.folder import Folder, create_new
from asrkit.pipeline.intake.checks import END_TOLERANCE

LOCK_NAME = ".asrkit-label.lock"
_LOCK_SECONDS = 10


class ChangedOnDiskError(InputError):
    """The label file is no longer the one that the page was shown."""


class Marks(NamedTuple):
    version: str = ""  # a digest of the file; empty if there is none
    segments: tuple[Segment, ...] = ()
    words: tuple[str, ...] = ()
    fault: str | None = None  # why training would refuse the file


def read_marks(path: Path, seconds: float) -> Marks:
    # The digest comes first: should the file change meanwhile, saving is refused.
    if not (version := _version(path)):
        return Marks()
    try:
        (utterance,) = transcribe(Utterance("", "", ()), path, "utf-8")
        _check_times(utterance.segments, seconds, path)
    except InputError as error:
        return Marks(version, fault=str(error))
    return Marks(version, tuple(sorted(utterance.segments)), utterance.words)


def save_marks(
    folder: Folder, audio: Path, segments: Sequence[Segment], version: str, replace: bool = False
) -> str:
    """Save over the file of that `version`, and return the new one.

    A faulty file gives way only to `replace`, and a copy of it is kept.
    """
    info, path = audio_info(audio), folder.label_file(audio)
    seconds = info.samples / info.rate
    if not segments or not all(segment.name.strip() for segment in segments):
        raise InputError("needs at least one segment, and a label for each", path)
    _check_times(segments, seconds, path)
    labels = _labels(sorted(segments))
    with_labels(Utterance("", "", (), source=path), labels)  # raises what training would
    with FileLock(folder.inside(folder.root / LOCK_NAME), timeout=_LOCK_SECONDS):
        old = read_marks(path, seconds)
        if old.version != version:
            raise ChangedOnDiskError("changed on disk since it was opened, so it was kept", path)
        if old.fault and not replace:
            raise InputError(f"is faulty, so it was kept:\n{old.fault}", path)
        if old.fault:
            _keep_copy(path)
        elif old.segments:
            scored = {label._replace(score=None): label for label in read_labels(path)}
            labels = [scored.get(label, label) for label in labels]
        write_labels(path, labels)
        return _version(path)


def _version(path: Path) -> str:
    return hashlib.sha256(read_bytes(path, TEXT_LIMIT)).hexdigest() if path.is_file() else ""


def _labels(segments: Sequence[Segment]) -> list[Label]:
    return [
        Label(name, round(start * TIME_UNITS_PER_SECOND), round(end * TIME_UNITS_PER_SECOND))
        for start, end, name in segments
    ]


def _check_times(segments: Sequence[Segment], seconds: float, path: Path) -> None:
    raise_problems(segment_problems(_labels(segments), path))
    if (end := max((segment.end for segment in segments), default=0)) > seconds + END_TOLERANCE:
        raise InputError(f"ends at {end:g} s, after the audio's {seconds:g} s; mend the end", path)


def _keep_copy(path: Path) -> None:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    write_bytes(create_new(names), read_bytes(path, TEXT_LIMIT))
