"""The report as its reader meets it: on a screen, on a phone and on paper."""

import shutil
from itertools import pairwise

import pytest
from report_pages import PASS, SETTINGS, report_on

from asrkit.formats.files import read_json, write_json, write_text

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")

PHONE, A4, SCREEN = 360, 718, 1280  # pixels; the paper's are those inside margins of 1 cm
WORDS = [f"WORD{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
# The texts that a box around them cuts, or that pass the edge of the page.
CUT = """selector => [...document.querySelectorAll(selector)].filter(node => {
  const range = document.createRange();
  range.selectNodeContents(node);
  const text = range.getBoundingClientRect(), own = node.getBoundingClientRect();
  const around = node.closest("figure, section").getBoundingClientRect();
  return text.width && (text.left < Math.max(own.left, around.left) - 1
    || text.right > Math.min(own.right, around.right, innerWidth) + 1);
}).map(node => node.textContent)"""


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """A report with every part, of quick sentences that last 15 s."""
    folder, said = tmp_path_factory.mktemp("crowded"), (WORDS * 3)[:75]
    heard = [word if k % 5 else "INCOMPREHENSIBLE" for k, word in enumerate(said)]
    rows = [(f"u{n}", f"s{n % 2}", " ".join(said), " ".join(heard)) for n in range(8)]
    score = {"word_error_rate": 100.0, "errors": 12345, "p_value": 0.00123}
    each = score | {"title": "cross-word triphones with SAT", "gaussians": 123456}
    candidates = [each | {"model": f"trials/sat-{n}", "interval": [88.8, 100]} for n in (1, 2)]
    decision = {"question": "size", "choice": 1, "chosen": "hmm2", "reason": "the fewest errors"}
    compared = score | {"data": "folds", "low": 88.8, "high": 100, "words": 54321}
    records = {
        "comparison": [compared | {"variant": name} for name in ("base", "wide")],
        "runs": {"dev": None, "test": score, "settings": SETTINGS | {"shards": 9}},
        "language_models": {
            "ngrams": [26653, 289010],
            "words": {"dev": 202},
            "unseen_dev_words": 12,
            "dev_perplexity": {"transcripts": 105.77},
        },
    }
    files = {name: [folder / "variants" / "wide" / name] for name in [*records, "guesses"]}
    for name, record in records.items():
        write_json(files[name][0], record)
    write_text(files["guesses"][0], "".join(f"{word}  W ER D\n" for word in WORDS))
    report_on(
        folder,
        rows,
        seconds=15,
        files=files,
        dev={"model": "hmm1", "word_error_rate": 1.0},
        model={
            "members": [{"weights": {"insertion_penalty": -20.0}, "adapted": False}],
            "calibration": {"threshold": 0.37},
        },
        decisions=[decision | {"candidates": candidates}],
        passes=[PASS | {"model": name, "log_likelihood": -60.0} for name in ("hmm1", "refit/hmm1")],
        skipped={"u1": {"reason": "too short", "passes": ["hmm1", "refit/hmm1"]}},
        doubtful_transcripts={"u1": "it sounds like silence", "u2": "a word is missing"},
    )
    return folder


@pytest.fixture
def show(browser):
    with browser.new_page() as page:

        def opened(folder, width=SCREEN, media="screen"):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=media)
            page.goto((folder / "report.html").as_uri())
            return page

        yield opened


def text_of(page, part):
    return " ".join(page.locator(f"section:has(#{part})").inner_text().split())


def test_paper_holds_the_whole_matrix_and_the_closed_parts(show, crowded):
    page = show(crowded, A4, "print")
    assert page.locator(".matrix tr").count() == 27
    assert page.evaluate(CUT, "td, th") == []
    assert page.locator("article:visible").count() == 8
    assert "refit/hmm1" in text_of(page, "likelihood")


def test_closed_parts_open_on_a_screen(show, crowded):
    page = show(crowded)
    assert page.locator("article:visible").count() == 4
    page.get_by_text("4 more").click()
    assert page.locator("article:visible").count() == 8


@pytest.mark.parametrize("width", [PHONE, 620, 820, 1010, SCREEN])
def test_no_number_or_word_is_cut_or_covered(show, crowded, width):
    page = show(crowded, width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(CUT, ".candidates td, .words td, .heard, .facts dd, .listed p") == []
    boxes = [each.bounding_box() for each in page.locator("figure").first.locator(".heard").all()]
    assert len(boxes) > 8
    boxes.sort(key=lambda box: (box["y"], box["x"]))
    for box, after in pairwise(boxes):
        assert box["y"] < after["y"] or box["x"] + box["width"] < after["x"] + 1


def test_it_says_what_the_final_model_is(show, crowded):
    text = text_of(show(crowded), "model")
    assert "The test figures are the refit's. The dev figures are those of hmm1" in text
    assert "insertion_penalty -20 Those that the config leaves open were tuned on dev" in text
    for words in "confidence of 0.37", "transcripts 105.8", "for 26 words", "WORDA W ER D":
        assert words in text


def test_it_shows_the_comparison_and_the_other_runs(show, crowded):
    text = text_of(show(crowded), "experiment")
    assert "wide folds 54,321 12,345 100.00% 88.8 to 100.0% 0.00123" in text
    assert text.endswith("variants/wide shards: 9 – 100.00%")


def test_doubts_name_their_files_and_the_passes_that_skipped_them(show, crowded):
    audio = read_json(crowded / "audio.json")[0][2]
    text = text_of(show(crowded), "doubtful")
    assert text.startswith("Doubtful transcripts")
    assert f"u1 {audio} it sounds like silence Left out of hmm1, refit/hmm1." in text
    assert text.endswith(f"u2 {audio} a word is missing")


def test_rates_that_say_little_are_explained(show, tmp_path):
    report_on(tmp_path, [("a", "ann", "yes no", "yes yes"), ("b", "bob", "", "no no no")])
    page = show(tmp_path)
    assert text_of(page, "speakers").endswith("ann 2 1 50.00% bob 0 3 –")
    assert "rests on only 2 utterances by 2 speakers" in page.inner_text("header")
    report_on(tmp_path, [("b", "bob", "", "no no no")])
    assert show(tmp_path).inner_text("h1") == "3 words inserted on test"


@pytest.mark.parametrize(
    ("settings", "headline"),
    [
        ({"auto": {"goal": "alignment"}}, "Trained for alignment"),
        ({"auto": {"goal": "best"}, "from": "old/final"}, "Adapted but not scored"),
    ],
)
def test_with_nothing_held_back(show, tmp_path, settings, headline):
    report_on(tmp_path, [("a", None, "a", "a")], None, recipe="auto", settings=SETTINGS | settings)
    page = show(tmp_path)
    assert page.inner_text("h1") == headline
    assert "Nothing was held back" in text_of(page, "model")
    assert "tuned" not in text_of(page, "model")
