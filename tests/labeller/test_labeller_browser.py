"""The page in headless Chromium, whose microphone plays a tone for 0.4 s in every 2 s."""

import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from labeller_helpers import YES, aligned, bursts, serving, tone_model, trainable

from asrkit.formats.audio import read_audio, write_htk_audio, write_wav
from asrkit.formats.textgrid import read_textgrid, write_textgrid
from asrkit.labeller.proposals import TakeModel

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = playwright.expect
expect.set_options(timeout=30_000)

# Notes what the page asks of the microphone and what it plays. Its clock ticks on request.
SPY = """
window.setInterval = (action) => (window.tick = action);
const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wishes) => {
  const stream = await ask(wishes);
  window.track = stream.getAudioTracks()[0];
  window.granted = track.getSettings();
  return stream;
};
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function () {
  window.played = this.buffer.duration;
  start.call(this);
};
"""
DELAY = """action => {
  const plain = window.fetch;
  const released = new Promise((resolve) => (window.release = resolve));
  Object.assign(window, { held: 0, passing: false });
  window.fetch = async (url, options) => {
    const isHeld = url === `/api/${action}` && !passing;
    const response = await plain(url, options);
    if (isHeld) await (held++, released);
    return response;
  };
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("there is no chromium on PATH")
    microphone = tmp_path_factory.mktemp("microphone") / "tone.wav"
    write_wav(microphone, bursts([(0.5, 0.9)], 2, 48000))
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
        "--disable-quic",
    ]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser):
    """No test may meet a script error, a breach of the policy or a request to another host."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.add_init_script(SPY)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r))
        yield page
    assert faults == []


@pytest.fixture
def lab(tmp_path, page):
    """The label file of the take that is open, the first of two."""
    for name in "yes_01", "yes_02":
        write_wav(tmp_path / f"{name}.wav", bursts())
        (tmp_path / f"{name}.lab").write_text(YES)
    with serving(tmp_path) as server:
        page.goto(server.url)
        expect(page.locator("#take-name")).to_have_text("yes_01.wav")
        yield tmp_path / "yes_01.lab"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def listen(page, key):
    press(page, key)
    expect(page.locator("#cue-title")).to_have_text(re.compile(r"Listening · (1\.[2-9]|[2-9])"))
    press(page, key)


def drag(page, start, end, height=0.5):
    """Between shares of the timeline's width, which are seconds in a take of one second."""
    box = page.locator("#timeline").bounding_box()
    y = box["y"] + height * box["height"]
    page.mouse.move(box["x"] + start * box["width"], y)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], y, steps=3)
    page.mouse.up()


def saved(page, lab):
    """The end and the name of each segment, once they are saved and fit for training."""
    expect(page.locator("#state")).to_have_text("Saved")
    return [(round(end, 2), name) for _, end, name in trainable(lab.parent)[lab.stem].segments]


def test_recording_against_prompts(tmp_path, page):
    with serving(tmp_path, ["<b>"], rate=22050) as server:
        page.goto(server.url)
        expect(page.locator("#prompt")).to_have_text("<b>")
        page.fill("#new-prompt", "零")
        press(page, "Enter")
        for name, word in ("零_01", "零"), ("b_01", "<b>"):
            listen(page, "r")
            expect(page.locator("#take-name")).to_have_text(f"{name}.wav")
            assert page.locator(".segment").all_inner_texts()[:3] == ["sil", word, "sil"]
            start, end, _ = trainable(tmp_path)[name].segments[1]
            assert end - start == pytest.approx(0.4, abs=0.1)
        expect(page.locator("#prompts small")).to_have_text(["1", "1"])
        press(page, "r")
        expect(page.locator("#record")).to_have_text("Stop R")
        press(page, "Escape")
        assert page.evaluate("track.readyState") == "ended"
    assert len(trainable(tmp_path)) == 2
    granted = page.evaluate("granted")
    assert not any(granted[k] for k in ("echoCancellation", "noiseSuppression", "autoGainControl"))
    samples, rate, _ = read_audio(tmp_path / "b_01.wav", start, end)
    assert rate == 22050
    assert np.abs(np.fft.rfft(samples, rate)).argmax() == pytest.approx(440, abs=5)
    assert np.percentile(np.abs(samples), 90) == pytest.approx(7900, rel=0.05)


def test_dragging_and_undo(page, lab):
    drag(page, 0.3, 0.2)
    assert saved(page, lab) == [(0.2, "sil"), (0.7, "yes"), (1, "sil")]
    drag(page, 0.2, 0.95)
    assert saved(page, lab) == [(0.69, "sil"), (0.7, "yes"), (1, "sil")]
    press(page, "ArrowDown")
    expect(page.locator("#take-name")).to_have_text("yes_02.wav")
    press(page, "ArrowUp")
    expect(page.locator("#take-name")).to_have_text("yes_01.wav")
    press(page, "Control+z", "Control+z")
    saved(page, lab)
    assert lab.read_text() == YES
    press(page, "Control+y")
    assert saved(page, lab)[0] == (0.2, "sil")
    press(page, "+")  # the view is now 0.25 to 0.75 s
    drag(page, 0.9, 0.7)
    assert saved(page, lab)[1] == (0.6, "yes")


def test_editing_by_keys(page, lab):
    press(page, "ArrowRight", "ArrowRight", ",", ",", ">", ">", "s", "Enter")
    page.keyboard.insert_text("<i>三</i>")
    press(page, "Enter")
    assert saved(page, lab) == [(0.28, "sil"), (0.5, "<i>三</i>"), (0.72, "yes"), (1, "sil")]
    expect(page.locator(".segment.selected")).to_have_text("<i>三</i>")
    press(page, "j")
    assert saved(page, lab) == [(0.5, "sil"), (0.72, "yes"), (1, "sil")]
    press(page, "p")
    expect(page.locator(".boundary").nth(1)).to_have_attribute("data-time", re.compile(r"^0\.3"))
    assert saved(page, lab) == [(0.3, "sil"), (0.7, "yes"), (1, "sil")]


def test_playing_and_labelling_a_region(page, lab):
    drag(page, 0.5, 0.5, height=0.97)
    assert page.evaluate("played") == pytest.approx(0.4)
    drag(page, 0.85, 0.6)
    assert page.evaluate("played") == pytest.approx(0.25, abs=0.005)
    press(page, "Enter", "n", "o", "Enter")
    assert saved(page, lab) == [(0.3, "sil"), (0.6, "yes"), (0.85, "no"), (1, "sil")]
    box = page.locator(".segment.selected").bounding_box()
    page.mouse.dblclick(box["x"] + 40, box["y"] + 20)
    expect(page.locator("#label-input")).to_be_focused()
    press(page, "x", "Escape")
    assert saved(page, lab)[2] == (0.85, "no")


def test_edits_that_cannot_be_saved_are_not_lost(page, lab):
    lab.write_text("0 10000000 theirs\n")
    drag(page, 0.3, 0.2)
    expect(page.locator("#notices")).to_contain_text("changed on disk")
    press(page, "ArrowDown")
    expect(page.locator("#take-name")).to_have_text("yes_02.wav")
    with page.expect_event("dialog") as leaving:
        page.close(run_before_unload=True)
    assert leaving.value.type == "beforeunload"
    leaving.value.dismiss()
    page.click("#takes [data-state=unsaved]")
    page.click("text=Load the file")
    expect(page.locator(".segment")).to_have_text(["theirs"])
    assert lab.read_text() == "0 10000000 theirs\n"
    press(page, "Control+z")
    assert saved(page, lab)[0] == (0.2, "sil")


def test_a_take_outlasts_a_failed_upload_and_a_new_key(tmp_path, page):
    with serving(tmp_path, ["yes"]) as server:
        page.goto(server.url)
        expect(page.locator("#prompt")).to_have_text("yes")
        server.key = "that of a new run"
        listen(page, "r")
        expect(page.locator("#notices")).to_contain_text("The take is not saved")
        server.key = "new"
        page.goto(server.url)
        assert saved(page, tmp_path / "yes_01.lab")[1][1] == "yes"


def test_a_faulty_label_file_is_replaced_only_on_request(page, lab):
    faulty = lab.with_name("yes_02.lab")
    faulty.write_text("0 5000000 sil\n4000000 9000000 <b>\n")
    press(page, "ArrowDown")
    expect(page.locator("#notices")).to_contain_text('"4000000 9000000 <b>" overlaps')
    drag(page, 0.3, 0.2)
    press(page, "Control+s")
    expect(page.locator("#state")).to_have_text("Not saved")
    assert "<b>" in faulty.read_text()
    page.click("text=Replace it, keeping a copy")
    assert saved(page, faulty) == [(0.2, "sil"), (0.7, "<b>"), (1, "sil")]
    page.click("text=Discard take")
    expect(page.locator("#take-name")).to_have_text("yes_01.wav")
    assert list(trainable(lab.parent)) == ["yes_01"]


@contextmanager
def delayed(page, action):
    """The server does this action at once, but its replies come only when the block ends."""
    page.evaluate(DELAY, action)
    yield lambda: page.wait_for_function("() => window.held > 0")
    page.evaluate("release()")


def shown(page, name):
    expect(page.locator("#take-name")).to_have_text(name)


def takes(folder):
    return sorted(path.stem for path in folder.glob("*.wav"))


def test_undo_after_discard_brings_the_take_back_and_leaves_the_other_alone(page, lab):
    drag(page, 0.3, 0.2)
    press(page, "ArrowDown")
    shown(page, "yes_02.wav")
    page.click("text=Discard take")
    shown(page, "yes_01.wav")
    drag(page, 0.7, 0.8)
    press(page, "Control+z", "Control+z")
    shown(page, "yes_02.wav")
    assert saved(page, lab) == [(0.2, "sil"), (0.7, "yes"), (1, "sil")]
    assert lab.with_stem("yes_02").read_text() == YES
    expect(page.locator("#takes span")).to_have_text(["yes_01.wav", "yes_02.wav"])


def test_undo_waits_for_a_discard_and_reaches_an_empty_folder(page, lab):
    page.click("text=Discard take")
    shown(page, "yes_02.wav")
    with delayed(page, "discard") as sent:
        page.click("text=Discard take")
        sent()
        press(page, "Control+z")
    shown(page, "yes_02.wav")
    assert takes(lab.parent) == ["yes_02"]
    press(page, "Control+z")
    shown(page, "yes_01.wav")
    assert list(trainable(lab.parent)) == ["yes_01", "yes_02"]


def test_no_command_reaches_the_last_take_while_another_loads(page, lab):
    press(page, "ArrowRight")
    with delayed(page, "samples") as sent:
        press(page, "ArrowDown")
        sent()
        press(page, ">", "s")
        drag(page, 0.7, 0.8)
        page.click("text=Discard take", force=True)
    shown(page, "yes_02.wav")
    assert (takes(lab.parent), lab.read_text()) == (["yes_01", "yes_02"], YES)


def test_discard_does_not_reach_the_last_take_while_a_new_one_is_saved(page, lab):
    with delayed(page, "record") as sent:
        listen(page, "r")
        sent()
        page.click("text=Discard take", force=True)
    shown(page, "yes_03.wav")
    assert takes(lab.parent) == ["yes_01", "yes_02", "yes_03"]


@pytest.mark.parametrize("action", ["record", "discard"])
def test_a_late_reply_leaves_the_take_that_was_chosen_since(page, lab, action):
    if action == "discard":  # so that the chosen take is not the one that follows anyway
        listen(page, "r")
        shown(page, "yes_03.wav")
    with delayed(page, action) as sent:
        listen(page, "r") if action == "record" else page.click("text=Discard take")
        sent()
        page.click("#takes >> text=yes_01.wav")
        shown(page, "yes_01.wav")
    expect(page.locator("#notices")).to_contain_text("yes_03.wav was")
    drag(page, 0.3, 0.2)
    assert saved(page, lab)[0] == (0.2, "sil")


def test_a_retake_after_discard_is_of_the_same_prompt(tmp_path, page):
    with serving(tmp_path, ["yes", "no"]) as server:
        page.goto(server.url)
        expect(page.locator("#prompt")).to_have_text("yes")
        listen(page, "r")
        shown(page, "yes_01.wav")
        expect(page.locator("#prompt")).to_have_text("no")
        page.click("text=Discard take")
        expect(page.locator("#empty")).to_be_visible()
        listen(page, "r")
        expect(page.locator("#state")).to_be_visible()
    assert takes(tmp_path) == ["yes_02"]


def test_an_edit_outlasts_a_late_proposal(page, lab):
    with delayed(page, "propose") as sent:
        press(page, "p")
        sent()
        drag(page, 0.3, 0.2)
    expect(page.locator("#notices")).to_contain_text("while Propose ran")
    assert saved(page, lab)[0] == (0.2, "sil")


def test_a_drag_outlasts_a_proposal_that_comes_in_its_middle(page, lab):
    box = page.locator("#timeline").bounding_box()
    with delayed(page, "propose") as sent:
        press(page, "p")
        sent()
        page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 50)
    expect(page.locator("#notices")).to_contain_text("while Propose ran")
    page.mouse.up()
    assert saved(page, lab)[0] == (0.2, "sil")


def test_an_edit_outlasts_an_earlier_request_to_open_its_take(page, lab):
    with delayed(page, "open") as sent:
        page.click("#takes >> text=yes_01.wav")
        sent()
        page.evaluate("window.passing = true")
        page.click("#takes >> text=yes_01.wav")
        shown(page, "yes_01.wav")
        drag(page, 0.3, 0.2)
        saved(page, lab)
    drag(page, 0.7, 0.8)
    assert saved(page, lab) == [(0.2, "sil"), (0.8, "yes"), (1, "sil")]


def test_a_sentence_in_a_textgrid_is_corrected_in_place(tmp_path, page):
    write_wav(tmp_path / "a.wav", bursts())
    write_textgrid(tmp_path / "a.TextGrid", {"text": [(0.2, 0.9, "one too")]}, 1)
    with serving(tmp_path) as server:
        page.goto(server.url)
        expect(page.locator(".segment")).to_have_text(["sil", "one too", "sil"])
        press(page, "ArrowRight", "ArrowRight", ",", "Enter")
        page.keyboard.insert_text("one two")
        press(page, "Enter")
        expect(page.locator("#state")).to_have_text("Saved")
    utterance = trainable(tmp_path)["a"]
    assert (utterance.words, utterance.start) == (("one", "two"), pytest.approx(0.19))


def test_a_sig_file_is_drawn_and_its_proposal_saved(tmp_path, page):
    write_htk_audio(tmp_path / "tone1.sig", bursts(hertz=2000))
    with serving(tmp_path) as server:
        page.goto(server.url)
        expect(page.locator("#state")).to_have_text("Proposed from the energy, not saved")
        expect(page.locator("#frequencies")).to_contain_text("2 kHz")
        assert not (tmp_path / "tone1.lab").exists()
        pixels = "c => [...c.getContext('2d').getImageData(c.width / 2, 0, 1, c.height).data]"
        column = np.reshape(page.locator("#spectrogram").evaluate(pixels), (-1, 4))
        assert 8000 * (1 - column.sum(axis=1).argmax() / len(column)) == pytest.approx(2000, abs=50)
        column = np.reshape(page.locator("#waveform").evaluate(pixels), (-1, 4))
        assert np.mean(column[:, 3] > 0) == pytest.approx(0.9, abs=0.03)
        press(page, "Control+s")
        assert saved(page, tmp_path / "tone1.lab") == [(0.3, "sil"), (0.7, "tone"), (1, "sil")]


def test_a_long_take_opens_zoomed_in_and_its_proposal_waits_for_review(tmp_path, page):
    write_wav(tmp_path / "a.wav", bursts([(n / 2, n / 2 + 0.3) for n in range(2, 160)], 81, 8000))
    (lab := tmp_path / "a.lab").write_text(text := "la " * 150)
    with serving(tmp_path) as server:
        page.goto(server.url)
        expect(page.locator("#notices")).to_contain_text("cannot be trusted")
        expect(page.locator("#prompts button")).to_have_count(0)
        first = page.locator(".boundary").nth(2).bounding_box()
        box = page.locator("#timeline").bounding_box()
        start = (first["x"] + first["width"] / 2 - box["x"]) / box["width"]
        drag(page, start, start + 0.5)
        assert page.evaluate("played") == pytest.approx(3, abs=0.02)
        expect(page.locator("#undo")).to_be_disabled()
        drag(page, start, start + 0.01, height=0.97)
        expect(page.locator("#state")).to_have_text("Not saved")
        press(page, "f")
        expect(page.locator(".boundary")).to_have_count(0)
        assert lab.read_text() == text
        page.click("#save")
        assert len(saved(page, lab)) > 300
        press(page, "Escape", "+", "+", "+", "+", "PageDown")
        edge = page.locator(".boundary").first.get_attribute("data-time")
        page.reload()
        reopened = page.locator(".boundary").first.get_attribute("data-time")
        assert 40 < float(reopened) == pytest.approx(float(edge))


def test_the_first_take_shows_that_it_is_loading(page, lab):
    page.add_init_script(f"({DELAY})('samples')")
    page.reload()
    expect(page.locator("#waiting")).to_have_text("Opening yes_01.wav…")
    expect(page.locator("#waiting")).to_be_visible()
    page.evaluate("release()")
    expect(page.locator("#waiting")).to_be_hidden()


def test_a_reload_keeps_the_take_the_prompts_and_the_way_to_a_discarded_take(page, lab):
    folders = "a folder with a name that is far too long/and another one within it/"
    write_wav(lab.parent / folders / "take 1.wav", bursts())
    page.fill("#new-prompt", "maybe")
    press(page, "Enter")
    page.click("text=Discard take")
    shown(page, "yes_02.wav")
    page.reload()
    shown(page, "yes_02.wav")
    expect(page.locator("#prompts span")).to_have_text(["yes", "maybe"])
    row = page.locator("#takes button").first
    expect(row).to_contain_text(f"{folders}take 1.wav")
    assert row.evaluate("row => [...row.children].every((x) => x.scrollWidth <= x.clientWidth)")
    page.click("#bin summary")
    page.click("#discarded >> text=yes_01.wav")
    shown(page, "yes_01.wav")
    assert lab.read_text() == YES
    expect(page.locator("#bin")).to_be_hidden()


def test_a_stale_tab_says_so(page, lab):
    lab.write_text("0 10000000 theirs\n")
    page.evaluate("tick()")
    expect(page.locator("#state")).to_have_text("Out of date")
    page.click("text=Load the file")
    assert saved(page, lab) == [(1, "theirs")]


def test_an_edit_is_saved_once_the_server_is_started_again(tmp_path, page):
    write_wav(tmp_path / "a.wav", bursts())
    (tmp_path / "a.lab").write_text(YES)
    with serving(tmp_path) as server:
        page.goto(server.url)
        shown(page, "a.wav")
    page.evaluate("tick()")
    expect(page.locator("#state")).to_have_text("Not connected")
    drag(page, 0.3, 0.2)
    expect(page.locator("#state")).to_have_text("Not saved")
    expect(page.locator(".notice")).to_contain_text(["does not answer"])
    with serving(tmp_path, port=server.port) as server:
        page.goto(server.url)
        assert saved(page, tmp_path / "a.lab")[0] == (0.2, "sil")
        expect(page.locator(".notice")).to_have_count(0)


def test_correcting_an_alignment(tmp_path, page):
    def tiers():
        expect(page.locator("#state")).to_have_text("Saved")
        grid = read_textgrid(tmp_path / "aligned" / "b.TextGrid")
        assert grid["notes"][1] == (0.2, 0.5, "creaky")
        return [" ".join(f"{x}{end:.2f}" for _, end, x in grid[n]) for n in ("words", "phones")]

    with serving(aligned(tmp_path)) as server:
        page.goto(server.url)
        expect(page.locator("#notices")).to_have_text("Doubt 1 of 2: from 0.20 to 0.50 s, <b>")
        expect(page.locator("#record")).to_be_hidden()
        drag(page, 0.5, 0.7, height=0.87)  # a word's boundary stops at the next phone's
        drag(page, 0.3, 0.4, height=0.97)
        assert tiers() == ["0.20 we0.59 go0.80 1.00", "0.20 w0.40 i0.59 g0.60 o0.80 1.00"]
        drag(page, 0.59, 0.5, height=0.97)
        drag(page, 0.55, 0.55, height=0.97)
        press(page, "j", "Enter")  # the first phone of a word joins the next
        page.keyboard.insert_text("oʊ")
        press(page, "Enter")
        assert tiers() == ["0.20 we0.50 go0.80 1.00", "0.20 w0.40 i0.50 oʊ0.80 1.00"]
        press(page, "Shift+ArrowUp", "s")
        assert tiers() == ["0.20 we0.50 go0.65 go0.80 1.00", "0.20 w0.40 i0.50 oʊ0.65 oʊ0.80 1.00"]
        press(page, "Control+z", "p")
        expect(page.locator("#notices")).to_contain_text("Only a model can place phones")
        assert tiers()[1] == "0.20 w0.40 i0.50 oʊ0.80 1.00"
        press(page, "n")
        expect(page.locator("#selection")).to_have_text("0.500 – 0.800 s")
        press(page, "n")
        shown(page, "c.wav")


def test_a_model_aligns_the_doubted_word_of_one_speaker_again(tmp_path, tmp_path_factory, page):
    write_wav(tmp_path / "a.wav", bursts([(0.1, 0.3), (0.6, 0.85), (1.2, 1.7)], 2))
    tiers = {
        "Ann - words": [(1.2, 1.7, "hers")],
        "Bo - words": [(0.1, 0.3, "x"), (0.5, 0.7, "low")],
        "Bo - phones": [(0.1, 0.3, "y"), (0.5, 0.7, "z")],
    }
    write_textgrid(tmp_path / "a.TextGrid", tiers, 2)
    (tmp_path / "suspects.csv").write_text("id,audio,doubt,speaker,start,end\na,a,odd,Bo,0.4,1\n")
    with serving(tmp_path, model=TakeModel(tone_model(tmp_path_factory.getbasetemp()))) as server:
        page.goto(server.url)
        shown(page, "a.wav")
        press(page, "p")
        expect(page.locator(".segment:not(.silence)")).to_have_text(
            ["hers", "x", "low", "y", "low"]
        )
        expect(page.locator("#state")).to_have_text("Saved")
    hers, words, phones = read_textgrid(tmp_path / "a.TextGrid").values()
    assert (hers[1], words[1], phones[1]) == tuple(tier[0] for tier in tiers.values())
    assert [text for _, _, text in words] == ["", "x", "", "low", ""]
    assert words[3][:2] == phones[3][:2] == pytest.approx((0.6, 0.85), abs=0.05)


def test_speaking_to_a_model(tmp_path, tmp_path_factory, page):
    write_wav(tmp_path / "high_01.wav", bursts(hertz=1500))
    model = TakeModel(tone_model(tmp_path_factory.getbasetemp()))
    model.align(bursts(), ["low"])  # any compiling is done before the page waits
    with serving(tmp_path, model=model) as server:
        page.goto(server.url)
        expect(page.locator("#state")).to_have_text("Proposed from the model, not saved")
        expect(page.locator("#heard b")).to_have_text("high")
        press(page, "t")
        expect(page.locator("#utterances")).to_contain_text("low · low")
        press(page, "t")
        expect(page.locator("#heard b")).to_contain_text("low · low")
        expect(page.locator(".segment:not(.silence)")).to_contain_text(["low", "low"])
        press(page, "ArrowRight", "s", "Control+s")
        expect(page.locator("#state")).to_have_text("Not kept")
    assert list(tmp_path.iterdir()) == [tmp_path / "high_01.wav"]
