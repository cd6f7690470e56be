"""The labeller with a model that was trained on its own takes."""

import pytest
from labeller_helpers import ask, bursts, serving, tone_model, trainable

from asrkit.formats.audio import write_wav
from asrkit.labeller.proposals import Listener


@pytest.fixture
def server(tmp_path, tmp_path_factory):
    with serving(tmp_path, listener=Listener(tone_model(tmp_path_factory.getbasetemp()))) as server:
        yield server


@pytest.mark.parametrize(("word", "hertz", "rate"), [("low", 440, 48000), ("high", 1500, 44100)])
def test_a_trial_is_recognised_and_not_kept(tmp_path, server, word, hertz, rate):
    answer = ask(server, "recognize", bursts(rate=rate, hertz=hertz))
    assert answer["text"] == word
    assert [end for _, end, _ in answer["segments"]] == pytest.approx([0.3, 0.7, 1], abs=0.05)
    assert list(tmp_path.iterdir()) == []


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
