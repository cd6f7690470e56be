"""The job `import_corpus`: all that the user gave, checked and cut into the files of `corpus/`.

It is up to date while no file behind it was touched, which takes only their names and stamps.
"""

import marshal
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from asrkit.acoustic.encoder.sources import encoder_files
from asrkit.corpus.loading import corpus_files
from asrkit.corpus.transcripts import transcript_folders
from asrkit.errors import InputError
from asrkit.formats.audio import AUDIO_SUFFIXES
from asrkit.formats.files import file_stamp, read_json, write_json
from asrkit.formats.folders import STATE_FOLDER
from asrkit.pipeline.config.settings import Settings
from asrkit.pipeline.intake.reading import Reader, take_in
from asrkit.pipeline.intake.snapshot import (
    PLAIN_MARSHAL,
    Snapshot,
    Snapshots,
    file_places,
    snapshot_terms,
    take_snapshot,
)
from asrkit.pipeline.jobs import CONTENTS, log_path
from asrkit.pipeline.receipts.receipt import Receipts, digest_of
from asrkit.pipeline.receipts.results_folder import ResultsFolder
from asrkit.pipeline.receipts.sources import code_digest
from asrkit.pipeline.recipes.experiments import Trial, trials
from asrkit.pipeline.stages.call import logged

_RECORDINGS = f"{STATE_FOLDER}/recordings.json"
_STAMPS = f"{STATE_FOLDER}/stamps.json"  # of what the corpus's lists led to, such as the audio


class Import:
    def __init__(self, settings: Settings, results: Path) -> None:
        self._trials, self._results = trials(settings), results.absolute()
        self._receipts = Receipts(self._results)
        self._contents: dict[str, bytes] = {}  # by digest, from the reading until the writing
        self._reader: Reader | None = None
        self._listed: set[str] = set()
        self._stamps: dict[str, int | None] = {}

    @property
    def sources(self) -> list[str]:
        """The files and folders that the config names."""
        names: list[str | None] = []
        for _, own, _ in self._trials.values():
            names += [own.corpus.path, *own.corpus.mlfs, *own.corpus.lists.values(), own.lexicon]
            names += [own.grammar, own.extra_lexicon, own.lm_file, own.lm_text, own.tying.questions]
            names += map(str, encoder_files(own.encoder)) if own.encoder else ()
            names += map(str, sorted(Path(own.from_model).glob("*.*"))) if own.from_model else ()
        return [*dict.fromkeys(filter(None, names))]

    @cached_property
    def terms(self) -> dict[str, Any]:
        """All that decides the import. It is taken before the reading, so that an edit shows."""
        corpora = dict.fromkeys(trial.settings.corpus for trial in self._trials.values())
        names = [path for corpus in corpora for path in corpus_files(corpus)]
        names += (str(Path(name).absolute()) for name in self.sources if Path(name).is_file())
        audio = tuple(AUDIO_SUFFIXES)  # stamped when it is read
        stamps = {name: _stamp(name) for name in names if not name.endswith(audio)}
        self._listed = set(stamps)
        # Relative names in a list may count from the working folder.
        seen = marshal.dumps([str(Path.cwd()), names, [*stamps.values()]], PLAIN_MARSHAL)
        settings = {name: [snapshot_terms(t.settings), t.fold] for name, t in self._trials.items()}
        return {
            "code": code_digest(__name__),
            "fingerprint": xxh3_128_hexdigest(seen),
            "settings": digest_of(settings),
        }

    @cached_property
    def is_current(self) -> bool:
        receipt = self._receipts.read(CONTENTS.key)
        with suppress(InputError, TypeError, ValueError):
            if digest_of(self.terms) == receipt.terms:
                paths, stamps = read_json(self._results / _STAMPS)
                is_same = [*map(_stamp, paths)] == stamps
                return is_same and not self._receipts.changed(CONTENTS.key, receipt)
        return False

    @cached_property
    def snapshots(self) -> Snapshots:
        """What the import gives. Finding out writes only the cache of what the audio holds."""
        if self.is_current:
            return self._saved()
        is_foreign = ResultsFolder(self._results).is_foreign
        self._reader = Reader(self._results / _RECORDINGS)
        try:
            snapshots = dict(self._read(self._reader))
            self._stamps = self._reader.recordings.stamps | self._unlisted(self._reader)
            return snapshots
        finally:
            if not is_foreign:
                with suppress(InputError):  # a dry run needs no right to write
                    self._reader.recordings.save()

    def run(self) -> str:
        log = self._results / log_path(CONTENTS.key)
        said = logged(self._write, CONTENTS.stage, 1, log)
        if not self.is_current:
            names = [CONTENTS.path, *file_places(self.snapshots).values()]
            self._receipts.write(CONTENTS.key, digest_of(self.terms), {}, names)
            self.is_current = True
        return said

    @property
    def adds_nothing(self) -> bool:
        """Whether its files already hold what it gives, as after a touch or a move."""
        receipt = self._receipts.read(CONTENTS.key)
        if receipt.files and not self._receipts.changed(CONTENTS.key, receipt):
            with suppress(TypeError):  # another version's snapshots
                return file_places(self.snapshots).items() <= file_places(self._saved()).items()
        return False

    def _write(self) -> str:
        """Writes the files, and lets go of their content, which grows with the corpus."""
        snapshots, folder = self.snapshots, ResultsFolder(self._results)
        if self._reader:
            places = file_places(snapshots)
            folder.refuse_users_files(places.values(), ())
            self._receipts.claim(CONTENTS.key)
            folder.write_snapshot({path: self._contents[key] for key, path in places.items()})
            described = {name: asdict(each) for name, each in snapshots.items()}
            write_json(self._results / CONTENTS.path, described)
            self._reader.recordings.save()
            stamps = [[*self._stamps], [*self._stamps.values()]]
            write_json(self._results / _STAMPS, stamps, compact=True)
            self._reader, self._contents, self._stamps, self._listed = None, {}, {}, set()
        seconds = {split: sum(own.values()) for split, own in snapshots["."].shards.items()}
        return ", ".join(f"{split} {own / 60:,.1f} min" for split, own in seconds.items() if own)

    def _read(self, reader: Reader) -> Iterator[tuple[str, Snapshot]]:
        """Each trial's snapshot. New trials come last: a shared job lies with the first to ask."""
        former: list[str] = []
        with suppress(InputError, AttributeError, TypeError):
            former = [name for name in self._saved() if name in self._trials]
        taken: dict[str, Snapshot] = {}
        for name in dict.fromkeys([*former, *self._trials]):
            trial = self._trials[name]
            if (terms := snapshot_terms(trial.settings) + str(trial.fold)) not in taken:
                taken[terms], contents = self._take(trial, reader)
                self._contents |= contents
            yield name, taken[terms]

    def _take(self, trial: Trial, reader: Reader) -> tuple[Snapshot, dict[str, bytes]]:
        if not trial.settings.from_model:
            return take_snapshot(take_in(trial, reader, self._results), trial.settings)
        from asrkit.pipeline.intake.base_model import adaptation_snapshot  # it needs numba

        return adaptation_snapshot(trial, reader, self._results)

    def _saved(self) -> Snapshots:
        described = read_json(self._results / CONTENTS.path)
        return {name: Snapshot(**each) for name, each in described.items()}

    def _unlisted(self, reader: Reader) -> dict[str, int | None]:
        """The stamps of transcripts that were found beside the audio, and of where they may be."""
        found = {str(path) for path in reader.sources if path} - self._listed
        if found or any(t.settings.recipe in ("auto", "isolated") for t in self._trials.values()):
            folders = {audio.rpartition(os.sep)[0] for audio in reader.recordings.stamps}
            found |= {str(each) for folder in folders for each in transcript_folders(Path(folder))}
        return {path: _stamp(path) for path in found}


def _stamp(path: str) -> int | None:
    try:
        return file_stamp(path)
    except (OSError, ValueError):
        return None
