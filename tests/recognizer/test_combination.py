"""Two systems that listen together, on data sampled from known models."""

import math
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from factories import random_models

from asrkit.acoustic.model import AcousticModel
from asrkit.acoustic.prototypes import left_to_right
from asrkit.acoustic.transitions import with_costly_skips
from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.features.frames import Batch, Frames
from asrkit.features.front_end import FrontEnd
from asrkit.features.settings import FeatureSettings
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.formats.htk.grammar import read_grammar
from asrkit.graph.networks import word_choice
from asrkit.graph.sentences import NetworkChooser
from asrkit.lm.kneser_ney import estimate_ngram
from asrkit.lm.ngram import ngram_network
from asrkit.recognizer import recognizer
from asrkit.recognizer.decoder import DecodingNetwork, Weights
from asrkit.recognizer.recognizer import Member, Recognizer

PLACES = {"sil": -20.0, "a": 0.0, "b": 10.0, "c": 20.0, "d": 30.0}
LEXICON = {word: [Pronunciation((word,))] for word in "abcd"}


def member(states=3, **places):
    """Each word is a level of one feature. `None` leaves a word out."""
    places = {word: at for word, at in (PLACES | places).items() if at is not None}
    models = random_models(
        np.random.default_rng(0), dict.fromkeys(places, left_to_right(states)), 1
    )
    means = np.repeat([*places.values()], states)[:, None]
    models = replace(models, means=means, variances=np.ones_like(means))
    expansion = WordExpansion(True, pause="sil", pause_probability=0.5, optional_boundary=True)
    return Member(AcousticModel(models, FrontEnd(FeatureSettings(), 8000), expansion), Weights(-20))


def heard(members, levels, network=None, frames=10):
    decoding_network = DecodingNetwork(network or word_choice([*LEXICON], repeated=True), LEXICON)
    batch = Batch.of(Frames.join([np.repeat(levels, frames)[:, None]]), [None])
    return Recognizer(tuple(members), decoding_network, 200).recognise(batch, confidences=True)[0]


def test_at_each_place_the_surer_system_wins():
    levels = [4.9, -20, 10, -20, 24]
    main, secondary = member(), member(a=-2.0, c=18.9, d=28.9)
    assert heard([main], levels).printed == ["a", "b", "c"]
    assert heard([secondary], levels).printed == ["b", "b", "d"]
    words = heard([main, secondary], levels).spoken
    assert [(w.output, w.start, w.end) for w in words] == [
        ("b", 0, 10),
        ("b", 20, 30),
        ("c", 40, 50),
    ]
    assert words[1].confidence > 0.9
    assert max(words[0].confidence, words[2].confidence) <= 0.5


def test_the_choice_stays_within_the_grammar(tmp_path):
    (tmp_path / "grammar").write_text("( a b c | b b d )")
    network, members = (
        read_grammar(tmp_path / "grammar"),
        [member(), member(a=-2.0, c=18.9, d=28.9)],
    )
    assert heard(members, [4.9, -20, 10, -20, 24], network).printed == ["a", "b", "c"]


def test_a_secondary_system_has_no_say_on_a_word_that_it_lacks():
    words = heard([member(), member(c=None)], [0, -20, 20]).spoken
    assert [word.output for word in words] == ["a", "c"]
    assert words[1].confidence > 0.9


def test_a_speakers_own_way_with_a_word_is_learnt_from_the_other_takes(monkeypatch):
    """No one transform can move `b` alone, some takes of which sound more like `c`."""
    said = [*"abcd"] * 30
    levels = np.array([PLACES[word] for word in said])
    levels[1::4] = np.linspace(13, 16.5, 30)
    noise = np.random.default_rng(0).normal(size=(len(said), 30, 1))
    batch = Batch.of(Frames.join(levels[:, None, None] + noise), ["anna"] * len(said))
    one = member()
    decoding_network = DecodingNetwork(word_choice([*LEXICON], repeated=False), LEXICON)
    decoding = Recognizer((one._replace(adapted=one.independent),), decoding_network, 2000)

    def errors():
        paths = decoding.recognise(batch)
        return sum(path.printed != [word] for word, path in zip(said, paths, strict=True))

    assert errors() == 0
    monkeypatch.setattr(recognizer, "LEAST_FRAMES_FOR_MEANS", math.inf)
    assert errors() > 0


def test_a_word_shorter_than_its_model_needs_skips():
    slow = member(states=12)
    assert heard([slow], [10], frames=8) == ()
    models = with_costly_skips(slow.independent.models, 7, 3e-7)
    fast = slow._replace(independent=replace(slow.independent, models=models))
    assert heard([fast], [10], frames=8).printed == ["b"]


@pytest.mark.parametrize("seed", range(5))
def test_the_chooser_finds_the_best_of_all_sentences(seed):
    rng, words = np.random.default_rng(seed), [*"abcd"]
    model = estimate_ngram(rng.choice(words, (8, 4)).tolist(), words, 2)
    logs = {
        tuple(key): p
        for order in model.orders
        for key, p in zip(order.words.tolist(), order.log10_probability, strict=True)
    }
    backoff, number = model.orders[0].log10_backoff, model.vocabulary.index
    places = [
        [(rng.choice(words, rng.integers(3)).tolist(), rng.normal()) for _ in range(2)]
        for _ in range(5)
    ]

    def total(choices):
        options = [place[choice] for place, choice in zip(places, choices, strict=True)]
        said = [number(word) for word in ["<s>", *(w for own, _ in options for w in own), "</s>"]]
        language = sum(logs.get((a, b), backoff[a] + logs[b,]) for a, b in pairwise(said))
        return 2 * math.log(10) * language + sum(score for _, score in options)

    chosen = NetworkChooser(ngram_network(model, words), ()).choose(places, lm_weight=2)
    assert total(chosen) == pytest.approx(max(map(total, product((0, 1), repeat=5))))
