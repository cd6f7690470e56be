"""Gaussians on demand and a matrix of their scores are the same to every search."""

import math

import numpy as np
import pytest
from factories import component_densities, random_models, sample

from asrkit.acoustic.model import AcousticModel
from asrkit.acoustic.prototypes import left_to_right
from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.features.frames import Frames
from asrkit.features.front_end import FrontEnd
from asrkit.features.settings import FeatureSettings
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.graph.networks import word_choice
from asrkit.kernels.scorer import matrix_scorer, score_matrix
from asrkit.recognizer.decoder import Decoder, DecodingNetwork, Weights
from asrkit.search.posteriors import compute_posteriors
from asrkit.search.viterbi import Viterbi

WORDS = {"A": ("a", "b"), "B": ("c",), "C": ("d", "e", "a")}
SAID = [["A", "B", "C", "A"], ["B"], ["C", "C", "B", "A", "B"]]


@pytest.fixture(scope="module")
def both():
    """A decoder, features, and the same utterances as scores with their scorer."""
    rng = np.random.default_rng(0)
    topologies = {unit: left_to_right(3) for unit in ["sil", "sp", *"abcde"]}
    models = random_models(rng, topologies, 5, rng.integers(1, 7, 21), spread=4)
    lexicon = {word: [Pronunciation(units)] for word, units in WORDS.items()}
    acoustic_model = AcousticModel(models, FrontEnd(FeatureSettings(), 16000), WordExpansion())
    decoder = Decoder(acoustic_model, DecodingNetwork(word_choice(list(WORDS), True), lexicon), 200)
    spoken = [[unit for word in words for unit in (*WORDS[word], "sp")] for words in SAID]
    features = Frames.join([sample(rng, models, ["sil", *units, "sil"]) for units in spoken])
    scores = Frames(score_matrix(decoder.gaussians, features.values), features.starts)
    return decoder, features, scores, matrix_scorer(models.state_count)


def test_the_matrix_holds_the_textbooks_log_likelihoods(both):
    decoder, features, scores, _ = both
    models = decoder.acoustic_model.models
    densities = component_densities(models, features.values)
    expected = np.log(np.add.reduceat(densities, models.state_start[:-1], axis=1))
    np.testing.assert_allclose(scores.values, expected, rtol=1e-5)


@pytest.mark.parametrize("confidences", [False, True])
def test_both_recognise_the_same_words_times_and_scores(both, confidences):
    decoder, features, scores, scorer = both
    heard = decoder.recognise(scores, Weights(), confidences, scorer)
    assert [path.transcript for path in heard] == SAID
    assert heard == decoder.recognise(features, Weights(), confidences)


def test_both_align_the_same_units(both):
    decoder, features, scores, scorer = both
    aligned = decoder.align(scores, SAID, with_units=True, scorer=scorer)
    assert all(aligned)
    assert aligned == decoder.align(features, SAID, with_units=True)


def test_both_give_the_same_posteriors(both):
    decoder, features, scores, scorer = both
    graph = decoder.expand(decoder.expand_words(SAID, None).without_olabels())
    one = compute_posteriors(graph, decoder.gaussians, features, [math.inf])
    other = compute_posteriors(graph, scorer, scores, [math.inf])
    assert other.weights.sum() == pytest.approx(len(scores.values), rel=1e-3)
    np.testing.assert_equal(vars(one), vars(other))


def test_scores_may_come_in_pieces(both):
    decoder, features, scores, scorer = both
    graph = decoder.search(Weights()).graph
    search = Viterbi(graph, scorer)
    search.begin(math.inf)
    for piece in np.array_split(scores.split()[0], 5):
        search.advance(piece)
    whole = Viterbi(graph, decoder.gaussians).best_path(features.split()[0], [math.inf])
    assert search.path().tolist() == whole.tolist() != []


def test_a_pdf_that_scores_minus_infinity_is_never_used(both):
    decoder, _, scores, scorer = both
    values = scores.values.copy()
    values[:, decoder.acoustic_model.models.hmm("c").states] = -np.inf
    heard = decoder.recognise(Frames(values, scores.starts), Weights(), scorer=scorer)
    assert {word.name for path in heard for word in path if word.output} == {"A", "C"}


def test_frames_or_pdfs_that_do_not_fit_are_refused(both):
    decoder, features, scores, scorer = both
    with pytest.raises(ValueError, match="frames of 5 values"):
        decoder.recognise(features, Weights(), scorer=scorer)
    with pytest.raises(ValueError, match="frames of 21 values"):
        decoder.align(scores, SAID)
    with pytest.raises(ValueError, match="pdfs beyond"):
        decoder.align(features, SAID, scorer=matrix_scorer(5))
