import random
import re
import unicodedata
from itertools import product

import numpy as np
import pytest

from asrkit.errors import InputError
from asrkit.formats.arrays import write_arrays
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.g2p.alignment import align_entries
from asrkit.g2p.model import G2p, train_g2p
from asrkit.kernels.ngram import score_text

SOUNDS = {"sh": "SH", "x": "K S", "ci": "S I", "c": "K", "s": "S", "t": "T", "n": "N"}
SOUNDS |= {vowel: vowel.upper() for vowel in "aiu"}


def said(word):
    """A language with a digraph, a letter of two phones, a soft c, and a stressed last vowel."""
    phones = " ".join(SOUNDS[part] for part in re.findall("|".join(SOUNDS), word))
    return (*phones.split()[:-1], phones[-1] + "1")


def made_up_words(onsets, vowels, count=700):
    draw = random.Random(0)
    syllables = ["".join(pair) for pair in product(onsets, vowels)]
    words = ("".join(draw.choices(syllables, k=draw.randint(2, 4))) for _ in range(count))
    return list(dict.fromkeys(words))


def lexicon_of(words, say):
    return {word: [Pronunciation(tuple(say(word)))] for word in words}


WORDS = made_up_words(["sh", *"xcstn"], "aiu")
NEW, KNOWN = WORDS[:40], WORDS[40:]


@pytest.fixture(scope="module")
def model():
    return train_g2p(lexicon_of(KNOWN, said))


def test_it_learns_a_regular_spelling_with_its_stress(model):
    assert model.pronounce(NEW) == {word: said(word) for word in NEW}
    assert model.error_rate < 0.05


def test_case_is_folded_and_strange_words_get_nothing(model):
    assert model.pronounce(["Shaxu", "taq", "", "ta" * 40, "\udc80"]) == {"Shaxu": said("shaxu")}
    assert model.pronounce([]) == {}


def test_the_search_finds_the_likeliest_graphones():
    draw = random.Random(1)
    noisy = lexicon_of(KNOWN, lambda word: [draw.choice([x] * 12 + ["Q"]) for x in said(word)])
    model = train_g2p(noisy)

    def likelihood(path):
        scores = np.empty(len(path) + 1, np.float32)
        score_text(model.states, model.start, np.array([*path, -1], np.int32), scores)
        return scores.sum()

    for word in ["shaci", "xunta", "tcsa", "ia"]:
        choices = [[n for n, (x, _) in enumerate(model.graphones) if x == y] for y in word[::-1]]
        best = max(product(*choices), key=likelihood)
        phones = [phone for n in best for phone in model.graphones[n][1]]
        assert model.pronounce([word]) == {word: tuple(phones[::-1])}


def test_letters_are_aligned_with_their_phones_and_abbreviations_left_out():
    entries = [("ax", ("A", "K", "S")), ("a", ("A",)), ("xa", ("K", "S", "A")), ("x", ("K", "S"))]
    aligned = align_entries([("a", tuple("EIGHT")), *entries * 3])
    assert aligned.graphones == [("a", ("A",)), ("x", ("K", "S"))]
    assert aligned.text.tolist() == [0, 1, 0, 1, 0, 1] * 3


def test_korean_syllables_that_were_never_seen():
    def jamo(word):
        return [unicodedata.name(x).split()[-1] for x in unicodedata.normalize("NFD", word)]

    words = [unicodedata.normalize("NFC", x) for x in made_up_words("ᄀᄂᄃᄅ", "ᅡᅩᅵ")]
    model = train_g2p(lexicon_of([word for word in words if "노" not in word], jamo))
    assert model.pronounce(["가노"]) == {"가노": tuple(jamo("가노"))}


def test_characters_of_several_phones():
    draw = random.Random(0)
    sounds = {chr(0x4E00 + n): draw.choices("bpmfaoeiun", k=draw.randint(2, 4)) for n in range(200)}

    def say(word):
        return tuple(phone for character in word for phone in sounds[character])

    words = ["".join(draw.choices(list(sounds), k=draw.randint(1, 3))) for _ in range(2000)]
    guesses = train_g2p(lexicon_of(words[30:], say)).pronounce(words[:30])
    assert guesses == {word: say(word) for word in words[:30]}


def test_a_transliteration_keeps_its_case():
    model = train_g2p(lexicon_of(made_up_words("tTsS", "aA"), list))
    assert model.pronounce(["TatAsAS"]) == {"TatAsAS": tuple("TatAsAS")}


@pytest.mark.parametrize(
    "lexicon",
    [
        {},
        lexicon_of(WORDS[:20], said),
        lexicon_of(WORDS, lambda word: [word]),
        lexicon_of(WORDS, lambda word: random.Random(word).choices("abcdefgh", k=5)),
    ],
)
def test_a_lexicon_that_is_too_small_or_unfit(lexicon):
    assert train_g2p(lexicon) is None


def test_saving_and_loading(model, tmp_path):
    model.save(tmp_path / "g2p")
    again = G2p.load(tmp_path / "g2p")
    assert (again.pronounce(NEW), again.error_rate) == (model.pronounce(NEW), model.error_rate)
    write_arrays(tmp_path / "g2p", {"word": np.zeros(1)})
    with pytest.raises(InputError, match="damaged"):
        G2p.load(tmp_path / "g2p")
