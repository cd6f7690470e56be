import numpy as np
import pytest

from asrkit.formats.files import read_json, write_json
from asrkit.graph.networks import word_choice
from asrkit.lm.kneser_ney import estimate_ngram
from asrkit.lm.ngram import ngram_network
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.evaluate import decide
from asrkit.pipeline.stages.options import DecideOptions
from asrkit.recognizer.decoder import Weights
from asrkit.recognizer.tuning import starting_weights, tune_weights
from asrkit.scoring.selection import choose, should_grow


def scored(errors, gaussians=1):
    wrong = (np.arange(200) < errors).astype(int).tolist()
    return {"utterance_errors": wrong, "gaussians": gaussians}


def stepwise(*errors):
    return [scored(count, 2**size) for size, count in enumerate(errors)]


def test_one_error_more_does_not_tell_against_a_larger_model_but_many_do():
    assert choose(stepwise(30, 10, 11), "last") == 2
    assert choose(stepwise(30, 10, 20), "last") == 1
    assert choose(stepwise(30, 10, 11, 10), "fewest") == 1


def decided(folder, rule, *wrong):
    """Each of `wrong` lists the utterances that a candidate gets wrong. Dev has one speaker."""
    paths = [folder / f"{index}.json" for index in range(len(wrong))]
    for index, (path, own) in enumerate(zip(paths, wrong, strict=True)):
        score = {"model": f"hmm{index}", "title": "", "gaussians": 2**index, "speakers": 1}
        score |= {"errors": len(own), "word_error_rate": len(own) / 2, "interval": [0, 100]}
        write_json(path, score | {"utterance_errors": [int(n in own) for n in range(200)]})
    outputs, settings = {"decision": folder / "decision.json"}, DecideOptions("size", rule)
    decide.run(Call("decide", "size", {"scores": paths}, outputs, settings, 1))
    return read_json(outputs["decision"])


def test_one_dev_speaker_does_not_excuse_twice_the_errors(tmp_path):
    decision = decided(tmp_path, "last", range(25), range(5, 56))
    assert decision["chosen"] == "hmm0"
    assert decision["reason"].endswith("hmm0 beats hmm1 (p < 0.001)")


def test_no_candidate_in_the_table_clearly_beats_the_winner(tmp_path):
    # The best errs elsewhere, so only the second is clearly better than the last.
    decision = decided(tmp_path, "last", range(100, 120), range(21), range(28))
    assert decision["chosen"] == "hmm1"
    assert decision["reason"].endswith("hmm1 beats hmm2 (p = 0.0156)")
    assert [each["p_value"] for each in decision["candidates"]] == [1, 1, 0.0156]


def test_the_reason_names_a_tie_and_a_defeat_by_another_than_the_winner(tmp_path):
    decision = decided(tmp_path, "last", range(20), range(23), range(27))
    assert (decision["chosen"], decision["candidates"][2]["p_value"]) == ("hmm1", 0.125)
    assert decision["reason"].endswith("hmm0 beats hmm2 (p = 0.0156)")
    assert decided(tmp_path, "fewest", range(9), range(9))["reason"].startswith("the first of")
    assert decided(tmp_path, "fewest", range(9), range(8))["reason"] == "the fewest errors on dev"


def test_growth_stops_when_errors_rise_or_the_data_has_no_room_for_more():
    assert should_grow(stepwise(30, 20, 21))
    assert not should_grow(stepwise(30, 20, 40))
    assert should_grow(stepwise(20, 25))  # p = 0.0625
    assert not should_grow(stepwise(20, 26))  # p = 0.031
    assert not should_grow(stepwise(20, 21, 21))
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
    bigram = ngram_network(estimate_ngram([words], words, 2), words)
    assert starting_weights(word_choice(words, repeated=False), None, None)[1] == []
    assert starting_weights(word_choice(words, repeated=True), None, None)[1] == [
        "insertion_penalty"
    ]
    start, free = starting_weights(bigram, -5.0, None)
    assert (start.insertion_penalty, free) == (-5.0, ["lm_weight"])
