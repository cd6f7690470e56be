import numpy as np
import pytest

from asrkit.decoding.decoder import Weights
from asrkit.decoding.tuning import starting_weights, tune_weights
from asrkit.graphs.networks import word_choice
from asrkit.graphs.ngram import estimate_bigram, ngram_network
from asrkit.scoring.selection import choose, should_grow


def scored(errors, gaussians=1):
    wrong = (np.arange(200) < errors).astype(int).tolist()
    return {"utterance_errors": wrong, "speakers": 0, "gaussians": gaussians}


def ladder(*errors):
    return [scored(count, 2**size) for size, count in enumerate(errors)]


def test_one_error_more_does_not_tell_against_a_larger_model_but_many_do():
    assert choose(ladder(30, 10, 11), "last") == 2
    assert choose(ladder(30, 10, 20), "last") == 1
    assert choose(ladder(30, 10, 11, 10), "fewest") == 1


def test_growth_stops_when_errors_rise_or_the_data_has_no_room_for_more():
    assert should_grow(ladder(30, 20, 21))
    assert not should_grow(ladder(30, 20, 40))
    assert not should_grow(ladder(20, 21, 21))
    assert not should_grow([scored(30, 100), scored(20, 102)])


@pytest.mark.parametrize("best", [20, -40, -130])
def test_the_penalty_with_the_fewest_errors_is_found(best):
    def errors(weights):
        return round(abs(weights.insertion_penalty - best))

    assert tune_weights(errors, Weights(-60), ["insertion_penalty"]) == Weights(best)


def test_of_many_penalties_without_errors_one_from_the_middle_is_taken():
    def errors(weights):
        return 0 if -100 <= weights.insertion_penalty <= -20 else 9

    assert tune_weights(errors, Weights(-20), ["insertion_penalty"]) == Weights(-60)


@pytest.mark.parametrize(("gain", "expected"), [(1, 16), (10, 8)])
def test_two_weights_leave_their_start_only_for_a_clear_gain(gain, expected):
    def errors(weights):
        return 60 - gain * {12: 1, 8: 2}.get(weights.lm_weight, 0)

    tuned = tune_weights(errors, Weights(-40, 16), ["lm_weight", "insertion_penalty"])
    assert tuned == Weights(-40, expected)


def test_only_weights_that_matter_and_were_not_given_are_tuned():
    words = ["a", "b"]
    bigram = ngram_network(estimate_bigram([words], words), words)
    assert starting_weights(word_choice(words, repeated=False), None, None)[1] == []
    assert starting_weights(word_choice(words, repeated=True), None, None)[1] == [
        "insertion_penalty"
    ]
    start, free = starting_weights(bigram, -5.0, None)
    assert (start.insertion_penalty, free) == (-5.0, ["lm_weight"])
