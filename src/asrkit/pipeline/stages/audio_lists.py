"""The lists of audio that jobs read: group, id, path, start, end, channel, digest and seconds."""

from collections.abc import Iterable
from pathlib import Path

from asrkit.formats.files import read_json


def read_audio_rows(paths: Iterable[Path]) -> list[list]:
    """Read lists of the snapshot. If the pieces of the rule `cut` follow, they replace the rows.

    The pieces name no path, so that a corpus may move.
    """
    rows: list[list] = []
    pieces: dict[str, list] | None = None
    for content in map(read_json, dict.fromkeys(paths)):
        if isinstance(content, dict):
            pieces = content
        else:
            rows += content
    if pieces is None:
        return rows
    return [
        [group, piece, path, (start or 0) + begins, (start or 0) + ends, *source, ends - begins]
        for group, name, path, start, _, *source, _ in rows
        for piece, begins, ends in pieces.get(name, ())
    ]
