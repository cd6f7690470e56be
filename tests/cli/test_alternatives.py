"""N-best lists and lattices, for the task of training and for a trigram."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from trained_models import DEMO, SYLLABLES

import asrkit
from asrkit.cli.dispatch import run
from asrkit.formats.arpa import write_arpa
from asrkit.formats.htk.networks import read_network
from asrkit.lm.kneser_ney import estimate_ngram
from asrkit.recognizer.model_folder import save_model

AUDIO, TEXT = DEMO / "audio" / "voice-m1-0.flac", "五 七 九 零"


@pytest.fixture(scope="module")
def trigram(tmp_path_factory):
    sentences = np.random.default_rng(0).choice(list(SYLLABLES), (200, 4)).tolist()
    path = tmp_path_factory.mktemp("lm") / "lm.arpa"
    write_arpa(path, estimate_ngram(sentences, list(SYLLABLES), 3))
    return path


@pytest.fixture(params=["loop", "trigram"])
def task(request, trigram):
    return ["--lm", str(trigram)] if request.param == "trigram" else []


def best_of(slf):
    """The words of the best path, by the file's own scores and weights."""
    rows = [dict(field.split("=", 1) for field in line.split()) for line in slf.splitlines()]
    header = {key: value for row in rows[:4] for key, value in row.items()}
    words, best = [row["W"] for row in rows if "I" in row], {0: (0.0, [])}
    for link in (row for row in rows if "J" in row):
        (score, said), target = best[int(link["S"])], int(link["E"])
        word = [words[target]] * (words[target] != "!NULL")
        score += float(link["a"]) + float(header["lmscale"]) * float(link["l"])
        own = score + float(header["wdpenalty"]) * len(word), said + word
        best[target] = max(best.get(target, own), own)
    return best[len(words) - 1]


def test_nbest_prints_distinct_sentences_with_the_usual_one_first(phone_model, task, capsys):
    assert run(["recognize", str(phone_model), str(AUDIO), "--nbest", "4", *task]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == f"{AUDIO}\t{TEXT}"
    assert len(set(lines)) == len(lines) == 4


def test_json_and_the_lattice_agree_on_the_best_sentence(phone_model, task, tmp_path):
    options = ["--nbest", "3", "--format", "json", "--format", "slf", "--output", str(tmp_path)]
    assert run(["recognize", str(phone_model), str(AUDIO), *options, *task]) == 0
    (result,) = json.loads((tmp_path / "words.json").read_text("utf-8"))
    first, *others = result["alternatives"]
    assert [w["start"] for w in first["words"]] == [w["start"] for w in result["words"]]
    assert first["score"] > others[0]["score"] >= others[1]["score"]
    assert (first["language"] < 0) == bool(task)
    (path,) = tmp_path.glob("*.slf")
    score, words = best_of(path.read_text("utf-8"))
    assert (" ".join(words), score) == (TEXT, pytest.approx(first["score"], abs=0.2))
    assert set(others[0]["text"].split()) <= set(read_network(path).vocabulary)


def test_silence_has_an_empty_lattice_and_no_alternatives(word_model):
    result = asrkit.load_model(word_model).recognize(np.zeros(16000), 16000, nbest=3, lattice=True)
    assert result.alternatives == ()
    assert "N=2 " in result.lattice


@pytest.mark.parametrize("nbest", [-1, 1001, 2.5])
def test_a_senseless_number_of_alternatives_is_refused(word_model, nbest):
    with pytest.raises(asrkit.InputError, match="nbest"):
        asrkit.load_model(word_model).recognize(AUDIO, nbest=nbest)


def test_a_model_with_a_trigram_is_saved_and_streams(phone_model, trigram, tmp_path):
    recognizer = asrkit.load_model(phone_model, lm=trigram).engine.recognizer
    recognizer.compile()
    save_model(folder := shutil.copytree(phone_model, tmp_path / "model"), recognizer)
    model = asrkit.load_model(folder)
    assert len(model.engine.recognizer.decoding_network.trees) == 1
    samples, rate = soundfile.read(AUDIO)
    stream, times = model.stream(rate), 12  # long enough for the first words to be settled
    for chunk in np.array_split(np.tile(samples, times), 60):
        stream.add(chunk)
        so_far = stream.partial()
    assert so_far.text.split()[: 4 * (times - 1)] == TEXT.split() * (times - 1)
    assert stream.finish().text.split() == TEXT.split() * times
