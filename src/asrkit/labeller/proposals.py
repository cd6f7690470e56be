"""First labels for a take, from a model or from the energy."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import asrkit
from asrkit.corpus.roles import SILENCE
from asrkit.corpus.utterances import Segment, Utterance
from asrkit.errors import InputError
from asrkit.formats.audio import Audio, as_int16
from asrkit.labeller.energy import find_words

_SHORTEST_SILENCE = 0.02  # seconds


class Proposal(NamedTuple):
    segments: list[Segment]
    source: str
    notes: list[str]


class Listener:
    """A trained model, whose words come as segments."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._model = asrkit.load_model(path)

    def hear(self, audio: Audio, words: Sequence[str] = ()) -> list[Segment]:
        """Where these words lie or, with none, the words that are recognised."""
        samples = as_int16(audio.samples)
        if words:
            result = self._model.align(samples, " ".join(words), rate=audio.rate)
        else:
            result = self._model.recognize(samples, rate=audio.rate)
        # The lexicon may print a word otherwise than the transcript spells it.
        names = words if len(words) == len(result.words) else [word.text for word in result.words]
        return [
            Segment(float(word.start), float(word.end), name)
            for word, name in zip(result.words, names, strict=True)
        ]


def propose(audio: Audio, words: Sequence[str], listener: Listener | None) -> Proposal:
    seconds = len(audio.samples) / audio.rate
    notes: list[str] = []
    if listener:
        try:
            found = listener.hear(audio, words)
            # Aligning leaves out words that the lexicon calls silence, but the labels need all.
            if len(found) == len(words):
                return Proposal(with_silences(found, seconds), "the model", notes)
        except InputError as error:
            notes.append(f"The model cannot place these words, so the energy was used: {error}")
    if not (found := find_words(audio, words)):
        notes.append("No speech stands out, so the boundaries are a guess. Listen to the take.")
        edges = np.linspace(0, seconds, len(words) + 3).tolist()
        found = list(map(Segment, edges[1:], edges[2:], words))
    elif found[0].start == 0 or found[-1].end > seconds - _SHORTEST_SILENCE:
        notes.append("Speech touches an end of the take. Leave a short pause before and after it.")
    return Proposal(with_silences(found, seconds), "the energy", notes)


def propose_parts(audio: Audio, parts: Sequence[Utterance], listener: Listener | None) -> Proposal:
    """The words of each part stay within its times."""
    words, notes, source = [], [], ""
    for part in parts:
        start, end = part.start or 0, round(part.end * audio.rate) if part.end else None
        samples = audio.samples[round(start * audio.rate) : end]
        if not len(samples):
            raise InputError("starts after the audio's end; mend its times", part.source, part.line)
        segments, source, more = propose(Audio(samples, audio.rate), part.words, listener)
        words += [Segment(start + a, start + b, name) for a, b, name in segments if name != SILENCE]
        notes += more
    seconds = len(audio.samples) / audio.rate
    return Proposal(with_silences(words, seconds), source, list(dict.fromkeys(notes)))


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
