"""A take's label file: read as training reads it, and never replaced unseen."""

import hashlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from asrkit.corpus.transcripts import with_labels
from asrkit.corpus.utterances import Segment, Utterance
from asrkit.errors import InputError, raise_problems
from asrkit.formats.audio import audio_info
from asrkit.formats.files import read_bytes, write_bytes
from asrkit.formats.htk.labels import segment_problems
from asrkit.formats.textgrid import SIZE_LIMIT
from asrkit.labeller.folder import Folder, create_new
from asrkit.labeller.label_files import as_labels, read_transcript, write_segments
from asrkit.pipeline.intake.checks import END_TOLERANCE


class ChangedOnDiskError(InputError):
    """The label file is no longer the one that the page was shown."""


class Marks(NamedTuple):
    version: str = ""  # a digest of the file; empty if there is none
    segments: tuple[Segment, ...] = ()
    words: tuple[str, ...] = ()
    fault: str | None = None  # why training would refuse the file
    lock: str | None = None  # why the page cannot change them
    path: Path | None = None  # where edits go; None if a new file is needed


def read_marks(transcripts: Sequence[Path], seconds: float) -> Marks:
    """From the first transcript that has times, so that no new file comes to hide those.

    With no such file, the words are those that training takes, and edits go to the `.lab`.
    """
    untimed: list[Marks] = []
    lab = Marks()
    for path in transcripts:
        marks, is_lab = _read(path, seconds), path.suffix.lower() == ".lab"
        # A `.lab` hides neither a `.txt` nor what is hidden already, so those may be unreadable.
        is_in_the_way = is_lab or marks.words or not (untimed or _is_text(path))
        if marks.segments or (marks.fault and is_in_the_way):
            return marks
        untimed.append(marks)
        if is_lab and not lab.path:
            lab = marks
    return lab._replace(words=untimed[0].words) if untimed else lab


def _read(path: Path, seconds: float) -> Marks:
    # The digest comes first: should the file change meanwhile, saving is refused.
    marks = Marks(_version(path), path=path)
    try:
        segments, words = read_transcript(path)
        marks = marks._replace(words=words)
        _check_times(segments, seconds, path)
    except InputError as error:
        return marks._replace(fault=str(error))
    return marks._replace(segments=tuple(sorted(segments)))


def save_marks(
    folder: Folder, audio: Path, segments: Sequence[Segment], version: str, replace: bool = False
) -> str:
    """Save over the file of that `version`, and return the new one.

    A faulty file gives way only to `replace`, and a copy of it is kept.
    """
    with folder.lock():
        info = audio_info(audio)
        seconds = info.samples / info.rate
        old = read_marks(folder.transcripts(audio), seconds)
        path = old.path or folder.new_label_file(audio)
        if not segments or not all(segment.name.strip() for segment in segments):
            raise InputError("needs at least one segment, and a label for each", path)
        _check_times(segments, seconds, path)
        with_labels(Utterance("", "", (), source=path), as_labels(segments))  # raises as training
        if old.version != version:
            raise ChangedOnDiskError("changed on disk since it was opened, so it was kept", path)
        if old.fault and not replace:
            raise InputError(f"is faulty, so it was kept:\n{old.fault}", path)
        if old.fault or (_is_text(path) and _has_other_lines(path, old.segments)):
            _keep_copy(path)
        write_segments(path, sorted(segments), old.segments)
        return _version(path)


def _is_text(path: Path) -> bool:
    return path.suffix.lower() == ".txt"


def _has_other_lines(path: Path, segments: Sequence[Segment]) -> bool:
    """Audacity also writes a label's range of frequencies, which the page does not keep."""
    return len(read_bytes(path, SIZE_LIMIT).strip().splitlines()) > len(segments)


def _version(path: Path) -> str:
    return hashlib.sha256(read_bytes(path, SIZE_LIMIT)).hexdigest()


def _check_times(segments: Sequence[Segment], seconds: float, path: Path) -> None:
    raise_problems(segment_problems(as_labels(segments), path))
    if (end := max((segment.end for segment in segments), default=0)) > seconds + END_TOLERANCE:
        raise InputError(f"ends at {end:g} s, after the audio's {seconds:g} s; mend the end", path)


def _keep_copy(path: Path) -> None:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    write_bytes(create_new(names), read_bytes(path, SIZE_LIMIT))
