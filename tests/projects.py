"""A tiny corpus with a config, and runs of the workflow on it.

Each run is a process of its own, forked from a server that has done the slow imports.
"""

import csv
import multiprocessing
import os
import pkgutil
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

from asrkit.bundled import ROOT, SNAKEFILE
from asrkit.pipeline import stages
from asrkit.pipeline.config.reading import merged

DEMO = ROOT / "data" / "demo"
# hmm0 to hmm2, then a split and a pass for each size: hmm4 and hmm6 are scored on dev.
CONFIG = {
    "corpus": "corpus/manifest.csv",
    "lexicon": "corpus/lexicon.txt",
    "grammar": "corpus/grammar.txt",
    "recipe": "connected",
    "shards": 2,
    "models": {"word_states": 4},
    "training": {
        "passes": 2,
        "mixtures": [2, 4],
        "passes_after_split": [1],
        "frames_per_gaussian": 5,
    },
}
_SPLITS = {"m1": "train", "m2": "train", "f1": "train", "andy": "train", "m4": "test"}
_SECONDS_TO_WAIT = 900
_IMPORT = "corpus/import_corpus"

_STAGES = [each.name for each in pkgutil.walk_packages(stages.__path__, f"{stages.__name__}.")]
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [
        "asrkit.pipeline.launch",
        "asrkit.pipeline.rules",
        "snakemake.persistence.db",
        "pytest",
        "asrkit.report.stage",
        *_STAGES,
    ]
)


class Ran(NamedTuple):
    output: str
    jobs: set[str]  # as `hmm1/reestimate`, without the import
    has_imported: bool

    def stages(self):
        return {job.rpartition("/")[2] for job in self.jobs}


class Project:
    def __init__(self, folder):
        self.folder, self.corpus, self.results = folder, folder / "corpus", folder / "results"

    def create(self, **splits):
        (self.corpus / "audio").mkdir(parents=True)
        for name in "lexicon.txt", "grammar.txt":
            shutil.copy(DEMO / name, self.corpus)
        splits = {f"voice-{name}": split for name, split in (_SPLITS | splits).items()}
        rows = [row for row in read_rows(DEMO) if row["speaker"] in splits]
        for row in rows:
            shutil.copy(DEMO / row["audio"], self.corpus / row["audio"])
        self.write_rows([row | {"split": splits[row["speaker"]]} for row in rows])
        self.configure()
        return self

    def configure(self, **changes):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(merged(CONFIG, changes)))

    def rows(self):
        return read_rows(self.corpus)

    def write_rows(self, rows):
        with (self.corpus / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)

    def retranscribe(self, texts):
        self.write_rows([row | {"text": texts.get(row["id"], row["text"])} for row in self.rows()])

    def train(self, *arguments, **options):
        return self.run(train_command(*arguments), **options)

    def snakemake(self, *arguments, **options):
        return self.run(snakemake_command(*arguments), **options)

    def start(self, command, prepare=None, output="output.txt"):
        """`prepare` is called in the new process."""
        process = _processes.Process(target=_main, args=(self.folder, command, prepare, output))
        process.start()
        return process

    def run(self, command, status=0, prepare=None):
        before = self._log_times()
        process = self.start(command, prepare)
        process.join(_SECONDS_TO_WAIT)
        process.kill()
        output = (self.folder / "output.txt").read_text("utf-8")
        assert status in (None, process.exitcode), output
        assert "Traceback" not in output
        assert 'File "' not in output
        jobs = {job for job, _ in self._log_times() - before}
        return Ran(output, jobs - {_IMPORT}, _IMPORT in jobs)

    def _log_times(self):
        logs = self.results / "logs"
        return {
            (str(path.relative_to(logs).with_suffix("")), path.stat().st_mtime_ns)
            for path in logs.rglob("*.json")
        }

    def assert_as_if_fresh(self):
        assert not self.train().jobs
        self.train("--results", "fresh")
        assert differences(contents(self.results), contents(self.folder / "fresh")) == []
        shutil.rmtree(self.folder / "fresh")


def train_command(*arguments):
    return ["asrkit", "train", "--config", "config.yaml", *arguments]


def snakemake_command(*arguments):
    options = ["--snakefile", str(SNAKEFILE), "--configfile", "config.yaml", "--cores", "2"]
    return ["snakemake", *options, *arguments]


def contents(folder, pattern="*"):
    """Logs and the report hold times, so only their names count."""
    found = {}
    for path in folder.rglob(pattern):
        name = path.relative_to(folder)
        if name.parts[0] not in (".asrkit", ".snakemake"):
            is_timed = name.parts[0] in ("logs", "report.html")
            found[str(name)] = None if is_timed or path.is_dir() else path.read_bytes()
    return found


def models(folder):
    return {name: data for name, data in contents(folder).items() if _is_model(name)}


def _is_model(name):
    return name.removeprefix("refit/").startswith(("hmm", "final"))


def differences(one, other):
    return sorted(name for name in one | other if one.get(name, 0) != other.get(name, 0))


def read_rows(corpus):
    with (corpus / "manifest.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _main(folder, command, prepare, output):
    os.chdir(folder)
    with Path(output).open("wb") as file:
        for stream in 1, 2:
            os.dup2(file.fileno(), stream)
    if prepare:
        prepare()
    sys.argv = command
    if command[0] == "snakemake":
        from snakemake.cli import main
    else:
        from asrkit.cli import main
    main()
