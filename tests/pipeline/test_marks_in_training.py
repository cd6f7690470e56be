"""`auto` as an aligner: when it takes its short form, and how it learns from corrected files."""

import shutil
from itertools import islice, product

import numpy as np
import pytest
from projects import DEMO, Project, read_rows
from trained_models import SYLLABLES

import asrkit
from asrkit.cli.dispatch import run
from asrkit.corpus.marks import read_marks
from asrkit.errors import InputError
from asrkit.formats.files import read_json
from asrkit.formats.htk.mlf import read_mlf
from asrkit.formats.textgrid import format_textgrid
from asrkit.pipeline.config.reading import validate
from asrkit.pipeline.runs import prepare_run

LATE = 0.025


def planned(folder, words_each, split="train", **config):
    """The demo's audio, with made-up words that are each said once."""
    rows, words = read_rows(DEMO)[:40], ["".join(each) for each in product("abcdefgh", repeat=3)]
    (folder / "lexicon.txt").write_text("".join(f"{word} {' '.join(word)}\n" for word in words))
    ahead = iter(words)
    lines = [f"{DEMO / row['audio']},{' '.join(islice(ahead, words_each))}" for row in rows]
    text = ",train\n".join(lines) + f",{split}\n"
    (folder / "corpus.csv").write_text(f"audio,text,split\n{text}")
    paths = {"corpus": str(folder / "corpus.csv"), "lexicon": str(folder / "lexicon.txt")}
    return prepare_run(validate(paths | config), folder / "results").plan().jobs.values()


@pytest.mark.parametrize(
    ("words_each", "changes", "is_short"),
    [
        (8, {}, True),
        (2, {}, False),
        (8, {"lm": "bigram"}, False),
        (8, {"split": "test"}, False),
        (8, {"auto": {"goal": "recognition"}}, False),
        (2, {"auto": {"goal": "alignment"}}, True),
    ],
)
def test_hundreds_of_rare_words_and_no_task_mean_an_aligner(
    tmp_path, words_each, changes, is_short
):
    stages = [job.stage for job in planned(tmp_path, words_each, **changes)]
    assert ("tune" not in stages) == is_short
    assert stages.count("boundaries") == 1


@pytest.mark.parametrize(("name", "message"), [("absent", "is no folder"), (".", "holds no marks")])
def test_a_folder_without_marks_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        planned(tmp_path, 2, marks=str(tmp_path / name))


def starts(folder, names):
    return np.array([p.start for name in names for p in read_marks(folder / name)[None].phones])


def test_corrected_files_teach_the_command_the_rule_and_the_api_alike(tmp_path):
    project = Project(tmp_path).create()
    lexicon = "".join(f"{word} {phones}\n" for word, phones in SYLLABLES.items())
    (project.corpus / "lexicon.txt").write_text(lexicon, "utf-8")
    short = {"recipe": "auto", "auto": {"goal": "alignment", "adapt": False}}
    project.configure(**short)
    project.train("--cores", "1", "--", "final")
    model, before, after = project.results / "final", tmp_path / "before", tmp_path / "after"
    align = ["align", str(model), str(project.corpus / "manifest.csv"), "--no-check", "--output"]
    assert run([*align, str(before)]) == 0

    shutil.copytree(before, tmp_path / "marks")
    project.configure(**short, marks="marks")
    refused = project.train(status=1)
    assert "correct some of them first" in refused.output
    for path in (tmp_path / "marks").glob("voice-m[12]-*"):
        marks = read_marks(path)[None]
        tiers = {"words": marks.words, "phones": marks.phones}
        late = {name: [(a + LATE, b + LATE, x) for a, b, x in own] for name, own in tiers.items()}
        path.write_text(format_textgrid(late, marks.words[-1].end + 1), "utf-8")
    again = project.train("--cores", "1", "--", "align")
    assert again.stages() - {"features"} == {"boundaries", "final", "align"}
    assert len(read_json(project.results / "boundaries" / "boundaries.json")["marked"]) == 20

    assert run([*align, str(after)]) == 0
    others = [f"voice-f1-{number}.TextGrid" for number in range(10)]
    moved = starts(after, others) - starts(before, others)
    assert np.median(moved) == pytest.approx(LATE, abs=0.006)

    row = next(row for row in project.rows() if row["id"] == "voice-f1-0")
    words = asrkit.load_model(model).align(project.corpus / row["audio"], row["text"]).words
    by_command = pytest.approx(starts(after, others[:1]), abs=2e-4)
    assert [phone.start for word in words for phone in word.phones] == by_command
    labels = read_mlf(project.results / "alignments" / "phones.mlf").find("voice-f1-0.lab")
    assert [label.start / 1e7 for label in labels] == by_command
