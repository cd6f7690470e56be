"""The labeller with a model that was trained on its own takes."""

import numpy as np
import pytest
from labeller_helpers import ask, bursts, serving, tone_model, trainable

from asrkit.formats.audio import Audio, write_wav
from asrkit.labeller.proposals import TakeModel


@pytest.fixture
def server(tmp_path, tmp_path_factory):
    with serving(tmp_path, model=TakeModel(tone_model(tmp_path_factory.getbasetemp()))) as server:
        yield server


@pytest.mark.parametrize(("word", "hertz", "rate"), [("low", 440, 48000), ("high", 1500, 44100)])
def test_a_trial_gives_each_word_as_it_ends_and_is_not_kept(tmp_path, server, word, hertz, rate):
    samples = bursts([(0.5, 0.9), (1.8, 2.2)], 2.4, rate, hertz).samples
    first, rest = (Audio(part, rate) for part in np.split(samples, [round(1.5 * rate)]))
    assert ask(server, "hear", first, name="mine")["utterances"] == [word]
    assert "trial is over" in ask(server, "hear", rest, name="other", start=1.5)["error"]
    answer = ask(server, "hear", rest, name="mine", start=1.5, end=2.4)
    assert answer["utterances"] == [word]
    ends = [end for _, end, _ in answer["segments"]]
    assert ends == pytest.approx([0.5, 0.9, 1.8, 2.2, 2.4], abs=0.05)
    assert list(tmp_path.iterdir()) == []


def test_a_trial_turns_away_what_is_no_word(server):
    answer = ask(server, "hear", bursts([(0.5, 0.9)], 1.5, hertz=5000), end=1.5)
    assert (answer["utterances"], answer["segments"]) == ([], [[0, 1.5, "sil"]])


def test_the_model_proposes_labels_that_are_fit_for_training(tmp_path, server):
    # The energy alone would choose the longer sound, which is no word.
    audio = bursts([(0.3, 0.7)], 2.5, 48000)
    audio.samples[:] += bursts([(1.2, 2.2)], 2.5, 48000, hertz=5000).samples
    ask(server, "record", audio, words=["low"])
    proposal = ask(server, "propose", name="low_01.wav", words=["low"])
    assert (proposal["source"], proposal["notes"]) == ("the model", [])
    ends = [segment.end for segment in trainable(tmp_path)["low_01"].segments]
    assert ends == pytest.approx([0.3, 0.7, 2.5], abs=0.05)


@pytest.mark.parametrize(
    ("word", "rate", "cause"), [("new", 16000, "new"), ("low", 8000, "8000 Hz")]
)
def test_where_the_model_cannot_serve_the_energy_does(tmp_path, server, word, rate, cause):
    write_wav(tmp_path / f"{word}.wav", bursts(rate=rate))
    opened = ask(server, "open", name=f"{word}.wav")
    assert (opened["source"], opened["segments"][1][2]) == ("the energy", word)
    assert cause in opened["notes"][0]
