"""Tiers to and from each kind of transcript that can hold times."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from asrkit.corpus.roles import SILENCE
from asrkit.corpus.tiers import WORD_TIERS, mark_tiers, speech_tiers, word_tier_name
from asrkit.corpus.transcripts import TEXT_LIMIT, transcribe
from asrkit.corpus.utterances import Segment, Utterance
from asrkit.errors import InputError
from asrkit.formats.audacity import parse_audacity_labels
from asrkit.formats.files import read_text, write_bytes
from asrkit.formats.htk.labels import read_labels, write_labels
from asrkit.formats.textgrid import Interval, read_textgrid, write_textgrid
from asrkit.formats.textgrid_tier import replace_tiers
from asrkit.labeller.tiers import Tier, columns_of_tiers, tiers_of_columns

WRITABLE_SUFFIXES = (".lab", ".textgrid", ".txt")


def read_transcript(path: Path, encoding: str) -> tuple[list[Tier], tuple[str, ...]]:
    """The tiers, if it has times, and the words. A timed sentence is one segment."""
    utterances = transcribe(Utterance("", "", ()), path, encoding)
    words = tuple(word for utterance in utterances for word in utterance.words)
    is_timed = any(u.segments or u.end for u in utterances)
    match path.suffix.lower():
        case ".textgrid":
            return _shown_tiers(read_textgrid(path, encoding)), words
        case ".txt" if is_timed:
            labels = parse_audacity_labels(read_text(path, TEXT_LIMIT, encoding), path)
            return [Tier([Segment(*label) for label in labels])], words
        case ".lab" if is_timed:
            return tiers_of_columns(read_labels(path)), words
    return _speakers_tiers(utterances) if is_timed else [], words


def _shown_tiers(grid: dict[str, list[Interval]]) -> list[Tier]:
    """Each speaker's words and phones, and any other tier that training reads."""
    families = [[*filter(None, names)] for names in mark_tiers(grid).values() if names.words]
    marked = {name for family in families for name in family}
    families += [[name] for name in speech_tiers(grid)[0].values() if name not in marked]
    return [
        Tier([Segment(a, b, text or SILENCE) for a, b, text in grid[name]], name, depth)
        for family in families
        for depth, name in enumerate(family)
        if grid.get(name)
    ]


def _speakers_tiers(utterances: Sequence[Utterance]) -> list[Tier]:
    spoken: dict[str, list[Segment]] = defaultdict(list)
    for u in utterances:
        spoken[u.speaker or ""] += u.segments or [
            Segment(u.start or 0, u.end or 0, " ".join(u.words))
        ]
    return [Tier(segments, speaker) for speaker, segments in spoken.items()]


def write_tiers(path: Path, tiers: Sequence[Tier], old: Sequence[Tier], encoding: str) -> None:
    """`old` are the tiers that the file holds: none if it is new, untimed or faulty."""
    match path.suffix.lower():
        case ".textgrid":
            _write_textgrid(path, [tier for tier in tiers if tier not in old], encoding)
        case ".txt":  # Audacity's labels
            text = "".join(f"{a:.6f}\t{b:.6f}\t{name}\n" for a, b, name in tiers[0].segments)
            try:
                write_bytes(path, text.encode(encoding))
            except UnicodeError:
                raise InputError(
                    f"is {encoding} text, which cannot hold this label", path
                ) from None
        case _:
            write_labels(path, columns_of_tiers(tiers, read_labels(path) if old else []))


def _write_textgrid(path: Path, changed: Sequence[Tier], encoding: str) -> None:
    grid = None
    with suppress(InputError):
        grid = read_textgrid(path, encoding)
    if grid is None:  # the user asked for it to be replaced, and a copy is kept
        write_textgrid(path, {WORD_TIERS[0]: changed[0].segments}, changed[0].segments[-1].end)
        return
    named = {tier.name or word_tier_name(grid): tier.segments for tier in changed}
    replace_tiers(path, {name: _spelt(new, grid.get(name, [])) for name, new in named.items()})


def _spelt(segments: Sequence[Segment], old: Sequence[Interval]) -> list[Interval]:
    """The page shows an empty interval as `sil`, so a pause is spelt as the nearest one was."""
    pauses = [interval for interval in old if interval[2] in ("", SILENCE)]
    same = {(start, end): text for start, end, text in pauses}

    def spelling(start: float, end: float) -> str:
        if (start, end) in same:
            return same[start, end]
        return max(pauses, key=lambda x: min(x[1], end) - max(x[0], start))[2] if pauses else ""

    return [(a, b, spelling(a, b) if text == SILENCE else text) for a, b, text in segments]
