"""The report, from small files made by hand and from one whole run."""

import base64
import io
import re
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from report_pages import PASS, SETTINGS, Page, report_on

from asrkit.bundled import SNAKEFILE
from asrkit.formats.audio import Audio
from asrkit.formats.files import read_json, write_json
from asrkit.report.axes import linear_axis, logarithmic_axis
from asrkit.report.charts import likelihood_chart
from asrkit.report.mistakes import MOST_WORDS, confusion_matrix
from asrkit.report.run_facts import stage_times
from asrkit.report.spectrogram import spectrogram_uri


@pytest.mark.parametrize("split", ["test", "dev"])
def test_errors_by_word_speaker_and_utterance(tmp_path, split):
    rows = [
        ("a", "ann", "一 二", "一 二"),
        ("b 1", "bob", "一 二 三", "一 八 三 三"),
        ("c", "bob", "二", ""),
    ]
    page = report_on(tmp_path, rows, split)
    assert f"50.00% word errors on {split}" in page.text
    assert "bob 4 3 75.00% ann 2 0 0.00%" in page.text
    assert re.findall(r"(b 1|c) speaker bob · (\d) errors? in", page.text) == [
        ("b 1", "2"),
        ("c", "1"),
    ]
    assert 'title="八: 0.20 to 0.40 s"' in page.source
    assert ("There are no test rows" in page.text) == (split == "dev")


def test_with_nothing_to_score(tmp_path):
    page = report_on(tmp_path, [("a", None, "yes", "no")], split=None)
    assert "not scored" in page.text
    assert "Confusions" not in page.text


def test_with_no_errors_and_no_speakers(tmp_path):
    page = report_on(tmp_path, [("a", None, "yes", "yes")])
    assert "name no speakers" in page.text
    assert "There are no errors" in page.text
    assert "img" in page.tags


@pytest.mark.parametrize("split", ["test", "dev"])
def test_markup_stays_text_and_nothing_is_loaded(tmp_path, split):
    word = '"><u>&amp;{{1}}'
    page = report_on(
        tmp_path,
        [("<em>", "<s>", f"<q> {word}", f"{word} {word}")],
        split,
        skipped={"<sub>": {"reason": "<sup> is too long", "passes": ["hmm1"]}},
        doubtful_transcripts={"<var>": "<ins> sounds like silence"},
        settings=SETTINGS | {"corpus": {"path": "<kbd>"}},
    )
    for tag in "u", "em", "s", "q", "sub", "sup", "var", "ins", "kbd":
        assert tag not in page.tags
        assert f"<{tag}>" in page.text
    assert word in page.texts
    assert not page.tags & {"script", "link", "iframe"}
    assert all(address.startswith(("#", "data:")) for address in page.addresses)
    assert "url(" not in page.source


def test_the_winner_and_the_reason(tmp_path):
    each = {"title": "words", "gaussians": 12, "word_error_rate": 1.0, "interval": [0.5, 2]}
    candidates = [
        each | {"model": "hmm1", "errors": 9, "p_value": 0.0},
        each | {"model": "hmm2", "errors": 3, "p_value": 1.0},
        each | {"model": "hmm3", "errors": 8, "p_value": 0.0496},
    ]
    decision = {"question": "size", "choice": 1, "chosen": "hmm2", "reason": "the fewest errors"}
    decisions = [decision | {"candidates": candidates}]
    text = report_on(tmp_path, [("a", None, "yes", "no")], decisions=decisions).text
    assert "hmm2 won: the fewest errors" in text
    assert "hmm1 12 9 1.00% 0.5 to 2.0% < 0.001 words hmm2 12 3 1.00% 0.5 to 2.0% chosen" in text
    assert "hmm3 12 8 1.00% 0.5 to 2.0% 0.0496" in text


def test_a_large_corpus_gives_a_small_page(tmp_path):
    rows = [(f"u{n}", f"s{n % 900}", f"w{n} w{n + 1}", f"w{n} w0") for n in range(5000)]
    skipped = {f"t{n}": {"reason": "too short", "passes": ["hmm1"] * 40} for n in range(5000)}
    page = report_on(tmp_path, rows, skipped=skipped)
    assert len(page.source) < 400_000
    for words in "Of 5,001 words", "The worst 24 of 900", "5,000 training utterances":
        assert words in page.text


def test_a_long_utterance_is_shown_around_its_first_error(tmp_path):
    said = [f"w{n}" for n in range(300)]
    heard = [*said[:200], "wrong", *said[201:]]
    page = report_on(tmp_path, [("a", None, " ".join(said), " ".join(heard))], seconds=60)
    assert "… w195 w195" in page.text
    assert "w254 w254 …" in page.text
    # The error starts at 40 s, which is 1.5 s into the 3.4 s of such quick speech that are shown.
    assert 'class="span substituted" style="left:44.32%;width:5.91%' in page.source


def test_a_small_matrix_holds_every_count():
    confusions = Counter({("no", "no"): 5, ("yes", "no"): 2, ("yes", None): 1, (None, "no"): 3})
    matrix = confusion_matrix(confusions)
    assert matrix.words == ["no", "yes"]
    assert matrix.counts == [[5, 0, 0], [2, 0, 1], [3, 0, 0]]


def test_a_large_matrix_keeps_the_worst_words_and_every_error():
    confusions = Counter({(f"w{n}", f"w{n}"): 50 for n in range(100)})
    confusions.update({(f"w{n}", f"w{n + 1}"): 1 for n in range(99)} | {("w90", None): 7})
    matrix = confusion_matrix(confusions)
    assert len(matrix.words) == MOST_WORDS
    assert matrix.counts[matrix.words.index("w90")][-1] == 7
    assert np.sum(matrix.counts) == 50 * MOST_WORDS + 99 + 7


def test_passes_are_joined_only_where_they_compare():
    stages = ["flat_start", "reestimate", "split", "reestimate", "lda", "reestimate", "reestimate"]
    passes = [PASS | {"model": f"hmm{n}", "stage": stage} for n, stage in enumerate(stages)]
    for number in 1, 3, 4, 5, 6:
        passes[number]["log_likelihood"] = -60.0 + number
    parents = {f"hmm{n}": f"hmm{n - 1}" for n in range(1, 6)} | {"hmm6": "hmm3"}
    chart = likelihood_chart([*passes, passes[1] | {"model": "refit/hmm1"}], parents)
    assert [(p.x, chart.legend[p.series], p.joined_to) for p in chart.points] == [
        (1, "new models", None),
        (3, "more Gaussians", (1, -59)),
        (4, "re-estimation", (3, -57)),
        (5, "transformed features", None),
        (6, "re-estimation", None),
    ]


@pytest.mark.parametrize("values", [[1], [12, 12], [63, 64], [3, 900_000], [1200, 6900]])
def test_axes_hold_their_values_and_have_ticks(values):
    for axis in linear_axis(values), logarithmic_axis(values):
        assert all(0 < axis.place(value) < 100 for value in values)
        assert 1 <= len(axis.marks) <= 8


def test_times_leave_out_what_this_run_does_not_use(tmp_path):
    used = ["features/train-0/features", "features/test-0/features", "parts/hmm1/0/accumulate"]
    unused = ["parts/hmm12/0/accumulate", "hmm12/reestimate", "refit/hmm1/reestimate"]
    logs = [f"logs/{name}.json" for name in used + unused]
    for name in [*logs, "logs/hmm1/lda.json"]:
        write_json(tmp_path / name, {"seconds": 1.5})
    times = stage_times(tmp_path, [*logs, "logs/final.json"], {"passes": [{"model": "hmm1"}]})
    assert times == [("features", 2, 3.0), ("accumulate", 1, 1.5)]


def shades_of(samples, rate):
    png = base64.b64decode(spectrogram_uri(Audio(samples, rate)).partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(png)))


def test_a_tone_lies_at_its_time_and_frequency():
    time = np.arange(48000) / 48000
    shades = shades_of(1000 * np.sin(2 * np.pi * 2000 * time) * (time > 0.5), 48000)
    assert shades[:, -50].argmax() / len(shades) == pytest.approx(1 - 2000 / 8000, abs=0.02)
    assert not shades[:, :300].any()
    assert not shades_of(np.zeros(3, np.int16), 8000).any()


def test_in_the_workflow(tmp_path):
    corpus = shutil.copytree(SNAKEFILE.parents[1] / "data/demo-isolated", tmp_path / "corpus")
    results = tmp_path / "results"

    def train(*options):
        command = ["-m", "asrkit", "train", corpus, "--recipe", "isolated", "--results", results]
        done = subprocess.run([sys.executable, *command, *options], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return {log: log.stat().st_mtime_ns for log in (results / "logs").rglob("*.json")}

    before = train()
    label = corpus / "test/no_06.lab"
    label.write_text(label.read_text().replace("no", "yes"))
    after = train()
    assert {log.stem for log in after if after[log] != before[log]} == {
        "import_corpus",
        "score",
        "summary",
        "report",
    }
    page = Page(results / "report.html")
    assert f"{read_json(results / 'summary.json')['test']['word_error_rate']:.2f}%" in page.text
    assert "no_06 1 error in 1 word" in page.text
    assert "converge 3" in page.text

    train("--", "--report", tmp_path / "snakemake.html")
    shown = (tmp_path / "snakemake.html").read_text("utf-8")
    for caption in "The run on one page", "why the winner won", "Word and sentence errors":
        assert caption in shown


def test_old_figures_are_not_packed(finished):
    (finished.corpus / "grammar.txt").write_text("( 一 | 二 )", "utf-8")
    for run in finished.snakemake, lambda *words, **more: finished.train("--", *words, **more):
        assert "out of date, so no report was packed" in run("--report", "a.html", status=1).output
    assert not (finished.folder / "a.html").exists()
