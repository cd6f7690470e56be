"""Which jobs are up to date, judged by their receipts.

A job is *current* if its receipt holds and all the jobs behind it are current. It is *waiting* if
that hangs on a choice that is to be made again. Any other job is out of date.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from asrkit.formats.files import file_digest, read_json
from asrkit.pipeline.jobs import Job, JobGraph, Key, Output, Undecided, output_paths, path_of
from asrkit.pipeline.receipts.receipt import Digests, Receipts, digest_of
from asrkit.pipeline.receipts.results_folder import ResultsFolder

# Snakemake looks at a waiting job again only when a checkpoint has run, so none of those may wait.
# And a waiting job hides its inputs, where `--until` would not find the last rules.
_NEVER_WAITING = ("tune", "decide", "final")


class Ledger:
    def __init__(
        self, graph: JobGraph, results: Path, terms: Callable[[Job], Any], trusting: bool
    ) -> None:
        """A job's own process is `trusting`: the main one has checked all that lies behind it."""
        self._graph, self._results, self._terms, self._trusting = graph, results, terms, trusting
        self._receipts = Receipts(results)
        self._digests = {path: digest for digest, path in graph.files.items()}
        self._contents: dict[Output, Any] = {}
        self.current: set[Key] = set()
        self.waiting: dict[Key, Output] = {}  # each for the output of a checkpoint
        self.misdated: set[Key] = set()  # sound, but older than an input, as after a copy

    def survey(self, restamp: bool) -> None:
        """Sorts the jobs. They are planned after their inputs, so one pass settles all."""
        started, digests = self._receipts.started(), dict(self._digests)
        is_first, self.waiting = not (self.current or self.waiting), {}
        for key, job in self._graph.jobs.items():
            if key in self.current or key not in started:
                continue
            receipt = self._receipts.read(key)
            read = [pair for pairs in receipt.inputs.values() for pair in pairs]
            if (
                receipt.terms != digest_of(self._terms(job))
                or any(digests.get(path) != digest for path, digest in read)
                or self._receipts.changed(key, receipt, restamp)
            ):
                continue
            own = {name: digest for name, (_, digest) in receipt.files.items()}
            try:
                if self._input_digests(job) != receipt.inputs:
                    continue
                self.current.add(key)
                self._digests |= own
            except Undecided as choice:
                if job.stage in _NEVER_WAITING:
                    continue
                self.waiting[key] = choice.checkpoint
            digests |= own
            if is_first and self._is_older(key, [path for path, _ in read]):
                self.misdated.add(key)

    def read(self, checkpoint: Output) -> Any:
        if checkpoint not in self._contents:
            if not (self._trusting or checkpoint.key in self.current):
                raise Undecided(checkpoint)
            self._contents[checkpoint] = read_json(self._results / checkpoint.path)
        return self._contents[checkpoint]

    def input(self, job: Job, name: str) -> list[str | Output]:
        """The files of one named input of a job. Raises `Undecided` while they are not known.

        A waiting job names none: Snakemake would take it to be outdated for good by them.
        """
        if job.key in self.waiting:
            raise Undecided(self.waiting[job.key])
        return list(self._graph.resolve(job.inputs.get(name, []), self.read))

    @contextmanager
    def recording(self, job: Job) -> Iterator[None]:
        """Leaves the receipt of a job that runs inside it."""
        folder, inputs = ResultsFolder(self._results), self._input_digests(job, running=True)
        folder.set_aside_edited([job.key])  # the old final/ has served until now
        self._receipts.claim(job.key)
        yield
        names = [*output_paths(job.key), *folder.model_files(job.key)]
        self._receipts.write(job.key, digest_of(self._terms(job)), inputs, names)

    def _input_digests(self, job: Job, running: bool = False) -> Digests:
        def digest(file: str | Output) -> str:
            if isinstance(file, str) or file.key in self.current:
                return self._digests[path_of(file)]
            if running:
                saved = self._receipts.read(file.key).files.get(file.path)
                return saved[1] if saved else file_digest(self._results / file.path)
            if file.key in self.waiting:
                raise Undecided(self.waiting[file.key])
            return ""

        return {
            name: [[path_of(file), digest(file)] for file in self._graph.resolve(source, self.read)]
            for name, source in job.inputs.items()
        }

    def _is_older(self, key: Key, inputs: list[str]) -> bool:
        def dates(names: list[str]) -> list[float]:
            return [(self._results / name).stat().st_mtime for name in names]

        made = [name for name in inputs if name not in self._graph.files.values()]
        return min(dates(output_paths(key))) < max(dates(made), default=0)
