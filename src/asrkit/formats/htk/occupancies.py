"""The statistics file of a training pass: for each model, its examples and its states' frames."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, write_text
from asrkit.formats.htk.lists import numbered_lines
from asrkit.formats.htk.names import quote_name, split_fields

MAX_BYTES = 256 * MEGABYTE


class Occupancy(NamedTuple):
    examples: int
    states: Sequence[float]  # the expected number of frames in each emitting state


def write_occupancies(path: Path, occupancies: Mapping[str, Occupancy]) -> None:
    """`occupancies` is keyed by physical name."""
    lines = [
        f"{index:4} {quote_name(name, always=True):>14} {examples:4} "
        + "".join(f" {frames:10f}" for frames in states)
        for index, (name, (examples, states)) in enumerate(occupancies.items(), 1)
    ]
    write_text(path, "".join(f"{line}\n" for line in lines))


def read_occupancies(path: Path) -> dict[str, Occupancy]:
    occupancies: dict[str, Occupancy] = {}
    problems = []
    for number, line in numbered_lines(path, MAX_BYTES):
        fields = split_fields(line)
        if (occupancy := _occupancy(fields)) is None:
            message = "expected a number, a model, its examples, then the frames of each state"
            problems.append(Problem(f"{message}, as HERest -s writes them", path, number))
        elif occupancies.setdefault(fields[1], occupancy) is not occupancy:
            problems.append(Problem(f"{fields[1]} has two lines; remove one", path, number))
    raise_problems(problems)
    if not occupancies:
        raise InputError("holds no statistics; write them with HERest -s", path)
    return occupancies


def _occupancy(fields: list[str]) -> Occupancy | None:
    try:
        index, _, examples, *frames = fields
        occupancy = Occupancy(int(examples), tuple(map(float, frames)))
    except ValueError:
        return None
    valid = frames and index.isdigit() and all(0 <= x < math.inf for x in occupancy.states)
    return occupancy if valid else None
