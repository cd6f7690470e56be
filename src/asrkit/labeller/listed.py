"""What a folder's manifest, master label files or Kaldi files say of its recordings."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from asrkit.corpus.htk_lists import has_htk_layout
from asrkit.corpus.kaldi import data_folders
from asrkit.corpus.loading import MANIFEST_NAMES, load_corpus
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.utterances import Utterance
from asrkit.errors import InputError
from asrkit.labeller.folder import Folder
from asrkit.labeller.marks import Marks


def has_lists(root: Path) -> bool:
    has_manifest = any((root / name).is_file() for name in MANIFEST_NAMES)
    return bool(has_manifest or data_folders(root) or has_htk_layout(root))


class Lists:
    """The page shows what the lists say, and never changes them."""

    def __init__(self, folder: Folder) -> None:
        self._rows: dict[Path, list[Utterance]] = defaultdict(list)
        self._was_searched = False
        if not has_lists(folder.root):
            return
        with suppress(InputError):  # training cannot read them either, and says why
            corpus = load_corpus(CorpusSettings(str(folder.root)), need_text=False)
            self._was_searched = corpus.was_searched
            for row in corpus.utterances:
                audio = Path(os.path.normpath(row.audio))
                # A source of the audio's name and with no line is its own transcript.
                if row.source and (row.line or row.source.stem != audio.stem):
                    self._rows[audio].append(row)

    def rows(self, audio: Path) -> list[Utterance]:
        """Return the listed utterances of a recording, in the order of time."""
        rows = [row for row in self._rows.get(audio, []) if row.words or row.segments]
        return sorted(rows, key=lambda row: row.start or 0)

    def final_marks(self, audio: Path) -> Marks | None:
        """The labels of a master label file, where a file beside the audio cannot add to them.

        Training would pass that file over if the entry has times. Where no list names the audio,
        it would pass over the whole master label file instead.
        """
        for row in self.rows(audio):
            if row.segments or self._was_searched:
                place = f"{row.source}:{row.line}"
                lock = f"{place}: training takes the labels from here, so change them in that file"
                return Marks(segments=row.segments, words=row.words, lock=lock)
        return None
