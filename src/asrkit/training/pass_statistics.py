"""What a pass over the data adds up, and the one format in which it passes between processes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.formats.arrays import damaged, pack_json, read_arrays, unpack_json, write_arrays

Sums = dict[str, np.ndarray]  # float64; what is absent is zero


@dataclass
class PassStatistics:
    sums: Sums = field(default_factory=dict)  # by what they measure
    rows: dict[str, Any] = field(default_factory=dict)  # plain values, by utterance
    by_owner: Sums = field(default_factory=dict)  # by unit, or by speaker
    models: str = ""  # a digest of those that it was gathered with, where they could be mistaken


def add_statistics(parts: Iterable[PassStatistics]) -> PassStatistics:
    """Add in the order given, which fixes the rounding. The parts' arrays are overwritten."""
    total = PassStatistics()
    for part in parts:
        total.rows |= part.rows
        for sums, more in (total.sums, part.sums), (total.by_owner, part.by_owner):
            for name, array in more.items():
                if name in sums:
                    sums[name] += array
                else:
                    sums[name] = array
    return total


def save_statistics(path: Path, stats: PassStatistics) -> None:
    tables = stats.sums, stats.by_owner
    shapes = [{name: array.shape for name, array in sums.items()} for sums in tables]
    values = np.concatenate([np.zeros(0), *(a.ravel() for sums in tables for a in sums.values())])
    write_arrays(path, {"values": values, "layout": pack_json([shapes, stats.rows, stats.models])})


def load_statistics(path: Path) -> PassStatistics:
    arrays = read_arrays(path)
    try:
        shapes, rows, models = unpack_json(arrays["layout"])
        ends = np.cumsum(
            [math.prod(each) for table in shapes for each in table.values()], dtype=int
        )
        flat = iter(np.split(arrays["values"], ends))
        sums, by_owner = (
            {name: next(flat).reshape(shape) for name, shape in table.items()} for table in shapes
        )
    except (KeyError, ValueError, TypeError, AttributeError, OverflowError):
        raise damaged(path) from None
    return PassStatistics(sums, rows, by_owner, models)
