"""Timed transcripts, with a tier for each speaker, cut into utterances."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from asrkit.corpus.roles import SILENCE
from asrkit.corpus.segments import spoken, with_segments
from asrkit.corpus.tiers import Tiers, is_word, speech_tiers
from asrkit.corpus.utterances import Findings, Segment, Utterance
from asrkit.errors import InputError, Problem
from asrkit.formats.elan import read_elan
from asrkit.formats.subtitles import read_subtitles
from asrkit.formats.textgrid import Interval, read_textgrid
from asrkit.formats.utterance import part_id

TURN_PAUSE = 0.5  # seconds; a longer pause between a speaker's words ends an utterance
TURN_MARGIN = 0.15  # seconds round such an utterance, for its silences


def from_textgrid(
    utterance: Utterance, path: Path, encoding: str, findings: Findings
) -> list[Utterance]:
    tiers = read_textgrid(path, encoding)
    names = _speech_tiers(tiers, path, findings)
    if [*names] == [""]:
        return from_intervals(utterance, tiers[names[""]])
    # A speaker's tier has the speaker's name; `Ann - words` holds single words.
    turns = {who: tiers[n] if n == who else _joined(tiers[n]) for who, n in names.items()}
    return _parts(utterance, turns, findings)


def from_elan(utterance: Utterance, path: Path, findings: Findings) -> list[Utterance]:
    # ELAN starts every file with a tier named default.
    found = [t for t in read_elan(path, utterance.audio) if t.intervals or t.name != "default"]
    tiers = {tier.name: tier.intervals for tier in found}
    names = _speech_tiers(tiers, path, findings)
    participants = {tier.name: tier.participant for tier in found}
    counts = Counter(participants[name] for name in names.values())
    own = {name: each for name, each in participants.items() if each and counts[each] == 1}
    turns = {own.get(name, who): tiers[name] for who, name in names.items()}
    return _parts(utterance, turns, findings)


def from_subtitles(
    utterance: Utterance, path: Path, encoding: str, findings: Findings
) -> list[Utterance]:
    return _parts(utterance, read_subtitles(path, encoding), findings)


def from_intervals(utterance: Utterance, intervals: list[Interval]) -> list[Utterance]:
    """Single words are the segments of one utterance, and sentences are an utterance each."""
    if not all(is_word(text) for _, _, text in intervals):
        return _parts(utterance, {"": intervals}, Findings())
    segments = [
        Segment(_in_audio(start, end), end, text or SILENCE)
        for start, end, text in intervals
        if text or end > 0
    ]
    return [with_segments(utterance, segments)]


def _in_audio(start: float, end: float) -> float:
    """Praat's time axis may begin before the sound does."""
    return 0.0 if start < 0 < end else start


def _speech_tiers(tiers: Tiers, path: Path, findings: Findings) -> dict[str, str]:
    names, others = speech_tiers(tiers)
    if not names:
        found = f"the tiers {', '.join(tiers)}" if tiers else "no interval tier"
        remedy = "the transcript must be in a tier named words, or in a tier for each speaker"
        raise InputError(f"has {found}; {remedy}", path)
    if others:
        fault = (
            f"{', '.join(others)}: by its name or its times, such a tier is not taken for speech"
        )
        findings.warnings.append(Problem(f"{fault}; if it is a speaker's, rename it", path))
    return names


def _joined(words: Iterable[Interval]) -> list[Interval]:
    turns: list[list[Interval]] = []
    for word in (word for word in words if word[2] and spoken([word[2]])):
        if not turns or word[0] - turns[-1][-1][1] > TURN_PAUSE:
            turns.append([])
        turns[-1].append(word)
    return [
        (turn[0][0] - TURN_MARGIN, turn[-1][1] + TURN_MARGIN, " ".join(text for *_, text in turn))
        for turn in turns
    ]


def _parts(utterance: Utterance, turns: Tiers, findings: Findings) -> list[Utterance]:
    """Give an utterance for each interval with words, in the order of time."""
    said = [
        (_in_audio(start, end), end, speaker, words)
        for speaker, intervals in turns.items()
        for start, end, text in intervals
        if (words := spoken(text.split()))
    ]
    if len(turns) > 1:
        findings.speakers[utterance.audio] = [*turns]
    if not said:
        message = "is not used, since it holds no words; transcribe the recording"
        findings.warnings.append(Problem(message, utterance.source))
    parts, uses = [], Counter[str]()
    for start, end, speaker, words in sorted(said, key=lambda part: part[0]):
        name = part_id(utterance.id, start, speaker if len(turns) > 1 else None)
        uses[name] += 1
        name += f"-{uses[name]}" if uses[name] > 1 else ""
        parts.append(
            utterance._replace(
                id=name if len(said) > 1 else utterance.id,
                words=words,
                speaker=speaker or utterance.speaker,
                start=start,
                end=end,
            )
        )
    return parts
