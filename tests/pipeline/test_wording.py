import json
from itertools import product

import pytest
from corpus_factory import lay_out

from asrkit.corpus.roles import GARBAGE
from asrkit.errors import InputError
from asrkit.g2p import cache
from asrkit.pipeline.config.reading import validate
from asrkit.pipeline.intake.reading import Reader, take_in
from asrkit.pipeline.intake.snapshot import take_snapshot
from asrkit.pipeline.recipes.experiments import trials

SYLLABLES = [a + b for a in "bdkmst" for b in "aiu"]
WORDS = [a + b for a, b in product(SYLLABLES, SYLLABLES)]
REGULAR = "".join(f"{word} {' '.join(word.upper())}\n" for word in WORDS)
SMALL = "the DH AH0\ncat K AE1 T\ntat T AE2 T\n"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache.platformdirs, "user_cache_dir", lambda _: tmp_path / "cache")


def imported(folder, train, test="", auto=None, **files):
    """The snapshot's files. Each keyword is a setting, and the content of the file it names."""
    rows = [f"{n}.wav\t{text}\ttrain" for n, text in enumerate(train)]
    rows += [f"{len(rows)}.wav\t{test}\ttest"] * bool(test)
    audio = {f"{n}.wav": None for n in range(len(rows))}
    lay_out(folder, {"m.tsv": "\n".join(["audio\ttext\tsplit", *rows])} | audio | files)
    named = {name: str(folder / name) for name in files}
    settings = validate({"corpus": str(folder / "m.tsv"), "auto": auto or {}} | named, [])
    trial = next(iter(trials(settings).values()))
    intake = take_in(trial, Reader(folder / "recordings.json"), folder / "results")
    snapshot, contents = take_snapshot(intake, settings)
    texts = {name: contents[digest].decode() for name, digest in snapshot.digests.items()}
    return {name: json.loads(x) if name.endswith(".json") else x for name, x in texts.items()}


def trained(files):
    words = list(files["training.json"]["lexicon"])
    return " ".join(words[number] for number in files["training.json"]["words"])


def arpa(*words):
    lines = "".join(f"-1 {word}\n" for word in ("<s>", "</s>", "<unk>", *words))
    return f"\\data\\\nngram 1={len(words) + 3}\n\n\\1-grams:\n{lines}\n\\end\\\n"


def test_prose_is_trained_and_scored_as_words(tmp_path, capsys):
    files = imported(tmp_path, ["The cat [laughs], 12 cat."], "“The dog!” <unk>", lexicon=SMALL)
    assert trained(files) == f"the cat {GARBAGE} {GARBAGE} cat"
    assert files["test.json"]["1"][0] == ["the", "dog"]
    assert list(files["task.json"]["lexicon"]) == ["cat", "the"]
    assert "garbage unit stands in (1 in all): 12;" in capsys.readouterr().err


def test_a_language_model_in_another_case_prints_as_the_transcripts_do(tmp_path):
    files = imported(tmp_path, ["THE CAT"], "THE TAT", lexicon=SMALL, lm=arpa("the", "cat", "tat"))
    printed = {word: own[0][1] for word, own in files["task.json"]["lexicon"].items()}
    # No training word has AE2, which shares the models of AE1.
    assert printed == {"the": "THE", "cat": "CAT", "tat": "TAT"}
    assert files["test.json"]["1"][0] == ["THE", "TAT"]
    assert files["training.json"]["expansion"] == {"shares_stress": True}


def test_capitals_stay_where_they_do_not_open_a_sentence(tmp_path):
    text = "Baba Kiki dudu\n"
    files = imported(tmp_path, ["Didi Mama kubu"], "kiki baba", lexicon=REGULAR, lm_text=text)
    assert sorted(files["task.json"]["lexicon"]) == ["Kiki", "Mama", "baba", "didi", "dudu", "kubu"]
    assert files["test.json"]["1"][0] == ["Kiki", "baba"]


def test_a_grammar_may_differ_in_case_and_name_garbage(tmp_path):
    files = imported(tmp_path, ["the cat"], lexicon=SMALL, grammar=r"( THE CAT | \[noise\] )")
    units = {word: own[0][0] for word, own in files["task.json"]["lexicon"].items()}
    assert units == {"THE": ["DH", "AH0"], "CAT": ["K", "AE1", "T"], "[noise]": [GARBAGE]}
    assert trained(files) == "THE CAT"


@pytest.mark.parametrize(
    ("text", "message"),
    [("the Dog.", "the word Dog .* is not in the lexicon"), ("1 2 cat", "most of the training")],
)
def test_a_small_lexicon_must_have_the_words(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        imported(tmp_path, [text], lexicon=SMALL)


def test_guesses_are_listed_learnt_once_and_can_be_corrected(tmp_path, capsys, monkeypatch):
    train = ["baba Kasumi tidi", "dudu ねこ"]
    files = imported(tmp_path, train, lexicon=REGULAR, lm_text="<s> Mitsuba, baba. </s>\n")
    assert " ".join(files["guesses.txt"].split()) == "Kasumi K A S U M I mitsuba M I T S U B A"
    assert files["lm-text.txt"] == "mitsuba baba\n"
    assert "mitsuba" in files["task.json"]["lexicon"]
    assert trained(files) == f"baba Kasumi tidi dudu {GARBAGE} {GARBAGE}"
    assert capsys.readouterr().err.count("2 words are not in the lexicon") == 1

    monkeypatch.setattr(cache, "train_g2p", None)
    assert "guesses.txt" in imported(tmp_path, train, lexicon=REGULAR)
    files = imported(tmp_path, train[:1], lexicon=REGULAR, extra_lexicon="KASUMI K A S\n")
    assert files["training.json"]["lexicon"]["Kasumi"][0][0] == ["K", "A", "S"]
    assert "guesses.txt" not in files
    assert "KASUMI" in files["copies/lexicon"]


def test_rare_words_are_spelt_and_so_are_those_of_the_text(tmp_path):
    train = [" ".join(WORDS[first : first + 4]).upper() for first in range(0, 324, 20)]
    files = imported(tmp_path, train, "BABA", lm_text="Tusk 66\n")
    assert files["training.json"]["expansion"] == {"letters": True}
    assert files["task.json"]["lexicon"]["TUSK"][0][0] == [*"tusk"]
    assert files["lm-text.txt"] == "TUSK 66\n"
    assert "expansion" not in imported(tmp_path, train, auto={"units": "words"})["training.json"]
