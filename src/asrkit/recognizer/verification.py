"""Recognition whose confidences are chances, and which finds no words where there is no speech."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from asrkit.features.frames import Batch
from asrkit.recognizer.calibration import Calibration, Heard
from asrkit.recognizer.evidence import Evidence, is_garbage
from asrkit.recognizer.recognizer import Recognizer
from asrkit.search.hypothesis import Hypothesis, Span


def calibration_of(recognizer: Recognizer) -> Calibration:
    return recognizer.calibration or Calibration.untuned(recognizer.acoustic_model)


def recognise_verified(
    recognizer: Recognizer, batch: Batch, threshold: float = 0.0, sentences: int = 0
) -> list[Hypothesis]:
    """A phrase is muted if it is no speech, or if none of its words reaches `threshold`."""
    paths = recognizer.recognise(batch, True, sentences)
    if not (words := [word for path in paths for word in path.spoken]):
        return paths
    heard, calibration = measure(recognizer, batch, paths), calibration_of(recognizer)
    heard = calibration.with_allowances(heard, [word.name for word in words])
    confidences = calibration.confidences(heard)
    surest = np.zeros(len(heard.frames))
    np.maximum.at(surest, heard.phrase, confidences)
    dropped = calibration.lacks_speech(heard) | (surest < threshold)
    for word, confidence in zip(words, confidences.tolist(), strict=True):
        word.confidence = confidence
    for word in compress(words, dropped[heard.phrase]):
        word.output, word.confidence = "", None
    return paths


def measure(recognizer: Recognizer, batch: Batch, paths: Sequence[Hypothesis]) -> Heard:
    """The hypotheses must hold a word, and each word its posterior."""
    evidence = Evidence(recognizer.decoders, batch, paths)
    phrases = [phrase for path in paths for phrase in _phrases(recognizer, path)]
    sizes = np.array([*map(len, phrases)])
    starts = np.cumsum(sizes) - sizes
    return Heard(
        evidence.of_runs(np.arange(sizes.sum())),
        np.array([word.confidence or 0.0 for phrase in phrases for word in phrase]),
        np.arange(len(phrases)).repeat(sizes),
        evidence.of_runs(starts),
        np.add.reduceat(evidence.frames, starts),
    )


def _phrases(recognizer: Recognizer, path: Hypothesis) -> list[list[Span]]:
    """The runs of spoken words that garbage parts."""
    phrases: list[list[Span]] = [[]]
    for word in path:
        if word.output:
            phrases[-1].append(word)
        elif is_garbage(recognizer.decoder, word):
            phrases.append([])
    return [phrase for phrase in phrases if phrase]
