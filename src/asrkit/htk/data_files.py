"""The data files of a command that has models: checked first, then streamed in chunks."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.formats.htk.features import Features
from asrkit.formats.htk.labels import IN_SECONDS, Label, segment_problems
from asrkit.formats.model_set import ModelSet
from asrkit.htk.arguments import Arguments, warn
from asrkit.htk.observations import ObservationLoader, check_features, parse_data_file
from asrkit.htk.transcriptions import Transcriptions
from asrkit.parallel import available_cores, ordered_map
from asrkit.training.chunks import CHUNK_FRAMES, chunk_ranges

Result = TypeVar("Result")
Segment = tuple[str, np.ndarray]  # what to call it in a message, and its frames

_AUDIO_BYTES_PER_FRAME = 320  # a guess is enough to cut chunks
_NAMES_SHOWN = 5


def some_of(names: Sequence[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest} more" if rest > 0 else "")


class DataFiles:
    def __init__(
        self, arguments: Arguments, names: Sequence[str], models: ModelSet, problems: list[Problem]
    ) -> None:
        """Files that cannot serve the models are added to `problems`."""
        self.files = [parse_data_file(name) for name in names]
        self.names = [file.name for file in self.files]
        self._loader, self._models = ObservationLoader(arguments.config, arguments["F"]), models
        self._lengths: list[int] = []
        alike: dict[object, list[int]] = {}
        for index, file in enumerate(self.files):
            with noting(problems):
                header = self._loader.header(file)
                self._lengths.append(
                    header.rows if header else file.path.stat().st_size // _AUDIO_BYTES_PER_FRAME
                )
                if file.span:
                    self._lengths[-1] = min(self._lengths[-1], abs(file.span[1] - file.span[0]) + 1)
                alike.setdefault(header and header[1:], []).append(index)
        for first, *others in alike.values():
            with noting(problems):
                self._check_kind(self._loader.load(self.files[first]), first, others)

    def _check_kind(self, features: Features, index: int, others: Sequence[int] = ()) -> None:
        try:
            check_features(features, self._models.kind, self._models.dimensions, self.files[index])
        except InputError as error:
            if others:
                names = some_of([self.names[other] for other in others])
                error.problems.append(Problem(f"the same holds for {names}"))
            raise

    def map_chunks(
        self, work: Callable[[range, list[Features]], Result], size: int = CHUNK_FRAMES
    ) -> Iterator[Result]:
        """Load each run of files and work on it, on all cores. Results come in order."""

        def load_and_work(chunk: range) -> Result:
            problems: list[Problem] = []
            loaded = []
            preloaded = self._loader.preload(self.files[chunk.start : chunk.stop])
            for index, data in zip(chunk, preloaded, strict=True):
                try:
                    loaded.append(self._loader.load(self.files[index], data))
                    self._check_kind(loaded[-1], index)
                except InputError as error:
                    problems += error.problems
            raise_problems(problems)
            return work(chunk, loaded)

        return ordered_map(load_and_work, chunk_ranges(self._lengths, size), available_cores())


def read_transcripts(
    arguments: Arguments, data: DataFiles, problems: list[Problem]
) -> list[list[str]]:
    """The label names of each file. One that has none to be found goes into `problems`."""
    found = Transcriptions(arguments, timed=False).find_all(data.names, problems)
    return [[label.name for label in labels] for labels in found]


def unknown_names(
    transcripts: Sequence[Sequence[str]], data: DataFiles, known: Sequence[str] | set[str]
) -> dict[str, str]:
    """Each label that is not known, and the files whose transcripts have it."""
    unknown = set().union(*transcripts).difference(known)
    users: dict[str, list[str]] = {label: [] for label in sorted(unknown)}
    for name, transcript in zip(data.names if unknown else (), transcripts, strict=False):
        for label in unknown.intersection(transcript):
            users[label].append(name)
    return {label: some_of(names) for label, names in users.items()}


def read_segments(arguments: Arguments, models: ModelSet) -> Iterator[list[Segment]]:
    """Chunk by chunk, the segments that -l names; or without it, the whole files."""
    problems: list[Problem] = []
    data = DataFiles(arguments, arguments.positional[1:], models, problems)
    marked = _marked_segments(arguments, data, problems) if "l" in arguments else None
    raise_problems(problems)

    def cut(chunk: range, loaded: list[Features]) -> list[Segment]:
        files = zip(chunk, loaded, strict=True)
        if marked is None:
            return [(data.names[index], features.frames) for index, features in files]
        # As in HTK, a segment takes in the frame at its end time.
        return [
            (f"{data.names[index]} at {start}", frames[start // period : end // period + 1].copy())
            for index, (frames, _, period) in files
            for start, end in marked[index]
        ]

    return data.map_chunks(cut)


def _marked_segments(
    arguments: Arguments, data: DataFiles, problems: list[Problem]
) -> list[list[tuple[int, int]]]:
    transcriptions, wanted = Transcriptions(arguments), arguments["l"]
    marked: list[list[tuple[int, int]]] = []
    seen: set[str] = set()
    faults: list[Problem] = []
    for name in data.names:
        marked.append([])
        with noting(faults):
            labels = transcriptions.find(name)
            seen.update(label.name for label in labels)
            marked[-1] = _spans(labels, wanted, Path(transcriptions.label_path(name)))
    if wanted not in seen and not faults:
        found = some_of(sorted(seen)) or "none"
        faults.append(Problem(f"no segment is labelled {wanted} (-l); the labels are {found}"))
    if any(marked) and all(fault.message == IN_SECONDS for fault in faults):
        for fault in faults:
            warn(fault._replace(message=f"its segments are skipped: {IN_SECONDS}"))
    else:
        problems += faults
    return marked


def _spans(labels: list[Label], wanted: str, path: Path) -> list[tuple[int, int]]:
    raise_problems(segment_problems(labels, path))
    spans = []
    for label in labels:
        if label.name == wanted:
            if label.start is None or label.end is None:
                raise InputError(f"{wanted} has no times; write `start end {wanted}`", path)
            spans.append((label.start, label.end))
    return spans
