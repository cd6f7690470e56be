import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from text_helpers import put
from trained_models import DEMO, SYLLABLES, demo_rows

import asrkit
from asrkit import InputError
from asrkit.cli.dispatch import run
from asrkit.formats.arpa import write_arpa
from asrkit.lm.kneser_ney import estimate_ngram
from asrkit.recognizer import model_folder
from asrkit.recognizer.tuning import UNTUNED_WITH_LM
from asrkit.search.viterbi import Viterbi

AUDIO, TEXT = DEMO / "audio" / "voice-m1-0.flac", "五 七 九 零"
SAMPLES, RATE = soundfile.read(AUDIO, dtype="int16")


@pytest.fixture(scope="module")
def model(word_model):
    return asrkit.load_model(word_model)


def rebuilt(source, target, **changes):
    model_folder.save_model(target, replace(model_folder.load_model(source), **changes))
    return target


def test_importing_the_package_imports_nothing_else():
    code = "import sys, asrkit; print([m for m in sys.modules if m.startswith(('asrkit.', 'num'))])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
    assert all(getattr(asrkit, name).__doc__ for name in asrkit.__all__)
    assert not hasattr(asrkit, "no_such_name")


def test_the_examples_of_the_manual(word_model, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    assert run(["init", "."]) == 0
    shutil.copytree(word_model, "results/final")
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert [name for name in asrkit.__all__ if name not in manual] == []


@pytest.mark.parametrize(
    "array",
    [
        SAMPLES,
        SAMPLES.astype(">i2"),
        np.frombuffer(SAMPLES.tobytes(), np.int16),
        SAMPLES.astype(np.int32) << 16,
        SAMPLES / 32768,
        (SAMPLES / 32768).astype(np.float32),
        np.stack([SAMPLES, SAMPLES], axis=1),
        np.stack([SAMPLES, SAMPLES]) / 32768,
        np.repeat(SAMPLES, 2)[::2],
        SAMPLES[:, None],
    ],
)
def test_an_array_has_the_level_of_its_file(model, array):
    settings = asrkit.FeatureSettings(kind="MFCC_0")  # C0 shows the level
    expected = asrkit.compute_features(AUDIO, settings=settings)
    np.testing.assert_allclose(asrkit.compute_features(array, RATE, settings), expected, atol=1e-3)
    assert model.recognize(array, RATE).text == TEXT


@pytest.mark.parametrize(
    ("audio", "rate", "message"),
    [
        (SAMPLES, None, "needs its sample rate"),
        (SAMPLES, 16, "give it in Hz"),
        (SAMPLES, 4000, f"4000 Hz cannot serve a model trained at {RATE} Hz"),
        (SAMPLES.astype(float), RATE, "divide them by 32768"),
        (np.full(4000, np.nan), RATE, "NaN"),
        (SAMPLES.astype(np.int64), RATE, "int64"),
        (np.zeros((100, 100)), RATE, "shape"),
        (SAMPLES.tobytes(), RATE, "frombuffer"),
        (AUDIO, 44100, "leave rate out"),
        ("absent.wav", None, "absent.wav: cannot be read"),
    ],
)
def test_unusable_audio_is_named(model, audio, rate, message):
    with pytest.raises(InputError, match=message):
        model.recognize(audio, rate)


@pytest.mark.parametrize(
    "samples", [SAMPLES[:0], SAMPLES[4000:4010], SAMPLES[4000:4300], np.zeros(RATE)]
)
def test_silent_or_short_audio_has_no_words(model, samples):
    assert model.recognize(samples, RATE).words == []
    with pytest.raises(InputError, match="too short"):
        model.align(samples, TEXT, RATE)


@pytest.mark.parametrize("rate", [22050, 48000])
def test_times_are_true_at_any_rate(model, rate):
    expected = model.align(AUDIO, TEXT).words
    found = model.align(soxr.resample(SAMPLES / 32768, RATE, rate), TEXT, rate).words
    assert [w.start for w in found] == pytest.approx([w.start for w in expected], abs=0.035)


def test_phones_fill_their_word(phone_model):
    for word in asrkit.load_model(phone_model).align(AUDIO, TEXT).words:
        assert [phone.text for phone in word.phones] == SYLLABLES[word.text].split()
        assert [p.start for p in word.phones] + [word.end] == [word.start] + [
            p.end for p in word.phones
        ]


def test_unknown_words_are_all_named(model):
    with pytest.raises(InputError) as caught:
        model.align(AUDIO, "五 cat dog")
    assert [problem.message.split()[2] for problem in caught.value.problems] == ["cat", "dog"]


def test_wrong_transcripts_are_doubted(model):
    assert model.align(AUDIO, TEXT).doubt is None
    assert re.search("二.* sounds like .*九", model.align(AUDIO, "五 七 二 零").doubt)
    for text in "五 九 零", "五 七 三 九 零", "一 二 三", "":
        assert model.align(AUDIO, text).doubt


def test_a_long_recording_is_aligned_at_its_joins(model):
    rows = demo_rows("train")[:60]
    parts = [soundfile.read(row.audio)[0] for row in rows]
    text = " ".join(word for row in rows for word in row.words)
    words = iter(model.align(np.concatenate(parts), text, RATE).words)
    joins = np.cumsum([0, *map(len, parts)]) / RATE
    for row, start, end in zip(rows, joins, joins[1:], strict=False):
        for _, word in zip(row.words, words, strict=False):
            assert start < (word.start + word.end) / 2 < end


@pytest.mark.parametrize(("rate", "size"), [(RATE, 1600), (RATE, 77), (44100, 4001)])
def test_a_stream_ends_as_the_whole_recording_does(model, rate, size):
    samples = soxr.resample(SAMPLES / 32768, RATE, rate)
    stream, partials = model.stream(rate), []
    for start in range(0, len(samples), size):
        stream.add(samples[start : start + size])
        partials.append(stream.partial().text)
    assert partials[0] == ""
    assert "五 七" in partials
    assert stream.finish() == model.recognize(samples, rate) == stream.partial()
    with pytest.raises(InputError, match="finished"):
        stream.add(samples)


def test_a_long_stream_searches_each_frame_once(model, monkeypatch):
    searched, advance = [], Viterbi.advance
    monkeypatch.setattr(Viterbi, "advance", lambda s, f: (searched.append(len(f)), advance(s, f)))
    stream = model.stream(RATE)
    for _ in range(30):
        stream.add(SAMPLES)
        text = stream.partial().text
    assert text.startswith(" ".join([TEXT] * 29))
    assert sum(searched) < 30 * 100 * len(SAMPLES) / RATE + 1500


def test_a_speakers_utterances_use_the_adapted_system(word_model, tmp_path):
    (member,) = model_folder.load_model(word_model).members
    members = (member._replace(adapted=member.independent),)
    model = asrkit.load_model(rebuilt(word_model, tmp_path, members=members))
    files = [row.audio for row in demo_rows("test") if row.speaker == demo_rows("test")[0].speaker]
    alone, together = [model.recognize(file) for file in files], model.recognize_speaker(files)
    mean = [np.mean([w.score for r in results for w in r.words]) for results in (alone, together)]
    assert mean[0] != pytest.approx(mean[1], abs=0.1)
    assert model.recognize_speaker(files[:1]) == alone[:1]
    with pytest.raises(InputError, match="list of recordings"):
        model.recognize_speaker(files[0])


def test_another_grammar_and_new_words(phone_model, tmp_path):
    grammar = put(tmp_path / "gram", "( five 七 ( 九 | 二 ) 零 )")
    with pytest.raises(InputError, match="gram: the word five is not in the lexicon"):
        asrkit.load_model(phone_model, grammar=grammar)
    lexicon = put(tmp_path / "dict", "five w u\n")
    model = asrkit.load_model(phone_model, grammar=grammar, lexicon=lexicon)
    assert model.recognize(AUDIO).text == "five 七 九 零"
    with pytest.warns(UserWarning, match="the task lacks the words five"):
        asrkit.load_model(phone_model, lexicon=lexicon)
    with pytest.raises(InputError, match="five needs the units f v, which were never trained"):
        asrkit.load_model(phone_model, grammar=grammar, lexicon=put(lexicon, "five f a v\n"))


def test_a_secondary_of_whole_words_stands_back_for_new_words(word_model, phone_model, tmp_path):
    """The secondary system's units are renamed for their words, as the recipe auto has them."""
    main, phones = model_folder.load_model(word_model), model_folder.load_model(phone_model)
    acoustic_model = main.acoustic_model
    names = {
        word: acoustic_model.models.names[p[0].units[0]]
        for word, p in main.decoding_network.lexicon.items()
    }
    acoustic_model = replace(
        acoustic_model,
        models=replace(
            acoustic_model.models,
            names=acoustic_model.models.names | names,
            kind=phones.acoustic_model.models.kind,
        ),
        front_end=phones.acoustic_model.front_end,  # members share their features
        expansion=replace(acoustic_model.expansion, whole_words=True),
    )
    secondary = main.members[0]._replace(independent=acoustic_model)
    both = rebuilt(phone_model, tmp_path / "m", members=(*phones.members, secondary))
    model = asrkit.load_model(both)
    assert model.recognize(AUDIO).text == TEXT
    assert [phone.text for phone in model.align(AUDIO, TEXT).words[0].phones] == ["w", "u"]
    grammar, lexicon = put(tmp_path / "g", "( < five | 七 | 九 | 零 > )"), tmp_path / "d"
    model = asrkit.load_model(both, grammar=grammar, lexicon=put(lexicon, "five w u\n"))
    assert model.recognize(AUDIO).text == "five 七 九 零"


def test_a_language_model_brings_its_own_weights(word_model, tmp_path):
    sentences = [TEXT.split(), ["一", "cat"]]
    write_arpa(tmp_path / "lm", estimate_ngram(sentences, [*SYLLABLES, "cat"], 2))
    with pytest.warns(UserWarning, match="for the words cat,"):
        model = asrkit.load_model(word_model, lm=tmp_path / "lm")
    assert model.engine.recognizer.weights == UNTUNED_WITH_LM
    assert model.words == sorted(SYLLABLES)
    assert model.recognize(AUDIO).text == TEXT


@pytest.mark.parametrize("name", ["model.json", "independent.npz", "task.npz"])
@pytest.mark.parametrize("damage", ["missing", "cut short", "empty", "flipped"])
def test_a_damaged_model_names_its_file(word_model, tmp_path, name, damage):
    path = shutil.copytree(word_model, tmp_path / "model") / name
    data = path.read_bytes()
    half = len(data) // 2
    flipped = (
        data[:half] + bytes(byte ^ 0x55 for byte in data[half : half + 40]) + data[half + 40 :]
    )
    path.write_bytes({"cut short": data[:half], "flipped": flipped}.get(damage, b""))
    if damage == "missing":
        path.unlink()
    with pytest.raises(InputError, match=name):
        asrkit.load_model(path.parent)


def test_a_newer_model_asks_for_an_upgrade(word_model, tmp_path):
    path = shutil.copytree(word_model, tmp_path / "model") / "model.json"
    put(path, json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="upgrade asrkit"):
        asrkit.load_model(path.parent)


def test_htks_silence_may_have_any_name(word_model, tmp_path):
    models = put(tmp_path / "m", (word_model / "hmmdefs").read_text().replace('"sil"', '"Q"'))
    dictionary = (DEMO / "lexicon.txt").read_text("utf-8").replace("] sil", "] Q")
    files = {"config": word_model / "features.cfg", "lexicon": put(tmp_path / "d", dictionary)}
    assert asrkit.load_htk_model(models, rate=RATE, **files).recognize(AUDIO).text == TEXT
    with pytest.raises(InputError, match="does not tell the sample rate"):
        asrkit.load_htk_model(models, **files)
    files["config"] = put(tmp_path / "c", "TARGETKIND = MFCC_0\nTARGETRATE = 100000\n")
    with pytest.raises(InputError, match="13 values of MFCC_0, but the models take 39"):
        asrkit.load_htk_model(models, rate=RATE, **files)
