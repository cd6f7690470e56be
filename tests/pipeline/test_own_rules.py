"""Users' rules beside asrkit's, and Snakemake's own options. Examples come from the docs."""

import re
import shutil
import signal

import pytest
import yaml
from projects import CONFIG, Project, contents, differences, models

from asrkit.bundled import ROOT, SNAKEFILE
from asrkit.formats.htk.mlf import read_mlf
from asrkit.pipeline.jobs import OUTPUTS

ADDED_RULE, MODULE = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/own-rules.md").read_text(), re.DOTALL
)
INCLUDING = f'configfile: "config.yaml"\ninclude: {str(SNAKEFILE)!r}\n'
USING = f"""
configfile: "config.yaml"
module asr:
    snakefile: {str(SNAKEFILE)!r}
    config: config
use rule * from asr as asr_*
"""
SLOW_RULE = """
rule slow:
    input: "results/final/hmmdefs"
    output: "mine.txt"
    params: text={text!r}
    run:
        import os, pathlib, time
        pathlib.Path(output[0]).write_text("half")
        if os.path.exists("die"):
            # Snakemake marks the output as incomplete only after it has started the job.
            while not any(map(os.path.getsize, pathlib.Path(".snakemake/incomplete").glob("*"))):
                time.sleep(0.01)
            os.kill(os.getpid(), 9)
        pathlib.Path(output[0]).write_text(params.text)
"""


def run(project, snakefile, *arguments, **options):
    (project.folder / "Snakefile").write_text(snakefile)
    flags = ["--cores=1", "--force-use-threads", "--scheduler=greedy"]
    return project.run(["snakemake", *arguments, *flags], **options)


@pytest.mark.parametrize("head", [INCLUDING, USING], ids=["included", "module"])
def test_a_users_rule_keeps_its_triggers_and_its_incomplete_files(finished, head):
    mine, die = finished.folder / "mine.txt", finished.folder / "die"
    for text in "one", "two":
        ran = run(finished, head + SLOW_RULE.format(text=text), "slow")
        assert (mine.read_text(), ran.jobs) == (text, set())
        assert "rule slow:" in ran.output
    snakefile = head + SLOW_RULE.format(text="three")
    die.touch()
    run(finished, snakefile, "slow", status=-signal.SIGKILL)
    die.unlink()
    assert "seem to be incomplete" in run(finished, snakefile, "slow", status=1).output
    assert not run(finished, snakefile, "slow", "--rerun-incomplete").jobs
    assert mine.read_text() == "three"


def test_the_lock_of_another_run_holds(finished):
    locks = finished.folder / ".snakemake/locks"
    locks.mkdir(parents=True)
    (locks / "0.output.lock").write_text("mine.txt\n")
    ran = run(finished, INCLUDING + SLOW_RULE.format(text=""), "slow", status=1)
    assert "cannot be locked" in ran.output


def test_the_added_rule_of_the_docs_follows_what_lies_behind_it(finished):
    assert not (finished.results / "alignments").exists()
    assert run(finished, INCLUDING + ADDED_RULE, "first_times").jobs == {"alignments/align"}
    assert len((finished.folder / "first_times.txt").read_text().splitlines()) == 5
    said = {f"*/{row['id']}.lab": row["text"].split() for row in finished.rows()}
    for level in "words", "phones":
        entries = read_mlf(finished.results / f"alignments/{level}.mlf").entries
        assert {e.pattern: len(e.labels) for e in entries} == {k: len(v) for k, v in said.items()}
        assert all(label.start < label.end for e in entries for label in e.labels)
    assert not finished.train().jobs
    assert (finished.results / "alignments/words.mlf").exists()
    (finished.results / "hmm6/hmmlist").unlink()
    ran = run(finished, INCLUDING + ADDED_RULE, "first_times")
    assert {"hmm6/reestimate", "alignments/align"} < ran.jobs
    assert "rule first_times:" in ran.output


def test_the_module_of_the_docs_takes_its_corpus_from_a_rule(tmp_path, finished):
    project = Project(tmp_path).create()
    project.results = tmp_path / "speech/results"
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"asr": CONFIG}))
    snakefile = MODULE.replace("path/to/asrkit/workflow/Snakefile", str(SNAKEFILE))
    assert "asr_import_corpus" in run(project, snakefile, "-n").output
    assert "hmm1/reestimate" in run(project, snakefile).jobs
    assert "voice-f1" not in (project.results / "labels/words.mlf").read_text("utf-8")
    assert "Nothing to be done" in run(project, snakefile).output
    run(project, snakefile, "--config", "unwanted=nobody")
    assert differences(models(project.results), models(finished.results)) == []
    assert (tmp_path / "scores.txt").read_bytes() == (
        finished.results / "test/scores.txt"
    ).read_bytes()


def test_until(finished):
    shutil.rmtree(finished.results)
    ran = finished.snakemake("--until", "score")
    assert "test/score" in ran.jobs
    assert "summary" not in ran.jobs
    finished.configure(training={"variance_floor": 0.5})
    ran = finished.train("--", "--until", "final")
    assert {"hmm0/flat_start", "final"} < ran.jobs
    assert "test/decode" not in ran.jobs


def test_touch_blocks_no_later_run(finished):
    before = contents(finished.results)
    for gone in "hmm3", ".":
        shutil.rmtree(finished.results / gone)
        finished.snakemake("--touch")
        assert "hmm3/split" in finished.snakemake().jobs
        assert differences(before, contents(finished.results)) == []


def test_delete_all_output(finished):
    before = contents(finished.results)
    finished.snakemake("--delete-all-output")
    assert [name for name, data in contents(finished.results).items() if data is not None] == []
    finished.snakemake()
    assert differences(before, contents(finished.results)) == []


def test_forcerun(finished):
    before = contents(finished.results)
    ran = finished.train("--", "--forcerun", "results/hmm3/hmmdefs")
    assert {"hmm3/split", "hmm4/reestimate", "final", "summary"} < ran.jobs
    assert "hmm2/reestimate" not in ran.jobs
    assert differences(before, contents(finished.results)) == []
    assert not finished.train().jobs


def test_runs_from_two_working_folders_repeat_nothing(finished):
    finished.configure(decoding={"beam": 100})
    finished.snakemake()
    finished.configure()
    finished.train()
    assert not finished.snakemake().jobs


def test_a_dry_run_in_a_new_folder_shows_the_jobs_up_to_the_first_choice(tmp_path):
    project = Project(tmp_path).create()
    output = project.train("--", "-n").output
    assert all(f"output: {name}" in output for name in ("hmm4/system.npz", "final.sha256"))
    assert not (project.results / "corpus").exists()


def test_plain_snakemake_prints_a_line_a_job_and_ends_on_the_result(finished):
    shutil.rmtree(finished.results)
    ran = finished.snakemake()
    lines = ran.output.partition("Building DAG of jobs...\n")[2].splitlines()
    assert len(lines) == len(ran.jobs) + ran.has_imported
    assert "word errors" in lines[-2]
    assert lines[-1].endswith("results/report.html")


def test_rules_show_the_files_that_the_plan_expects():
    text = "".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
    for stage, files in OUTPUTS.items():
        outputs = re.search(rf"(?s)\n(?:rule|checkpoint) {stage}:.*?output:(.*?)log:", text)[1]
        assert dict(re.findall(r'(\w+)=[\w(\s]+"[^"]*?([\w.]+)"', outputs)) == files


def test_named_targets_of_a_module(finished):
    shutil.rmtree(finished.results / "hmm2")
    assert run(finished, USING, "asr_hmm3").jobs == {"hmm2/reestimate", "hmm3/split"}
