"""The last run's snapshots, if no file behind them was touched since.

On a large corpus, checking it and cutting it up would be most of a run with nothing to do.
"""

import hashlib
import marshal
from collections.abc import Collection, Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from asrkit.corpus.loading import corpus_files
from asrkit.corpus.settings import CorpusSettings
from asrkit.errors import InputError
from asrkit.formats.audio import AUDIO_SUFFIXES
from asrkit.formats.files import file_stamp, read_json, write_json
from asrkit.formats.folders import STATE_FOLDER
from asrkit.planning.experiments import Trial
from asrkit.planning.snapshot import PLAIN_MARSHAL, Snapshot, Snapshots, snapshot_terms
from asrkit.planning.sources import code_digest

_FILE = f"{STATE_FOLDER}/shortcut.json"
_AUDIO = tuple(AUDIO_SUFFIXES)


class Shortcut:
    def __init__(self, trials: Mapping[str, Trial], results: Path) -> None:
        """To be made before the inputs are read, so that a change during the reading shows."""
        self._watched: set[str] = set()
        self._corpus_digest = cache(self._watch)
        terms = {folder: self._terms_of(trial) for folder, trial in trials.items()}
        self._terms = [code_digest("planning.shortcut", "planning.intake"), terms]
        self._is_possible = all(terms.values())
        self._results = results

    def take(self) -> Snapshots | None:
        try:
            terms, paths, stamps, snapshots, files = read_json(self._results / _FILE)
            if terms != self._terms or [*map(file_stamp, paths)] != stamps:
                return None
            contents = {digest: (self._results / name).read_bytes() for digest, name, _ in files}
            if any(_checksum(contents[digest]) != checksum for digest, _, checksum in files):
                return None
            return Snapshots({name: Snapshot(**each) for name, each in snapshots}, contents)
        except (InputError, OSError, TypeError, ValueError):
            return None

    def covers(self, sources: Collection[Path | None]) -> bool:
        """Whether a change to any of the files that the transcripts came from would show."""
        return self._is_possible and self._watched.issuperset(map(str, sources))

    def leave(self, taken: Snapshots, places: Mapping[str, str], stamps: Mapping[str, int]) -> None:
        """`places` are those of the snapshots' files, by digest. `stamps` are the audio's."""
        snapshots = [(name, asdict(each)) for name, each in taken.by_folder.items()]
        files = [(key, name, _checksum(taken.contents[key])) for key, name in places.items()]
        record = [self._terms, [*stamps], [*stamps.values()], snapshots, files]
        write_json(self._results / _FILE, record, compact=True)

    def _terms_of(self, trial: Trial) -> list[Any] | None:
        settings = trial.settings
        # That recipe also looks for label files beside the audio.
        if settings.recipe == "isolated":
            return None
        names = settings.lexicon, settings.grammar, settings.lm, settings.tying.questions
        stamps = [[path, _stamp(path)] for path in (str(Path(n).absolute()) for n in names if n)]
        corpus = self._corpus_digest(settings.corpus)
        # Relative names in a list may count from the working folder.
        return [snapshot_terms(settings), str(trial.fold), stamps, corpus, str(Path.cwd())]

    def _watch(self, corpus: CorpusSettings) -> str:
        """Of audio the names are enough here: what is used is stamped as it is read."""
        paths = corpus_files(corpus)
        stamps = {path: _stamp(path) for path in paths if not path.endswith(_AUDIO)}
        self._watched.update(stamps)
        return _checksum(marshal.dumps([paths, [*stamps.values()]], PLAIN_MARSHAL))


def _stamp(path: str) -> int | None:
    try:
        return file_stamp(path)
    except (OSError, ValueError):
        return None


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
