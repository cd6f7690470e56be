"""The page in headless Firefox, whose microphone plays a steady tone."""

import shutil

import pytest
from labeller_helpers import aligned, serving

from asrkit.formats.audio import read_audio
from asrkit.formats.textgrid import read_textgrid

marionette = pytest.importorskip("marionette_driver", reason="marionette_driver is not installed")

PREFERENCES = {
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    "media.cubeb.force_mock_context": True,  # without a sound card, no audio would run
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no firefox on PATH")
    folder = tmp_path_factory.mktemp("firefox")
    driver = marionette.marionette.Marionette(
        bin=program,
        port=0,
        headless=True,
        prefs=PREFERENCES,
        workspace=str(folder),
        gecko_log=str(folder / "log"),
    )
    driver.start_session()
    driver.set_window_rect(width=1280, height=800)
    yield driver
    driver.cleanup()


def wait_for(firefox, selector, text):
    def is_shown(_):
        script = "return document.querySelector(arguments[0])?.textContent ?? ''"
        return text in firefox.execute_script(script, [selector])

    marionette.Wait(firefox, timeout=30).until(is_shown, message=f"{selector} lacks {text}")


def press(firefox, keys):
    firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()


def drag(firefox, start, end, height):
    box = firefox.find_element("id", "timeline").rect
    y = round(box["y"] + height * box["height"])
    first, last = (round(box["x"] + share * box["width"]) for share in (start, end))
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(first, y).pointer_down().pointer_move(last, y).pointer_up().perform()


def test_correcting_an_alignment(tmp_path, firefox):
    with serving(aligned(tmp_path)) as server:
        firefox.navigate(server.url)
        wait_for(firefox, "#notices", "Doubt 1 of 2")
        drag(firefox, 0.5, 0.55, 0.87)
        drag(firefox, 0.7, 0.7, 0.97)
        press(firefox, f"{marionette.keys.Keys.ENTER}oʊ{marionette.keys.Keys.ENTER}")
        wait_for(firefox, ".selected", "oʊ")
        wait_for(firefox, "#state", "Saved")
        drag(firefox, 0.05, 0.95, 0.3)
        wait_for(firefox, "#selection", "– 0.95")
        wait_for(firefox, "#play", "Play")
        drawn = "return spectrogram.getContext('2d').getImageData(9, 9, 1, 1).data[3]"
        assert firefox.execute_script(drawn, sandbox=None) == 255
    grid = read_textgrid(tmp_path / "aligned" / "b.TextGrid")
    assert grid["words"][1][1] == grid["phones"][2][1] == pytest.approx(0.55, abs=0.005)
    assert (grid["phones"][4][2], grid["notes"][1]) == ("oʊ", (0.2, 0.5, "creaky"))


def test_recording_and_reloading(tmp_path, firefox):
    with serving(tmp_path, ["yes"]) as server:
        firefox.navigate(server.url)
        wait_for(firefox, "#prompt", "yes")
        press(firefox, "r")
        wait_for(firefox, "#cue-title", " 1.")
        press(firefox, "r")
        wait_for(firefox, "#take-name", "yes_01.wav")
        firefox.refresh()
        wait_for(firefox, "#tiers", "yes")
    samples, rate, _ = read_audio(tmp_path / "yes_01.wav")
    assert (rate, len(samples) > rate * 0.9, samples.max() > 1000) == (16000, True, True)
