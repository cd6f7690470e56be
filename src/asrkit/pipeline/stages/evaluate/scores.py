"""Scores as `dev.json` and `scores.json` hold them."""

from collections.abc import Mapping, Sequence
from typing import Any

from asrkit.scoring.scores import Scores, score
from asrkit.scoring.significance import confidence_interval

References = Mapping[str, Sequence]  # id to words and speaker
Heard = Mapping[str, Sequence[str]]


def score_against(references: References, heard: Heard) -> Scores:
    """An utterance with no hypothesis counts as deletions."""
    return score((words, heard.get(name, ())) for name, (words, _) in references.items())


def describe(scores: Scores, references: References) -> dict[str, Any]:
    speakers = [speaker for _, speaker in references.values()]
    known = len(set(speakers) - {None})
    groups = speakers if known > 1 else None
    interval = confidence_interval(scores.utterance_errors, scores.utterance_words, groups)
    counts = (
        "words",
        "errors",
        "substitutions",
        "deletions",
        "insertions",
        "sentences",
        "correct_sentences",
    )
    return {
        "word_error_rate": scores.word_error_rate,  # rounded only where it is shown
        "interval": list(interval),
        **{name: getattr(scores, name) for name in counts},
        "speakers": known,
    }


def as_line(described: Mapping[str, Any]) -> str:
    low, high = described["interval"]
    return (
        f"{described['word_error_rate']:.2f}% word errors ({described['errors']:,} of"
        f" {described['words']:,}; 95% interval {low:.1f} to {high:.1f})"
    )
