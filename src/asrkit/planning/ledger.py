"""Which jobs are up to date, judged by content.

Snakemake goes by dates, and by notes that it keeps in the working folder. It takes a damaged file
for a whole one, and reads an old checkpoint before it knows that its inputs are out of date. So
each job leaves a receipt in the results: a digest of its settings, code and inputs, and one of each
file that it wrote. A job is *current* if its receipt holds and all the jobs behind it are current.
It is *waiting* while a choice behind it is still to be made.
"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from asrkit.errors import InputError
from asrkit.formats.files import file_digest, file_stamp, read_json, write_json
from asrkit.formats.folders import STATE_FOLDER, made_files
from asrkit.planning.jobs import (
    OUTPUTS,
    Job,
    JobGraph,
    Key,
    Ladder,
    Lineage,
    Output,
    Picked,
    Source,
    Undecided,
    in_folder,
)
from asrkit.planning.sources import code_digest
from asrkit.stages.call import module_name

RECEIPTS = f"{STATE_FOLDER}/receipts"
Inputs = dict[str, list[str | Output]]


def job_terms(job: Job) -> str:
    """All that decides a job's result, beside its inputs."""
    code = code_digest(module_name(job.stage), module_name(job.settings.get("stage", job.stage)))
    return json.dumps({"settings": job.settings, "code": code}, sort_keys=True)


def receipt_path(key: Key) -> str:
    return f"{RECEIPTS}/{key[0]}@{key[1].replace('/', '@')}.json"


def receipt_keys(results: Path) -> set[Key]:
    """The jobs that were ever started here. Their files are asrkit's own."""
    names = (path.stem.partition("@") for path in (results / RECEIPTS).glob("*@*.json"))
    return {(stage, folder.replace("@", "/")) for stage, _, folder in names}


def output_paths(key: Key) -> list[str]:
    return [in_folder(key[1], name) for name in OUTPUTS.get(key[0], {}).values()]


def model_folder(key: Key) -> str | None:
    """What a job writes beside its declared outputs, so that Snakemake never deletes it."""
    return in_folder(key[1], "final") if key[0] == "final" else None


def read_receipt(results: Path, key: Key) -> tuple[str, dict[str, tuple[int, str]]]:
    """Its signature, and each file's stamp and digest. An unfinished or damaged one is empty."""
    try:
        receipt = read_json(results / receipt_path(key))
        files = {name: (stamp, digest) for name, (stamp, digest) in receipt["files"].items()}
        return str(receipt["signature"]), files
    except (InputError, KeyError, TypeError, ValueError, AttributeError):
        return "", {}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class Ledger:
    def __init__(self, graph: JobGraph, results: Path, trusting: bool) -> None:
        """A job's own process is `trusting`: the main one has checked all that lies behind it."""
        self._graph, self._results, self._trusting = graph, results, trusting
        self._digests = {path: digest for digest, path in graph.files.items()}
        self._inputs: dict[Key, Inputs] = {}
        self._contents: dict[Output, Any] = {}
        self.started: set[Key] = set()
        self.current: set[Key] = set()
        self.stale: set[Key] = set()  # whatever the choices will be
        self.waiting: set[Key] = set()

    def survey(self, restamp: bool) -> None:
        """Jobs are planned after their inputs, so one sweep settles all."""
        self.started, self.stale, self.waiting = receipt_keys(self._results), set(), set()
        for key, job in self._graph.jobs.items():
            if key in self.current:
                continue
            inputs, undecided = self._resolve(job)
            behind = {f.key for files in inputs.values() for f in files if isinstance(f, Output)}
            if undecided or behind & self.waiting:
                self.waiting.add(key)
            if key not in self.started or behind & self.stale:
                self.stale.add(key)
            elif key not in self.waiting:
                (self.current if self._holds(job, restamp) else self.stale).add(key)
            elif self._is_stale_anyway([*job.inputs.values()]) or not self._has_its_terms(job):
                self.stale.add(key)

    def _is_stale_anyway(self, source: Source) -> bool:
        """However its choices will fall."""
        if isinstance(source, Picked):
            return all(map(self._is_stale_anyway, source.options))
        if isinstance(source, Ladder):
            return source.rungs[0].key in self.stale
        if isinstance(source, list):
            return any(map(self._is_stale_anyway, source))
        return isinstance(source, Output) and source.key in self.stale

    def _has_its_terms(self, job: Job) -> bool:
        return self._receipt(job.key)[0].startswith(_digest(job_terms(job)))

    def read(self, output: Output) -> Any:
        if output not in self._contents:
            if not (self._trusting or output.key in self.current):
                raise Undecided
            self._contents[output] = read_json(self._results / output.path)
        return self._contents[output]

    def inputs(self, job: Job) -> Inputs:
        return self._resolve(job)[0]

    def checkpoints_behind(self, job: Job) -> list[Output]:
        """Those that a waiting job's choices hang on, as far as they can be built by now."""
        asked: dict[Output, None] = {}

        def read(output: Output) -> Any:
            asked[output] = None
            return self.read(output)

        seen, sources = {job.key}, [*job.inputs.values()]
        while sources:
            if isinstance(source := sources.pop(), list):
                sources += source
            elif isinstance(source, Lineage):
                sources.append(source.source)
            elif not isinstance(source, Output):
                with suppress(Undecided):
                    files = self._graph.resolve(source, read, decisions=True)
                    sources += (file for file in files if isinstance(file, Output))
            elif source.key not in seen and source.key not in self.current:
                seen.add(source.key)
                sources += self._graph.jobs[source.key].inputs.values()
        return [output for output in asked if output.key not in self.waiting]

    def _resolve(self, job: Job) -> tuple[Inputs, bool]:
        """The inputs that are known, and whether there are others."""
        if job.key in self._inputs:
            return self._inputs[job.key], False
        inputs: Inputs = {}
        for name, source in job.inputs.items():
            try:
                inputs[name] = list(self._graph.resolve(source, self.read))
            except Undecided:
                continue
        if len(inputs) == len(job.inputs):
            self._inputs[job.key] = inputs
        return inputs, job.key not in self._inputs

    def start(self, job: Job) -> str:
        """Claims the job's files, and returns what `finish` needs."""
        write_json(self._results / receipt_path(job.key), {})
        for files in self.inputs(job).values():
            self._recall({f.key for f in files if isinstance(f, Output)} - self.current)
        return self._signature(job)

    def finish(self, job: Job, signature: str) -> None:
        names = output_paths(job.key)
        if folder := model_folder(job.key):
            names += [f"{folder}/{name}" for name in made_files(self._results / folder)]
        paths = {name: self._results / name for name in names}
        files = {name: [file_stamp(path), file_digest(path)] for name, path in paths.items()}
        receipt = {"signature": signature, "files": files}
        write_json(self._results / receipt_path(job.key), receipt, compact=True)

    def _recall(self, keys: Iterable[Key]) -> None:
        for key in keys:
            files = self._receipt(key)[1]
            for name in output_paths(key):
                path = self._results / name
                self._digests[name] = files[name][1] if name in files else file_digest(path)

    def _signature(self, job: Job) -> str:
        digests = {
            name: [self._digests[f if isinstance(f, str) else f.path] for f in files]
            for name, files in self.inputs(job).items()
        }
        return _digest(job_terms(job)) + _digest(json.dumps(digests, sort_keys=True))

    def _receipt(self, key: Key) -> tuple[str, dict[str, tuple[int, str]]]:
        return read_receipt(self._results, key)

    def _holds(self, job: Job, restamp: bool) -> bool:
        """Only files that were touched, as by a copy, are read. `restamp` spares the next run."""
        signature, files = self._receipt(job.key)
        if signature != self._signature(job) or not files.keys() >= set(output_paths(job.key)):
            return False
        touched = False
        try:
            for name, (stamp, digest) in files.items():
                if file_stamp(self._results / name) != stamp:
                    touched = True
                    if file_digest(self._results / name) != digest:
                        return False
                self._digests[name] = digest
        except OSError:
            return False
        if touched and restamp:
            self.finish(job, signature)
        return True
