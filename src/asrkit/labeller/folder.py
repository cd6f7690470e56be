"""The folder of takes. Every path that the labeller touches is made or checked here."""

import itertools
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import BaseFileLock, FileLock

from asrkit.corpus.folders import is_audio
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.transcripts import AUDIO_FOLDERS, TRANSCRIPT_SUFFIXES, transcript_folders
from asrkit.errors import InputError
from asrkit.formats.audio import Audio, write_htk_audio, write_wav
from asrkit.labeller.listed import Lists

TAKE_LIMIT = 20_000
DISCARDED = ".discarded"
WRITERS = {".wav": write_wav, ".sig": write_htk_audio}
LOCK_NAME = ".asrkit-label.lock"
_LOCK_SECONDS = 10
_SUFFIXES = [suffix.lower() for suffix in TRANSCRIPT_SUFFIXES]


def transcripts_in(folder: Path) -> dict[str, list[str]]:
    """The file names for each stem, in training's order of preference."""
    names = defaultdict(list)
    split = (os.path.splitext(name) for name in os.listdir(folder))  # noqa: PTH122, PTH208
    ranked = [(_SUFFIXES.index(s.lower()), stem, s) for stem, s in split if s.lower() in _SUFFIXES]
    for _, stem, suffix in sorted(ranked):
        names[stem].append(stem + suffix)
    return names


def labels_apart(folder: Path) -> Path | None:
    """The folder that holds the labels of a folder of audio, as `lab` does for `sig`."""
    others = transcript_folders(folder)[1:] if folder.name.lower() in AUDIO_FOLDERS else ()
    return next(filter(Path.is_dir, others), None)


class Folder:
    """No symbolic link below the root is followed, wherever it leads."""

    holds_audio = True  # so takes can be recorded and discarded

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        if path.exists() and not path.is_dir():
            raise InputError("is a file but no recording; name one, or their folder", path)
        path.mkdir(parents=True, exist_ok=True)
        self.root = path.resolve()
        self.encoding = CorpusSettings(encoding=encoding).encoding  # refuses an unknown one
        self.lists = Lists(self.root)
        if apart := labels_apart(self.root):
            message = f"has its labels in ../{apart.name}; name the folder that holds both"
            raise InputError(message, path)

    def read_lists(self) -> None:
        lists = Lists(self.root)
        lists.read(self.encoding)
        self.lists = lists

    def inside(self, path: Path) -> Path:
        if not path.is_relative_to(self.root) or Path(os.path.realpath(path)) != path:
            raise InputError("is a link or lies outside the folder, so it is left alone", path)
        return path

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def shorten(self, message: str) -> str:
        """The page knows files by their names within the folder."""
        return message.replace(f"{self.root}{os.sep}", "")

    def recordings(self) -> list[Path]:
        found = list(itertools.islice(filter(is_audio, _files(self.root)), TAKE_LIMIT + 1))
        if len(found) > TAKE_LIMIT:
            raise InputError(f"holds over {TAKE_LIMIT} recordings; name a subfolder", self.root)
        return sorted(found, key=counting_order)

    def recording(self, name: str) -> Path:
        path = self.inside(self.root / name)
        if not (is_audio(path) and path.is_file()):
            raise InputError("is not a recording in this folder; reload the page", name)
        return path

    def label_name(self, audio: Path) -> str:
        """The name that the labels of a recording go by."""
        return audio.stem

    def lock(self) -> BaseFileLock:
        """Held while labels are saved or takes are moved, against other tabs and processes."""
        return FileLock(self.inside(self.root / LOCK_NAME), timeout=_LOCK_SECONDS)

    def transcripts(
        self, audio: Path, listing: Callable[[Path], dict[str, list[str]]] = transcripts_in
    ) -> list[Path]:
        """List the transcripts that training finds for a recording, the preferred one first."""
        candidates = [
            folder / name
            for folder in self._transcript_folders(audio)
            for name in listing(folder).get(audio.stem, [])
        ]
        if searched := self.lists.searched_file(audio):
            candidates = [*dict.fromkeys([searched, *candidates])]
        return [self.inside(path) for path in candidates if path.is_symlink() or path.is_file()]

    def sharers(self, audio: Path, transcript: Path) -> list[Path]:
        """The other recordings that have this transcript, as `x.flac` has that of `x.wav`."""
        return [
            path
            for path in _files(audio.parent if transcript.parent == audio.parent else self.root)
            if path.stem == audio.stem and path != audio and is_audio(path)
            if transcript.parent in self._transcript_folders(path)
            or transcript == self.lists.searched_file(path)
        ]

    def new_label_file(self, audio: Path) -> Path:
        own, *apart = self._transcript_folders(audio)
        is_kept_apart = apart and {*AUDIO_FOLDERS} & {*self.name(audio).lower().split("/")}
        usual = (apart[0] if is_kept_apart else own) / f"{audio.stem}.lab"
        return self.inside(self.lists.searched_file(audio) or usual)

    def _transcript_folders(self, audio: Path) -> list[Path]:
        own, *apart = transcript_folders(audio.parent)
        return [own, *(path for path in apart if path.is_dir() and path.is_relative_to(self.root))]

    def add_take(self, stem: str, audio: Audio, wanted: Path | None = None) -> Path:
        """Save a take as `wanted` if that is free, or else under the next number of its stem.

        The number passes every file of that stem, in subfolders and among the discarded too.
        """
        numbered = re.compile(re.escape(stem) + r"_([0-9]{1,9})", re.IGNORECASE)
        files = [*_files(self.root), *_files(self.inside(self.root / DISCARDED))]
        numbers = [int(match[1]) for path in files if (match := numbered.fullmatch(path.stem))]
        following = itertools.count(max(numbers, default=0) + 1)
        names = (self.root / f"{stem}_{number:02}.wav" for number in following)
        path = create_new(itertools.chain([self.inside(wanted)] if wanted else [], names))
        try:
            WRITERS[path.suffix.lower()](path, audio)
        except BaseException:
            path.unlink()
            raise
        return path

    def discard(self, audio: Path) -> Path:
        """Move a take and its transcripts to a hidden folder, which training passes over.

        A transcript that another recording has too is copied, and stays.
        """
        files = [audio, *self.transcripts(audio)]
        shared = [path for path in files[1:] if self.sharers(audio, path)]
        discarded = self.inside(self.root / DISCARDED)
        discarded.mkdir(exist_ok=True)
        place = Path(tempfile.mkdtemp(prefix=f"{audio.stem[:40]}-", dir=discarded))
        for path in files:
            target = place / self.name(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            if path in shared:
                shutil.copy2(path, target)
            else:
                path.rename(target)
        return place

    def discarded(self) -> dict[str, str]:
        """The name that each discarded take had, by its place."""
        root = self.root / DISCARDED
        found = (
            [] if root.is_symlink() else sorted(filter(is_audio, _files(root)), key=counting_order)
        )
        parted = (self.name(path).split("/", 2) for path in found)
        return {f"{DISCARDED}/{parts[1]}": parts[2] for parts in parted if len(parts) == 3}

    def restore(self, place_name: str) -> None:
        """Bring back what `discard` moved to this place. No file is replaced."""
        place = self.inside(self.root / place_name)
        if place.parent != self.root / DISCARDED or not place.is_dir():
            raise InputError("is not the place of a discarded take", place_name)
        homes = {
            self.inside(path): self.inside(self.root / path.relative_to(place))
            for path in _files(place)
        }
        if taken := [home for home in homes.values() if is_audio(home) and home.exists()]:
            raise InputError(f"exists again, so the discarded take stays in {place}", taken[0])
        for path, home in homes.items():
            if not home.exists():  # else it is a shared transcript, which may be newer
                home.parent.mkdir(parents=True, exist_ok=True)
                path.rename(home)
            elif path.read_bytes() == home.read_bytes():
                path.unlink()
        if not any(path.is_file() for path in place.rglob("*")):
            shutil.rmtree(place)


def counting_order(path: Path) -> str:
    """A key that sorts as people count: `yes_9` comes before `yes_10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))


def create_new(candidates: Iterator[Path]) -> Path:
    """Create the first that does not exist. Of two processes that race, only one gets a name."""
    while True:
        path = next(candidates)
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        return path


def _files(root: Path) -> Iterator[Path]:
    """Unlike training's search, this one enters no linked folder."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
        yield from (Path(folder, name) for name in names if not name.startswith("."))
