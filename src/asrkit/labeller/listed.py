"""What a folder's manifest, master label files or Kaldi files say of its recordings."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from asrkit.corpus.folders import locate
from asrkit.corpus.htk_lists import has_htk_layout
from asrkit.corpus.kaldi import data_folders
from asrkit.corpus.loading import MANIFEST_NAMES, load_corpus
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.transcripts import find_transcript
from asrkit.corpus.utterances import Utterance
from asrkit.errors import InputError
from asrkit.formats.htk.mlf import Mlf, read_mlf


def has_lists(root: Path) -> bool:
    has_manifest = any((root / name).is_file() for name in MANIFEST_NAMES)
    return bool(has_manifest or data_folders(root) or has_htk_layout(root))


def normal(path: str | Path) -> Path:
    """The absolute path without `..`. No link is followed."""
    return Path(os.path.abspath(path))  # noqa: PTH100


class Lists:
    """The page shows what the lists say, and never changes them."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._rows: dict[Path, list[Utterance]] = defaultdict(list)
        self._mlfs: list[Mlf] = []
        self._was_searched = False

    def read(self, encoding: str) -> None:
        if not has_lists(self._root):
            return
        with suppress(InputError):  # training cannot read them either, and says why
            settings = CorpusSettings(str(self._root), encoding=encoding)
            corpus = load_corpus(settings, need_text=False)
            self._was_searched = corpus.was_searched
            for row in corpus.utterances:
                if (row.words or row.segments) and not self._is_editable(row):
                    self._rows[normal(row.audio)].append(row)
            self._mlfs = [read_mlf(path) for path in sorted(self._root.glob("*.mlf"))]

    def _is_editable(self, row: Utterance) -> bool:
        """A source of the audio's name and with no line is its own transcript."""
        source = normal(row.source or row.audio)
        is_own = not row.line and source.stem == Path(row.audio).stem
        return is_own and source.is_relative_to(self._root)

    def rows(self, audio: Path) -> list[Utterance]:
        """Return the listed utterances of a recording, in the order of time."""
        return sorted(self._rows.get(audio, []), key=lambda row: row.start or 0)

    def final_row(self, audio: Path) -> Utterance | None:
        """The entry of a master label file, where a file beside the audio cannot add to it.

        Training would pass that file over if the entry has times. Where no list names the audio,
        it would pass over the whole master label file instead.
        """
        return next((row for row in self.rows(audio) if row.segments or self._was_searched), None)

    def searched_file(self, audio: Path) -> Path | None:
        """The label file in a master label file's search folder, or the place for a new one."""
        if not self._mlfs or audio in self._rows:
            return None
        names = [str(x.with_suffix(".lab")) for x in (audio.relative_to(self._root), audio)]
        paths = [path for mlf in self._mlfs for name in names for path in mlf.search_paths(name)]
        places = [normal(locate(str(path), self._root)) for path in paths]
        found = [path for path in places if path.is_file()]
        if not (found or find_transcript(str(audio))):
            found = [path for path in places if path.parent.is_dir()]
        return next(iter(found), None)
