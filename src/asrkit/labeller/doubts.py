"""The places where a model doubts a transcript, as `asrkit align` lists them."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from asrkit.corpus.tiers import tier_name
from asrkit.errors import InputError
from asrkit.formats.files import MEGABYTE, read_text
from asrkit.formats.manifest import spreadsheet_text
from asrkit.labeller.listed import normal
from asrkit.recognizer.suspects_table import SUSPECTS

_SIZE_LIMIT = 64 * MEGABYTE
_SECONDS = r"\d{1,7}(?:\.\d+)?"
_PLACE = re.compile(rf"from ({_SECONDS}) to ({_SECONDS}) s, ")


class Doubt(NamedTuple):
    start: float | None  # None if it concerns the whole take
    end: float | None
    text: str
    tier: str  # the name of the tier with the words in doubt


def _doubts_of(row: dict[str, str]) -> list[Doubt]:
    """One doubt for each place that a row names, or else one for its whole utterance."""
    start, end = _time(row.get("start")), _time(row.get("end"))
    tier = tier_name(row.get("speaker"), "words")
    parts = re.split(r"; (?=from \d)", row["doubt"])
    return [
        Doubt(float(place[1]), float(place[2]), part, tier)
        if (place := _PLACE.match(part))
        else Doubt(start, end, part, tier)
        for part in parts
        if part
    ]


class Suspects:
    """The rows of a folder's `suspects.csv`, if it has one."""

    def __init__(self, folder: Path) -> None:
        self._doubts: dict[str, list[Doubt]] = {}
        if not (path := folder / SUSPECTS).is_file():
            return
        try:
            for row in _rows(read_text(path, _SIZE_LIMIT)):
                doubts = _doubts_of(row)
                for key in {str(normal(row["audio"])), row["id"]}:
                    self._doubts.setdefault(key, []).extend(doubts)
        except (csv.Error, KeyError):
            message = "is not as asrkit align writes it, with the columns id, audio and doubt"
            raise InputError(f"{message}; align again, or move it away", path) from None

    def of(self, audio: Path, name: str) -> list[Doubt]:
        """The name finds the doubts of a recording that was moved since it was aligned."""
        doubts = self._doubts.get(str(audio)) or self._doubts.get(spreadsheet_text(name), [])
        return sorted(doubts, key=lambda doubt: doubt.start or 0)


def _rows(text: str) -> Iterator[dict[str, str]]:
    """A spreadsheet may have saved the table with another separator."""
    csv.field_size_limit(_SIZE_LIMIT)  # a cell holds a whole transcript
    header, _, body = text.partition("\n")
    delimiter = max(",;\t", key=header.count)
    names = [name.strip('" ').lower() for name in header.split(delimiter)]
    lines = io.StringIO(body)
    return csv.DictReader(lines, names, restval="", delimiter=delimiter, skipinitialspace=True)


def _time(cell: str | None) -> float | None:
    return float(cell) if cell and re.fullmatch(_SECONDS, cell) else None
