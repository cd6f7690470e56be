from dataclasses import replace
from itertools import product

import pytest

import asrkit
from asrkit.corpus.roles import GARBAGE
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.g2p import cache
from asrkit.recognizer.vocabulary import Vocabulary

SYLLABLES = [a + b for a in "blnsw" for b in "aiu"]


@pytest.fixture(scope="module")
def model(phone_model):
    return asrkit.load_model(phone_model).engine.recognizer.acoustic_model


def test_a_finished_model_guesses_and_a_correction_wins(model, tmp_path, monkeypatch):
    monkeypatch.setattr(cache.platformdirs, "user_cache_dir", lambda _: tmp_path)
    words = [a + b for a, b in product(SYLLABLES, SYLLABLES)]
    lexicon = tmp_path / "lexicon.txt"
    lexicon.write_text("".join(f"{word} {' '.join(word)}\n" for word in words) + "fa f a\n")
    text = [["Baba,", "Wasabi", "fa", "λ"]]

    vocabulary = Vocabulary({}, lexicon, None, model)
    assert [word for _, word in vocabulary.read(model, text)[0]] == [
        "baba",
        "wasabi",
        GARBAGE,  # its first phone was never trained
        GARBAGE,
    ]
    guesses, lost = vocabulary.stand_ins(model, text)
    assert (guesses, list(lost)) == ({"Wasabi": [Pronunciation((*"wasabi",))]}, ["fa", "λ"])

    given = {"WASABI": [Pronunciation(("w", "u"))]}
    vocabulary = Vocabulary({}, lexicon, given, model)
    assert vocabulary.look_up(["Wasabi"]) == {"Wasabi": given["WASABI"]}
    assert not vocabulary.stand_ins(model, text)[0]


def test_a_model_of_letters_spells_new_words(model):
    of_letters = replace(model, expansion=replace(model.expansion, letters=True))
    found = Vocabulary({}, None, None, of_letters).look_up(["Bus-Lina", "λόγος"])
    assert found == {"Bus-Lina": [Pronunciation((*"buslina",))]}
