"""Names for recordings, unique within a corpus."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from asrkit.formats.utterance import Utterance


def unique_stems(audio: Iterable[str], root: Path | None = None) -> dict[str, str]:
    """Name each file by its stem; where stems repeat, its folders below `root` come first.

    The default root is the folder that all the files share.
    """
    paths = {name: Path(os.path.abspath(name)) for name in audio}  # noqa: PTH100
    stems = Counter(path.stem for path in paths.values())
    if len(stems) == len(paths):
        return {name: path.stem for name, path in paths.items()}
    shared = root or os.path.commonpath([path.parent for path in paths.values()])
    depth = len(Path(os.path.abspath(shared)).parts)  # noqa: PTH100
    return {
        name: path.stem if stems[path.stem] == 1 else "-".join([*path.parts[depth:-1], path.stem])
        for name, path in paths.items()
    }


def recording_names(utterances: Sequence[Utterance]) -> dict[str, str]:
    """Name the recording of each utterance, by its id.

    The parts of a file share its stem. A whole file, or a file's only utterance, keeps its id.
    """
    rows = Counter(u.audio for u in utterances)
    names = {u.id: u.id for u in utterances if not u.is_part or rows[u.audio] == 1}
    if len(names) == len(utterances):
        return names
    stems, owners = unique_stems(rows), dict(names)
    for u in utterances:
        if u.id not in names:
            name = stems[u.audio]
            while owners.setdefault(name, u.audio) != u.audio:  # as for a.wav beside a.flac
                name += "-" + Path(u.audio).suffix[1:]
            names[u.id] = name
    return names
