"""After a crash or damage the same command ends with the same models, and users' files are safe."""

import json
import os
import random
import resource
import shutil
import signal
from functools import partial
from types import SimpleNamespace

import pytest
from corpus_factory import lay_out
from projects import Project, contents, differences, snakemake_command, train_command

from asrkit.bundled import ROOT
from asrkit.cli.dispatch import run
from asrkit.errors import InputError
from asrkit.formats import folders
from asrkit.formats.files import PARTIAL_PREFIX
from asrkit.pipeline.receipts.results_folder import ResultsFolder


def assert_ends_as(project, before, command=None):
    ran = project.run(command or train_command())
    assert differences(before, contents(project.results)) == []
    assert not [*project.results.rglob(PARTIAL_PREFIX + "*")]
    return ran


def die_at_rename(count):
    """Files appear by renames, so this is a kill between any two of them."""
    rename, left = os.replace, iter(range(count))

    def replace(source, target):
        if PARTIAL_PREFIX in str(source) and next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
        rename(source, target)

    os.replace = replace


@pytest.mark.parametrize("command", [train_command(), snakemake_command()], ids=lambda c: c[0])
def test_kills(finished, command):
    before, choices = contents(finished.results), random.Random(command[0])
    shutil.rmtree(finished.results)
    for _ in range(3):
        finished.run(command, -signal.SIGKILL, partial(die_at_rename, choices.randrange(10, 45)))
    assert_ends_as(finished, before, command)


def test_killed_change_is_taken_back_and_the_old_model_serves_meanwhile(finished):
    before, model = contents(finished.results), contents(finished.results / "final")
    finished.train()  # it takes note of the copy, so that the renames below are those of jobs
    finished.configure(training={"variance_floor": 0.5})
    finished.train(status=-signal.SIGKILL, prepare=partial(die_at_rename, 20))
    assert contents(finished.results / "final") == model
    for stale in "hmm6", "summary.json", "report.html", "test", "decisions", "final.sha256":
        assert not (finished.results / stale).exists()
    finished.configure()
    assert_ends_as(finished, before)


def limit_file_size(size):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_full_disk(finished):
    before = contents(finished.results)
    shutil.rmtree(finished.results / "features")
    ran = finished.train(status=1, prepare=partial(limit_file_size, 100_000))
    assert ran.output.endswith("values.f32: cannot be written: File too large\n")
    assert_ends_as(finished, before)


def test_two_runs_on_one_folder(finished):
    shutil.rmtree(finished.results / "hmm1")
    before, other = contents(finished.results), ResultsFolder(finished.results)
    other.lock()
    finished.configure(shards=3)
    for command in train_command(), snakemake_command():
        assert "results: another run is at work here" in finished.run(command, 1).output
    assert differences(before, contents(finished.results)) == []
    other.unlock()


def test_two_runs_started_together(finished):
    before = contents(finished.results)
    shutil.rmtree(finished.results)
    runs = {name: finished.start(train_command(), output=name) for name in ("one", "two")}
    for name, process in runs.items():
        process.join()
        assert process.exitcode == 0 or "another run" in (finished.folder / name).read_text()
    assert differences(before, contents(finished.results)) == []


def cut_short(path):
    status = path.stat()
    os.truncate(path, status.st_size // 2)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("name", "damage", "job"),
    [
        ("features/test-*/values.f32", flip_a_bit, "test/decode"),
        ("hmm5/hmmdefs", cut_short, "hmm5/split"),
        ("hmm4/dev.json", cut_short, "hmm4/tune"),
        ("decisions/size/decision.json", os.remove, "decisions/size/decide"),
        ("final/independent.npz", cut_short, "final"),
        ("final", shutil.rmtree, "final"),
        (".asrkit/receipts/reestimate@hmm6.json", cut_short, "hmm6/reestimate"),
    ],
)
def test_damaged_file(finished, name, damage, job):
    before = contents(finished.results)
    damage(path := next(finished.results.glob(name)))
    if path.is_file() and not name.startswith("."):
        before[f"{path.relative_to(finished.results)}.edited"] = path.read_bytes()
    jobs = assert_ends_as(finished, before).jobs
    assert job in jobs
    assert "hmm4/reestimate" not in jobs


def test_damaged_notes_cost_no_job(finished):
    before = contents(finished.results)
    shutil.rmtree(finished.results / ".snakemake")
    for path in finished.results.glob(".asrkit/*.json"):
        cut_short(path)
    assert not assert_ends_as(finished, before).jobs


USERS_FILES = [
    "hmm0/hmmdefs", "final/mine.txt", "test/scores.txt", "corpus/test.json", "logs", "summary.json",
]  # fmt: skip


def test_users_files_in_the_way_are_named_and_nothing_is_written(finished):
    folder = lay_out(finished.folder / "mine", dict.fromkeys(USERS_FILES, "mine"))
    before = sorted(folder.rglob("*")), contents(folder)
    for ran in (
        finished.train("--results", "mine", status=1),
        finished.snakemake("--config", "results=mine", status=1),
    ):
        for name in USERS_FILES:
            assert f"mine/{name.removesuffix('/mine.txt')}: was not made by asrkit" in ran.output
        assert (sorted(folder.rglob("*")), contents(folder)) == before


def test_users_files_among_ours_stay(finished):
    names = ["hmm6/notes", "final/notes", "final/old/dict", "hmm30/hmmdefs", "logs/mine.json"]
    lay_out(finished.results, dict.fromkeys(names, "mine"))
    assert not finished.train().jobs
    finished.configure(training={"mixtures": [2]})
    assert "final" in finished.train().jobs
    assert [(finished.results / name).read_text() for name in names] == ["mine"] * len(names)
    assert [path.name for path in (finished.results / "hmm6").iterdir()] == ["notes"]
    lay_out(finished.results, {"hmm6/hmmdefs": "by HERest"})
    finished.configure()
    assert "hmm6/hmmdefs: was not made by asrkit" in finished.train(status=1).output


def test_edited_results_are_set_aside_and_made_again(finished):
    before = contents(finished.results)
    for suffix in "edited", "edited2":
        for name in "final/dict", "test/scores.txt":
            (finished.results / name).write_text(suffix)
            before[f"{name}.{suffix}"] = suffix.encode()
        assert f"kept as dict.{suffix}\n" in assert_ends_as(finished, before).output


def test_a_result_that_is_an_input_is_not_replaced(finished):
    with (finished.results / "final/dict").open("a") as file:
        file.write("one yi sp\n")
    (finished.folder / "link").symlink_to("results/final/dict")
    before = contents(finished.results)
    for option, name in (
        ("--lexicon", "results/final/dict"),
        ("--lexicon", "link"),
        ("--grammar", "results/final/net.slf"),
    ):
        assert f"{name}: is among the results" in finished.train(option, name, status=1).output
    assert differences(before, contents(finished.results)) == []


def test_nothing_outside_the_results_is_deleted(finished):
    names = ["thesis.txt", "hmmdefs", "away/hmmdefs", "away/corpus/test.json", "away/old/a"]
    lay_out(finished.folder, dict.fromkeys(names, "mine"))
    results, thesis = finished.results, finished.folder / "thesis.txt"
    for name in "linked", f"{PARTIAL_PREFIX}x":
        (results / name).symlink_to(finished.folder / "away")
    (results / "corpus/task.json").unlink()
    (results / "corpus/task.json").symlink_to(thesis)
    for listing in ".asrkit/snapshot.txt", "final/.asrkit-files":
        with (results / listing).open("a") as file:
            file.write(f"../thesis.txt\n../../thesis.txt\n{thesis}\nlinked/corpus/test.json\n..\n")
    receipt = json.dumps({"signature": "", "files": {"../thesis.txt": [0, ""]}})
    lay_out(results / ".asrkit/receipts", {"split@...json": receipt, "split@linked.json": receipt})
    finished.train()
    shutil.rmtree(results / "hmm6")
    (results / "hmm6").symlink_to(finished.folder / "away")
    assert "hmm6: is a link out of the results" in finished.train(status=1).output
    assert [(finished.folder / name).read_text() for name in names] == ["mine"] * len(names)


def spoil_once_started(*names):
    """As the first model is written, long after the inputs were checked."""
    rename = os.replace

    def replace(source, target):
        if str(target).endswith("system.npz"):
            for name in names:
                name.write_text("( 一 )")
        rename(source, target)

    os.replace = replace


def test_inputs_that_are_edited_during_a_run_do_not_reach_it(finished):
    before = contents(finished.results)
    shutil.rmtree(finished.results)
    names = [finished.corpus / name for name in ("grammar.txt", "lexicon.txt")]
    finished.train(prepare=partial(spoil_once_started, *names))
    assert differences(before, contents(finished.results)) == []


def test_results_in_the_corpus(tmp_path, capsys):
    project = Project(shutil.copytree(ROOT / "data/demo-isolated", tmp_path / "corpus"))
    command = ["asrkit", "train", ".", "--recipe", "isolated"]
    assert "holds recordings of the corpus" in project.run([*command, "--results", "."], 1).output
    project.run([*command, "--", "hmm0"])
    assert not project.run([*command, "--", "hmm0"]).jobs
    assert run(["check", str(project.folder)]) == 0
    assert "corpus/results" not in capsys.readouterr().err


def test_a_stages_error_is_all_that_is_said(finished):
    finished.configure(models={"word_states": 100})
    lines = finished.train(status=1).output.splitlines()
    errors = [line for line in lines if line.startswith("error: ")]
    assert "utterances could not be used" in errors[0]
    assert lines[-len(errors) :] == errors
    assert errors[0] in finished.snakemake(status=1).output


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_folder_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, platform):
    if platform != "linux":
        monkeypatch.setattr(folders, "sys", SimpleNamespace(platform=platform))
        monkeypatch.setattr(folders, "ctypes", None)

    def replace(**files):
        with folders.replacing_folder(tmp_path / "final") as new:
            lay_out(new, files)

    def held():
        return {path.name: path.read_text() for path in tmp_path.glob("final/[a-z]*")}

    replace(a="1", b="1")
    lay_out(tmp_path / "final", {"c": "mine"})
    replace(a="2")
    assert held() == {"a": "2", "c": "mine"}
    with pytest.raises(InputError, match=r"final/c: .* in the way"):
        replace(a="3", c="3")
    assert held() == {"a": "2", "c": "mine"}
    assert [path.name for path in tmp_path.iterdir()] == ["final"]


def test_folder_is_put_back_after_a_kill_between_two_renames(tmp_path):
    lay_out(tmp_path / f"{PARTIAL_PREFIX}final", {"old/notes": "mine", "new/model": ""})
    folders.clear_partials(tmp_path)
    assert contents(tmp_path) == {"final": None, "final/notes": b"mine"}
