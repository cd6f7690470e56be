"""The jobs of a run, and how they feed one another.

Every job that a run could need is planned at the start. Snakemake builds only those that the
target needs, and which those are can hang on scores that are not known yet: see `Picked` and
`MixtureSchedule`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from asrkit.pipeline.stages.options import Options, PartOptions
from asrkit.scoring.selection import should_grow

_MODEL = {"system": "system.npz", "hmmdefs": "hmmdefs", "hmmlist": "hmmlist", "record": "pass.json"}
_LABELS = {"transcripts": "transcripts.json", "words": "words.mlf", "units": "units.mlf"}
MODEL_STAGES = (
    "prototypes", "flat_start", "initialise", "converge", "reestimate", "split", "clone", "tie",
    "bootstrap", "durations", "lda", "mllt", "adapt", "project", "fit_head", "teach",
)  # fmt: skip
PARTS = "parts"  # the folder of the scattered jobs
# The files that each stage writes into its job's folder.
OUTPUTS: dict[str, dict[str, str]] = {
    "import_corpus": {"contents": "contents.json"},
    "lexicon": {"lexicon": "lexicon.txt"},
    "features": {"index": "index.json", "values": "values.f32"},
    "encoder": {"encoder": "encoder.npz"},
    "encode": {"encoded": "values.i8"},
    "labels": _LABELS,
    "realign": _LABELS,
    "cut": {"pieces": "times.json", "training": "training.json", "references": "dev.json"},
    **dict.fromkeys(MODEL_STAGES, _MODEL),
    "accumulate": {"part": "part.npz"},
    "language_model": {"model": "lm.arpa", "record": "lm.json"},
    "boundaries": {"model": "boundaries.npz", "record": "boundaries.json"},
    "task": {"task": "task.npz"},
    "tune": {"scores": "dev.json", "hypotheses": "dev.mlf"},
    "decide": {"decision": "decision.json"},
    "calibrate": {"calibration": "calibration.json"},
    "final": {"checksums": "final.sha256"},
    "decode": {"recognised": "hypotheses.json", "mlf": "hypotheses.mlf"},
    "score": {
        "scores": "scores.json", "table": "scores.txt", "references": "references.trn",
        "hypotheses": "hypotheses.trn",
    },
    "audit": {"doubts": "doubts.json"},
    "align": {"words": "words.mlf", "phones": "phones.mlf", "unaligned": "unaligned.json"},
    "summary": {"summary": "summary.json"},
    "report": {"report": "report.html"},
    "compare": {"table": "comparison.txt", "csv": "comparison.csv", "json": "comparison.json"},
}  # fmt: skip
_NEVER_SHARED = ("final", "summary")  # each variant has its own
Key = tuple[str, str]  # a job's stage and folder


class Output(NamedTuple):
    stage: str
    folder: str
    name: str

    @property
    def key(self) -> Key:
        return self.stage, self.folder

    @property
    def path(self) -> str:
        return in_folder(self.folder, OUTPUTS[self.stage][self.name])


CONTENTS = Output("import_corpus", "corpus", "contents")
ALIGNMENTS = Output("align", "alignments", "words")


def path_of(file: str | Output) -> str:
    return file if isinstance(file, str) else file.path


def output_paths(key: Key) -> list[str]:
    return [in_folder(key[1], name) for name in OUTPUTS.get(key[0], {}).values()]


def in_folder(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def log_path(key: Key) -> str:
    return f"logs/{in_folder(key[1], key[0])}.json"


class Undecided(Exception):
    """A choice hangs on a checkpoint that is not finished."""

    def __init__(self, checkpoint: Output) -> None:
        self.checkpoint = checkpoint


@dataclass(frozen=True)
class Picked:
    """The option that a `decide` job chooses."""

    decision: Output
    options: list["Source"]


@dataclass(frozen=True)
class MixtureSchedule:
    """The dev scores of ever larger models, as far as growing helps."""

    schedule: list[Output]


@dataclass(frozen=True)
class Lineage:
    """One output of every job of these stages that lies behind `source`."""

    source: "Source"
    stages: tuple[str, ...]
    name: str


# A string is a file of the corpus's snapshot.
Source = str | Output | Picked | MixtureSchedule | Lineage | list["Source"]
# Gives the content of a finished checkpoint's output, or raises `Undecided`.
Reader = Callable[[Output], Any]


@dataclass(frozen=True)
class Job:
    stage: str
    folder: str
    inputs: dict[str, Source]
    settings: Options
    seconds: float  # of the audio that it reads

    @property
    def key(self) -> Key:
        return self.stage, self.folder

    @property
    def work(self) -> str:
        """The stage whose work it does, which for a part is that of the whole."""
        return self.settings.stage if isinstance(self.settings, PartOptions) else self.stage

    def output(self, name: str) -> Output:
        return Output(self.stage, self.folder, name)


@dataclass
class JobGraph:
    """What is asked for twice is made once, under the folder of the first request."""

    files: dict[str, str]  # of the snapshots: digest to path
    jobs: dict[Key, Job] = field(default_factory=dict)
    _by_content: dict[str, Job] = field(default_factory=dict)

    def add(self, job: Job) -> Job:
        place = job.folder if job.stage in _NEVER_SHARED else None
        content = repr((job.stage, place, job.inputs, job.settings.as_dict()))
        job = self._by_content.setdefault(content, job)
        return self.jobs.setdefault(job.key, job)

    def resolve(
        self, source: Source, read: Reader, decisions: bool = False
    ) -> Iterator[str | Output]:
        """The files that a source stands for; and with `decisions`, those that chose them."""
        if isinstance(source, str | Output):
            yield source
        elif isinstance(source, Picked):
            if decisions:
                yield source.decision
            yield from self.resolve(
                source.options[read(source.decision)["choice"]], read, decisions
            )
        elif isinstance(source, MixtureSchedule):
            scores = []
            for sized in source.schedule:
                yield sized
                scores.append(read(sized))
                if not should_grow(scores):
                    break
        elif isinstance(source, Lineage):
            needed = self.needed_by(source.source, read)
            yield from (job.output(source.name) for job in needed if job.stage in source.stages)
        else:
            for each in source:
                yield from self.resolve(each, read, decisions)

    def needed_by(self, source: Source, read: Reader) -> list[Job]:
        """The jobs behind a source, choices included, in the order in which they were planned."""
        needed: set[Key] = set()
        waiting = [source]
        while waiting:
            for each in self.resolve(waiting.pop(), read, decisions=True):
                if isinstance(each, Output) and each.key not in needed:
                    needed.add(each.key)
                    waiting += self.jobs[each.key].inputs.values()
        return [job for key, job in self.jobs.items() if key in needed]
