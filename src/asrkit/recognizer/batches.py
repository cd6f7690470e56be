"""Many utterances, worked on in chunks by threads, so that memory holds only a few at a time."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from asrkit.corpus.groups import speaker_groups
from asrkit.corpus.utterances import Utterance
from asrkit.errors import InputError, Problem
from asrkit.formats.audio import audio_info, read_part
from asrkit.parallel import ordered_map
from asrkit.progress import Progress
from asrkit.recognizer.audio import read_speech
from asrkit.recognizer.engine import Engine, Speech
from asrkit.recognizer.results import Result
from asrkit.training.chunks import chunk_ranges

CHUNK_SECONDS = 60

Work = Callable[[Sequence[Speech]], Sequence[Result | InputError]]


class Outcome(NamedTuple):
    utterance: Utterance
    result: Result
    file_seconds: float
    file_name: str | None = None  # the stem of the audio, made unique for the output


def work_through(
    engine: Engine, work: Work, utterances: Sequence[Utterance], threads: int, progress: Progress
) -> Iterator[Outcome | Problem]:
    """An outcome or a problem for each utterance, in their order."""
    lengths = {audio: _file_seconds(audio) for audio in {u.audio for u in utterances}}
    seconds = [u.seconds(lengths[u.audio]) for u in utterances]
    groups = speaker_groups(utterances, seconds)

    def work_on(rows: list[int]) -> dict[int, Result | InputError]:
        loaded = dict(_load(engine, utterances, groups, rows))
        sound = {row: speech for row, speech in loaded.items() if isinstance(speech, Speech)}
        results = dict(zip(sound, work(list(sound.values())), strict=True)) if sound else {}
        return results | {row: e for row, e in loaded.items() if isinstance(e, InputError)}

    waiting: dict[int, Result | InputError] = {}
    row = 0
    for results in ordered_map(work_on, _chunks(groups, seconds), threads):
        waiting |= results
        progress(row + len(waiting), len(utterances))
        while row in waiting:
            utterance, result = utterances[row], waiting.pop(row)
            if isinstance(result, Result):
                yield Outcome(utterance, result, lengths[utterance.audio])
            elif utterance.source:
                yield Problem(f"{utterance.id}: {result}", utterance.source, utterance.line)
            else:
                yield Problem(result.problems[0].message, utterance.audio)
            row += 1


def _file_seconds(audio: str) -> float:
    try:
        info = audio_info(Path(audio))
    except InputError:  # reported when it is read
        return 0.0
    return info.samples / info.rate


def _chunks(groups: Sequence[str | None], seconds: Sequence[float]) -> Iterator[list[int]]:
    """Whole groups, in the order of their first utterances."""
    members: dict[str | int, list[int]] = {}
    for row, group in enumerate(groups):
        members.setdefault(group or row, []).append(row)
    runs = list(members.values())
    for chunk in chunk_ranges([sum(seconds[row] for row in rows) for rows in runs], CHUNK_SECONDS):
        yield [row for run in chunk for row in runs[run]]


def _load(
    engine: Engine, utterances: Sequence[Utterance], groups: Sequence[str | None], rows: list[int]
) -> Iterator[tuple[int, Speech | InputError]]:
    own = [utterances[row] for row in rows]
    coded = read_speech(
        engine.front_end, own, lambda u: (read_part(u.audio, u.start, u.end, u.channel), u.audio)
    )
    for row, utterance, each in zip(rows, own, coded, strict=True):
        if isinstance(each, InputError):
            yield row, each
        else:
            yield row, Speech(each, utterance.start or 0.0, groups[row], utterance.words)
