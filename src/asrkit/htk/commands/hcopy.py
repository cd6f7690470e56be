"""HCopy: code audio into features; cut, join and convert files."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.audio import AUDIO_SUFFIXES, HTK_TICKS, Audio, write_htk_audio, write_wav
from asrkit.formats.htk.features import Features, feature_header, write_features
from asrkit.htk.arguments import FORMAT_FLAGS, Arguments, Flag, at_least, command, pick
from asrkit.htk.observations import DataFile, ObservationLoader, parse_data_file
from asrkit.htk.source_config import byte_order
from asrkit.parallel import available_cores, ordered_map
from asrkit.training.chunks import file_batches


class _Job(NamedTuple):
    sources: list[DataFile]
    target: Path


@command(
    "HCopy",
    "source target...",
    Flag("s", "Start at this time, in 100 ns", at_least(0, float), default=0.0),
    Flag("e", "End at this time; if not positive, counted from the end", float, default=0.0),
    Flag("O", "Format of the target files (HTK, or WAV for audio)", str),
    Flag("t", "Width of trace lines; asrkit prints a line for each target", int),
    *pick(FORMAT_FLAGS, "F"),
    lacks=dict.fromkeys("amnx", "cutting by labels") | dict.fromkeys("ilGILPX", "copying labels"),
)
def main(arguments: Arguments) -> None:
    copier, jobs = _Copier(arguments), list(_jobs(arguments.positional))
    batches, threads = [[job] for job in jobs], 1
    if _independent(jobs):
        runs = file_batches(job.sources[0].path for job in jobs)
        batches, threads = [jobs[run.start : run.stop] for run in runs], available_cores()
    problems: list[Problem] = []
    for batch, outcomes in zip(batches, ordered_map(copier.run, batches, threads), strict=True):
        for job, found in zip(batch, outcomes, strict=True):
            problems += found
            if arguments.trace & 1 and not found:
                print(" + ".join(source.name for source in job.sources), "->", job.target)
    raise_problems(dict.fromkeys(problems))


def _jobs(words: list[str]) -> Iterator[_Job]:
    sources: list[DataFile] = []
    wants_source = True
    for word in words:
        if word == "+":
            if wants_source:
                raise InputError("a + must stand between two source files")
            wants_source = True
        elif wants_source:
            sources.append(parse_data_file(word))
            wants_source = False
        else:
            yield _Job(sources, Path(word))
            sources, wants_source = [], True
    if sources:
        raise InputError(
            f"{sources[-1].name} has no target; give a source and a target on each line of the"
            " list, and put a path that holds spaces in quotes"
        )


def _independent(jobs: list[_Job]) -> bool:
    """Whether the order is free: no file is written twice, or both written and read."""
    targets = {job.target for job in jobs}
    sources = (source.path for job in jobs for source in job.sources)
    return len(targets) == len(jobs) and targets.isdisjoint(sources)


class _Copier:
    def __init__(self, arguments: Arguments) -> None:
        config = arguments.config
        self._loader = ObservationLoader(config, arguments["F"])
        self._start, self._end = arguments["s"], arguments["e"]
        self._byte_order = byte_order(config, "NATURALWRITEORDER")
        self._compressed = config.flag("SAVECOMPRESSED")
        self._checksum = config.flag("SAVEWITHCRC", True)
        self._format = (arguments["O"] or config.text("TARGETFORMAT", "HTK")).upper()
        if self._format not in ("HTK", "WAV", "WAVE"):
            raise InputError(f"the target format {self._format} is not supported; use HTK or WAV")
        if self._loader.target.has("N"):
            raise config.error("TARGETKIND", "has _N, which HTK applies on loading only; drop _N")

    def run(self, jobs: list[_Job]) -> list[list[Problem]]:
        preloaded = iter(self._loader.preload([file for job in jobs for file in job.sources]))
        return [self._copy(job, preloaded) for job in jobs]

    def _copy(self, job: _Job, preloaded: Iterator[Features | None]) -> list[Problem]:
        parts, problems = [], []
        for file in job.sources:
            try:
                data = self._loader.convert(next(preloaded) or self._loader.read(file), file)
                parts.append(self._cut(data, file))
            except InputError as error:
                problems += error.problems
        if problems:
            return problems
        try:
            self._write(_join(parts, job.sources), job.target)
        except InputError as error:
            return error.problems
        return []

    def _cut(self, data: Audio | Features, file: DataFile) -> Audio | Features:
        if not self._start and not self._end:
            return data
        period = HTK_TICKS / data.rate if isinstance(data, Audio) else data.period
        count = len(data[0])
        first = int(self._start / period)
        stop = int(self._end / period + (count if self._end <= 0 else 0))
        if not first < min(stop, count):
            raise InputError(
                f"lasts {count * period:.0f} units of 100 ns, so -s and -e leave nothing of it",
                file.path,
            )
        return _with_rows(data, data[0][first:stop])

    def _write(self, data: Audio | Features, path: Path) -> None:
        if isinstance(data, Features):
            self._write_features(data, path)
        elif self._format == "HTK":
            write_htk_audio(path, data, self._byte_order)
        else:
            write_wav(path, data)

    def _write_features(self, features: Features, path: Path) -> None:
        if self._format != "HTK":
            raise InputError(f"features cannot be saved as {self._format}; use the format HTK")
        named_as_audio = path.suffix.lower() in AUDIO_SUFFIXES
        if named_as_audio and path.is_file() and not feature_header(path, self._byte_order):
            raise InputError(
                "is a recording, and features would replace it; give a source and then a target"
                " on each line of the list",
                path,
            )
        write_features(path, features, self._byte_order, self._compressed, self._checksum)


def _join(parts: list[Audio | Features], files: list[DataFile]) -> Audio | Features:
    if len(parts) == 1:
        return parts[0]
    first = _description(parts[0])
    raise_problems(
        Problem(f"is {_description(part)}, so it cannot be joined to {first}", file.path)
        for part, file in zip(parts, files, strict=True)
        if _description(part) != first
    )
    return _with_rows(parts[0], np.concatenate([part[0] for part in parts]))


def _with_rows(data: Audio | Features, rows: np.ndarray) -> Audio | Features:
    return Audio(rows, data.rate) if isinstance(data, Audio) else data._replace(frames=rows)


def _description(data: Audio | Features) -> str:
    if isinstance(data, Audio):
        return f"audio at {data.rate:g} Hz"
    return f"{data.kind} of {data.frames.shape[1]} values every {data.period} units of 100 ns"
