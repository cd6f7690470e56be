"""The job that writes the report."""

import hashlib
from pathlib import Path

import asrkit
from asrkit.pipeline.jobs import Job, Lineage, Output, Source, log_path
from asrkit.pipeline.recipes.builder import Builder
from asrkit.pipeline.stages.options import ReportOptions

_TEMPLATES = Path(asrkit.__file__).parent / "report" / "templates"


def add_report(build: Builder, summary: Job) -> Job:
    """It shows the errors on the test set, or on dev if there is none.

    It is planned after the other runs of an experiment, since it shows them too.
    """
    jobs = build.graph.jobs.values()
    inputs: dict[str, Source] = {
        "summary": summary.output("summary"),
        "language_models": Lineage(summary.inputs["model"], ("language_model",), "record"),
        "guesses": build.files.get("guesses.txt", []),
        "recordings": _audio(build.whole, "train", "dev"),
        "pieces": [] if build.whole is build else _audio(build, "train"),
        "comparison": [job.output("json") for job in jobs if job.stage == "compare"],
        "runs": [j.output("summary") for j in jobs if j.stage == "summary" and j is not summary],
    }
    if isinstance(scores := summary.inputs.get("test"), Output):
        inputs |= {"scores": scores, **build.graph.jobs[scores.key].inputs}
        inputs["audio"] = _audio(build, "test")
    elif build.has_dev:
        inputs["references"] = build.files["dev.json"]
        inputs["hypotheses"] = Lineage(summary.inputs["dev"], ("tune",), "hypotheses")
        inputs["audio"] = _audio(build, "train" if build.snapshot.folds else "dev")
    settings = ReportOptions(
        logs=[log_path(job.key) for job in jobs],
        parents={
            job.folder: parent.folder
            for job in jobs
            if isinstance(parent := job.inputs.get("system"), Output) and "/" not in job.folder
        },
        templates=_templates_digest(),
    )
    return build.add("report", "", inputs, settings)


def _audio(build: Builder, *splits: str) -> Source:
    return [archive.inputs["audio"] for split in splits for archive in build.archives(split)]


def _templates_digest() -> str:
    """The digest of a stage's code covers Python alone."""
    content = b"".join(path.read_bytes() for path in sorted(_TEMPLATES.iterdir()))
    return hashlib.sha256(content).hexdigest()[:16]
