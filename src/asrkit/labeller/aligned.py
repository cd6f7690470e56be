"""A corpus whose labels are those that `asrkit align` wrote into another folder."""

import os
from collections.abc import Callable
from pathlib import Path

from asrkit.corpus.loading import load_corpus
from asrkit.corpus.settings import CorpusSettings
from asrkit.errors import InputError, raise_problems
from asrkit.formats.recording_names import recording_names
from asrkit.labeller.folder import Folder, counting_order
from asrkit.labeller.listed import normal

_SUFFIXES = (".TextGrid", ".lab")


class AlignedCorpus(Folder):
    """The root is the folder of alignments. Of the corpus, only its recordings are ever read."""

    holds_audio = False

    def __init__(self, corpus: Path, alignments: Path, encoding: str = "utf-8") -> None:
        if not alignments.is_dir():
            raise InputError("is no folder; name the --output of asrkit align", alignments)
        super().__init__(alignments)
        loaded = load_corpus(CorpusSettings(str(corpus), encoding=encoding), need_text=False)
        if not loaded.utterances:
            raise_problems(loaded.problems)
            raise InputError("holds no utterances", corpus)
        names = recording_names(loaded.utterances)
        self._stems = {normal(u.audio): names[u.id] for u in loaded.utterances}
        self._base = Path(os.path.commonpath([audio.parent for audio in self._stems]))
        self._audio = {self.name(audio): audio for audio in self._stems}
        if not any(map(self.transcripts, self._stems)):
            example = f"{next(iter(self._stems.values()))}{_SUFFIXES[0]}"
            message = f"holds no alignment of {corpus}, such as {example}; run asrkit align first"
            raise InputError(message, alignments)

    def read_lists(self) -> None:
        """The lists of the corpus say nothing about its alignments."""

    def name(self, path: Path) -> str:
        return path.relative_to(self._base).as_posix()

    def label_name(self, audio: Path) -> str:
        return self._stems[audio]

    def recordings(self) -> list[Path]:
        return sorted(self._stems, key=counting_order)

    def recording(self, name: str) -> Path:
        if name not in self._audio:
            raise InputError("is not a recording of this corpus; reload the page", name)
        return self._audio[name]

    def transcripts(self, audio: Path, listing: Callable | None = None) -> list[Path]:
        """The first that exists. Other aligners repeat the subfolders of the corpus."""
        stems = self._stems[audio], self.name(audio.with_suffix(""))
        paths = (self.root / (stem + suffix) for suffix in _SUFFIXES for stem in stems)
        return [self.inside(path) for path in paths if os.path.lexists(path)][:1]

    def sharers(self, audio: Path, transcript: Path) -> list[Path]:
        return []

    def new_label_file(self, audio: Path) -> Path:
        return self.inside(self.root / (self._stems[audio] + _SUFFIXES[0]))

    def discarded(self) -> dict[str, str]:
        return {}
