"""`--encoder`, with a tiny encoder of random weights, from training to recognition."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from encoder_factory import random_weights, write_whisper_folder
from projects import DEMO, Project, differences, models
from trained_models import demo_rows

import asrkit
from asrkit.acoustic.encoder.head import as_gaussians
from asrkit.acoustic.model import load_acoustic_model, save_acoustic_model
from asrkit.formats.arrays import read_arrays, write_arrays
from asrkit.scoring.scores import score

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAMPLES, RATE = soundfile.read(DEMO / "audio" / "voice-m1-0.flac", dtype="int16")
TEXT = "五 七 九 零"
SETTINGS = {"recipe": "auto", "held_back": 0, "shards": 1, "auto": {"speeds": []}}


def configure(project, **changes):
    project.configure(**SETTINGS | {"encoder": "tiny encoder"} | changes)


def streamed(model, samples):
    stream = model.stream(RATE)
    for chunk in np.array_split(samples, 40):
        stream.add(chunk)
        partial = stream.partial()
    return partial, stream.finish()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("encoder")).create()
    write_whisper_folder(project.folder / "tiny encoder")
    (project.folder / "tiny encoder" / "LICENSE").write_text("Free to all.")
    configure(project)
    project.first_run = project.train("--cores", "1")
    return project


@pytest.fixture(scope="module")
def model(project, tmp_path_factory):
    moved = shutil.copytree(project.results / "final", tmp_path_factory.mktemp("away") / "model")
    return asrkit.load_model(moved)


def test_each_step_has_its_folder_and_the_model_holds_the_encoder(project):
    assert {"encoder", "encode", "project", "fit_head"} <= project.first_run.stages()
    assert not {"adapt", "lda", "mllt"} & project.first_run.stages()
    final = project.results / "final"
    assert json.loads((final / "model.json").read_text())["format"] == 3
    assert (final / "encoder-licence.txt").read_text() == "Free to all."
    summary = json.loads((project.results / "summary.json").read_text())
    last = project.results / summary["passes"][-1]["model"]
    assert asrkit.read_models(last / "hmmdefs").means.shape[1] == 256


def test_the_workflow_and_the_api_hear_the_same(project, model):
    heard = json.loads((project.results / "test" / "hypotheses.json").read_text("utf-8"))
    assert len(heard) > 5
    for name, words in heard.items():
        result = model.recognize(DEMO / "audio" / f"{name}.flac")
        assert [(w.text, w.start, w.end) for w in result.words] == [tuple(w[:3]) for w in words]


def test_two_cores_and_scattered_jobs_give_the_same_bytes(project):
    configure(project, scatter=True)
    assert "a part of project" in project.train("--cores", "2", "--results", "two").output
    configure(project)
    assert differences(models(project.results), models(project.folder / "two")) == []


def test_other_weights_renew_the_head_and_not_the_gaussians(project):
    shutil.copytree(project.results, project.folder / "again")
    assert not project.train("--results", "again").jobs
    tensors = {name: -array for name, array in random_weights().items()}
    write_whisper_folder(project.folder / "other", tensors)
    output = project.train("--results", "again", "--encoder", "other").output
    assert all(f" {stage} " in output for stage in ("encode", "project", "fit_head", "final"))
    assert not any(f" {stage} " in output for stage in ("features", "reestimate"))


def test_it_learns_its_training_strings_even_from_random_weights(project):
    model = asrkit.load_model(project.results / "final", insertion_penalty=-10)
    rows = [row for row in project.rows() if row["split"] == "train"]
    heard = (model.recognize(DEMO / row["audio"]).text.split() for row in rows)
    pairs = zip((row["text"].split() for row in rows), heard, strict=True)
    assert score(pairs).word_error_rate < 30


def test_quiet_streams_and_alignment(model):
    texts = [model.recognize(np.pad(SAMPLES, seconds * RATE), RATE).text for seconds in (1, 40)]
    assert texts[0] == texts[1] != ""
    assert model.recognize(np.zeros(RATE, np.int16), RATE).text == ""
    assert [word.text for word in model.align(SAMPLES, TEXT, RATE).words] == TEXT.split()
    long = np.tile(SAMPLES, 25)  # many windows of the encoder
    partial, whole = streamed(model, long)
    assert partial.words
    assert whole == model.recognize(long, RATE)


def test_what_cannot_take_an_encoder_is_refused_before_training(project):
    output = project.train("--results", "no", "--encoder", "whisper-huge", status=1).output
    assert "whisper-huge: is no encoder; name whisper-tiny" in output
    output = project.train("--results", "no", "--recipe", "connected", status=1).output
    assert "an encoder needs the recipe auto" in output
    assert not list(project.folder.glob("no/hmm*"))


def test_many_dev_errors_end_in_naming_the_option(finished):
    rows = finished.rows()
    dev = [row | {"split": "dev", "text": TEXT} for row in rows if row["split"] == "test"]
    finished.write_rows([row for row in rows if row["split"] != "test"] + dev)
    assert "add --encoder whisper-tiny --recipe auto" in finished.train().output
    finished.configure(held_back=0)
    finished.write_rows(rows)
    assert "--encoder" not in finished.train().output


def test_the_last_layer_as_gaussians_ranks_states_as_it_does():
    random = np.random.default_rng(0)
    hidden, output = random.normal(size=(5, 7)), random.normal(size=(8, 4))
    wider, means = as_gaussians(hidden, output)
    inputs = np.column_stack([random.normal(size=(6, 4)), np.ones(6)])
    linear = np.maximum(inputs @ hidden, 0) @ output[:-1] + output[-1]
    gaussian = -0.5 * ((np.maximum(inputs @ wider, 0)[:, None] - means) ** 2).sum(axis=2)
    np.testing.assert_allclose(gaussian - gaussian[:, :1], linear - linear[:, :1], atol=1e-9)


def test_the_centres_of_the_pdfs_are_stored_and_checked(tmp_path):
    stored = load_acoustic_model(FIXTURES / "model-format-2" / "independent.npz")
    shape = stored.models.state_count, stored.front_end.head.projection.shape[1]

    def stored_with(centres):
        front_end = replace(stored.front_end, centres=centres)
        save_acoustic_model(tmp_path / "m.npz", replace(stored, front_end=front_end))
        return load_acoustic_model(tmp_path / "m.npz").front_end.centres

    centres = np.random.default_rng(0).standard_normal(shape, np.float32)
    np.testing.assert_array_equal(stored_with(centres), centres)
    with pytest.raises(asrkit.InputError, match="damaged"):
        stored_with(centres[1:])


def test_a_model_of_format_2_opens_and_hears_what_it_did():
    model = asrkit.load_model(FIXTURES / "model-format-2")
    expected = json.loads((FIXTURES / "model-format-2.json").read_text("utf-8"))
    assert {name: model.recognize(DEMO / "audio" / name).text for name in expected} == expected


@pytest.mark.parametrize("name", ["projection", "hidden"])
@pytest.mark.parametrize("damage", [lambda a: a[1:], lambda a: a[:, 1:], lambda a: a * np.nan])
def test_a_damaged_head_is_refused(tmp_path, name, damage):
    path = shutil.copytree(FIXTURES / "model-format-2", tmp_path / "model") / "independent.npz"
    arrays = read_arrays(path)
    write_arrays(path, arrays | {name: damage(arrays[name]).copy()})
    with pytest.raises(asrkit.InputError, match="damaged"):
        asrkit.load_model(path.parent)


@pytest.mark.skipif(not os.environ.get("ASRKIT_ENCODER_TESTS"), reason="it downloads whisper-tiny")
def test_the_real_encoder_learns_from_a_few_strings(tmp_path):
    project = Project(tmp_path).create()
    configure(project, encoder="whisper-tiny", auto={"speeds": [0.9]})
    project.train("--", "final")
    model, rows = asrkit.load_model(project.results / "final"), demo_rows("test")
    assert "MIT License" in (project.results / "final" / "encoder-licence.txt").read_text()
    pairs = [(row.words, model.recognize(row.audio).text.split()) for row in rows]
    assert score(pairs).word_error_rate < 5
    joined = np.concatenate([soundfile.read(row.audio)[0] for row in rows])
    said = [word for row in rows for word in row.words]
    assert len(joined) > 60 * RATE
    assert score([(said, model.recognize(joined, RATE).text.split())]).word_error_rate < 5
    assert model.recognize(soxr.resample(SAMPLES / 32768, RATE, 44100), 44100).text == TEXT
    assert model.recognize(np.pad(SAMPLES, 40 * RATE), RATE).text == TEXT
    partial, whole = streamed(model, joined[: 20 * RATE])
    assert score([(whole.text.split(), partial.text.split())]).word_error_rate < 10
