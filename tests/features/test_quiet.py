"""Results do not follow the amount or the kind of quiet, nor the gain."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from projects import Project
from trained_models import DEMO, demo_rows

import asrkit
from asrkit.features.augmentation import augmented
from asrkit.features.extraction import speech_features
from asrkit.features.frames import Batch, Frames
from asrkit.features.front_end import FrontEnd
from asrkit.features.pauses import Timeline
from asrkit.features.settings import FeatureSettings
from asrkit.formats.audio import Audio
from asrkit.recognizer.repeats import repeat_odds

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "model-format-1"
SAMPLES, RATE = soundfile.read(DEMO / "audio" / "voice-m1-0.flac", dtype="int16")
TEXT = "五 七 九 零"
SETTINGS = FeatureSettings("MFCC_0_D_A", normalize_c0=True, remove_offset=True)
LEVELS = {"zeros": 0, "dither": 0.6, "hiss": 40}


def quiet(kind, seconds):
    noise = np.random.default_rng(0).normal(0, LEVELS[kind], round(seconds * RATE))
    return noise.round().astype(np.int16)


def tone(seconds, level=3000):
    return (level * np.sin(np.arange(round(seconds * RATE)) * 0.2)).astype(np.int16)


def kept_times(*parts):
    return speech_features([Audio(np.concatenate(parts), RATE)], SETTINGS).times


def edges(result):
    return np.array([(word.start, word.end) for word in result.words])


@pytest.fixture(scope="module", params=["connected", "triphone", "format 1"])
def model(request, word_model, phone_model):
    folders = {"connected": word_model, "triphone": phone_model, "format 1": FORMAT_1}
    return asrkit.load_model(folders[request.param])


@pytest.mark.parametrize("kind", LEVELS)
def test_a_minute_of_quiet_changes_neither_words_nor_times(model, kind):
    plain = model.align(SAMPLES, TEXT, RATE)
    assert model.recognize(SAMPLES, RATE).text == TEXT
    padded = np.concatenate([quiet(kind, 60), SAMPLES, quiet(kind, 7)])
    heard, aligned = model.recognize(padded, RATE), model.align(padded, TEXT, RATE)
    assert (heard.text, aligned.doubt) == (TEXT, None)
    for result in heard, aligned:
        np.testing.assert_allclose(edges(result) - 60, edges(plain), atol=0.035)


@pytest.mark.parametrize("kind", LEVELS)
def test_words_on_both_sides_of_a_long_pause_keep_their_true_times(model, kind):
    plain = edges(model.align(SAMPLES, TEXT, RATE))
    first = np.pad(SAMPLES, (0, -len(SAMPLES) % (RATE // 100)))
    twice = np.concatenate([first, quiet(kind, 30), SAMPLES])
    aligned = model.align(twice, f"{TEXT} {TEXT}", RATE)
    expected = np.concatenate([plain, plain + len(first) / RATE + 30])
    np.testing.assert_allclose(edges(aligned), expected, atol=0.035)
    for word in aligned.words:
        assert (word.phones[0].start, word.phones[-1].end) == (word.start, word.end)


@pytest.mark.parametrize("kind", LEVELS)
def test_a_stream_waits_through_quiet(word_model, kind):
    model = asrkit.load_model(word_model)
    stream, parts = model.stream(RATE), [quiet(kind, 40), SAMPLES, quiet(kind, 40), SAMPLES]
    partials = []
    for part in [*parts, quiet(kind, 1)]:
        for chunk in np.array_split(part, 25):
            stream.add(chunk)
            latest = stream.partial()
        partials.append(latest)
    assert [each.text for each in partials[::2]] == ["", TEXT, f"{TEXT} {TEXT}"]
    whole = model.recognize(np.concatenate([*parts, quiet(kind, 1)]), RATE)
    assert stream.finish() == whole
    np.testing.assert_allclose(edges(partials[-1]), edges(whole), atol=0.035)


def test_each_background_is_cut_but_no_sound_however_soft_or_steady():
    loud, soft, held = tone(0.3), tone(0.3, 30), tone(3)
    times = kept_times(quiet("hiss", 5), loud, quiet("dither", 5), soft, quiet("dither", 5), held)
    sounds = {*range(500, 530), *range(1030, 1060), *range(1560, 1855)}
    assert sounds <= set(times.tolist())
    assert len(times) <= len(sounds) + 5 * 17


def test_faint_ticks_and_a_recorders_clicks_are_no_sound():
    tick, click = tone(0.01, 150), tone(0.02)
    ticking = [part for _ in range(20) for part in (quiet("dither", 0.3), tick)]
    times = kept_times(click, *ticking, quiet("dither", 0.3), tone(0.3), quiet("dither", 1), click)
    assert 635 <= times.min() < times.max() <= 695


def test_a_muted_stretch_is_like_digital_silence():
    room = np.concatenate([quiet("hiss", 0.05), *[tone(0.3), quiet("hiss", 0.2)] * 4])
    muted, zeros = (
        speech_features([Audio(np.concatenate([quiet(kind, 1), room]), RATE)], SETTINGS).frames
        for kind in ("dither", "zeros")
    )
    assert np.median(muted.values[:15, 12]) == pytest.approx(
        np.median(zeros.values[:15, 12]), abs=1
    )


def test_digital_silence_alone_has_no_frames():
    assert not len(kept_times(np.full(RATE, 7, np.int16)))


def test_recordings_are_shortened_together_as_they_are_alone():
    recordings = [
        Audio(samples, RATE)
        for samples in (
            np.concatenate([quiet("zeros", 1), SAMPLES]),
            quiet("zeros", 1),
            SAMPLES[:10],
            np.concatenate([SAMPLES, quiet("hiss", 2), SAMPLES]),
        )
    ]
    together = speech_features(recordings, SETTINGS)
    alone = [speech_features([audio], SETTINGS) for audio in recordings]
    assert together.cuts() == [each.cuts()[0] for each in alone]
    assert together.frames.values.tobytes() == b"".join(x.frames.values.tobytes() for x in alone)


def test_a_timeline_puts_the_cuts_back():
    # 100 frames are cut before the first, and 500 more before frame 50.
    timeline = Timeline(FeatureSettings(), 16000, [(0, 100), (50, 600)], offset=10)

    def span(start, end):
        return [round(seconds - 10.0075, 6) for seconds in timeline.span(start, end)]

    assert span(10, 40) == [1.1, 1.4]
    assert span(20, 53) == [1.2, 1.53]  # it strays over the cut
    assert span(48, 80) == [6.48, 6.8]
    assert span(20, 80) == [1.2, 6.8]  # it truly holds the pause
    times = 10.2, 11.21, 13, 16.61
    assert [timeline.nearest_boundary(seconds) for seconds in times] == [0, 20, 50, 60]


def test_normalisation_follows_neither_the_pauses_nor_the_gain():
    def speech(samples):
        return speech_features([Audio(samples, RATE)], SETTINGS).frames.values

    plain = speech(SAMPLES)
    prior = {"mean": plain.mean(axis=0), "variance": plain.var(axis=0)}
    front_end = FrontEnd(SETTINGS, RATE, "utterance", **prior, speech_only=True)

    def normalised(values):
        return front_end.apply(Batch.of(Frames.join([values]), [None])).values[: len(plain)]

    pause = np.tile(plain[plain[:, 12].argmin()], (1000, 1))
    np.testing.assert_allclose(normalised(np.vstack([plain, pause])), normalised(plain), atol=1e-4)
    louder = speech(SAMPLES * np.float32(30) + 2000)
    assert np.abs(normalised(louder) - normalised(plain)).mean() < 0.01


def test_training_on_padded_takes_of_single_words_hears_strings(tmp_path, word_model):
    aligner, project, rows = asrkit.load_model(word_model), Project(tmp_path), []
    (project.corpus / "audio").mkdir(parents=True)
    for row in demo_rows("train")[:40]:
        samples = soundfile.read(row.audio, dtype="int16")[0]
        for word in aligner.align(samples, " ".join(row.words), RATE, check=False).words:
            take = samples[round(word.start * RATE) : round(word.end * RATE)]
            around = quiet([*LEVELS][len(rows) % 3], 3)
            name = f"audio/{len(rows)}.wav"
            soundfile.write(project.corpus / name, np.concatenate([around, take, around]), RATE)
            rows.append({"audio": name, "text": word.text})
    project.write_rows(rows)
    (tmp_path / "config.yaml").write_text("training: {mixtures: []}\nauto: {splice: 0}\n")
    project.train("corpus/manifest.csv", "--", "final")
    assert asrkit.load_model(project.results / "final").recognize(SAMPLES, RATE).text == TEXT


def test_augmentation_is_repeatable_and_keeps_the_level():
    audio = Audio(SAMPLES, RATE)
    copies = [augmented(audio, seed).samples for seed in range(20)]
    assert copies[3].tobytes() == augmented(audio, 3).samples.tobytes()
    assert len({each.tobytes() for each in copies}) == 20
    assert all(0.8 < each.std() / SAMPLES.std() < 1.2 for each in copies)
    assert {len(each) - len(SAMPLES) for each in copies} == {0, RATE // 5}


def test_a_word_is_long_only_beside_the_others():
    assert (repeat_odds([30, 31, 60, 29], [30] * 4) > 0).tolist() == [False, False, True, False]
    assert (repeat_odds([60, 62, 60, 58], [30] * 4) < 0).all()
