"""What every importer returns."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from asrkit.errors import Problem
from asrkit.formats.utterance import HELD_BACK, SPLITS, Segment, Utterance

__all__ = ["HELD_BACK", "SPLITS", "TRAINING_SPLITS", "Corpus", "Segment", "Utterance", "name_some"]

FEWEST_TO_MERGE, MOST_EXAMPLES = 3, 10
TRAINING_SPLITS = frozenset({None, "train", HELD_BACK})


class Corpus(NamedTuple):
    utterances: list[Utterance]
    lexicon: Path | None  # one that the corpus ships with
    problems: list[Problem]  # met in importing; reported together with those of the check
    warnings: Sequence[Problem] = ()
    was_searched: bool = False  # its audio was found in folders, and not named by a list
    speakers: Mapping[str, Sequence[str]] = MappingProxyType({})  # as in `Findings`
    has_word_folders: bool = False  # each take is one word, named by its folder


@dataclass
class Findings:
    """What transcripts tell besides their utterances."""

    warnings: list[Problem] = field(default_factory=list)
    # By audio file: its speakers in the order of their tiers, those who say nothing included.
    speakers: dict[str, Sequence[str]] = field(default_factory=dict)


def name_some(names: Collection[str], most: int = 100) -> str:
    """The culprits of one cause, for one message."""
    listed = ", ".join(islice(names, most))
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


def one_for_each_cause(problems: Iterable[Problem]) -> list[Problem]:
    """Merge the problems whose fault ends alike and has the same remedy, and count them."""
    causes: dict[tuple[str, ...], list[Problem]] = {}
    for problem in problems:
        fault, _, remedy = re.sub(r"[\d.]+", "", problem.message).partition("; ")
        causes.setdefault((*fault.split()[-1:], remedy), []).append(problem)
    merged: list[Problem] = []
    for first, *others in causes.values():
        if len(others) + 1 < FEWEST_TO_MERGE:
            merged += first, *others
        else:
            places = [str(each._replace(message="")).removesuffix(": ") for each in others]
            examples = name_some([*filter(None, dict.fromkeys(places))], MOST_EXAMPLES)
            more = f"; likewise {len(others):,} more, {len(others) + 1:,} in all"
            merged.append(
                first._replace(message=first.message + more + (examples and f": {examples}"))
            )
    return merged
