"""The transcript that lies beside an audio file: plain text, labels or timed annotations."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from asrkit.corpus.annotations import from_elan, from_intervals, from_subtitles, from_textgrid
from asrkit.corpus.segments import spoken, with_segments
from asrkit.corpus.utterances import Findings, Segment, Utterance
from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.formats.audacity import has_label_times, parse_audacity_labels
from asrkit.formats.files import MEGABYTE, read_text
from asrkit.formats.htk.labels import LABEL_LIMIT, TIME_UNITS_PER_SECOND, Label, read_labels
from asrkit.formats.htk.lists import numbered_lines
from asrkit.formats.htk.names import split_fields
from asrkit.formats.timit_labels import TIMIT_PAUSES, TIMIT_SUFFIXES, read_timit_labels

# Of several, the first gives the words.
TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".TextGrid", ".eaf", ".srt", ".vtt", ".wrd", ".phn")
AUDIO_FOLDERS = ("sig", "wav", "wavs", "speech", "audio", "recordings")
LABEL_FOLDERS = ("lab", "label", "labels", "txt", "transcripts")
TEXT_LIMIT = 16 * MEGABYTE
SHORTEST_LABELLING = 0.01  # seconds; labels that all end sooner were not in HTK's unit

_TIMED_LINE = re.compile(r"(?:-?\d[\d.eE+]*+\s++){2}\S")
_TIMIT_TIMES = re.compile(r"\s*\d+ \d{4,} ")
_SPOKEN_NUMBERS = re.compile(r"\d{1,4}(?:\s++\d{1,4})*+")


def transcribe(
    utterance: Utterance, path: Path, encoding: str, findings: Findings | None = None
) -> list[Utterance]:
    """The utterance with the words of this file. Timed sentences give one for each."""
    utterance, findings = utterance._replace(source=path, line=None), findings or Findings()
    match path.suffix.lower():
        case ".lab":
            return [with_labels(utterance, _read_lab(path))]
        case ".textgrid":
            return from_textgrid(utterance, path, encoding, findings)
        case ".eaf":
            return from_elan(utterance, path, findings)
        case ".srt" | ".vtt":
            return from_subtitles(utterance, path, encoding, findings)
        case ".wrd" | ".phn":  # their times are read as marks
            names = (label.name for label in read_timit_labels(path, 1, encoding))
            return [utterance._replace(words=spoken(x for x in names if x not in TIMIT_PAUSES))]
    text = read_text(path, TEXT_LIMIT, encoding)
    if has_label_times(text):
        labels = parse_audacity_labels(text, path)
        if all(start != end for start, end, _ in labels):
            return from_intervals(utterance, labels)
        text = " ".join(spoken(words for _, _, words in labels))  # points give only the order
    elif (times := _TIMIT_TIMES.match(text)) and find_transcript(str(path), TIMIT_SUFFIXES):
        text = text[times.end() :]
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
    if _has_word_column(labels):
        labels = _word_column(labels)
    segments = [
        Segment(x.start / TIME_UNITS_PER_SECOND, x.end / TIME_UNITS_PER_SECOND, x.name)
        for x in labels
        if x.start is not None and x.end is not None
    ]
    if not segments:
        names = (name for x in labels for name in (x.name, *(name for name, _ in x.more)))
        return utterance._replace(words=spoken(names))
    if len(segments) < len(labels):
        fault = "only some labels have a start and an end; give times to all of them or to none"
    elif any(label.more for label in labels):
        fault = "a timed line holds several labels; keep one word on each line"
    elif max(max(start, end) for start, end, _ in segments) < SHORTEST_LABELLING:
        fault = "times seem to be in seconds or ms; write them in units of 100 ns"
    else:
        return with_segments(utterance, segments)
    raise InputError(fault, utterance.source, utterance.line)


def _has_word_column(labels: Sequence[Label]) -> bool:
    """A sentence on a timed line also has several labels, but no scores and no lines between."""
    columns = [label.more for label in labels if label.more]
    if not columns or any(label.end is None for label in labels):
        return False
    first = next((label for label in labels if spoken([label.name])), labels[0])
    is_scored = any(x.score is not None or x.more[-1][1] is not None for x in labels if x.more)
    has_phones = any(not label.more and spoken([label.name]) for label in labels)
    return bool(first.more) and (is_scored or (has_phones and max(map(len, columns)) == 1))


def _word_column(labels: Sequence[Label]) -> list[Label]:
    """In HTK's alignments each line is a phone, and a word stands beside its first phone."""
    words: list[Label] = []
    for label in labels:
        if label.more or not words or not spoken([label.name]):
            words.append(Label(label.more[-1][0] if label.more else label.name, *label[1:3]))
        else:
            words[-1] = words[-1]._replace(end=label.end)
    return words
