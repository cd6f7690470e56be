import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
import soundfile
import soxr
from text_helpers import put
from trained_models import DEMO, demo_rows

import asrkit
from asrkit import InputError
from asrkit.bundled import ROOT
from asrkit.cli.dispatch import run
from asrkit.recognizer import model_folder
from asrkit.recognizer import stream as streams
from asrkit.recognizer.calibration import Calibration, Heard
from asrkit.recognizer.verification import calibration_of, measure

TEXT = "五 七 九 零"
SPEECH, RATE = soundfile.read(DEMO / "audio" / "voice-m1-0.flac", dtype="int16")
TIME = np.arange(RATE // 2) / RATE
BEEP = (8000 * np.sin(2 * np.pi * 700 * TIME) * np.hanning(len(TIME))).astype(np.int16)
LISTEN = [sys.executable, "-m", "asrkit", "listen"]


def noise(seconds, level=10):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.int16)


COUGH = (noise(0.5, 5000) * np.exp(-8 * TIME)).astype(np.int16)
PARTS = [noise(1), SPEECH, noise(1), BEEP, noise(1), COUGH, noise(1), SPEECH, noise(1)]
STREAM = np.concatenate(PARTS)
OFFSETS = np.cumsum([*map(len, PARTS)])[[0, 6]] / RATE


@pytest.fixture(scope="module")
def word_model(word_model, tmp_path_factory):
    """The shared model, calibrated on voices that it has not heard."""
    model, rows = asrkit.load_model(word_model), demo_rows("test")
    batch = model.engine.batch(model._speech([row.audio for row in rows], None))
    recognizer = model_folder.load_model(word_model)
    heard = measure(recognizer, batch, recognizer.recognise(batch, True))
    calibration = calibration_of(recognizer).fitted(heard, np.full(len(heard.phrase), True))
    folder = shutil.copytree(word_model, tmp_path_factory.mktemp("calibrated") / "final")
    model_folder.save_model(folder, replace(recognizer, calibration=calibration))
    return folder


@pytest.fixture(scope="module")
def model(word_model):
    return asrkit.load_model(word_model)


@pytest.fixture(scope="module")
def expected(model):
    return list(model.listen(STREAM, RATE))


def test_speech_gives_results_at_its_times_and_other_sounds_give_none(model, expected):
    alone = model.recognize(SPEECH, RATE)
    assert [result.text for result in expected] == [TEXT, TEXT]
    assert [each.start for each in expected] == pytest.approx(OFFSETS + alone.start, abs=0.05)
    assert [each.end for each in expected] == pytest.approx(OFFSETS + alone.end, abs=0.05)
    assert all(model.threshold < each.confidence < 1 for each in expected)
    assert not list(model.listen(STREAM, RATE, threshold=1))


def test_chunks_give_the_same_results_within_half_a_second(model, expected):
    listener, results = model.listener(RATE), []
    for first in range(0, len(STREAM), 333):
        for result in listener.add(STREAM[first : first + 333]):
            assert (first + 333) / RATE - result.end < 0.5
            results.append(result)
    assert (results, listener.finish()) == (expected, [])
    with pytest.raises(InputError, match="finished"):
        listener.add(STREAM)


def test_the_end_of_the_audio_ends_an_utterance_at_any_rate(model):
    cut = SPEECH[: round(model.recognize(SPEECH, RATE).end * RATE)]
    stereo = np.column_stack([soxr.resample(cut, RATE, 44100)] * 2)
    assert [each.text for each in model.listen(np.array_split(stereo, 7), 44100)] == [TEXT]


def test_a_listener_keeps_only_the_latest_audio(model):
    listener = model.listener(RATE)
    for _ in range(5):
        listener.add(np.concatenate([STREAM, noise(60)]))
        listener.add(noise(0.1))
        assert len(listener._samples) < RATE
        assert listener._detector._levels.shape[1] < 300


@pytest.mark.parametrize("sound", [noise(2), noise(2, 3000), np.pad(BEEP, 4000)])
def test_a_recording_without_speech_gives_no_word_whatever_the_grammar(word_model, tmp_path, sound):
    model = asrkit.load_model(word_model, grammar=put(tmp_path / "one", "( 五 )"))
    result = model.recognize(sound, RATE, nbest=2)
    assert (result.words, result.alternatives) == ([], ())


@pytest.mark.parametrize("number", [1, 2])
def test_a_model_of_an_earlier_format_has_a_threshold_and_hears_no_word_in_noise(number):
    model = asrkit.load_model(ROOT / "tests" / "fixtures" / f"model-format-{number}")
    assert (model.threshold, model.recognize(noise(2, 300), model.rate).words) == (0.5, [])


def test_a_word_that_the_grammar_forces_has_a_low_confidence(word_model, model, tmp_path):
    first = SPEECH[: round(model.recognize(SPEECH, RATE).words[0].end * RATE)]
    right, wrong = (
        asrkit.load_model(word_model, grammar=put(tmp_path / word, f"( {word} )"))
        for word in "五三"
    )
    assert right.recognize(first, RATE).confidence > 0.8
    assert (wrong.recognize(first, RATE).confidence or 0) < 0.3


def test_a_sentence_of_a_grammar_may_have_a_hesitation(word_model, model, tmp_path):
    at = round(model.recognize(SPEECH, RATE).words[1].end * RATE)
    hesitant = np.concatenate([SPEECH[:at], noise(0.6, 1), SPEECH[at:]])
    assert [each.text for each in model.listen(hesitant, RATE)] == ["五 七", "九 零"]
    strict = asrkit.load_model(word_model, grammar=put(tmp_path / "g", "( 五 七 九 ( 零 | 一 ) )"))
    assert [each.text for each in strict.listen(hesitant, RATE)] == [TEXT]


def test_garbage_lets_a_command_be_found_inside_other_talk(word_model, tmp_path):
    grammar = put(tmp_path / "g", r"( < \<garbage\> | 七 | 三 > )")
    results = asrkit.load_model(word_model, grammar=grammar).listen(STREAM, RATE)
    assert [result.text for result in results] == ["七", "七"]


def test_a_run_can_have_a_grammar_with_garbage_though_no_transcript_has_any(finished):
    put(finished.corpus / "grammar.txt", r"( < \<garbage\> | 七 | 三 > )")
    finished.train()
    assert "七" in asrkit.load_model(finished.results / "final").recognize(SPEECH, RATE).text


def test_a_recording_of_what_to_ignore_silences_its_like_alone(model, tmp_path):
    soundfile.write(tmp_path / "not this.wav", SPEECH // 2, RATE)
    other = soundfile.read(DEMO / "audio" / "voice-m1-1.flac", dtype="int16")[0]
    results = model.listen(np.concatenate([STREAM, other]), RATE, ignore=[tmp_path])
    assert [result.text for result in results] == [model.recognize(other, RATE).text]


def test_partial_results_read_only_the_latest_words(model, monkeypatch):
    read, read_path = [], streams.read_path
    monkeypatch.setattr(streams, "read_path", lambda g, p: read.append(len(p)) or read_path(g, p))
    stream = model.stream(RATE)
    for _ in range(30):
        stream.add(SPEECH)
        words = stream.partial().words
    final = stream.finish().words[: len(words)]
    assert [word.text for word in words] == [word.text for word in final]
    assert [w.start for w in words] == pytest.approx([w.start for w in final], abs=0.05)
    assert len(stream._search.path(finished=False)) <= 1.2 * max(read[:20]) >= max(read[20:])


def test_calibration_finds_the_chances_of_sampled_words():
    random = np.random.default_rng(0)
    posteriors = random.random(5000)
    right = random.random(5000) < posteriors**2
    measures = {name: np.full(5000, 1.0) for name in ("margin", "posterior")}
    heard = Heard(measures, posteriors, np.arange(5000), measures, np.full(5000, 400))
    fitted = Calibration({}).fitted(heard, right)
    confidences = fitted.confidences(heard)
    for chance in 0.2, 0.5, 0.9:
        assert right[abs(confidences - chance) < 0.05].mean() == pytest.approx(chance, abs=0.07)
    assert Calibration.from_json(json.loads(json.dumps(asdict(fitted)))) == fitted
    assert fitted.fitted(heard, right & (np.arange(5000) < 9)) == fitted


def test_one_clear_word_keeps_a_sentence_whose_other_words_fit_badly():
    words, phrases = {"margin": np.array([3.0, -4, -4, -4])}, {"margin": np.array([-2.0, -4])}
    heard = Heard(words, np.ones(4), np.array([0, 0, 0, 1]), phrases, np.array([150, 50]))
    assert Calibration({"margin": 2.5}).lacks_speech(heard).tolist() == [False, True]


def test_the_workflow_sets_the_threshold_on_dev(finished, tmp_path):
    recorded = json.loads((finished.results / "calibration" / "calibration.json").read_text())
    folder = shutil.copytree(finished.results / "final", tmp_path / "final")
    assert asrkit.load_model(folder).threshold == recorded["threshold"]
    assert recorded["typical"]["change"] != 2.65
    description = json.loads((folder / "model.json").read_text())
    description["calibration"]["threshold"] = "high"
    (folder / "model.json").write_text(json.dumps(description))
    with pytest.raises(InputError, match="damaged"):
        asrkit.load_model(folder)


def test_the_command_prints_lines_for_a_file(word_model, expected, tmp_path, capsys):
    soundfile.write(path := tmp_path / "a.flac", STREAM, RATE)
    assert run(["listen", str(word_model), str(path)]) == 0
    assert capsys.readouterr().out == "".join(
        f"{each.start:.2f}\t{each.end:.2f}\t{TEXT}\n" for each in expected
    )
    assert run(["listen", str(word_model), str(path), "--format", "json"]) == 0
    records = [*map(json.loads, capsys.readouterr().out.splitlines())]
    assert [[word["text"] for word in each["words"]] for each in records] == [TEXT.split()] * 2
    assert records[0]["confidence"] == pytest.approx(expected[0].confidence, abs=0.001)


def test_a_line_comes_while_the_pipe_is_still_open(word_model):
    command = [*LISTEN, word_model, "-", "--rate", str(RATE)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(np.concatenate([SPEECH, noise(0.5)]).tobytes())
        process.stdin.flush()
        assert process.stdout.readline().decode().endswith(f"\t{TEXT}\n")
        process.stdin.close()
    assert process.returncode == 0


def test_the_microphone_is_heard_through_a_virtual_device(word_model, tmp_path):
    """ALSA's file plugin plays a recording into the null device."""
    try:
        import sounddevice  # noqa: F401
    except (ImportError, OSError):
        pytest.skip("sounddevice or PortAudio is not installed")
    if sys.platform != "linux":
        pytest.skip("the virtual device is ALSA's")
    soxr.resample(STREAM, RATE, 44100).tofile(tmp_path / "room.raw")
    (tmp_path / "alsa").mkdir()
    (tmp_path / "alsa" / "asoundrc").write_text(
        f'pcm.room {{ type file; slave.pcm null; file /dev/null; infile "{tmp_path}/room.raw" }}'
    )
    options = {"env": os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}, "encoding": "utf-8"}
    command = [*LISTEN, word_model, "--device", "room"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        lines = [process.stdout.readline().split("\t") for _ in OFFSETS]
        process.terminate()
    assert [line[-1] for line in lines] == [TEXT + "\n"] * 2
    assert float(lines[1][0]) - float(lines[0][0]) == pytest.approx(np.ptp(OFFSETS), abs=0.05)
