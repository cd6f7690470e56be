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
from asrkit.labeller.label_files import WRITABLE_SUFFIXES, read_transcript, write_tiers
from asrkit.labeller.tiers import Tier, as_labels
from asrkit.pipeline.intake.checks import END_TOLERANCE


class ChangedOnDiskError(InputError):
    """The label file is no longer the one that the page was shown."""


class Marks(NamedTuple):
    tiers: Sequence[Tier] = ()
    words: tuple[str, ...] = ()
    fault: str | None = None  # why training would refuse the file
    lock: str | None = None  # why the page cannot change them
    path: Path | None = None  # where edits go; None if a new file is needed


def version_of(transcripts: Sequence[Path]) -> str:
    """A digest of a take's transcripts, which is empty if there are none."""
    return "".join(hashlib.sha256(read_bytes(path, SIZE_LIMIT)).hexdigest() for path in transcripts)


def read_marks(folder: Folder, audio: Path, transcripts: Sequence[Path]) -> Marks:
    """From the first transcript that has times, so that no new file comes to hide those.

    With no such file, the words are those that training takes, and edits go to the `.lab`.
    """
    info = audio_info(audio)
    if row := folder.lists.final_row(audio):
        place = f"{row.source}:{row.line}" if row.line else row.source
        lock = f"{place}: training takes the labels from here, so change them in that file"
        return Marks([Tier(row.segments)] if row.segments else [], row.words, lock=lock)
    untimed: list[Marks] = []
    lab = None
    for path in transcripts:
        marks = _read(path, info.samples / info.rate, folder.encoding)
        is_lab = path.suffix.lower() == ".lab"
        # A `.lab` hides neither a `.txt` nor what is hidden already, so those may be unreadable.
        is_in_the_way = is_lab or marks.words or not (untimed or _is_text(path))
        if marks.tiers or (marks.fault and is_in_the_way):
            return marks
        untimed.append(marks)
        if is_lab and not lab:
            lab = path
    if untimed and (first := untimed[0]).fault:  # no label could stand in for its words
        return first._replace(lock=first.fault)
    return Marks(words=untimed[0].words if untimed else (), path=lab)


def _read(path: Path, seconds: float, encoding: str) -> Marks:
    marks = Marks(path=path)
    if path.suffix.lower() not in WRITABLE_SUFFIXES:
        lock = f"{path}: the page cannot write this format, so change the labels in that file"
        marks = marks._replace(lock=lock)
    try:
        tiers, words = read_transcript(path, encoding)
        marks = marks._replace(words=words)
        for tier in tiers:
            _check_times(tier.segments, seconds, path)
    except InputError as error:
        return marks._replace(fault=str(error))
    return marks._replace(tiers=[tier._replace(segments=sorted(tier.segments)) for tier in tiers])


def save_marks(
    folder: Folder,
    audio: Path,
    edited: Sequence[Sequence[Segment]],
    version: str,
    replace: bool = False,
) -> str:
    """Save the segments of each tier over the file of that `version`, and return the new one.

    A faulty file gives way only to `replace`, and a copy of it is kept.
    """
    with folder.lock():
        transcripts = folder.transcripts(audio)
        old = read_marks(folder, audio, transcripts)
        if old.lock:
            raise InputError(old.lock)
        path = old.path or folder.new_label_file(audio)
        if version_of(transcripts) != version:
            raise ChangedOnDiskError("changed on disk since it was opened, so it was kept", path)
        tiers = _checked(old.tiers or [Tier([])], edited, audio, path)
        if old.fault and not replace:
            raise InputError(f"is faulty, so it was kept:\n{old.fault}", path)
        if old.fault or (_is_text(path) and _has_other_lines(path, old.tiers[0].segments)):
            _keep_copy(path)
        write_tiers(path, tiers, old.tiers, folder.encoding)
        return version_of(folder.transcripts(audio))


def _checked(
    old: Sequence[Tier], edited: Sequence[Sequence[Segment]], audio: Path, path: Path
) -> list[Tier]:
    """Give the tiers their edited segments, unless training would refuse those."""
    if len(edited) != len(old):
        raise InputError("has other tiers than the page; reload the page", path)
    info = audio_info(audio)
    for segments in edited:
        if not segments or not all(segment.name.strip() for segment in segments):
            raise InputError("needs at least one segment, and a label for each", path)
        _check_times(segments, info.samples / info.rate, path)
        with_labels(Utterance("", "", (), source=path), as_labels(segments))
    return [tier._replace(segments=sorted(new)) for tier, new in zip(old, edited, strict=True)]


def _is_text(path: Path) -> bool:
    return path.suffix.lower() == ".txt"


def _has_other_lines(path: Path, segments: Sequence[Segment]) -> bool:
    """Audacity also writes a label's range of frequencies, which the page does not keep."""
    return len(read_bytes(path, SIZE_LIMIT).strip().splitlines()) > len(segments)


def _check_times(segments: Sequence[Segment], seconds: float, path: Path) -> None:
    raise_problems(segment_problems(as_labels(segments), path))
    if (end := max((segment.end for segment in segments), default=0)) > seconds + END_TOLERANCE:
        raise InputError(f"ends at {end:g} s, after the audio's {seconds:g} s; mend the end", path)


def _keep_copy(path: Path) -> None:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    write_bytes(create_new(names), read_bytes(path, SIZE_LIMIT))
