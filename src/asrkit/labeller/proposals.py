"""First labels for a take, from a model or from the energy."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import asrkit
from asrkit.corpus.roles import SILENCE
from asrkit.corpus.utterances import Segment, Utterance
from asrkit.errors import InputError
from asrkit.formats.audio import Audio, as_int16
from asrkit.labeller.energy import find_words

if TYPE_CHECKING:
    from asrkit.recognizer.results import Phone, Word

LONGEST_GLANCE = 30.0  # seconds; nobody checks a longer proposal by looking at it once
_SHORTEST_SILENCE = 0.02  # seconds
_MOST_NOTES = 3
_ENERGY = "the energy"


class Proposal(NamedTuple):
    words: list[Segment]
    phones: list[Segment]  # only a model finds any
    source: str
    notes: list[str]
    is_trusted: bool = True
    refusal: str | None = None  # why the model was not used


class TakeModel:
    """A trained model, which aligns and recognises takes."""

    def __init__(self, path: Path, lexicon: Path | None = None) -> None:
        self.name = str(path)
        self.trained = asrkit.load_model(path, lexicon=lexicon)

    def recognize(self, audio: Audio) -> str:
        return self.trained.recognize(as_int16(audio.samples), rate=audio.rate).text

    def align(self, audio: Audio, words: Sequence[str]) -> Proposal:
        result = self.trained.align(
            as_int16(audio.samples), " ".join(words), audio.rate, check=False
        )
        # Aligning leaves out words that the lexicon calls silence, but the labels need all.
        if len(result.words) != len(words):
            raise InputError("its lexicon calls some of them silence")
        # The lexicon may print a word otherwise than the transcript spells it.
        found = [s._replace(name=w) for s, w in zip(as_segments(result.words), words, strict=True)]
        phones = as_segments([phone for word in result.words for phone in word.phones])
        return Proposal(found, phones, "the model", [])


def as_segments(items: "Sequence[Word | Phone]") -> list[Segment]:
    return [Segment(float(item.start), float(item.end), item.text) for item in items]


def propose(audio: Audio, parts: Sequence[Utterance], model: TakeModel | None) -> Proposal:
    """Place the words of each part within its times. Pauses fill the rest of the take."""
    proposals = [_within(audio, part, model) for part in parts]
    seconds = len(audio.samples) / audio.rate
    words = with_silences([word for each in proposals for word in each.words], seconds)
    phones = [phone for each in proposals for phone in each.phones]
    notes = list(dict.fromkeys(note for each in proposals for note in each.notes))
    length = sum((part.end or seconds) - (part.start or 0) for part in parts)
    is_trusted = all(each.is_trusted for each in proposals) and length <= LONGEST_GLANCE
    phones = with_silences(phones, seconds) if phones else []
    last = proposals[-1]
    return last._replace(
        words=words, phones=phones, notes=notes[:_MOST_NOTES], is_trusted=is_trusted
    )


def saying(words: Sequence[str], start: float = 0, end: float | None = None) -> list[Utterance]:
    """The one part of a take in which these words are said."""
    return [Utterance("", "", tuple(words), start=start, end=end)]


def _within(audio: Audio, part: Utterance, model: TakeModel | None) -> Proposal:
    start, end = part.start or 0, round(part.end * audio.rate) if part.end else None
    samples = audio.samples[round(start * audio.rate) : end]
    if not len(samples):
        raise InputError("starts after the audio's end; mend its times", part.source, part.line)
    found = _place(Audio(samples, audio.rate), part.words, model)
    covering = (with_silences(x, len(samples) / audio.rate) for x in (found.words, found.phones))
    words, phones = (
        [
            Segment(round(start + a, 7), round(start + b, 7), name)
            for a, b, name in segments
            if name != SILENCE
        ]
        for segments in covering
    )
    return found._replace(words=words, phones=phones)


def _place(audio: Audio, words: Sequence[str], model: TakeModel | None) -> Proposal:
    if not model:
        return _by_energy(audio, words, "Check every word, or start asrkit label with --model.")
    try:
        return model.align(audio, words)
    except InputError as error:
        refusal = f"The model cannot place these words: {error}"
    found = _by_energy(audio, words, "Check every word.")
    return found._replace(notes=[refusal, *found.notes], refusal=refusal)


def _by_energy(audio: Audio, words: Sequence[str], remedy: str) -> Proposal:
    seconds = len(audio.samples) / audio.rate
    notes: list[str] = []
    found, doubt = find_words(audio, words)
    if not found:
        notes.append("No speech stands out, so the boundaries are a guess. Listen to the take.")
        edges = np.linspace(0, seconds, len(words) + 3).tolist()
        return Proposal(list(map(Segment, edges[1:], edges[2:], words)), [], _ENERGY, notes, False)
    if not doubt and seconds > LONGEST_GLANCE and len(words) > 1:
        doubt = "in a long take, one sound too many or too few shifts every word after it"
    if doubt:
        notes.append(f"These boundaries cannot be trusted: {doubt}. {remedy}")
    elif found[0].start < _SHORTEST_SILENCE or found[-1].end > seconds - _SHORTEST_SILENCE:
        notes.append("Speech touches an end of the take. Leave a short pause before and after it.")
    return Proposal(found, [], _ENERGY, notes, not doubt)


def with_silences(words: Sequence[Segment], seconds: float) -> list[Segment]:
    """Segments that cover the take without overlap. A sliver of a gap joins a word."""
    segments, reached = [], 0.0
    for start, end, name in words:
        if start - reached >= _SHORTEST_SILENCE:
            segments.append(Segment(reached, start, SILENCE))
            reached = start
        end = seconds if seconds - end < _SHORTEST_SILENCE else max(end, reached)
        segments.append(Segment(reached, end, name))
        reached = end
    if reached < seconds:
        segments.append(Segment(reached, seconds, SILENCE))
    return segments
