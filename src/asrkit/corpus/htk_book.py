"""A project laid out as in the HTK Book, whose lists name features and whose MLFs are many."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from asrkit.corpus.folders import is_audio, list_files, locate
from asrkit.formats.folders import STATE_FOLDER
from asrkit.formats.htk.lists import read_script_lines
from asrkit.formats.output_folder import RECORD

CODING_LISTS = {"codetr": "train", "codetrain": "train", "codete": "test", "codetest": "test"}
LEXICON_NAMES = ("dict", "dict.txt")
# What the Book's steps derive from the words: phones0, wintri, aligned, recout and the like.
_DERIVED = re.compile(r"phon|mono|wintri|(?<![a-z])(?:tri|rec|reco)(?![a-z])|align|recout|result")


def _near(root: Path, pattern: str) -> list[Path]:
    """Find files in the folder and in those just below it, other than asrkit's own output."""
    below = [
        path
        for path in root.glob(f"[!.]*/{pattern}")
        if not any(path.with_name(mark).exists() for mark in (STATE_FOLDER, RECORD))
    ]
    return sorted(root.glob(pattern)) + sorted(below)


def word_mlfs(root: Path) -> list[Path]:
    """Find the master label files that hold words. Those in the folder itself come first."""
    found = _near(root, "*.mlf")
    words = [path for path in found if not _DERIVED.search(path.stem.lower())]
    return [path for path in words if path.parent == root] or words or sorted(root.glob("*.mlf"))


def book_lexicon(root: Path) -> Path | None:
    return next((root / name for name in LEXICON_NAMES if (root / name).is_file()), None)


def book_files(root: Path) -> list[Path]:
    """List what is looked for besides the lists of the splits and the master label files."""
    return [*_near(root, "*.scp"), *(root / name for name in LEXICON_NAMES)]


class CodedAudio:
    """The audio that each feature file was made from."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.was_asked = False

    def audio_of(self, features: str) -> Path | None:
        """Ask HCopy's lists; for a project that has moved, take the one file of the same name."""
        self.was_asked = True
        listed = self._sources.get(Path(features))
        if listed and (audio := locate(listed, self.root)).is_file():
            return audio
        wanted = Path(listed or features)
        found = self._by_stem[wanted.stem]
        if len(found) > 1:  # as for train/S001 and test/S001
            found = [path for path in found if path.parent.name == wanted.parent.name]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _sources(self) -> dict[Path, str]:
        lines = (
            names for path in _near(self.root, "*.scp") for _, names in read_script_lines(path)
        )
        return {Path(names[1]): names[0] for names in lines if len(names) == 2}

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in filter(is_audio, list_files(self.root)):
            found[path.stem].append(path)
        return found
