"""The transcript that lies beside an audio file: plain text, labels or a TextGrid."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from asrkit.corpus.roles import SILENCE, Role, unit_role
from asrkit.corpus.utterances import Segment, Utterance
from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.formats.audacity import has_label_times, parse_audacity_labels
from asrkit.formats.files import MEGABYTE, read_text
from asrkit.formats.htk.labels import LABEL_LIMIT, TIME_UNITS_PER_SECOND, Label, read_labels
from asrkit.formats.htk.lists import numbered_lines
from asrkit.formats.htk.names import split_fields
from asrkit.formats.textgrid import Interval, read_textgrid
from asrkit.formats.utterance import part_id

TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".TextGrid")  # of several, the first gives the words
AUDIO_FOLDERS = ("sig", "wav", "wavs", "speech", "audio", "recordings")
LABEL_FOLDERS = ("lab", "label", "labels", "txt", "transcripts")
TEXT_LIMIT = 16 * MEGABYTE
WORD_TIERS = ("words", "word", "text", "transcript")
SHORTEST_LABELLING = 0.01  # seconds; labels that all end sooner were not in HTK's unit

_TIMED_LINE = re.compile(r"(?:-?\d[\d.eE+]*+\s++){2}\S")
_SPOKEN_NUMBERS = re.compile(r"\d{1,4}(?:\s++\d{1,4})*+")


def transcribe(utterance: Utterance, path: Path, encoding: str) -> list[Utterance]:
    """The utterance with the words of this file. Timed sentences give one for each."""
    utterance = utterance._replace(source=path, line=None)
    match path.suffix.lower():
        case ".lab":
            return [with_labels(utterance, _read_lab(path))]
        case ".textgrid":
            return _from_intervals(utterance, _word_tier(path, encoding))
    text = read_text(path, TEXT_LIMIT, encoding)
    if has_label_times(text):
        labels = parse_audacity_labels(text, path)
        if all(start != end for start, end, _ in labels):
            return _from_intervals(utterance, labels)
        text = " ".join(_spoken(words for _, _, words in labels))  # points give only the order
    return [utterance._replace(words=tuple(text.split()))]


@lru_cache(maxsize=256)
def transcript_folders(audio_folder: Path) -> tuple[Path, ...]:
    """List where the transcripts of a folder's audio may lie, starting with the folder itself.

    `label` may stand beside it, or mirror a tree: `label/ann` for `speech/ann`.
    """
    parts = audio_folder.parts
    mirrored = [at for at, name in enumerate(parts[:-1]) if name.lower() in AUDIO_FOLDERS]
    others = (
        Path(*parts[:at], name, *parts[at + 1 :])
        for at in (len(parts) - 1, *mirrored[-1:])
        for name in LABEL_FOLDERS
    )
    return tuple(dict.fromkeys([audio_folder, *others]))


def find_transcript(audio: str, suffixes: Sequence[str] = TRANSCRIPT_SUFFIXES) -> Path | None:
    path = Path(audio)
    for folder in filter(os.path.isdir, transcript_folders(path.parent)):
        for suffix in suffixes:
            candidate = f"{folder}{os.sep}{path.stem}{suffix}"
            if os.path.isfile(candidate):  # noqa: PTH113  pathlib raises on an overlong name
                return Path(candidate)
    return None


def attach_segments(utterances: Iterable[Utterance]) -> list[Utterance]:
    """Give each utterance that has no segments those of a timed .lab file beside its audio."""
    attached = []
    problems: list[Problem] = []
    for utterance in utterances:
        if not utterance.segments and (path := find_transcript(utterance.audio, [".lab"])):
            with noting(problems):
                marked = with_labels(utterance._replace(source=path, line=None), _read_lab(path))
                utterance = utterance._replace(segments=_within(marked.segments, utterance))
        attached.append(utterance)
    raise_problems(dict.fromkeys(problems))
    return attached


def _within(segments: tuple[Segment, ...], utterance: Utterance) -> tuple[Segment, ...]:
    """For a row that is part of a file: the segments centred in it, cut to fit."""
    if utterance.start is None and utterance.end is None:
        return segments
    first, last = utterance.start or 0.0, utterance.end or float("inf")
    return tuple(
        Segment(max(start, first), min(end, last), name)
        for start, end, name in segments
        if first <= (start + end) / 2 < last
    )


def _read_lab(path: Path) -> list[Label]:
    """Aligners also use .lab for running text, in which `1 2 3` is three words."""
    lines = [line for _, line in numbered_lines(path, LABEL_LIMIT)]
    if any(_TIMED_LINE.match(line) and not _SPOKEN_NUMBERS.fullmatch(line) for line in lines):
        return read_labels(path)
    return [Label(word) for line in lines if line != "." for word in split_fields(line)]


def with_labels(utterance: Utterance, labels: Sequence[Label]) -> Utterance:
    """Labels give the words and, if they have times, the segments."""
    segments = [
        Segment(x.start / TIME_UNITS_PER_SECOND, x.end / TIME_UNITS_PER_SECOND, x.name)
        for x in labels
        if x.start is not None and x.end is not None
    ]
    if not segments:
        names = (name for x in labels for name in (x.name, *(name for name, _ in x.more)))
        return utterance._replace(words=_spoken(names))
    if len(segments) < len(labels):
        fault = "only some labels have a start and an end; give times to all of them or to none"
    elif any(label.more for label in labels):
        fault = "a timed line holds several labels; keep one word on each line"
    elif max(max(start, end) for start, end, _ in segments) < SHORTEST_LABELLING:
        fault = "times seem to be in seconds or ms; write them in units of 100 ns"
    else:
        return _with_segments(utterance, segments)
    raise InputError(fault, utterance.source, utterance.line)


def _with_segments(utterance: Utterance, segments: list[Segment]) -> Utterance:
    ordered = tuple(sorted(segments, key=lambda segment: segment.start))
    return utterance._replace(words=_spoken(s.name for s in ordered), segments=ordered)


def _spoken(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in names if unit_role(name) is not Role.SILENCE)


def word_tier_name(names: Collection[str]) -> str:
    """Choose the tier that holds the transcript. If none does, name the one that would."""
    named = (name for wanted in WORD_TIERS for name in names if name.lower() == wanted)
    return next(named, next(iter(names)) if len(names) == 1 else WORD_TIERS[0])


def _word_tier(path: Path, encoding: str) -> list[Interval]:
    tiers = read_textgrid(path, encoding)
    if (name := word_tier_name(tiers)) in tiers:
        return tiers[name]
    found = f"the tiers {', '.join(tiers)}" if tiers else "no interval tier"
    raise InputError(f"has {found}; the transcript must be in a tier named words", path)


def _from_intervals(utterance: Utterance, intervals: list[Interval]) -> list[Utterance]:
    if all(len(text.split()) <= 1 for _, _, text in intervals):
        segments = [Segment(start, end, text or SILENCE) for start, end, text in intervals]
        return [_with_segments(utterance, segments)]
    spoken = [
        (start, end, words) for start, end, text in intervals if (words := _spoken(text.split()))
    ]
    return [
        utterance._replace(
            id=part_id(utterance.id, start) if len(spoken) > 1 else utterance.id,
            words=words,
            start=start,
            end=end,
        )
        for start, end, words in spoken
    ]
