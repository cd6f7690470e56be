"""Boundaries of words and phones that a person has marked or corrected."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from asrkit.corpus.folders import list_files
from asrkit.corpus.tiers import is_word, mark_tiers
from asrkit.corpus.transcripts import find_transcript
from asrkit.errors import Problem, noting, raise_problems
from asrkit.formats.audio import audio_info
from asrkit.formats.recording_names import recording_names
from asrkit.formats.textgrid import read_textgrid
from asrkit.formats.timit_labels import TIMIT_SUFFIXES, read_timit_labels
from asrkit.formats.utterance import Segment, Utterance

MARK_SUFFIXES = (".TextGrid", *TIMIT_SUFFIXES)
TIMIT_RATE = 16000


class Marks(NamedTuple):
    """Labels as they were written, in seconds from the start of the file. A tier may be empty."""

    words: tuple[Segment, ...]
    phones: tuple[Segment, ...]
    source: Path


def read_marks(
    path: Path, rate: float = TIMIT_RATE, encoding: str = "utf-8"
) -> dict[str | None, Marks]:
    """Read each speaker's marks from a TextGrid, or from a `.wrd` or `.phn` and its twin.

    Plain tiers have the speaker None. Empty intervals are left out. `rate` is that of the audio.
    """
    if path.suffix.lower() != ".textgrid":
        suffixes = (".WRD", ".PHN") if path.suffix.isupper() else (".wrd", ".phn")
        words, phones = (
            tuple(read_timit_labels(twin, rate, encoding)) if twin.is_file() else ()
            for twin in map(path.with_suffix, suffixes)
        )
        return {None: Marks(words, phones, path)}
    tiers, found = read_textgrid(path, encoding), {}
    for speaker, names in mark_tiers(tiers).items():
        words, phones = (
            tuple(Segment(*each) for each in tiers[name] if each[2]) if name else ()
            for name in names
        )
        # Without phones beside it, a tier named `words` may well hold sentences.
        if phones or (words and all(is_word(word.name) for word in words)):
            found[speaker] = Marks(words, phones, path)
    return found


def find_marks(
    utterances: Sequence[Utterance], folder: Path | None = None, encoding: str = "utf-8"
) -> dict[str, Marks]:
    """Give the marks of each utterance that has any, by its id.

    They lie beside the audio; or in `folder`, named as `asrkit align` names its output or laid out
    as the corpus is. A part of a recording gets its speaker's marks that are centred in it.
    """
    found: dict[str, Marks] = {}
    problems: list[Problem] = []
    for path, own in _mark_files(utterances, folder).items():
        with noting(problems):
            is_grid = path.suffix.lower() == ".textgrid"
            rate = TIMIT_RATE if is_grid else audio_info(Path(own[0].audio)).rate
            by_speaker = read_marks(path, rate, encoding)
            is_alone = len({u.speaker for u in own}) == 1 == len(by_speaker)
            for u in own:
                speaker = next(iter(by_speaker)) if is_alone else u.speaker
                if marks := by_speaker.get(speaker) or by_speaker.get(None):
                    words, phones = _within(marks.words, u), _within(marks.phones, u)
                    if words or phones:
                        found[u.id] = Marks(words, phones, path)
    raise_problems(problems)
    return found


def _within(segments: tuple[Segment, ...], utterance: Utterance) -> tuple[Segment, ...]:
    first, last = (
        bisect_left(segments, time, key=lambda each: (each.start + each.end) / 2)
        for time in (utterance.start or 0.0, utterance.end or float("inf"))
    )
    return segments[first:last]


def _mark_files(
    utterances: Sequence[Utterance], folder: Path | None
) -> dict[Path, list[Utterance]]:
    if folder:
        paths = _in_folder(utterances, folder)
    else:
        beside = {a: find_transcript(a, MARK_SUFFIXES) for a in {u.audio for u in utterances}}
        paths = [beside[u.audio] for u in utterances]
    users = defaultdict(list)
    for utterance, path in zip(utterances, paths, strict=True):
        if path:
            users[path].append(utterance)
    return users


def _in_folder(utterances: Sequence[Utterance], folder: Path) -> list[Path | None]:
    """A file belongs to the recording that it is named for, or whose path alone ends as its own."""
    ranks = [suffix.lower() for suffix in MARK_SUFFIXES]
    files = [path for path in list_files(folder) if path.suffix.lower() in ranks]
    files.sort(key=lambda path: ranks.index(path.suffix.lower()), reverse=True)
    by_ending = {path.relative_to(folder).with_suffix("").parts: path for path in files}
    recordings = defaultdict(list)
    for audio in {u.audio for u in utterances}:
        parts = tuple(os.path.splitext(audio)[0].split(os.sep))  # noqa: PTH122, PTH206
        for start in range(len(parts)):
            if parts[start:] in by_ending:
                recordings[parts[start:]].append(audio)
    by_audio = {own[0]: by_ending[ending] for ending, own in recordings.items() if len(own) == 1}
    names = recording_names(utterances)
    return [by_ending.get((names[u.id],)) or by_audio.get(u.audio) for u in utterances]
