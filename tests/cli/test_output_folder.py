import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from test_recognize_and_align import EVERY_FORMAT, RATE, SAMPLES, TEXT, command, read  # noqa: F401
from text_helpers import put

from asrkit.formats import files
from asrkit.formats.output_folder import RECORD, OutputFolder

# ruff: noqa: F811


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def write(folder, name, text):
    with folder.writing(name) as add:
        add(text)


@pytest.mark.parametrize("verb", ["recognize", "align"])
def test_only_its_own_untouched_files_are_replaced(command, word_model, verb):
    put("m.csv", f"audio,text\na.wav,{TEXT}\n")
    run = [verb, word_model, "m.csv", *EVERY_FORMAT, "--output"]
    assert command(*run, "first")[0] == 0
    shutil.move("first", "o")
    written = contents("o")
    assert (command(*run, "o")[0], contents("o")) == (0, written)
    for name in written.keys() - {RECORD}:
        Path("o", name).write_bytes(written[name] + b"\n")
        status, out, err = command(*run, "o")
        assert (status, out, contents("o")) == (1, "", written | {name: written[name] + b"\n"})
        assert "1 file " in err
        assert f"({name})" in err
        Path("o", name).write_bytes(written[name])
    Path("o", RECORD).unlink()
    status, _, err = command(*run, "o")
    assert (status, len(err.splitlines()), f"{len(written) - 1} files" in err) == (1, 1, True)


def test_a_rerun_beside_the_recordings(command, word_model):
    for _ in range(2):
        assert command("recognize", word_model, ".", "--output", ".")[0] == 0


def test_a_typo_loses_nothing(command, word_model):
    command("recognize", word_model, "a.wav", "--output", "o", *EVERY_FORMAT)
    before = contents("o")
    assert command("recognize", word_model, "a.wva", "--output", "o", *EVERY_FORMAT)[0] == 1
    assert contents("o") == before


def test_a_crash_leaves_the_files_its_own(tmp_path, monkeypatch):
    def crash(*_):
        raise KeyboardInterrupt

    write(OutputFolder(tmp_path), "a", "old")
    with monkeypatch.context() as patch:
        patch.setattr(files.os, "replace", crash)
        with pytest.raises(KeyboardInterrupt):
            write(OutputFolder(tmp_path), "a", "new")
    (tmp_path / RECORD).write_bytes((tmp_path / RECORD).read_bytes()[:-9])
    write(OutputFolder(tmp_path), "b", "later")
    assert read(tmp_path / "a") == "old"
    assert all(map(OutputFolder(tmp_path).may_replace, "ab"))


def test_an_edit_during_the_run_is_kept_and_another_runs_file_is_not(tmp_path):
    folder = OutputFolder(tmp_path)
    write(folder, "a", "old")
    assert folder.may_replace("a")
    (tmp_path / "a").write_text("mine")
    write(OutputFolder(tmp_path), "b", "another run's")
    for name in "ab":
        write(folder, name, "new")
    assert (read(tmp_path / "a"), read(tmp_path / "b")) == ("mine", "new")
    assert folder.spared == [tmp_path / "a"]
    assert contents(tmp_path).keys() == {"a", "b", RECORD}


def test_an_edited_launcher_is_kept(command):
    assert (command("launchers", "bin")[0], command("launchers", "bin")[0]) == (0, 0)
    edited = read("bin/HVite").replace("exec ", "exec nice ")
    put("bin/HVite", edited)
    assert (command("launchers", "bin")[0], read("bin/HVite")) == (1, edited)


@pytest.mark.skipif(not shutil.which("sctk"), reason="sclite is not installed")
def test_sclite_takes_the_ctm_of_rows_in_any_order(command, word_model):
    soundfile.write(
        "b.wav", np.concatenate([SAMPLES, np.zeros(10 * RATE - len(SAMPLES)), SAMPLES]), RATE
    )
    end = len(SAMPLES) / RATE
    put("m.csv", f"id,audio,start,end\nx,b.wav,10,{10 + end}\na,a.wav,,\ny,b.wav,0,{end}\n")
    out = command("recognize", word_model, "m.csv", "--format", "ctm")[1]
    command("recognize", word_model, "m.csv", "--format", "ctm", "--output", "o")
    assert read("o/words.ctm") == out
    put("ref", f"a 1 s 0 {end} {TEXT}\nb 1 s 0 {end} {TEXT}\nb 1 s 10 {10 + end} {TEXT}\n")
    line = "sctk sclite -r ref stm -h o/words.ctm ctm -e utf-8 -o rsum stdout"
    report = subprocess.check_output(line.split(), text=True)
    totals = next(line for line in report.splitlines() if "| Sum " in line).replace("|", " ")
    assert totals.split()[2:8] == ["12", "12", "0", "0", "0", "0"]
