"""HCompV, HInit, HRest and HERest on inputs that can be worked by hand."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from htk_task import ONE_STATE, TWO_STATES, htk, load, write_frames, write_set, write_transcripts

from asrkit.acoustic.gmm.mixtures import split_mixtures
from asrkit.formats.htk.hmmdefs.writing import write_models
from asrkit.formats.htk.occupancies import read_occupancies
from asrkit.htk import data_files

FRAMES = [-1, 1, -1, 1, 18, 22]
PASS = "HERest -H set -I all.mlf -M out"


@pytest.fixture(autouse=True)
def task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "xyz":
        write_frames(f"{name}.fea", FRAMES)
        Path(f"{name}.lab").write_text("0 300000 low\n300000 600000 high\n")
    Path("all.scp").write_text("x.fea\ny.fea\nz.fea")
    write_set("w", {"w": TWO_STATES}, [1, 19])
    write_set("set", {"a": ONE_STATE, "b": ONE_STATE}, [1, 19])
    write_transcripts("all.mlf", x="a b", y="a b", z="a b")


def parameters(name):
    """Means, variances and the chance of staying in the first state."""
    models = load(name)
    values = [*models.means[:, 0], *models.variances[:, 0], models.transitions[0][1, 1]]
    return pytest.approx(values, abs=1e-3)


def write_mixture(name, means):
    models = split_mixtures(load(name), np.array([2, 1]))
    rows = np.zeros_like(models.means)
    rows[models.component_mean, 0] = means
    write_models(Path(name), replace(models, means=rows))


@pytest.mark.parametrize(
    ("flags", "config", "expected"),
    [
        ("", "", [1, 19, 818 / 9, 818 / 9, 0.5]),
        ("-m", "", [20 / 3, 20 / 3, 818 / 9, 818 / 9, 0.5]),
        ("-m -l low", "", [0, 0, 1, 1, 0.5]),
        ("-l low -v 3", "", [1, 19, 3, 3, 0.5]),
        ("-l low", "UPDATEMEANS = T\nMINVARFLOOR = 2", [0, 0, 2, 2, 0.5]),
    ],
)
def test_global_moments(flags, config, expected):
    Path("config").write_text(config)
    assert htk(f"HCompV {flags} -C config -f 0.1 -M new/folder -S all.scp w") == 0
    assert parameters("new/folder/w") == expected
    assert load("w", "new/folder/vFloors").variance_floor == pytest.approx([expected[2] / 10])


@pytest.mark.parametrize("tool", ["HCompV", "HInit"])
def test_a_prototype_with_comments_is_renamed(tool):
    Path("w").write_text("# two states\n" + Path("w").read_text())
    assert htk(f"{tool} -o yes -M out -S all.scp w") == 0
    assert list(load("out/yes").names) == ["yes"]


@pytest.mark.parametrize("tool", ["HInit -n", "HRest", "HERest"])
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", [0, 20, 1, 4, 0.75]),
        ("-u m", [0, 20, 1, 1, 0.5]),
        ("-u v", [1, 19, 2, 5, 0.5]),
        ("-u tw", [1, 19, 1, 1, 0.75]),
        ("-v 2.5", [0, 20, 2.5, 4, 0.75]),
        ("-B", [0, 20, 1, 4, 0.75]),
    ],
)
def test_what_is_updated(tool, flags, expected):
    write_transcripts("all.mlf", x="w", y="w", z="w")
    last = "w.list" if tool == "HERest" else "w"
    assert htk(f"{tool} {flags} -I all.mlf -H w -M out -S all.scp {last}") == 0
    assert parameters("out/w") == expected


@pytest.mark.parametrize("tool", ["HInit -n", "HRest", "HERest"])
def test_a_gaussian_without_data_is_dropped_unless_weights_have_a_floor(tool, capsys):
    write_mixture("w", [0, -500, 20])
    write_transcripts("all.mlf", x="w", y="w", z="w")
    line = f"{tool} -I all.mlf -H w -M out -S all.scp {'w.list' if tool == 'HERest' else 'w'}"
    assert htk(line) == 0
    assert load("out/w").component_weight.tolist() == [1, 1]
    assert "dropped" in capsys.readouterr().err
    assert htk(f"{line} -w 1000") == 0
    assert load("out/w").component_weight == pytest.approx([0.99, 0.01, 1])


def test_initialisation_starts_from_an_even_segmentation_and_has_a_variance_floor():
    assert htk("HInit -i 0 -M out -S all.scp w") == 0
    assert parameters("out/w") == [-1 / 3, 41 / 3, 8 / 9, 746 / 9, 0.5]
    write_frames("x.fea", [0, 0, 20, 20])
    assert htk("HInit -m 1 -M out w x.fea") == 0
    assert parameters("out/w") == [0, 20, 0.01, 0.01, 0.5]


@pytest.mark.parametrize("tool", ["HInit -n", "HRest"])
@pytest.mark.parametrize(
    ("flags", "ending"),
    [("", "converged at iteration 3"), ("-e 99", "converged at iteration 2"), ("-i 1", "aborted")],
)
def test_when_iteration_stops(tool, flags, ending, capsys):
    assert htk(f"{tool} -T 1 {flags} -M out -S all.scp w") == 0
    assert f"Estimation {ending}" in capsys.readouterr().out


def test_short_segments_are_named_or_admitted(capsys):
    skipping = TWO_STATES.copy()
    skipping[0, 1:3] = 0.5
    write_set("w", {"w": skipping}, [1, 19])
    write_frames("short.fea", [20])
    assert htk("HRest -M out -S all.scp w short.fea") == 0
    assert "short.fea is skipped: it has 1 frames" in capsys.readouterr().err
    assert htk("HRest -t -M out -S all.scp w short.fea") == 0
    assert load("out/w").transitions[0][0, 2] == pytest.approx(0.25)


@pytest.mark.parametrize("order", ["-H vFloors -H w", "-H w -H vFloors"])
def test_the_floor_may_come_before_or_after_the_model(order):
    Path("vFloors").write_text("~v varFloor1\n<Variance> 1\n 3.0\n")
    assert htk(f"HRest {order} -M out -S all.scp w") == 0
    assert parameters("out/w") == [0, 20, 3, 4, 0.75]


def test_every_bad_label_file_is_named_at_once(capsys):
    Path("x.lab").write_text("0 400000 low\n300000 600000 high\n")
    Path("y.lab").write_text("0 0.03 low\n0.03 0.06 high\n")
    Path("z.lab").write_text("low\nhigh\n")
    assert htk("HInit -l low -M out -S all.scp w absent.fea") == 1
    errors = capsys.readouterr().err
    for culprit in ("overlaps", "y.lab:1: times seem to be in seconds", "z.lab: low has no times"):
        assert culprit in errors
    assert "absent.fea" in errors
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("HInit -m 4 -S all.scp w", "w has 3 usable examples and needs 4"),
        ("HRest -l lo -S all.scp w", "no segment is labelled lo (-l); the labels are high, low"),
        ("HRest -w 200000 -S all.scp w", "-w is too high"),
        ("HCompV -c folder -S all.scp w", "mean and variance files by speaker"),
        (f"{PASS} -u a -S all.scp set.list", "a is not supported"),
        (f"{PASS} -r -S all.scp set.list", "single-pass retraining"),
        (f"{PASS} -t 250 150 -S all.scp set.list", "a beam, a step and a limit"),
        (f"{PASS} -C config -S all.scp set.list", "VARFLOORPERCENTILE"),
    ],
)
def test_refusals_name_their_cause(line, cause, capsys):
    Path("config").write_text("VARFLOORPERCENTILE = 20")
    assert htk(f"{line} -M out") == 1
    assert cause in capsys.readouterr().err
    assert not Path("out").exists()


def test_a_pass_prints_its_likelihood_and_writes_occupancies(capsys):
    assert htk(f"{PASS} -T 1 -s stats -S all.scp set.list") == 0
    printed = capsys.readouterr().out.split("average log prob per frame = ")[1].split()[0]
    expected = math.log(0.5) - math.log(2 * math.pi) / 2 - 18 / 12
    assert float(printed) == pytest.approx(expected, abs=1e-5)
    assert read_occupancies(Path("stats")) == {"a": (3, (12,)), "b": (3, (6,))}


def test_models_with_too_few_examples_stay(capsys):
    assert htk(f"{PASS} -m 4 -S all.scp set.list") == 0
    assert parameters("out/set") == [1, 19, 1, 1, 0.5]
    assert "fewer than 4 examples" in capsys.readouterr().err


def test_models_in_files_of_their_own():
    write_set("in/w.hmm", {"w": TWO_STATES}, [1, 19])
    write_transcripts("all.mlf", x="w", y="w", z="w")
    Path("config").write_text("KEEPDISTINCT = T")
    assert htk("HERest -C config -d in -x hmm -o new -M out -I all.mlf -S all.scp w.list") == 0
    assert parameters("out/w.new") == [0, 20, 1, 4, 0.75]


def test_all_that_stands_in_the_way_of_a_pass_is_named_at_once(capsys):
    write_transcripts("all.mlf", x="a c", y="d b")
    write_frames("y.fea", FRAMES, "FBANK")
    Path("z.lab").unlink()
    assert htk(f"{PASS} -S all.scp set.list") == 1
    errors = capsys.readouterr().err
    for culprit in ("y.fea: gives FBANK", "z.lab: no such", "lacks c", "lacks d"):
        assert culprit in errors


def test_skipped_files_are_named_and_too_many_fail(capsys):
    write_transcripts("all.mlf", x="a b " * 4, y="", z="a b")
    assert htk(f"{PASS} -S all.scp set.list") == 1
    errors = capsys.readouterr().err
    assert "x.fea is skipped: no path" in errors
    assert "y.fea is skipped: its transcript is empty" in errors
    assert not Path("out").exists()
    assert htk(f"{PASS} -S all.scp set.list z.fea") == 0
    assert "2 of 4 files were skipped" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("beam", "status"), [("0", 0), ("10", 1), ("100", 0), ("10 30 50", 1), ("10 30 140", 0)]
)
def test_beams_widen_up_to_their_limit(beam, status):
    write_transcripts("all.mlf", x="a b a")  # the last frame costs 216 more in a than in b
    assert htk(f"{PASS} -t {beam} -m 1 set.list x.fea") == status


def test_accumulators_sum_to_one_pass_and_must_fit_the_models(capsys):
    write_frames("z.fea", [3, 2, 17])
    assert htk(f"{PASS} -S all.scp set.list") == 0
    whole = load("out/set")
    assert htk(f"{PASS} -p 1 set.list x.fea y.fea") == htk(f"{PASS} -p 2 set.list z.fea") == 0
    assert htk("HERest -p 0 -H set -M sum set.list out/HER1.acc out/HER2.acc") == 0
    np.testing.assert_allclose(load("sum/set").means, whole.means, rtol=1e-5)
    np.testing.assert_allclose(load("sum/set").variances, whole.variances, rtol=1e-5)
    Path("htk.acc").write_bytes(b'"a"\n\0\0\0\1')
    Path("cut.acc").write_bytes(Path("out/HER1.acc").read_bytes()[:-40])
    files = "out/HER1.acc htk.acc cut.acc absent.acc out/HER1.acc"
    assert htk(f"HERest -p 0 -H sum/set -M again set.list {files}") == 1
    errors = capsys.readouterr().err
    for cause in ("other models", "HTK's own", "cut short", "absent.acc", "named twice"):
        assert cause in errors


def test_the_number_of_cores_changes_no_byte(monkeypatch):
    rng = np.random.default_rng(0)
    for name in "xyz":
        write_frames(f"{name}.fea", rng.normal(np.repeat([0, 20], 20_000)))
    written = []
    for cores in (1, 3):
        monkeypatch.setattr(data_files, "available_cores", lambda cores=cores: cores)
        assert htk(f"{PASS} -p 1 -S all.scp set.list") == 0
        written.append(Path("out/HER1.acc").read_bytes())
    assert written[0] == written[1]
