"""Segments to and from each kind of transcript that can hold times."""

from collections.abc import Sequence
from pathlib import Path

from asrkit.corpus.roles import SILENCE
from asrkit.corpus.transcripts import TEXT_LIMIT, WORD_TIERS, transcribe, word_tier_name
from asrkit.corpus.utterances import Segment, Utterance
from asrkit.errors import InputError
from asrkit.formats.audacity import parse_audacity_labels
from asrkit.formats.files import read_text, write_text
from asrkit.formats.htk.labels import TIME_UNITS_PER_SECOND, Label, read_labels, write_labels
from asrkit.formats.textgrid import Interval, read_textgrid, write_textgrid
from asrkit.formats.textgrid_tier import replace_tier


def read_transcript(path: Path) -> tuple[list[Segment], tuple[str, ...]]:
    """The segments, if it has times, and the words. A timed sentence is one segment."""
    utterances = transcribe(Utterance("", "", ()), path, "utf-8")
    words = tuple(word for utterance in utterances for word in utterance.words)
    if path.suffix.lower() == ".textgrid":
        _, tier = _word_tier(read_textgrid(path))
        return [Segment(start, end, text or SILENCE) for start, end, text in tier], words
    if path.suffix.lower() == ".txt" and any(u.segments or u.end for u in utterances):
        labels = parse_audacity_labels(read_text(path, TEXT_LIMIT), path)
        return [Segment(*label) for label in labels], words
    return [segment for utterance in utterances for segment in utterance.segments], words


def write_segments(path: Path, segments: Sequence[Segment], old: Sequence[Segment]) -> None:
    """`old` are the segments that the file holds: none if it is new, untimed or faulty."""
    match path.suffix.lower():
        case ".textgrid":
            _write_tier(path, segments)
        case ".txt":  # Audacity's labels
            write_text(path, "".join(f"{a:.6f}\t{b:.6f}\t{name}\n" for a, b, name in segments))
        case _:
            scored = {x._replace(score=None): x for x in read_labels(path)} if old else {}
            write_labels(path, [scored.get(label, label) for label in as_labels(segments)])


def as_labels(segments: Sequence[Segment]) -> list[Label]:
    return [
        Label(name, round(start * TIME_UNITS_PER_SECOND), round(end * TIME_UNITS_PER_SECOND))
        for start, end, name in segments
    ]


def _word_tier(tiers: dict[str, list[Interval]]) -> tuple[str, list[Interval]]:
    """Return the name and the intervals of the tier that training reads, or of a new one."""
    name = word_tier_name(tiers)
    return name, tiers.get(name, [])


def _write_tier(path: Path, segments: Sequence[Segment]) -> None:
    try:
        name, old = _word_tier(read_textgrid(path))
    except InputError:  # the user asked for it to be replaced, and a copy is kept
        write_textgrid(path, {WORD_TIERS[0]: segments}, segments[-1].end)
        return
    # The page shows an empty interval as `sil`, so a pause is spelt as the nearest one was.
    pauses = [interval for interval in old if interval[2] in ("", SILENCE)]
    same = {(start, end): text for start, end, text in pauses}

    def spelling(start: float, end: float) -> str:
        if (start, end) in same:
            return same[start, end]
        return max(pauses, key=lambda x: min(x[1], end) - max(x[0], start))[2] if pauses else ""

    intervals = [(a, b, spelling(a, b) if text == SILENCE else text) for a, b, text in segments]
    replace_tier(path, name, intervals)
