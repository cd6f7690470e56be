"""Only what changed runs again, and all that changed does."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
import soundfile
from corpus_factory import lay_out
from projects import CONFIG, DEMO, Project, contents, differences, models, read_rows, train_command

import asrkit
from asrkit.bundled import ROOT
from asrkit.errors import InputError
from asrkit.formats.htk.mlf import read_mlf
from asrkit.pipeline.config.reading import validate
from asrkit.pipeline.intake.importing import Import
from asrkit.pipeline.receipts import sources

ENDING = {"summary", "report"}
SCORING = {"test/score", *ENDING}
CHOOSING = {
    "hmm4/tune",
    "hmm6/tune",
    "calibration/calibrate",
    "final",
    "audit/audit",
    "test/decode",
    *SCORING,
}
FIRST_SIZE = {"hmm3/split", "hmm4/reestimate"}
SECOND_SIZE = {"hmm5/split", "hmm6/reestimate"}
TRAINING = {"hmm0/flat_start", "hmm1/reestimate", "hmm2/reestimate", *FIRST_SIZE, *SECOND_SIZE}
FROM_LABELS = {"labels/labels", "prototypes/prototypes", *TRAINING, *CHOOSING}


def main_jobs(ran):
    """The choice of size is made again only if a dev score moved, and the refit follows it."""
    return {job for job in ran.jobs if not job.startswith(("refit/", "decisions/"))}


def shard_job(project, utterance):
    shards = (project.results / "corpus/audio").iterdir()
    (name,) = (path.stem for path in shards if f'"{utterance}"' in path.read_text())
    return f"features/{name}/features"


def replace_in(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_nothing_a_comment_or_the_cores(finished):
    assert finished.first_run.jobs > FROM_LABELS
    assert not finished.train().jobs
    with (finished.folder / "config.yaml").open("a") as file:
        file.write("# a note\n")
    assert not finished.train("--cores", "1").jobs
    assert not finished.snakemake().jobs


def test_moving_the_corpus_and_the_results(finished, tmp_path):
    moved = Project(shutil.copytree(finished.folder, tmp_path / "moved", copy_function=shutil.copy))
    shutil.rmtree(finished.corpus)
    assert not moved.train().jobs
    moved.configure(features={"lifter": 20})
    assert moved.train("--", "features").stages() == {"features"}


def test_grammar(finished):
    replace_in(finished.corpus / "grammar.txt", "< $digit >", "$digit < $digit >")
    assert main_jobs(finished.snakemake()) == {"task/task", *CHOOSING}
    finished.assert_as_if_fresh()


def test_language_model(finished):
    assert main_jobs(finished.train("--lm", "bigram")) == {
        "lm/language_model",
        "task/task",
        *CHOOSING,
    }


def test_penalty(finished):
    finished.configure(decoding={"insertion_penalty": -33})
    assert main_jobs(finished.train()) == CHOOSING


def test_shorter_and_longer_schedule(finished):
    before = contents(finished.results)
    finished.configure(training={"mixtures": [2]})
    assert finished.snakemake().jobs == {
        "decisions/size/decide",
        "calibration/calibrate",
        "final",
        "audit/audit",
        "test/decode",
        *SCORING,
    }
    assert not [*finished.results.rglob("hmm[56]")]
    finished.configure()
    assert main_jobs(finished.snakemake()) == SECOND_SIZE | CHOOSING - {"hmm4/tune"}
    assert differences(before, contents(finished.results)) == []


def test_test_transcript(finished):
    before = models(finished.results)
    finished.retranscribe({"voice-m4-0": "一 二 三"})
    assert finished.train().jobs == SCORING
    finished.train("--results", "fresh")
    assert differences(before, models(finished.folder / "fresh")) == []


def test_training_transcript(finished):
    finished.retranscribe({"voice-m1-0": "五 七 九 一"})
    assert main_jobs(finished.train()) - {"task/task"} == FROM_LABELS
    finished.assert_as_if_fresh()


def test_lexicon(finished):
    replace_in(finished.corpus / "lexicon.txt", "一 yi sp", "一 yi sp\n一 qi sp")
    assert main_jobs(finished.snakemake()) == {"task/task", "lexicon/lexicon", *FROM_LABELS}


def test_audio_with_an_older_date_and_the_same_size(finished):
    path = finished.corpus / "audio/voice-m1-0.flac"
    samples, rate = soundfile.read(path, dtype="int16")
    soundfile.write(path, samples, rate, format="WAV")
    assert not finished.train().jobs  # the same samples
    before = path.stat()
    soundfile.write(path, samples // 2, rate, format="WAV")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns - 10**15))
    assert path.stat().st_size == before.st_size
    assert main_jobs(finished.train()) == {shard_job(finished, "voice-m1-0"), *TRAINING, *CHOOSING}


def test_untouched_inputs_are_not_read_again(finished, monkeypatch):
    monkeypatch.chdir(finished.folder)
    for name in "manifest.csv", "lexicon.txt", "grammar.txt", "audio/voice-m4-0.flac":
        (finished.corpus / name).touch()
        assert not Import(validate(CONFIG), finished.results).is_current
        assert "Nothing to be done" in finished.train().output
        assert Import(validate(CONFIG), finished.results).is_current


def test_a_run_with_nothing_to_do_never_imports_numba(finished):
    finished.train()
    command = [sys.executable, "-X", "importtime", "-m", *train_command()]
    said = subprocess.run(command, cwd=finished.folder, capture_output=True, text=True).stderr
    assert "Nothing to be done" in said
    assert not re.search(r"\| +numba$", said, re.MULTILINE)


def as_folder(project, rows):
    for row in rows:
        (project.corpus / row["audio"]).with_suffix(".txt").write_text(row["text"], "utf-8")
    return "audio/voice-m1-0.txt", "audio/new.flac"


def as_kaldi_data(project, rows):
    for name, column in ("wav.scp", "audio"), ("text", "text"):
        lines = [f"{row['id']} {row[column]}\n" for row in rows]
        (project.corpus / name).write_text("".join(lines), "utf-8")
    return "text", "utt2spk"


def as_htk_lists(project, rows):
    (project.corpus / "train.scp").write_text("".join(f"{row['audio']}\n" for row in rows))
    entries = ["\n".join([f'"*/{row["id"]}.lab"', *row["text"].split(), ".\n"]) for row in rows]
    (project.corpus / "words.mlf").write_text("".join(["#!MLF!#\n", *entries]), "utf-8")
    return "words.mlf", "test.scp"


@pytest.mark.parametrize("convert", [as_folder, as_kaldi_data, as_htk_lists])
def test_other_kinds_of_corpus_are_not_read_again(tmp_path, monkeypatch, convert):
    project = Project(tmp_path).create()
    edited, added = convert(project, project.rows())
    (project.corpus / "manifest.csv").unlink()
    monkeypatch.chdir(tmp_path)
    settings = validate(CONFIG | {"corpus": "corpus"})

    def is_read():
        corpus = Import(settings, project.results)
        was_current = corpus.is_current
        with suppress(InputError):
            corpus.run()
        return not was_current

    assert [is_read(), is_read()] == [True, False]
    for name in edited, "audio/voice-m1-1.flac":
        (project.corpus / name).touch()
        assert [is_read(), is_read()] == [True, False]
    (project.corpus / added).touch()
    assert is_read()


def test_one_file_added(finished):
    shutil.copy(DEMO / "audio/voice-m3-0.flac", finished.corpus / "new.flac")
    (row,) = (row for row in read_rows(DEMO) if row["id"] == "voice-m3-0")
    finished.write_rows([*finished.rows(), row | {"audio": "new.flac"}])
    jobs = main_jobs(finished.snakemake()) - {"task/task"}
    assert jobs == {shard_job(finished, "voice-m3-0"), *FROM_LABELS}


def take_sources_from(package):
    sources._PACKAGE = package


def take_version(version):
    asrkit.__version__ = version


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("pipeline/stages/train/split.py", FIRST_SIZE | SECOND_SIZE | CHOOSING),
        ("pipeline/stages/evaluate/score.py", SCORING),
        ("labeller/server.py", set()),
    ],
)
def test_source_of_a_stage(finished, tmp_path, module, expected):
    package = shutil.copytree(Path(asrkit.__file__).parent, tmp_path / "asrkit")
    with (package / module).open("a") as file:
        file.write("EDITED = True\n")
    assert main_jobs(finished.train(prepare=partial(take_sources_from, package))) == expected


@pytest.mark.parametrize(
    "statement",
    [
        "import os, asrkit.low.b as b",
        "from . import b",
        "from ..low.b import (  # (sic)\n    x,\n)",
        "def f():\n    from asrkit.low import \\\n        b",
        '"""\nimport all of asrkit\n"""\nfrom .b import x',
    ],
)
def test_every_form_of_import_counts_in_a_digest(tmp_path, monkeypatch, statement):
    monkeypatch.setattr(sources, "_PACKAGE", tmp_path)
    for name in "_read", "code_digest":
        monkeypatch.setattr(sources, name, getattr(sources, name).__wrapped__)
    lay_out(tmp_path, {"low/a.py": statement, "low/b.py": "", "low/c.py": ""})
    before = sources.code_digest("asrkit.low.a")
    lay_out(tmp_path, {"low/c.py": "x = 1"})
    assert sources.code_digest("asrkit.low.a") == before
    lay_out(tmp_path, {"low/b.py": "x = 1"})
    assert sources.code_digest("asrkit.low.a") != before


def test_source_of_a_kernel_and_a_new_version(finished, tmp_path):
    package = shutil.copytree(Path(asrkit.__file__).parent, tmp_path / "asrkit")
    with (package / "kernels/forward_backward.py").open("a") as file:
        file.write("EDITED = True\n")
    ran = finished.train(prepare=partial(take_sources_from, package))
    assert ran.jobs >= (TRAINING | CHOOSING) - {"hmm0/flat_start"}
    assert "features" not in ran.stages()
    assert finished.train(prepare=partial(take_version, "99")).jobs == finished.first_run.jobs


def test_an_edited_kernel_is_compiled_afresh(finished, tmp_path):
    """The edit is to a module that the kernels call, which numba's own cache would overlook."""
    package = shutil.copytree(Path(asrkit.__file__).parent, tmp_path / "site/asrkit")
    for name in "workflow", "config":
        shutil.copytree(ROOT / name, package / "bundle" / name)
    source = package / "kernels/gaussians.py"
    original = source.read_text()
    variables = {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}

    def log_likelihood():
        return json.loads((finished.results / "hmm1/pass.json").read_text())["log_likelihood"]

    before = log_likelihood()
    for bonus in 1, 2:
        source.write_text(original.replace("return top\n", f"return top + {bonus}.0\n"))
        command = [sys.executable, "-B", "-m", *train_command("--", "hmm1")]
        subprocess.run(command, cwd=finished.folder, env=os.environ | variables, check=True)
        assert log_likelihood() == pytest.approx(before + bonus, abs=1e-3)


def test_other_recipe_and_no_test_rows_leave_nothing_stale(finished):
    finished.write_rows([row for row in finished.rows() if row["split"] != "test"])
    finished.configure(recipe="triphone", held_back=0, training={"passes": 1, "mixtures": []})
    finished.train()
    assert not (finished.results / "test").exists()
    finished.assert_as_if_fresh()


def heard_by(project, model):
    entries = read_mlf(project.results / model / "dev.mlf").entries
    return {Path(e.pattern).stem: " ".join(label.name for label in e.labels) for e in entries}


def decision(project):
    """The first that has rivals."""
    decisions = json.loads((project.results / "summary.json").read_text())["decisions"]
    return next(each for each in decisions if len(each["candidates"]) > 1)


def flip_and_flip_back(project):
    """The dev transcripts become what a loser heard, which makes it faultless."""
    for row in project.rows():
        if row["split"] == "dev":  # backwards, so that no two systems hear the same
            samples, rate = soundfile.read(path := project.corpus / row["audio"])
            soundfile.write(path, samples[::-1], rate)
    project.train()
    before, first, rows = contents(project.results), decision(project), project.rows()
    loser = next(each for each in first["candidates"] if each["model"] != first["chosen"])
    project.retranscribe(heard_by(project, loser["model"]))
    ran = project.train()
    assert decision(project)["chosen"] == loser["model"]
    assert ran.stages().isdisjoint({"features", "labels", "flat_start"})
    project.assert_as_if_fresh()
    project.write_rows(rows)
    project.train()
    assert differences(before, contents(project.results)) == []


def test_size_that_flips_and_flips_back(tmp_path):
    project = Project(tmp_path).create(f2="dev")
    project.configure(training={"mixtures": [2, 4, 8]}, decoding={"insertion_penalty": 0})
    flip_and_flip_back(project)


def test_design_that_flips_and_flips_back_in_auto(tmp_path):
    project = Project(tmp_path).create(f2="dev")
    project.configure(
        recipe="auto",
        shards=1,
        auto={"speeds": []},
        training={"passes": 1, "mixtures": [6]},
        decoding={"insertion_penalty": 0},
    )
    flip_and_flip_back(project)


def test_same_bytes_on_one_core_scattered_and_elsewhere(finished, tmp_path):
    other = Project(tmp_path / "other place").create()
    other.configure(scatter=True, results="a {b} 结果")
    other.train("--cores", "1")
    assert differences(models(finished.results), models(other.folder / "a {b} 结果")) == []


def test_same_bytes_without_the_profile(finished):
    before = models(finished.results)
    shutil.rmtree(finished.results / "hmm6")
    ran = finished.snakemake("--workflow-profile", "none", "results/hmm6/hmmdefs")
    assert ran.jobs == SECOND_SIZE - {"hmm5/split"}
    finished.snakemake()
    assert differences(before, models(finished.results)) == []


def test_parts_of_a_run_and_resuming(finished):
    before = contents(finished.results)
    shutil.rmtree(finished.results)
    assert finished.train("--", "features").stages() == {"features"}
    assert "hmm1/reestimate" in finished.snakemake("hmm1").jobs
    assert finished.train("--", "results/hmm2/hmmdefs").jobs == {"hmm2/reestimate"}
    ran = finished.train("--", "final")
    assert "final" in ran.jobs
    assert "report" not in ran.output
    ran = finished.train()
    assert ran.jobs == {"audit/audit", "test/decode", *SCORING}
    assert ran.output.endswith("is in results/final, and the report is results/report.html\n")
    assert differences(before, contents(finished.results)) == []


def test_looking_loses_nothing(finished):
    before = contents(finished.results)
    finished.snakemake("--report", "snakemake.html")
    rows = finished.rows()
    finished.write_rows(rows[:-1])
    finished.configure(training={"frames_per_gaussian": 6})
    shown = set(re.findall(r"^rule (\w+):", finished.snakemake("-n").output, re.MULTILINE))
    assert shown >= {"features", "split"}
    assert "flat_start" not in shown
    finished.write_rows(rows[1:])
    finished.configure(shards=3, training={"mixtures": [2]})
    assert "reestimate" in finished.snakemake("--dry-run").output
    assert "reestimate" in finished.train("--", "-n").output
    assert "digraph" in finished.snakemake("--dag").output
    assert "update pending" in finished.snakemake("--summary").output
    finished.snakemake("--lint", status=None)
    assert differences(before, contents(finished.results)) == []
    finished.write_rows(rows)
    finished.configure()
    assert not finished.train().jobs
