import unicodedata
from collections import Counter

import pytest

from asrkit.corpus.roles import GARBAGE
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.lexicon.letters import alphabet_of, spelt
from asrkit.lexicon.own_words import own_words
from asrkit.lexicon.resolution import Resolver, corrected

ENTRIES = {
    "the": "DH AH", "cat": "K AE T", "don't": "D OW N T", "'em": "AH M", "em": "EH M",
    "US": "Y UW EH S", "us": "AH S", "u.s.": "Y UW EH S", "mr.": "M IH S T ER", "twenty": "T W",
    "two": "T UW", "x-ray": "EH K S", "email": "IY M", "café": "K AE F", "l'": "L", "eau": "OW",
    "[cough]": "K", "7": "S EH V", "re-": "R IY", "silence": "S AY L", "lamb": "L AE M",
    "hat": "HH AE T", "hat's": "HH AE T S", "jim": "JH IH M", "jim's": "JH IH M Z", "joe": "JH OW",
    "joe's": "JH OW Z", "'s": "EH S", "研究": "y j", "研究生": "y j s", "生命": "s m", "命": "m",
    "起源": "q y", "น้ำ": "n a m", "ดี": "d i",
}  # fmt: skip


def lexicon_of(entries):
    return {word: [Pronunciation(tuple(units.split()))] for word, units in entries.items()}


def read(text):
    return Resolver(lexicon_of(ENTRIES)).read(text.split())


@pytest.mark.parametrize(
    ("text", "written", "words"),
    [
        ('"The CAT," — (the cat)!', "The CAT the cat", "the cat the cat"),
        ("“Don\u2019t” 'em, 'cat' em", "Don\u2019t 'em cat em", "don't 'em cat em"),
        ("US us Us U.S., Mr.", "US us Us U.S. Mr.", "US us us u.s. mr."),
        ("Twenty-two X\u2011ray e-mail", "Twenty two X\u2011ray e-mail", "twenty two x-ray email"),
        ("the...cat—the/cat the--", "the cat the cat the", "the cat the cat the"),
        ("Cafe\u0301 \uff43at ca\u00adt", "Cafe\u0301 \uff43at ca\u00adt", "café cat cat"),
        ("L\u2019eau", "L\u2019 eau", "l' eau"),
        ("研究生命起源。the研究", "研究 生命 起源 the 研究", "研究 生命 起源 the 研究"),
        ("研究猫 น้ำดี", "研究 猫 น้ำ ดี", "研究 猫 น้ำ ดี"),
        ("Dog, 1,984 7.", "Dog 1,984 7", "dog 1,984 7"),
        ("[COUGH] re- [the cat", "[COUGH] re- the cat", "[cough] re- the cat"),
        ("IN SILENCE", "IN SILENCE", "in silence"),
        ("SILENCE CAT SILENCE", "SILENCE CAT SILENCE", "SILENCE cat SILENCE"),
        ("cat SILENCE cat", "cat SILENCE cat", "cat SILENCE cat"),
    ],
)
def test_tokens_become_entries_and_keep_their_spelling(text, written, words):
    assert read(text) == [*zip(written.split(), words.split(), strict=True)]


@pytest.mark.parametrize(
    "note", ["[laugh]", "<unk>", "{NS}", "((the cat))", "[a door slams]", "ca-", "the-", "【笑】"]
)
def test_notes_and_cut_off_words_are_garbage(note):
    assert read(f"the {note}, cat") == [("the", "the"), (note, GARBAGE), ("cat", "cat")]


def test_a_clitic_is_said_as_after_other_words_with_the_same_last_phone():
    resolver = Resolver(lexicon_of(ENTRIES))
    words = [word for _, word in resolver.read(["Cat's", "lamb\u2019s"])]
    assert [" ".join(resolver.lexicon[word][0].units) for word in words] == [
        "K AE T S",
        "L AE M Z",
    ]


def test_a_compound_of_a_language_model_stays_one_word_in_transcripts():
    resolver = Resolver(lexicon_of(ENTRIES))
    word = resolver.word("TWENTY-TWO")
    assert resolver.lexicon[word][0].units == ("T", "W", "T", "UW")
    assert resolver.read(["TWENTY-TWO", "Twenty-two."]) == [
        ("TWENTY-TWO", word),
        ("Twenty-two", word),
    ]


def test_a_correction_in_another_case_wins_unless_the_lexicon_tells_the_two_apart():
    both = corrected(lexicon_of(ENTRIES), lexicon_of({"CAT": "x", "US": "y"}))
    assert [both[word][0].units for word in ("cat", "US", "us")] == [("x",), ("y",), ("AH", "S")]


@pytest.mark.parametrize(
    ("word", "units"),
    [
        ("Don't", "d o n t"),
        ("ПРИВЕТ", "п р и в е т"),
        (unicodedata.normalize("NFD", "été"), "é t é"),
        ("한글", " ".join(unicodedata.normalize("NFD", "한글"))),
        ("हिन्दी", "ह ि न द ी"),
        ("İki", "i k i"),
    ],
)
def test_letters_of_several_scripts(word, units):
    assert spelt([word], alphabet_of({word: 10}))[word][0].units == tuple(units.split())


def test_rare_and_unseen_letters_fall_back():
    alphabet = alphabet_of({"bete": 10, "bête": 1})
    found = spelt(["bête", "bètx", "xyz", "b3"], alphabet)
    assert {word: "".join(own[0].units) for word, own in found.items()} == {
        "bête": "bete",
        "bètx": "bet",
    }


MANY = [a + b + "a" for a in "bcdfghjk" for b in "aeiouy"] + ["xu", "xo", "xi"]


@pytest.mark.parametrize(
    ("counts", "has_letters"),
    [
        (dict.fromkeys(MANY, 2), True),
        (dict.fromkeys(MANY, 10), False),
        (dict.fromkeys(MANY[:20], 2), False),
        ({f"w{number}": 1 for number in range(99)}, False),
    ],
)
def test_letters_are_the_units_of_many_rare_words(counts, has_letters):
    assert (own_words(Counter(counts), None).alphabet is not None) == has_letters


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("E e a: 'em #a 5 x-y", "E e a: 'em #a 5 x-y"),
        ("yes Yes yes [cough]", f"yes yes yes {GARBAGE}"),
        ("Peut-être, ma:ta ma=ta no--no", "peut-être ma:ta ma ta no no"),
        ("Yes, no. 5 yes!", "yes no 5 yes"),
        ("打开 关闭 打开空调 " * 3, "打开 关闭 打开空调 " * 3),
        ("一二三。 三二一四", "一 二 三 三 二 一 四"),
    ],
)
def test_words_with_no_lexicon(text, words):
    resolver = Resolver(own_words(Counter(text.split()), None).kept, splits_compounds=False)
    assert [word for _, word in resolver.read(text.split())] == words.split()
