"""The record that a manifest row, and every other kind of corpus, becomes."""

import re
from pathlib import Path
from typing import NamedTuple

SPLITS = ("train", "dev", "test")
# What folders, lists and manifests may call each split. Nothing is chosen on `eval`, to be safe.
SPLIT_NAMES = {
    **{split: split for split in SPLITS},
    **dict.fromkeys(["validation", "valid", "val", "development"], "dev"),
    **dict.fromkeys(["eval", "evaluation", "testing"], "test"),
    "training": "train",
}
HELD_BACK = "held_back"  # training rows that stand in for a missing dev split


class Segment(NamedTuple):
    """A marked stretch, in seconds from the start of the audio file."""

    start: float
    end: float
    name: str


class Utterance(NamedTuple):
    id: str
    audio: str  # an absolute path; a `Path` for each row would double the cost of a large corpus
    words: tuple[str, ...]
    speaker: str | None = None
    split: str | None = None
    start: float | None = None  # seconds
    end: float | None = None
    segments: tuple[Segment, ...] = ()
    source: Path | None = None  # with `line`, where the words were read, for messages
    line: int | None = None
    channel: int | None = None  # counted from 0; with None, the channels are mixed

    @property
    def is_part(self) -> bool:
        """Whether its recording may hold other utterances too."""
        return not (self.start is None and self.end is None and self.channel is None)

    def seconds(self, of_file: float) -> float:
        return max(0.0, min(of_file, self.end or of_file) - (self.start or 0.0))


def part_id(stem: str, start: float, speaker: str | None = None) -> str:
    """The id of a part of a file: its stem, perhaps who speaks, and its start in ms."""
    who = re.sub(r"[\W_]+", "_", speaker) + "-" if speaker else ""
    return f"{stem}-{who}{start * 1000:08.0f}"
