"""The training transcripts by column, so that a large corpus takes little memory."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from asrkit.formats.htk.dictionary import Lexicon
from asrkit.lexicon.lookup import lexicon_from_json
from asrkit.ragged import run_starts


class Row(NamedTuple):
    words: Sequence[str]
    fold: int  # in which it is held back; negative if in none
    segments: Sequence[Sequence]  # start, end and unit


def as_columns(lexicon: Lexicon, rows: Iterable[tuple[str, Row]]) -> dict[str, Any]:
    """Plain values, for JSON. A word is its number in the lexicon."""
    number = {word: index for index, word in enumerate(lexicon)}
    ids, folds, lengths, segments = [], [], [], {}
    words: list[int] = []
    for name, row in rows:
        ids.append(name)
        folds.append(row.fold)
        lengths.append(len(row.words))
        words += map(number.__getitem__, row.words)
        if row.segments:
            segments[name] = row.segments
    columns = {"ids": ids, "folds": folds, "lengths": lengths, "words": words}
    return {"lexicon": lexicon, **columns, "segments": segments}


class Transcripts:
    def __init__(self, columns: dict[str, Any], digest: str = "") -> None:
        self.lexicon, self.digest = lexicon_from_json(columns["lexicon"]), digest
        # A variant is a word of the lexicon that stands for one pronunciation of another.
        self.variant_of: dict[str, str] = columns.get("variant_of", {})
        self.expansion: dict[str, Any] = columns.get("expansion", {})  # what the lexicon calls for
        self._vocabulary = list(self.lexicon)
        self.numbers = {name: index for index, name in enumerate(columns["ids"])}
        self._folds, self._segments = np.array(columns["folds"], np.int8), columns["segments"]
        self._starts = array("q", accumulate(columns["lengths"], initial=0))
        self._words = array("i", columns["words"])

    @property
    def rows(self) -> "Rows":
        return Rows(self, b"\1" * len(self._folds))

    def trained_on(self, leave_out: int | None) -> "Rows":
        return self.rows if leave_out is None else Rows(self, (self._folds != leave_out).tobytes())

    def held_back(self, fold: int | None) -> "Rows":
        return Rows(self, (self._folds == fold).tobytes())

    def with_any(self, words: set[str]) -> "Rows":
        wanted = np.array([word in words for word in self.lexicon], bool)
        counts = run_starts(wanted[np.asarray(self._words)])
        return Rows(self, (np.diff(counts[np.asarray(self._starts)]) > 0).tobytes())

    def words(self, name: str) -> list[str]:
        index = self.numbers[name]
        numbers = self._words[self._starts[index] : self._starts[index + 1]]
        return [*map(self._vocabulary.__getitem__, numbers)]

    def texts(self, spellings: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each id, and its words joined as `spellings` has them, in the order of the lexicon."""
        spelt = [*map(spellings.__getitem__, self._words)]
        texts = ("".join(spelt[start:end]) for start, end in pairwise(self._starts))
        return zip(self.numbers, texts, strict=True)

    def row(self, name: str) -> Row:
        return Row(
            self.words(name), self._folds.item(self.numbers[name]), self._segments.get(name, ())
        )


@dataclass(frozen=True, eq=False)
class Rows(Mapping[str, Row]):
    """Some of the transcripts, by id."""

    transcripts: Transcripts
    chosen: bytes  # one for each row

    def __contains__(self, name: object) -> bool:
        index = self.transcripts.numbers.get(str(name))
        return index is not None and bool(self.chosen[index])

    def among(self, names: Iterable[str]) -> np.ndarray:
        """Whether each is one of these."""
        numbers = np.fromiter(map(self.transcripts.numbers.get, names, repeat(-1)), np.int64)
        return np.frombuffer(self.chosen + b"\0", bool)[numbers]

    def __getitem__(self, name: str) -> Row:
        if name not in self:
            raise KeyError(name)
        return self.transcripts.row(name)

    def __iter__(self) -> Iterator[str]:
        return compress(self.transcripts.numbers, self.chosen)

    def __len__(self) -> int:
        return self.chosen.count(1)
