"""The workflow as a cluster or another workflow runs it. `.ci/run_slurm.py` tries a real Slurm."""

import json
import re
from itertools import chain
from pathlib import Path

import pytest
import yaml
from projects import Project, contents, differences, models
from snakemake.api import Workflow
from snakemake.executors.local import Executor

from asrkit.bundled import ROOT, SNAKEFILE
from asrkit.pipeline import resources
from asrkit.pipeline.jobs import Job
from asrkit.pipeline.runs import Run
from asrkit.pipeline.stages.options import Options, PartOptions, TuneOptions

PROFILE = yaml.safe_load((ROOT / "workflow/profiles/slurm/config.yaml").read_text())
SCATTERING = ["--set-scatter", *(f"{name}={n}" for name, n in PROFILE["set-scatter"].items())]
PARENT = """
configfile: "config.yaml"

module asr:
    snakefile: {snakefile!r}
    config: config
    {prefix}

use rule * from asr as asr_*

rule copied:
    default_target: True
    input: rules.asr_all.input
    output: "copied.json"
    shell: "cp {{input[0]}} {{output}}"
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project").create()


def test_the_profile_scatters_and_its_results_stay_current_without_it(project, finished):
    ran = project.snakemake(*SCATTERING, "--config", "shards=2")
    assert {"parts/hmm1/0/accumulate", "parts/hmm1/1/accumulate"} < ran.jobs
    assert differences(models(project.results), models(finished.results)) == []
    assert not project.snakemake().jobs


def test_jobs_that_read_audio_say_what_they_need(project):
    output = project.snakemake("hmm3", "-n", *SCATTERING, "--config", "shards=1").output
    jobs = re.findall(r"rule (\w+):\n(?:    .*\n)*?    resources: (.*)", output)
    asking = [rule for rule, needs in jobs if "mem_mb=" in needs and "runtime=" in needs]
    assert set(asking) == {"features", "flat_start", "accumulate", "reestimate"}
    assert asking.count("accumulate") == 2


def test_steps_that_are_not_scattered_are_grouped_on_a_cluster_alone(project):
    project.configure(scatter=False)
    assert "Group job training" in project.snakemake("hmm2", "-n", *SCATTERING).output
    assert "Group job" not in project.snakemake("hmm2", "-n").output


def _run_groups_in_this_process():
    """Snakemake forms groups only for a cluster, where each step would start a process."""

    def run_in_order(executor, group):
        for job in chain.from_iterable(group.toposorted):
            executor.run_single_job(job).result()

    Workflow.non_local_exec_or_dryrun = True
    Executor.run_group_job = run_in_order


@pytest.mark.parametrize("recipe", ["connected", "auto"])
def test_groups_end_at_each_choice(tmp_path, recipe):
    project = Project(tmp_path).create(f2="dev")
    training, auto = {"passes": 1, "mixtures": [6]}, {"speeds": [1.1], "adapt": False}
    project.configure(recipe=recipe, scatter=False, shards=1, training=training, auto=auto)
    options = "--cores", "500", *SCATTERING  # a local group asks for a core for each step
    ran = project.snakemake(*options, prepare=_run_groups_in_this_process)
    assert "Group job results" in ran.output
    assert "report" in ran.jobs
    project.write_rows(project.rows()[:-1])
    assert "report" in project.snakemake(*options, prepare=_run_groups_in_this_process).jobs


@pytest.mark.parametrize(
    ("options", "asked", "used"),
    [([], 2, 4), (["--set-threads", "features=3"], 3, 3), (["--max-threads", "2"], 2, 2)],
)
def test_local_jobs_share_all_cores_unless_the_user_sets_threads(project, options, asked, used):
    output = project.snakemake("all_features", "--verbose", "--cores", "4", *options).output
    assert set(re.findall(r"(?m)^    threads: (\d+)", output)) == {str(asked)}
    logs = [*(project.results / "logs").rglob("features.json")]
    assert {json.loads(path.read_text())["threads"] for path in logs} == {used}


def _spoil_the_config_once_started():
    freeze = Run.freeze

    def freeze_and_spoil(run):
        freeze(run)
        Path("config.yaml").write_text("results: elsewhere\nfeatures: {")

    Run.freeze = freeze_and_spoil


def test_jobs_in_other_processes_do_not_see_a_config_edited_in_mid_run(project, finished):
    project.configure(results="kept")
    command = ["snakemake", "kept/features/train-0/index.json", "-s", str(SNAKEFILE), "-c1"]
    command += ["--workflow-profile=none", "--configfile", "config.yaml"]
    project.run(command, prepare=_spoil_the_config_once_started)
    made = contents(project.folder / "kept/features/train-0")
    assert made == contents(finished.results / "features/train-0")


@pytest.mark.parametrize("prefix", ["", "speech"])
def test_as_a_module(project, finished, prefix):
    text = PARENT.format(snakefile=str(SNAKEFILE), prefix=prefix and f"prefix: {prefix!r}")
    (project.folder / "Snakefile").write_text(text)
    project.results = project.folder / prefix / "results"
    command = ["snakemake", "--cores=2", "--force-use-threads", "--scheduler=greedy"]
    project.run(command)
    assert differences(models(project.results), models(finished.results)) == []
    summary = (project.results / "summary.json").read_bytes()
    assert (project.folder / "copied.json").read_bytes() == summary
    assert (project.folder / "results").exists() == (not prefix)
    assert not project.run(command).jobs


def job(rule, hours, stage=None, folds=0):
    settings = PartOptions(stage, Options()) if stage else TuneOptions(100, 0, 1, "", folds)
    return Job(rule, "hmm1", {}, settings, hours * 3600)


def test_requests_follow_the_data_and_double_on_retry():
    small, large = (job("accumulate", hours, stage="reestimate") for hours in (0.1, 100))
    assert (resources.threads(small), resources.threads(large)) == (1, 8)
    assert [resources.minutes(large, 8, attempt) for attempt in (1, 2, 3)] == [33, 66, 132]
    assert resources.minutes(small, 1, 1) == 11
    assert resources.minutes(job("accumulate", 100, stage="decode"), 8, 1) == 160
    assert [resources.megabytes(large, 100 * 3600, 8, attempt) for attempt in (1, 2)] == [
        3200,
        6400,
    ]


def test_tuning_asks_for_the_held_back_audio_alone():
    asked = [resources.minutes(job("tune", hours, folds=1), 8, 1) for hours in (100, 1000)]
    assert asked[0] == asked[1] < resources.minutes(job("tune", 100, folds=0), 8, 1)
