from contextlib import nullcontext

import numpy as np
import pytest
from text_helpers import put
from trained_models import DEMO

import asrkit
from asrkit.acoustic.questions import answers, base_phone, stress_questions, written_phone
from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.cli.dispatch import run
from asrkit.corpus.roles import GARBAGE
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.graph.word_expansion import expand_lexicon, transcript_graph

AUDIO, TEXT = DEMO / "audio" / "voice-m1-0.flac", "五 七 九 零"


def times(result):
    return np.array([(word.start, word.end) for word in result.words])


@pytest.mark.parametrize("fixture", ["word_model", "phone_model"])
@pytest.mark.parametrize("note", ["[a loud laugh]", "7", "qi-"])
def test_a_model_that_never_heard_garbage_aligns_it(request, fixture, note):
    model = asrkit.load_model(request.getfixturevalue(fixture))
    with pytest.warns(UserWarning, match="garbage unit") if note == "7" else nullcontext():
        result = model.align(AUDIO, f"“五 {note} 九零。”")
    assert [word.text for word in result.words] == ["五", note, "九", "零"]
    assert [phone.text for phone in result.words[1].phones] == [GARBAGE]
    found, true = times(result), times(model.align(AUDIO, TEXT))
    assert found[[0, 2, 3]] == pytest.approx(true[[0, 2, 3]], abs=0.03)
    assert found[1, 0] < true[1].mean() < found[1, 1]
    assert result.doubt is None


def test_garbage_in_a_grammar_takes_only_what_no_word_fits(word_model, tmp_path):
    grammar = put(tmp_path / "g", r"( < 五 | 九 | 零 | \<garbage\> > )")
    assert asrkit.load_model(word_model, grammar=grammar).recognize(AUDIO).text == "五 九 零"


def test_the_command_names_what_garbage_stands_for(word_model, tmp_path, capsys):
    manifest = put(tmp_path / "m.csv", f"audio,text\n{AUDIO},五 7 [two words] 零\n")
    assert run(["align", str(word_model), str(manifest), "--output", f"{tmp_path}/out"]) == 0
    assert "(1 in all): 7;" in capsys.readouterr().err
    assert '"[two words]"' in (tmp_path / "out" / f"{AUDIO.stem}.TextGrid").read_text("utf-8")


def test_garbage_is_silence_to_its_neighbours_and_stress_is_no_context():
    expansion = WordExpansion(contexts="across_words", pause=None, shares_stress=True)
    lexicon = {"at": [Pronunciation(("AE1", "T"))], GARBAGE: [Pronunciation((GARBAGE,))]}
    graph = transcript_graph(expansion, [["at", GARBAGE, "at"]], expand_lexicon(expansion, lexicon))
    assert set(graph.units) == {"sil", GARBAGE, "sil-AE^1^B+T", "AE-T^E+sil"}


@pytest.mark.parametrize(
    ("name", "base", "written", "asked"),
    [
        ("K-AH^0^I+T", "AH", "AH0", ["Stress_None"]),
        ("k-a^\u02c8^E+sil", "a", "\u02c8a", ["Stress_Primary", "Stress_Any"]),
        ("m-a1^E+sil", "a1", "a1", []),
    ],
)
def test_trees_ask_about_stress_and_alignments_show_it(name, base, written, asked):
    assert (base_phone(name), written_phone(name)) == (base, written)
    questions = stress_questions()
    assert [questions[i].name for i in answers(questions, [name])[0].nonzero()[0]] == asked
