import pytest

from asrkit.corpus.roles import is_silence
from asrkit.corpus.utterances import Utterance
from asrkit.errors import InputError
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.lexicon.lookup import known_pronunciations
from asrkit.pipeline.intake.splits import assign_splits, fold_splits


def rows(count, speakers=0, words=("a", "b"), split=None, prefix="u"):
    return [
        Utterance(f"{prefix}{n}", "", words, f"s{n % speakers}" if speakers else None, split)
        for n in range(count)
    ]


def held(utterances, **options):
    return {u.id for u in assign_splits(utterances, **options) if u.split == "held_back"}


@pytest.mark.parametrize(
    ("count", "expected"), [(19, 0), (100, 20), (800, 100), (2000, 200), (20_000, 1500)]
)
def test_how_much_is_held_back(count, expected):
    splits = [u.split for u in assign_splits(rows(count))]
    assert (splits.count("held_back"), splits.count("train")) == (expected, count - expected)


@pytest.mark.parametrize(("speakers", "left", "count"), [(20, 18, 120), (3, 2, 400), (2, 2, 120)])
def test_whole_speakers_are_held_back_where_there_are_three(speakers, left, count):
    assigned = assign_splits(rows(1200, speakers))
    assert len({u.speaker for u in assigned if u.split == "train"}) == left
    assert sum(u.split == "held_back" for u in assigned) == count


def test_speakers_too_large_to_hold_back_whole():
    assert len(held(rows(9000, 3))) == 900


def test_nothing_is_held_back_beside_dev_rows():
    assert not held(rows(100) + rows(1, split="dev", prefix="d"))


@pytest.mark.parametrize("speakers", [0, 30])
def test_choice_ignores_order_and_test_rows_and_survives_a_new_file(speakers):
    corpus = rows(600, speakers)
    chosen = held(corpus)
    assert chosen == held(corpus[::-1] + rows(50, 7, ("c",), "test", "t"))
    assert len(chosen ^ held(rows(601, speakers))) <= 2


def test_rare_words_stay_unless_their_units_are_common():
    corpus = [u._replace(words=("a", u.id)) for u in rows(100, 10)]
    assert not held(corpus)
    lexicon = {word: [Pronunciation(("x",))] for u in corpus for word in u.words}
    assert len(held(corpus, lexicon=lexicon)) == 20


@pytest.mark.parametrize("speakers", [0, 2, 6])
def test_folds_test_each_row_once(speakers):
    corpus = rows(30, speakers)
    folds = [fold_splits(corpus + rows(5, split="test", prefix="t"), 3, n) for n in range(3)]
    tested = [[u for u in fold if u.split == "test"] for fold in folds]
    assert [len(fold) for fold in folds + tested] == [30] * 3 + [10] * 3
    assert {u.id for fold in tested for u in fold} == {u.id for u in corpus}
    if speakers == 6:
        assert [len({u.speaker for u in fold}) for fold in tested] == [2, 2, 2]
    with pytest.raises(InputError, match="no fold 3"):
        fold_splits(corpus, 3, 3)


def test_lexicon_is_cut_down_and_merged():
    lexicon = {
        "b": [Pronunciation(("x", "sp"), None, 0.25), Pronunciation(("x",), None, 0.5)],
        "YES": [Pronunciation(("y",), "yes")],
        "QUIET": [Pronunciation(("sil", "sp"), "")],
        "SILENCE": [Pronunciation(("s", "ay"))],
    }
    prepared = known_pronunciations(lexicon, ["yes", "b", "QUIET", "SILENCE", "!ENTER", "b"])
    assert list(prepared) == ["!ENTER", "QUIET", "SILENCE", "b", "yes"]
    assert [word for word in prepared if is_silence(prepared[word][0])] == ["!ENTER", "QUIET"]
    assert prepared["b"] == [Pronunciation(("x",), None, 0.75)]
    assert prepared["yes"] == lexicon["YES"]
    assert known_pronunciations(lexicon, ["absent"]) == {}


@pytest.mark.parametrize(
    ("text", "unit"), [("SILENCE a SILENCE", "sil"), ("a SILENCE a", "SILENCE")]
)
def test_with_no_lexicon_silence_is_a_word_only_amid_speech(text, unit):
    prepared = known_pronunciations(None, text.split(), [text.split()])
    assert {word: prepared[word][0].units for word in prepared} == {"SILENCE": (unit,), "a": ("a",)}
