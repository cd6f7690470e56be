"""Variants and folds: shared jobs, a model for each, and one table."""

import csv
import json

import pytest
from projects import DEMO, contents, differences, models

from asrkit import load_model
from asrkit.errors import InputError
from asrkit.formats.files import write_json
from asrkit.pipeline.config.reading import validate
from asrkit.pipeline.runs import prepare_run
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.evaluate import compare
from asrkit.pipeline.stages.options import CompareOptions

SMALL = {"training": {"mixtures": [2]}}
LONG = {"models": {"word_states": 5}, **SMALL}


def table(project):
    rows = json.loads((project.results / "comparison.json").read_text())
    return {(row["variant"], row["data"]): row for row in rows}


def test_variants_share_jobs_and_adding_one_reruns_nothing_else(finished):
    before = contents(finished.results)
    finished.configure(variants={"small": SMALL, "y": LONG})
    ran = finished.train()
    assert {job for job in ran.jobs if not job.startswith("variants/")} == {"compare", "report"}
    assert {job for job in ran.jobs if job.startswith("variants/small/")} == {
        f"variants/small/{job}"
        for job in (
            "decisions/size/decide",
            "calibration/calibrate",
            "final",
            "audit/audit",
            "test/decode",
            "test/score",
            "summary",
        )
    }
    assert "features" not in ran.stages()
    assert (
        load_model(finished.results / "variants/y/final")
        .recognize(DEMO / "audio/voice-m1-0.flac")
        .words
    )
    rows = table(finished)
    assert [*rows] == [(name, data) for data in ("dev", "test") for name in ("base", "small", "y")]
    summary = json.loads((finished.results / "variants/y/summary.json").read_text())
    for data in "dev", "test":
        assert rows["y", data]["errors"] == summary[data]["errors"]
        assert [rows["y", data]["low"], rows["y", data]["high"]] == summary[data]["interval"]
        assert 0 < rows["y", data]["p_value"] <= 1

    # It comes first in the config, and has all its training in common with y.
    finished.configure(variants={"small": SMALL, "y": LONG, "a": LONG | {"decoding": {"beam": 90}}})
    ran = finished.snakemake()
    assert {job for job in ran.jobs if not job.startswith("variants/a/")} == {"compare", "report"}
    assert "reestimate" not in ran.stages()

    alone = models(finished.results / "variants/y")
    assert "<td>variants/y<td>" in (finished.results / "report.html").read_text("utf-8")
    finished.configure()
    assert finished.train().jobs == {"report"}
    assert differences(before, contents(finished.results)) == []
    finished.configure(**LONG)
    finished.train()
    assert alone["final/hmmdefs"] == models(finished.results)["final/hmmdefs"]


def test_folds_test_each_training_utterance_once(finished):
    finished.configure(folds=2, held_back=0, training={"passes": 1, "mixtures": []})
    finished.train()
    tested = [
        name
        for path in finished.results.glob("folds/*/test/hypotheses.json")
        for name in json.loads(path.read_text())
    ]
    training = [row for row in finished.rows() if row["split"] == "train"]
    assert sorted(tested) == sorted(row["id"] for row in training)
    words = sum(len(row["text"].split()) for row in training)
    assert table(finished)["base", "folds"]["words"] == words


def test_a_variants_bad_input_is_named(tmp_path):
    settings = validate({"corpus": str(DEMO), "variants": {"phones": {"recipe": "triphone"}}})
    with pytest.raises(InputError, match="in the variant phones, models of phones need a lexicon"):
        prepare_run(settings, tmp_path)


def test_table_pairs_only_what_was_scored_on_the_same_data(tmp_path):
    inputs = {}
    for index, (prefix, errors) in enumerate([("u", 1), ("u", 0), ("other", 0)]):
        references = {f"{prefix}{n}": [["a", "b"], None] for n in range(5)}
        files = {"": {"utterance_errors": [errors] * 5}, "_references": references}
        for suffix, content in files.items():
            inputs.setdefault(f"dev{suffix}", []).append(path := tmp_path / f"{index}{suffix}")
            write_json(path, content)
    outputs = {name: tmp_path / name for name in ("table", "csv", "json")}
    names = ["base", "b", "c"]
    compare.run(Call("compare", ".", inputs, outputs, CompareOptions(names, {"dev": names}), 1))
    rows = csv.DictReader(outputs["csv"].read_text().splitlines())
    assert [(row["variant"], row["word_error_rate"], row["p_value"]) for row in rows] == [
        ("base", "50.0", ""),
        ("b", "0.0", "0.0625"),  # all five fall on one side: 2 / 2**5
        ("c", "0.0", ""),
    ]
