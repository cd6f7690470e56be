"""Whole runs of each recipe. Error rates on the synthetic demo show only that it learns."""

import json
import re
import shutil
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np
import pytest
from projects import DEMO, Project, models, read_rows
from trained_models import SYLLABLES

import asrkit
from asrkit.bundled import ROOT
from asrkit.formats.audio import read_audio
from asrkit.formats.htk.hmmdefs.reading import read_models
from asrkit.formats.htk.lists import read_model_list
from asrkit.formats.htk.mlf import read_mlf
from asrkit.pipeline.config.reading import validate
from asrkit.pipeline.runs import prepare_run
from asrkit.recognizer.decoding_network import load_decoding_network

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "model-format-1"


def read(path):
    return json.loads(path.read_text("utf-8"))


def trained(folder, *arguments):
    project = Project(folder)
    project.run(["asrkit", "train", *map(str, arguments)])
    return read(project.results / "summary.json")


def test_connected_follows_the_recipes_numbers_and_flags_a_wrong_transcript(tmp_path):
    shutil.copytree(DEMO, tmp_path / "corpus")
    project = Project(tmp_path)
    project.retranscribe({"voice-m1-0": "三 三 八 一"})
    (tmp_path / "c.yaml").write_text("training: {mixtures: [2, 4], variance_prior_frames: 0}")
    summary = trained(tmp_path, "corpus", "--recipe", "connected", "--config", "c.yaml")
    passes = {each["model"]: each for each in summary["passes"]}
    stages = [passes[f"hmm{n}"]["stage"] for n in range(9)]
    assert stages == ["flat_start", *["reestimate"] * 5, "split", "reestimate", "reestimate"]
    assert all(a < b for a, b in pairwise(passes[f"hmm{n}"]["log_likelihood"] for n in range(1, 6)))
    assert passes["refit/hmm8"]["utterances_used"] == 160 > passes["hmm8"]["utterances_used"]
    assert summary["test"]["word_error_rate"] < 15
    assert "voice-m1-0" in summary["doubtful_transcripts"]
    assert len(summary["doubtful_transcripts"]) < 5
    folder = project.results / "hmm0"
    flat = read_models([folder / "hmmdefs"], read_model_list(folder / "hmmlist"))
    silence, pause = (flat.transitions[flat.hmm(name).transitions] for name in ("sil", "sp"))
    assert [silence[1, 3], silence[3, 1], pause[0, 2]] == pytest.approx([0.2, 0.2, 0.3])
    assert flat.hmm("sp").states == flat.hmm("sil").states[1:2]


def test_both_of_autos_ladders_follow_passes_after_split(tmp_path):
    training = {"mixtures": [8, 16, 32], "passes_after_split": [1, 3, 5]}
    config = {"corpus": str(DEMO), "training": training, "auto": {"combine": False}}
    jobs = prepare_run(validate(config), tmp_path).plan().jobs.values()
    steps = [job for job in jobs if job.folder.startswith("hmm") and job.stage != "tune"]
    passes = [
        (job.settings.mixtures, len([*takewhile(lambda x: x.stage == "reestimate", steps[at:])]))
        for at, job in enumerate(steps, 1)
        if job.stage == "split" and job.settings.mixtures >= 8
    ]
    # The last of the adapted ladder is followed by the passes that settle two of its rungs.
    assert passes == [(8, 1), (16, 3), (32, 5), (8, 1), (16, 3), (32, 5 + 2 * 2)]


def test_isolated_learns_from_five_examples(tmp_path):
    summary = trained(tmp_path, ROOT / "data" / "demo-isolated", "--recipe", "isolated")
    assert [each["model"] for each in summary["passes"][1:]] == ["hmm0", "hmm1", "hmm2", "hmm3"]
    assert summary["skipped"] == {}
    assert (summary["test"]["errors"], summary["test"]["words"]) == (0, 20)
    parts = [
        read_audio(ROOT / "data/demo-isolated/test" / name) for name in ("yes_07.wav", "no_13.wav")
    ]
    joined, rate = np.concatenate([part.samples for part in parts]), parts[0].rate
    yes, no = asrkit.load_model(tmp_path / "results/final").align(joined, "yes no", rate).words
    assert yes.end < len(parts[0].samples) / rate < no.start


def test_isolated_grows_mixtures_and_counts_what_it_skips_by_file(tmp_path):
    corpus = shutil.copytree(ROOT / "data" / "demo-isolated", tmp_path / "corpus")
    takes = sorted((corpus / "train").glob("*.lab"))
    first, word, last = (line.split() for line in takes[0].read_text().splitlines())
    # Both pauses keep one frame, which is too few for a model of four states.
    first[0], last[1] = str(int(first[1]) - 100_000), str(int(last[0]) + 100_000)
    takes[0].write_text("".join(" ".join(line) + "\n" for line in (first, word, last)))
    (tmp_path / "c.yaml").write_text("held_back: 0\ntraining: {mixtures: [2]}\n")
    summary = trained(tmp_path, corpus, "--recipe", "isolated", "--config", "c.yaml")
    start, end = summary["passes"][1], summary["passes"][-1]
    assert (start["utterances_used"], start["utterances_skipped"]) == (len(takes) - 1, 1)
    ((name, skipped),) = summary["skipped"].items()
    assert name.endswith(takes[0].stem)
    assert skipped["reason"].count("sil at") == 2
    assert end["gaussians"] > end["states"]
    assert summary["test"]["errors"] == 0


def test_isolated_gets_30_of_30_on_real_speech(shared, tmp_path):
    case = shared / "htk-reference" / "isolated-yesno" / "inputs"
    rows = [
        f"{path},{path.stem.partition('_')[0]},{split}\n"
        for split, folder in (("train", "data/train/sig"), ("test", "test/sig"))
        for path in (case / folder).iterdir()
    ]
    (tmp_path / "m.csv").write_text("audio,text,split\n" + "".join(rows))
    options = ["--lexicon", case / "def/dict.txt", "--grammar", case / "def/gram.txt"]
    test = trained(tmp_path, "m.csv", "--recipe", "isolated", *options)["test"]
    assert (test["errors"], test["words"]) == (0, 30)


def test_connected_makes_no_error_on_yesno(shared, tmp_path):
    test = trained(tmp_path, shared / "corpora" / "yesno", "--recipe", "connected")["test"]
    assert (test["errors"], test["words"]) == (0, 240)


def test_auto_with_phones_words_and_speakers_ignores_the_test_transcripts(tmp_path):
    shutil.copytree(DEMO, tmp_path / "corpus")
    project = Project(tmp_path)
    (tmp_path / "phones").write_text("".join(f"{w} {p}\n" for w, p in SYLLABLES.items()), "utf-8")
    (tmp_path / "c.yaml").write_text(
        "{held_back: 0, auto: {speeds: [1.1]}, training: {mixtures: []}}"
    )
    arguments = "corpus", "--lexicon", "phones", "--config", "c.yaml", "--lm", "bigram"
    summary = trained(tmp_path, *arguments)
    assert {"tie", "durations", "adapt"} <= {each["stage"] for each in summary["passes"]}
    assert [member["adapted"] for member in summary["model"]["members"]] == [True, True]
    assert summary["test"]["word_error_rate"] < 10
    before = models(project.results)
    project.retranscribe({row["id"]: "一" for row in project.rows() if row["split"] == "test"})
    shutil.rmtree(project.results)
    assert trained(tmp_path, *arguments)["test"]["word_error_rate"] > 100
    assert models(project.results) == before


def test_auto_makes_a_model_from_one_recording(tmp_path):
    row = read_rows(DEMO)[0]
    (tmp_path / "m.csv").write_text(f"audio,text\n{DEMO / row['audio']},{row['text']}", "utf-8")
    assert trained(tmp_path, "m.csv")["dev"] is None
    assert (
        asrkit.load_model(tmp_path / "results/final").recognize(DEMO / row["audio"]).text
        == row["text"]
    )


def test_a_bigram_takes_in_the_unsaid_words_of_a_small_lexicon_alone(tmp_path):
    project = Project(tmp_path).create()
    project.configure(grammar=None, lm="bigram")

    def words(unsaid):
        entries = SYLLABLES | {f"new{n}": "s i" for n in range(unsaid)}
        lines = [f"{word} {phones}\n" for word, phones in entries.items()]
        (project.corpus / "lexicon.txt").write_text("".join(lines), "utf-8")
        project.train("--", "task/task.npz")
        return set(load_decoding_network(project.results / "task/task.npz").network.vocabulary)

    assert words(1) == {*SYLLABLES, "new0"}
    assert words(50) == set(SYLLABLES)


def test_a_grammar_word_that_was_never_said_is_left_to_the_phones(tmp_path):
    project = Project(tmp_path).create()
    lines = [f"{word} {phones}\n" for word, phones in (SYLLABLES | {"十": "s i"}).items()]
    (project.corpus / "lexicon.txt").write_text("".join(lines), "utf-8")
    (project.corpus / "grammar.txt").write_text(f"( < {' | '.join(SYLLABLES)} | 十 > )", "utf-8")
    project.configure(recipe="auto", auto={"units": "words"})
    assert "十 is in no training transcript" in project.train(status=1).output
    project.configure(recipe="auto", auto={"speeds": [], "splice": 0, "adapt": False})
    project.train()
    summary = read(project.results / "summary.json")
    assert "trials/combined" in [each["model"] for each in summary["tried"]]
    assert "十" in asrkit.load_model(project.results / "final").words


def test_realigning_picks_the_pronunciation_that_was_spoken(tmp_path):
    """For one speaker, two words are written as one that has both pronunciations."""
    project = Project(tmp_path).create()
    project.configure(recipe="triphone", held_back=0, training={"passes": 5})
    lines = [f"{word} {phones}\n" for word, phones in SYLLABLES.items()]
    lines += [f"X {SYLLABLES[word]}\n" for word in "三八"]
    (project.corpus / "lexicon.txt").write_text("".join(lines), "utf-8")
    rows = [row for row in project.rows() if row["speaker"] == "voice-m1"]
    project.retranscribe({row["id"]: re.sub("[三八]", "X", row["text"]) for row in rows})
    project.train("--", "realigned/units.mlf")
    units = read_mlf(project.results / "realigned/units.mlf")
    assert {"三", "八"} <= {word for row in rows for word in row["text"].split()}
    for row in rows:
        spoken = " ".join(f"{SYLLABLES[word]} sp" for word in row["text"].split())
        assert " ".join(each.name for each in units.find(f"{row['id']}.lab")) == f"sil {spoken} sil"


def test_a_long_pause_does_not_end_the_utterance(word_model):
    row = read_rows(DEMO)[0]
    samples, rate, _ = read_audio(DEMO / row["audio"])
    pause = np.tile(samples[:800], 100)
    result = asrkit.load_model(word_model).recognize(
        np.concatenate([samples, pause, samples]).astype(np.int16), rate
    )
    assert result.text == f"{row['text']} {row['text']}"


def test_a_model_of_format_1_still_opens_whole():
    """It has two members, both adapted, with trees and LDA. Never train it again."""
    model = asrkit.load_model(FORMAT_1)
    rows = [row for row in read_rows(DEMO) if row["speaker"] == "voice-m1"]
    audio, expected = [DEMO / row["audio"] for row in rows], read(FORMAT_1.with_suffix(".json"))
    assert [model.recognize(path).text for path in audio] == expected["alone"]
    assert [result.text for result in model.recognize_speaker(audio)] == expected["adapted"]
    assert [phone.text for phone in model.align(audio[0], rows[0]["text"]).words[0].phones] == [
        "w",
        "u",
    ]
