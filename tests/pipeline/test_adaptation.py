"""`asrkit train --from`, on the synthetic demos: digit models learn "yes" and "no"."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from projects import DEMO, Project, contents
from trained_models import demo_rows

import asrkit
from asrkit.acoustic.encoder.head import EncoderFrontEnd
from asrkit.errors import InputError
from asrkit.formats.manifest import write_manifest
from asrkit.pipeline.config.reading import validate
from asrkit.pipeline.runs import prepare_run
from asrkit.recognizer import model_folder
from asrkit.recognizer.calibration import Calibration, Heard
from asrkit.recognizer.decoding_network import save_decoding_network
from asrkit.recognizer.teaching.head import as_centres
from asrkit.scoring.scores import score

FIXTURES = Path(__file__).parents[1] / "fixtures"
YES_NO = DEMO.with_name("demo-isolated")
DIGITS = "零 | 一 | 二 | 三 | 四 | 五 | 六 | 七 | 八 | 九"


def takes(folder, word, count=5, name=None):
    """A corpus that is one folder of takes."""
    (own := folder / f"takes of {word}" / (name or word)).mkdir(parents=True)
    for path in sorted(YES_NO.glob(f"train/{word}_*.wav"))[:count]:
        shutil.copy(path, own)
    return own.parent


def adapt(folder, corpus, model, *options, results="results", **config):
    (folder / "config.yaml").write_text(json.dumps(config))
    project = Project(folder)
    project.results = folder / results
    return project.train(str(corpus), "--from", str(model), "--results", results, *options)


def heard(model, word):
    return [model.recognize(path).text for path in sorted(YES_NO.glob(f"test/{word}_*.wav"))]


def errors(model, rows):
    return score((row.words, model.recognize(row.audio).text.split()) for row in rows).errors


def checked(corpus, model, results, **config):
    return prepare_run(validate({"corpus": str(corpus), "from": str(model), **config}), results)


def test_words_are_taught_one_after_another_and_the_old_model_stays(phone_model, tmp_path):
    before, rows = contents(phone_model), demo_rows("test")
    corpus = takes(tmp_path, "yes", name="yes-sir")  # a hyphen would mark a context
    adapt(tmp_path, corpus, phone_model, results="first")
    assert not adapt(tmp_path, corpus, phone_model, results="first").jobs
    adapt(tmp_path, takes(tmp_path, "no"), tmp_path / "first" / "final", auto={"speeds": []})
    model = asrkit.load_model(tmp_path / "results" / "final")
    assert (heard(model, "yes"), heard(model, "no")) == (["yes-sir"] * 10, ["no"] * 10)
    assert errors(model, rows) <= errors(asrkit.load_model(phone_model), rows)
    audio = next(YES_NO.glob("test/yes_*.wav"))
    assert [each.text for each in model.listen(audio)] == ["yes-sir"]
    assert model.align(audio, "Yes-sir!").text == "Yes-sir"
    assert contents(phone_model) == before


def test_two_systems_of_format_1_adapt_to_a_speaker(tmp_path):
    old = FIXTURES / "model-format-1"
    rows = []
    for number, row in enumerate(row for row in demo_rows("test") if row.speaker == "voice-f3"):
        samples, rate = soundfile.read(row.audio)
        soundfile.write(audio := tmp_path / f"{number}.wav", samples, round(rate * 1.3))  # a child
        rows.append(row._replace(audio=str(audio), split="train" if number < 6 else "dev"))
    rows[0] = rows[0]._replace(words=(*rows[0].words, "[breath]"))
    write_manifest(tmp_path / "m.csv", rows)
    adapt(tmp_path, "m.csv", old)
    summary = json.loads((tmp_path / "results" / "summary.json").read_text("utf-8"))
    before, after = summary["tried"]
    assert (before["title"], after["title"]) == ("before adapting", "after adapting")
    assert before["errors"] == errors(asrkit.load_model(old), rows[6:])
    assert after["errors"] == errors(asrkit.load_model(tmp_path / "results/final"), rows[6:])
    assert after["errors"] < before["errors"]
    assert summary["model"]["members"] == json.loads((old / "model.json").read_text())["members"]
    assert "after adapting" in (tmp_path / "results" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("has_centres", [False, True])
def test_an_encoder_learns_a_word(tmp_path, has_centres):
    old = shutil.copytree(FIXTURES / "model-format-2", tmp_path / "old")
    calibration = Calibration({"margin": 2.0}, threshold=0.33) if has_centres else None
    if has_centres:
        recognizer = model_folder.load_model(old)
        main = recognizer.acoustic_model
        front_end = replace(main.front_end, centres=as_centres(main).models.means.astype("f4"))
        member = recognizer.members[0]._replace(independent=replace(main, front_end=front_end))
        model_folder.save_model(
            old, replace(recognizer, members=(member,), calibration=calibration)
        )
    (tmp_path / "grammar.txt").write_text(f"( < {DIGITS} | YES > )", "utf-8")
    adapt(tmp_path, takes(tmp_path, "yes"), old, "--grammar", "grammar.txt", auto={"speeds": []})
    model = asrkit.load_model(tmp_path / "results" / "final")
    assert heard(model, "yes") == ["YES"] * 10
    assert model.align(next(YES_NO.glob("test/yes_*.wav")), "yes").text == "yes"
    front_end = model.engine.front_end
    assert isinstance(front_end, EncoderFrontEnd)
    assert (front_end.centres is not None) == has_centres
    new = model.engine.recognizer.calibration
    assert (new.taught, new.threshold) == (("YES",), 0.33 if has_centres else 0.5)


def test_a_word_of_known_phones_joins_a_new_language_model(phone_model, tmp_path):
    rows = [
        row._replace(words=tuple("ba" if word == "八" else word for word in row.words))
        for row in demo_rows("train")[:10]
    ]
    write_manifest(tmp_path / "m.csv", rows)
    (tmp_path / "words.txt").write_text("ba b a\n")
    (tmp_path / "text.txt").write_text("ba 零 四\n" * 20, "utf-8")
    ran = adapt(tmp_path, "m.csv", phone_model, "--lexicon", "words.txt", "--lm-text", "text.txt")
    assert "new models" not in ran.output
    model = asrkit.load_model(tmp_path / "results" / "final")
    assert model.recognize(DEMO / "audio" / "voice-m1-2.flac").text == "ba 零 四"


def test_only_taught_words_get_an_allowance():
    words, phrases = {"margin": np.zeros(3)}, {"margin": np.zeros(2)}
    heard = Heard(words, np.ones(3), np.array([0, 0, 1]), phrases, np.array([90, 40]))
    eased = Calibration({}, taught=("new",)).with_allowances(heard, ["old", "new", "old"])
    assert eased.words["margin"].tolist() == [0, 0.25, 0]
    assert eased.phrases["margin"].tolist() == [0.125, 0]


def test_phones_that_were_never_side_by_side_are_warned_of_and_get_a_model(phone_model, tmp_path):
    (lexicon := tmp_path / "words.txt").write_text("yes n a s\nsan s a n\n")
    (grammar := tmp_path / "grammar.txt").write_text("( yes | san )")
    with pytest.warns(UserWarning, match="seldom or never hear the words yes, since"):
        asrkit.load_model(phone_model, lexicon=lexicon, grammar=grammar)
    run = checked(takes(tmp_path, "yes"), phone_model, tmp_path / "results", lexicon=str(lexicon))
    assert run.snapshots["."].base["own_models"] == ["yes"]


def test_a_grammar_that_lacks_the_new_word_is_warned_of(word_model, tmp_path, capsys):
    old = shutil.copytree(word_model, tmp_path / "old")
    recognizer = asrkit.load_model(old, grammar=DEMO / "grammar.txt").engine.recognizer
    save_decoding_network(old / "task.npz", recognizer.decoding_network)
    checked(takes(tmp_path, "yes"), old, tmp_path / "results")
    assert "lacks yes, which the new model thus cannot hear" in capsys.readouterr().err


def test_what_cannot_be_learnt_is_refused(word_model, tmp_path):
    results, corpus = tmp_path / "results", takes(tmp_path, "yes")
    with pytest.raises(InputError, match="word no, which is in training only 2 times"):
        checked(takes(tmp_path, "no", 2), word_model, results)
    with pytest.raises(InputError, match=r"holds no model\.json"):
        checked(corpus, corpus, results)
    with pytest.raises(InputError, match="keeps its design; leave out encoder"):
        checked(corpus, word_model, results, encoder="whisper-tiny")
    (tmp_path / "grammar.txt").write_text("( yes | maybe )")
    with pytest.raises(InputError, match=r"grammar\.txt: the word maybe is not in the lexicon"):
        checked(corpus, word_model, results, grammar=str(tmp_path / "grammar.txt"))
    soundfile.write(corpus / "yes" / "low.wav", np.sin(np.arange(4000)) / 2, 4000)
    with pytest.raises(InputError, match=r"trained at 8000 Hz.*low\.wav"):
        checked(corpus, word_model, results)


def test_the_results_may_not_overlap_the_old_model(word_model, tmp_path):
    old, corpus = shutil.copytree(word_model, tmp_path / "results/final"), takes(tmp_path, "yes")
    before = contents(tmp_path / "results")
    with pytest.raises(InputError, match=r"final: lies in the results folder.*--results"):
        checked(corpus, old, tmp_path / "results")
    with pytest.raises(InputError, match="holds the results folder"):
        checked(corpus, old, old / "new")
    assert contents(tmp_path / "results") == before
