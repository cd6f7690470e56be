"""What every importer returns."""

from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import Problem
from asrkit.formats.utterance import HELD_BACK, SPLITS, Segment, Utterance

__all__ = ["HELD_BACK", "SPLITS", "TRAINING_SPLITS", "Corpus", "Segment", "Utterance", "name_some"]

TRAINING_SPLITS = frozenset({None, "train", HELD_BACK})


class Corpus(NamedTuple):
    utterances: list[Utterance]
    lexicon: Path | None  # one that the corpus ships with
    problems: list[Problem]  # met in importing; reported together with those of the check
    warnings: Sequence[Problem] = ()
    was_searched: bool = False  # its audio was found in folders, and not named by a list


def name_some(names: Collection[str], most: int = 100) -> str:
    """The culprits of one cause, for one message."""
    listed = ", ".join(islice(names, most))
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed
