"""Forward-backward and Viterbi against the enumeration of every path of tiny models."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from factories import component_densities, random_models, random_topology, sample

from asrkit.acoustic.gmm.packing import pack_gaussians
from asrkit.acoustic.prototypes import left_to_right
from asrkit.errors import InputError
from asrkit.features.frames import Frames
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.graph.networks import expand_transcripts, word_choice
from asrkit.graph.states import Scales, Topologies, expand
from asrkit.graph.units import Pause, expand_words, unit_sequences
from asrkit.search import posteriors, viterbi
from asrkit.search.paths import read_levels, read_path, read_paths, with_unit_olabels
from asrkit.search.posteriors import TOO_SHORT
from asrkit.search.viterbi import Viterbi
from asrkit.training.statistics import Accumulator, add_up
from asrkit.training.update import UpdateOptions, update_models

EXACT = [math.inf]


def all_paths(models, units, densities, time=0, at=0):
    """Yield (probability, states by frame, transitions taken) for every path."""
    if not units:
        if time == len(densities):
            yield 1.0, [], []
        return
    hmm = models.hmm(units[0])
    matrix = models.transitions[hmm.transitions]
    for to in np.flatnonzero(matrix[at]):
        taken = [(hmm.transitions, at, to)]
        if to == len(matrix) - 1:
            for p, states, rest in all_paths(models, units[1:], densities, time):
                yield p * matrix[at, to], states, taken + rest
        elif time < len(densities):
            state = hmm.states[to - 1]
            emitted = densities[time, models.component_state == state].sum()
            for p, states, rest in all_paths(models, units, densities, time + 1, to):
                yield p * matrix[at, to] * emitted, [state, *states], taken + rest


def tiny_models(rng):
    topologies = {
        "a": random_topology(rng, 2),
        "b": left_to_right(2),
        "t": random_topology(rng, 1, True),
    }
    return random_models(rng, topologies, components=[1, 2, 5, 4, 3])


def gather(models, transcripts, utterances, beams=EXACT):
    accumulator, frames = Accumulator(models), Frames.join(utterances)
    graph, found = accumulator.posteriors(unit_sequences(transcripts), frames, beams)
    return accumulator.statistics(graph, found, frames), found


def test_one_state_by_hand():
    models = random_models(np.random.default_rng(0), {"a": left_to_right(1)}, dimensions=1)
    matrix = np.array([[0, 1, 0], [0, 0.75, 0.25], [0, 0, 0]])
    models = replace(
        models, means=np.zeros((1, 1)), variances=np.ones((1, 1)), transitions=(matrix,)
    )
    statistics, _ = gather(models, [["a"]], [np.array([[1.0], [3.0]])])
    expected = math.log(0.75 * 0.25) - math.log(2 * math.pi) - (1 + 9) / 2
    assert statistics.totals == pytest.approx([expected, 2, 1])
    new = update_models(models, statistics, UpdateOptions()).models
    assert (new.means[0, 0], new.variances[0, 0], new.transitions[0][1, 1]) == pytest.approx(
        (2, 1, 0.5)
    )


@pytest.mark.parametrize("seed", range(6))
def test_statistics_equal_the_sum_over_all_paths(seed):
    rng = np.random.default_rng(seed)
    models = tiny_models(rng)
    units = [["a", "t", "b"], ["t", "t", "a", "b", "t"], ["b", "a", "a"]][seed % 3]
    features = rng.normal(size=(7, 3)).astype(np.float32)
    densities = component_densities(models, features)
    paths = list(all_paths(models, units, densities))
    total = sum(p for p, _, _ in paths)
    occupancy, moves = (
        np.zeros((7, models.state_count)),
        [np.zeros_like(m) for m in models.transitions],
    )
    for p, states, taken in paths:
        occupancy[range(7), states] += p / total
        for matrix, source, target in taken:
            moves[matrix][source, target] += p / total
    state = models.component_state
    shares = (
        occupancy[:, state]
        * densities
        / np.add.reduceat(densities, models.state_start[:-1], 1)[:, state]
    )

    statistics, _ = gather(models, [units], [features])
    assert statistics.totals[0] == pytest.approx(math.log(total), abs=1e-4)
    np.testing.assert_allclose(statistics.counts, shares.sum(axis=0), atol=2e-4)
    np.testing.assert_allclose(statistics.sums, shares.T @ features, atol=2e-4)
    np.testing.assert_allclose(statistics.squares, shares.T @ features**2, atol=4e-4)
    updated = update_models(models, statistics, UpdateOptions()).models
    for new, counted in zip(updated.transitions, moves, strict=True):
        for row in np.flatnonzero(counted.sum(axis=1) > 0.05):
            np.testing.assert_allclose(new[row], counted[row] / counted[row].sum(), atol=2e-4)


@pytest.mark.parametrize("seed", range(4))
def test_arcs_round_junctions_count_as_those_through_them(seed):
    """Marks keep the non-emitting states. There are several blocks, with choices and pauses."""
    rng = np.random.default_rng(seed)
    models = tiny_models(rng)
    lexicon = {
        "A": [Pronunciation(("a", "t"), None, 0.3), Pronunciation(("t", "b", "a"), None, 0.7)],
        "B": [Pronunciation(("b", "t", "t"))],
    }
    units = expand_transcripts([rng.choice(["A", "B"], 12).tolist()], lexicon, Pause("a", 0.4))
    frames = Frames.join([rng.normal(size=(90, 3))])
    graphs = [expand(each, Topologies(models)) for each in (units, units.without_olabels())]
    through, bypassed = (
        posteriors.compute_posteriors(graph, pack_gaussians(models), frames, EXACT)
        for graph in graphs
    )
    assert len(graphs[1].layout.forward.link_target) < len(graphs[0].layout.forward.link_target)
    assert bypassed.log_likelihoods == pytest.approx(through.log_likelihoods, abs=1e-3)
    assert bypassed.weights.sum() == pytest.approx(90, rel=1e-3)
    new, old = (
        update_models(models, Accumulator(models).statistics(graph, found, frames), UpdateOptions())
        for graph, found in zip(graphs, (through, bypassed), strict=True)
    )
    np.testing.assert_allclose(new.models.means, old.models.means, atol=1e-3)
    for one, other in zip(new.models.transitions, old.models.transitions, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3)


def test_the_words_of_a_loop_share_one_pause():
    lexicon = {word: [Pronunciation((word,))] for word in "abc"}
    units = expand_words(word_choice("abc", repeated=True), lexicon, Pause("sp"))
    assert np.count_nonzero(units.unit == units.units.index("sp")) == 1


@pytest.mark.parametrize("seed", range(6))
def test_viterbi_finds_the_best_of_all_paths_of_all_sentences(seed):
    rng = np.random.default_rng(seed)
    models, penalty = tiny_models(rng), 1.5
    lexicon = {
        "A": [Pronunciation(("a", "t")), Pronunciation(("b", "a"))],
        "B": [Pronunciation(("b",))],
    }
    features = rng.normal(size=(4, 3)).astype(np.float32)
    densities = component_densities(models, features)
    spellings = [(word, p.units) for word in lexicon for p in lexicon[word]]
    score, words, states = max(
        (math.log(p) + penalty * length, [word for word, _ in sentence], states)
        for length in range(1, 5)
        for sentence in itertools.product(spellings, repeat=length)
        for p, states, _ in all_paths(
            models, [u for _, units in sentence for u in units], densities
        )
    )
    units = with_unit_olabels(expand_words(word_choice(["A", "B"], repeated=True), lexicon))
    graph = expand(units, Topologies(models), Scales(word_penalty=penalty))
    paths = Viterbi(graph, pack_gaussians(models), True).best_paths(Frames.join([features]), EXACT)
    found = read_path(graph, paths.backpointers)
    assert [word.name for word in found] == words
    assert sum(word.score for word in found) == pytest.approx(score, abs=1e-4)
    _, said, visits = read_levels(graph, paths)
    owners = said.item.repeat(np.diff(visits.bounds))
    assert states == [
        models.hmm(units.units[unit]).states[number - 2]
        for unit, number, start, end in zip(owners, *visits[:3], strict=True)
        for _ in range(start, end)
    ]


@pytest.fixture(scope="module")
def spoken():
    rng = np.random.default_rng(1)
    models = random_models(rng, {unit: left_to_right(3) for unit in "abc"}, dimensions=5, spread=3)
    transcripts = [list(rng.choice(list("abc"), 8)) for _ in range(120)]
    return models, transcripts, [sample(rng, models, units) for units in transcripts]


def test_likelihood_never_falls_and_the_true_parameters_are_found(spoken):
    truth, transcripts, utterances = spoken
    models = replace(
        truth, means=np.zeros_like(truth.means), variances=np.full_like(truth.variances, 9)
    )
    likelihoods = []
    for _ in range(14):
        statistics, _ = gather(models, transcripts, utterances)
        likelihoods.append(statistics.log_likelihood_per_frame)
        models = update_models(models, statistics, UpdateOptions()).models
    assert np.all(np.diff(likelihoods) > -1e-6)
    np.testing.assert_allclose(models.means, truth.means, atol=0.2)
    np.testing.assert_allclose(models.variances, truth.variances, rtol=0.2)
    np.testing.assert_allclose(models.transitions, truth.transitions, atol=0.06)


def test_statistics_add(spoken):
    models, transcripts, utterances = spoken
    whole, _ = gather(models, transcripts, utterances)
    parts = add_up(gather(models, transcripts[i::3], utterances[i::3])[0] for i in range(3))
    for name, array in whole.arrays().items():
        np.testing.assert_allclose(getattr(parts, name), array, rtol=1e-5, atol=1e-3)


def test_a_short_utterance_is_skipped_with_its_reason_and_states_without_data_stay(spoken):
    models, _, utterances = spoken
    statistics, found = gather(
        models, [["a"], ["b"], ["b"]], [utterances[0], utterances[0][:2], utterances[0][:0]]
    )
    assert found.skipped == {1: TOO_SHORT, 2: TOO_SHORT}
    assert statistics.utterances == 1
    updated = update_models(models, statistics, UpdateOptions()).models
    np.testing.assert_array_equal(updated.means[3:], models.means[3:])
    np.testing.assert_array_equal(updated.transitions[1], models.transitions[1])


def test_an_utterance_that_falls_out_of_the_beam_is_retried(spoken):
    models, transcripts, utterances = spoken
    wrong = [transcripts[0] + ["a", "b", "c"]]
    assert gather(models, wrong, utterances[:1], [1.0])[1].skipped
    assert not gather(models, wrong, utterances[:1], [1.0, math.inf])[1].skipped


def test_a_trellis_too_large_for_memory_is_held_to_a_band(spoken, monkeypatch):
    models, transcripts, utterances = spoken
    long = [list(itertools.chain(*transcripts[:40]))], [np.concatenate(utterances[:40])]
    exact, _ = gather(models, *long)
    monkeypatch.setattr(posteriors, "MAX_TRELLIS_BLOCKS", 16 * exact.frames)
    assert gather(models, *long)[0].totals == pytest.approx(exact.totals)


def test_a_long_search_in_pieces_with_little_room_gives_the_same_path(spoken, monkeypatch):
    models, transcripts, utterances = spoken
    lexicon = {unit: [Pronunciation((unit,))] for unit in "abc"}
    graph = expand(expand_words(word_choice("abc", repeated=True), lexicon), Topologies(models))
    features = np.concatenate(utterances[:20])
    whole = Viterbi(graph, pack_gaussians(models)).best_path(features, EXACT)
    monkeypatch.setattr(viterbi, "BACKPOINTERS_BEFORE_COLLECTING", 8)
    search = Viterbi(graph, pack_gaussians(models))
    search.begin(math.inf)
    for piece in np.array_split(features, 37):
        search.advance(piece)
    assert read_path(graph, search.path()) == read_path(graph, whole)
    assert [word.name for word in read_path(graph, whole)] == list(
        itertools.chain(*transcripts[:20])
    )


@pytest.mark.parametrize("limit", [None, "LONG_FRAMES", "BACKPOINTERS_BEFORE_COLLECTING"])
def test_utterances_searched_together_get_the_paths_that_they_get_alone(spoken, monkeypatch, limit):
    """Some fit no path, some need the wider beam, and with a limit some are left to `best_path`."""
    models, transcripts, utterances = spoken
    said, heard, beams = transcripts[:9], utterances[:9], [1.0, math.inf]
    said[3], heard[0], heard[8] = [*said[3], "a", "b", "c"], heard[0][:2], heard[8][:0]
    lexicon = {unit: [Pronunciation((unit,))] for unit in "abc"}
    graph = expand(with_unit_olabels(expand_transcripts(said, lexicon)), Topologies(models))
    search = Viterbi(graph, pack_gaussians(models))
    assert not len(search.best_path(heard[3], beams[:1], 3))
    alone = [read_path(graph, search.best_path(x, beams, row)) for row, x in enumerate(heard)]
    assert [path.transcript for path in alone] == [[], *said[1:8], []]
    if limit:
        monkeypatch.setattr(viterbi, limit, len(heard[1]))
    paths = Viterbi(graph, pack_gaussians(models)).best_paths(Frames.join(heard), beams)
    assert read_paths(graph, paths) == alone


def test_a_loop_that_takes_no_time_and_a_unit_without_a_model_are_named():
    models = tiny_models(np.random.default_rng(0))
    with pytest.raises(InputError, match="passed in no time"):
        expand(
            expand_words(word_choice(["T"], True), {"T": [Pronunciation(("t",))]}),
            Topologies(models),
        )
    with pytest.raises(InputError, match="no model named x"):
        expand(expand_transcripts([["X"]], {"X": [Pronunciation(("x",))]}), Topologies(models))
