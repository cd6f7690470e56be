"""The lexical tree and its lattices against an exhaustive search of every sentence."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from factories import random_models, sample

from asrkit.acoustic.model import AcousticModel
from asrkit.acoustic.prototypes import left_to_right
from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.errors import InputError
from asrkit.features.frames import Frames
from asrkit.features.front_end import FrontEnd
from asrkit.features.settings import FeatureSettings
from asrkit.formats.arpa import NgramModel, Ngrams
from asrkit.formats.arrays import read_arrays, write_arrays
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.formats.htk.networks import read_network
from asrkit.graph.automata import WordAutomaton, automaton_network, network_automaton
from asrkit.kernels.scorer import matrix_scorer, score_matrix
from asrkit.lm.states import ngram_states
from asrkit.recognizer.decoder import Decoder
from asrkit.recognizer.decoding_network import (
    DecodingNetwork,
    load_decoding_network,
    save_decoding_network,
)
from asrkit.search.hypothesis import Weights
from asrkit.search.paths import read_path

SPOKEN = {"A": ["a"], "AB": ["a b"], "ABC": ["a b c", "c c"], "BA": ["b a"], "BAA": ["b a"]}
LEXICON = {
    word: [Pronunciation(tuple(units.split()), None, 1 / len(own)) for units in own]
    for word, own in SPOKEN.items()
}
WORDS, WEIGHTS, WIDE = tuple(SPOKEN), Weights(-0.7, 1.5), 1e4


def acoustic_model(rng, contexts, spread=1.0):
    """Contexts share their models at random, as they do under a tree."""
    names = ["sil", *"abc", *(f"m{number}" for number in range(7))]
    models = random_models(rng, dict.fromkeys(names, left_to_right(2)), spread=spread)
    sides = ["sil", *"abc"]
    tied = {
        f"{left}-{phone}^{place}+{right}": int(rng.integers(4, 11))
        for left, phone, place, right in itertools.product(sides, "abc", "BIES", sides)
    }
    expansion = WordExpansion(False, contexts, "sil", 0.4, True)
    models = replace(models, names=models.names | tied)
    return AcousticModel(models, FrontEnd(FeatureSettings(), 16000), expansion)


def random_ngrams(rng, order):
    """Any scores, so that backing off often beats an n-gram that is listed."""
    table = {(word,): rng.uniform(-1.5, 0.3, 2) for word in ("<s>", "</s>", *WORDS)}
    for size in range(2, order + 1):
        for history in [key for key in table if len(key) == size - 1 and key[-1] != "</s>"]:
            for word in ("</s>", *WORDS):
                if rng.random() < 0.45:
                    table[*history, word] = rng.uniform(-1.5, 0.3, 2)
    vocabulary, orders = ("<s>", "</s>", *WORDS), []
    for size in range(1, order + 1):
        keys = [key for key in table if len(key) == size]
        words = np.array([[vocabulary.index(word) for word in key] for key in keys])
        orders.append(Ngrams(words, *np.array([table[key] for key in keys]).T))

    def log10(key):
        if key in table:
            return table[key][0]
        return (table[key[:-1]][1] if key[:-1] in table else 0) + log10(key[1:])

    def log_probability(sentence):
        marked = ("<s>", *sentence, "</s>")
        keys = (marked[max(0, end - order) : end] for end in range(2, len(marked) + 1))
        return math.log(10) * sum(map(log10, keys))

    model = NgramModel(vocabulary, tuple(orders))
    return WordAutomaton(WORDS, *ngram_states(model, WORDS)), log_probability


def whole_score(path):
    """The words' scores lack that of leaving out a pause after the last."""
    return path.score + math.log(0.6) * bool(path[-1].output)


def acoustic_scores(decoder, features):
    """Of every sentence that has frames enough."""
    sentences = [
        words
        for length in range(len(features) // 2 + 1)
        for words in itertools.product(WORDS, repeat=length)
        if 2 * sum(min(len(word), 2) for word in words) <= len(features)
    ]
    paths = decoder.align(Frames.join([features] * len(sentences)), sentences)
    return {words: whole_score(path) for words, path in zip(sentences, paths, strict=True) if path}


@pytest.mark.parametrize("contexts", ["none", "across_words"])
@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_the_best_sentence_is_that_of_an_exhaustive_search(order, contexts):
    rng = np.random.default_rng(order)
    automaton, log_probability = random_ngrams(rng, order)
    decoder = Decoder(acoustic_model(rng, contexts), DecodingNetwork(automaton, LEXICON), WIDE)
    for _ in range(4):
        features = rng.normal(size=(15, 3)).astype(np.float32)
        acoustic = acoustic_scores(decoder, features)
        totals = {
            words: score + 1.5 * log_probability(words) - 0.7 * len(words)
            for words, score in acoustic.items()
        }
        search = decoder.new_search(WEIGHTS)
        search.begin(WIDE)
        search.advance(features)
        ends = search.backpointers[search.backpointers["place"] == search.graph.ends[0, 1]]
        lattice = search.lattice(beam=12)
        found = [
            (lattice.hypothesis(p), lattice.arcs[p])
            for p in itertools.islice(lattice.sentences(), 50)
        ]
        best = max(totals.values())
        assert ends["score"][ends["time"] == 15].max() == pytest.approx(best, abs=1e-3)
        assert lattice.best().score == found[0][0].score == pytest.approx(best, abs=1e-3)

        scores = [heard.score for heard, _ in found]
        assert len({tuple(heard.printed) for heard, _ in found}) == len(found) > 1
        assert (np.diff(scores) < 2e-3).all()
        for heard, arcs in found:
            words = tuple(heard.printed)
            assert arcs["language"].sum() == pytest.approx(log_probability(words), abs=1e-3)
            assert arcs["acoustic"].sum() <= acoustic[words] + 1e-3


@pytest.mark.parametrize("contexts", ["none", "across_words"])
def test_a_grammar_gives_the_same_through_the_tree(tmp_path, contexts):
    rng = np.random.default_rng(0)
    (tmp_path / "g").write_text("( ( A AB | A BA [ ABC ] ) { A | ABC BAA } )")
    network = DecodingNetwork(read_network(tmp_path / "g"), LEXICON)
    decoder = Decoder(acoustic_model(rng, contexts), network, WIDE)
    frames = Frames.join([rng.normal(size=(n, 3)).astype(np.float32) for n in (3, 9, 20, 31)])
    short, *paths = decoder.recognise(frames, WEIGHTS, sentences=1)
    assert (short, short.lattice) == ((), None)
    for path in paths:
        again = path.lattice.best()
        assert again.score == pytest.approx(whole_score(path), abs=1e-3)
        assert [(w.name, w.end) for w in again.spoken] == [(w.name, w.end) for w in path.spoken]


@pytest.fixture(scope="module")
def long_one():
    rng = np.random.default_rng(1)
    model, (automaton, _) = acoustic_model(rng, "none", spread=2.5), random_ngrams(rng, 3)
    said = rng.choice(["A", "AB", "ABC", "BA"], 300)
    features = sample(rng, model.models, [u for word in said for u in LEXICON[word][0].units])
    decoder = Decoder(model, DecodingNetwork(automaton, LEXICON), 30)
    return decoder, features, decoder.recognise(Frames.join([features]), WEIGHTS, True)[0]


def test_scores_in_a_matrix_give_the_same(long_one):
    decoder, features, heard = long_one
    scores = Frames.join([score_matrix(decoder.gaussians, features)])
    scorer = matrix_scorer(scores.values.shape[1])
    assert decoder.recognise(scores, WEIGHTS, True, scorer) == [heard]
    confidences = [word.confidence for word in heard.spoken]
    assert 0 < min(confidences) < 0.5 < max(confidences) <= 1


def test_a_stream_in_little_memory_ends_in_the_same_lattice(long_one):
    decoder, features, heard = long_one
    search = decoder.new_search(WEIGHTS)
    search.begin(decoder.beam_for(WEIGHTS))
    for chunk in np.array_split(features, 40):
        search._collect()
        search.advance(chunk)
    so_far = read_path(search.graph, search.path(finished=False)).spoken
    assert [(w.start, w.end) for w in so_far[:200]] == [
        (w.start, w.end) for w in heard.spoken[:200]
    ]
    assert search.lattice().best(True) == heard


def test_a_search_within_a_lattice_keeps_to_its_words(long_one):
    decoder, features, heard = long_one
    again = decoder.recognise(Frames.join([features]), WEIGHTS, within=[heard.lattice])[0]
    assert again.score == pytest.approx(heard.score, abs=0.01)
    first = decoder.recognise(Frames.join([features[:6]]), WEIGHTS)[0].lattice.pruned(0.001)
    confined = decoder.recognise(Frames.join([features[:60]]), WEIGHTS, within=[first])[0]
    assert set(confined.printed) <= set(first.best().printed)


def test_other_weights_need_no_search(long_one):
    decoder, features, _ = long_one
    frames, other = Frames.join([features[:80]]), Weights(-2.0, 2.0)
    lattice = decoder.recognise(frames, WEIGHTS)[0].lattice
    searched = decoder.recognise(frames, other)[0]
    assert lattice.reweighted(other).best().score == pytest.approx(searched.score, abs=0.01)
    assert searched.score < lattice.best().score - 1


def test_another_sentence_can_be_put_first(long_one):
    decoder, features, _ = long_one
    lattice = decoder.recognise(Frames.join([features[:80]]), WEIGHTS)[0].lattice

    def first(own, count):
        return [own.hypothesis(path).printed for path in itertools.islice(own.sentences(), count)]

    language, best = decoder.decoding_network.network, lattice.best()
    assert lattice.led_by(best, language) is lattice
    one, two, three = first(lattice, 3)
    third = lattice.hypothesis(path := [*itertools.islice(lattice.sentences(), 3)][-1])
    led = lattice.led_by(third, language)
    assert first(led, 3) == [three, one, two]
    assert led.best().printed == three
    own = led.arcs[next(led.sentences())]["language"]
    assert own.sum() == pytest.approx(lattice.arcs[path]["language"].sum(), abs=1e-4)
    (absent,) = decoder.align(Frames.join([features[:80]]), [["BA"] * 3])
    assert first(lattice.led_by(absent, language), 2) == [["BA"] * 3, one]


def test_the_beam_narrows_to_bound_the_live_paths(long_one):
    decoder, features, _ = long_one

    def noted(most):
        search = decoder.new_search(WEIGHTS)
        search.listen_for(*decoder.lattice_decoder._language, WEIGHTS, most)
        search.begin(100)
        search.advance(features[:200])
        return len(search.backpointers)

    assert noted(5) < noted(1000) / 2


def test_a_click_does_not_end_the_path_with_the_best_score(long_one):
    """Some path far behind fits a click better, and so has much the better outlook."""
    decoder, features, _ = long_one
    scores = score_matrix(decoder.gaussians, features[:130])
    search = decoder.new_search(WEIGHTS)
    search.use(matrix_scorer(scores.shape[1]))
    for at in range(100, 130):
        clicked = scores[: at + 1].copy()
        clicked[at] = np.where(scores[at] > scores[at].min(), -8, 0)
        search.begin(16)
        search.advance(clicked)
        assert len(search.path(finished=False)) > 1


def test_an_ngram_as_a_network_scores_no_sentence_lower(long_one):
    decoder, features, _ = long_one
    network = automaton_network(decoder.decoding_network.network)
    frames = Frames.join([features[:80]])
    spelt_out = Decoder(decoder.acoustic_model, DecodingNetwork(network, LEXICON), WIDE)
    walked = DecodingNetwork(network_automaton(network), LEXICON)
    search = spelt_out.new_search(WEIGHTS)
    score = search.best_path(frames.values, [WIDE])["score"][-1]
    again = Decoder(decoder.acoustic_model, walked, 60).recognise(frames, WEIGHTS)[0]
    assert again.score == pytest.approx(score, abs=0.01)
    assert score >= decoder.recognise(frames, WEIGHTS)[0].score - 0.01


def test_the_tree_is_saved_with_the_network_and_damage_is_refused(long_one, tmp_path, monkeypatch):
    decoder, features, heard = long_one
    save_decoding_network(path := tmp_path / "task.npz", decoder.decoding_network)
    monkeypatch.delattr("asrkit.recognizer.decoder.tree_graph")
    loaded = Decoder(decoder.acoustic_model, load_decoding_network(path), decoder.beam)
    assert loaded.recognise(Frames.join([features]), WEIGHTS, True) == [heard]
    arrays = read_arrays(path)
    for name in [name for name, array in arrays.items() if array.dtype.kind == "i"]:
        write_arrays(path, arrays | {name: arrays[name] + 1000})
        with pytest.raises(InputError, match="damaged"):
            load_decoding_network(path)
