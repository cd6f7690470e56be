"""Each step of two recipes, in process and on HTK's output of the step before, against HTK's."""

import shlex
from pathlib import Path

import pytest

from asrkit.cli.dispatch import run


@pytest.mark.parametrize(("name", "steps"), [("connected-digits", 28), ("isolated-yesno", 17)])
def test_passes_decodings_alignments_and_scores_agree_with_htk(
    name, steps, replay, shared, tmp_path, monkeypatch, capsys
):
    case = shared / "htk-reference" / name
    replay.copy(case / "inputs", tmp_path, replay.files(case / "inputs"))
    (tmp_path / "corpora").symlink_to(shared / "corpora")
    monkeypatch.chdir(tmp_path)
    lines = (case / "commands.txt").read_text().splitlines()
    commands = [shlex.split(x) for x in lines if x and not x.startswith(("#", "mkdir"))]
    assert len(commands) == steps
    for number, words in enumerate(commands, 1):
        step = case / "expected" / f"{number:02}"
        assert run(words) == 0, words
        replay.compare_output(capsys.readouterr().out, (step / "stdout").read_text("latin-1"))
        written = replay.files(step).keys() - {Path("stdout")}
        for file in written:
            replay.compare_file(file, step / file, words[0])
        replay.copy(step, tmp_path, written)
