"""A model of its own for each word that an acoustic model has no units for."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from asrkit.acoustic.encoder.head import EncoderFrontEnd
from asrkit.acoustic.model import AcousticModel
from asrkit.acoustic.parts import add_estimated_gaussians, add_states
from asrkit.errors import Problem, raise_problems
from asrkit.formats.model_set import Hmm, ModelSet
from asrkit.recognizer.teaching.takes import Alignment, Takes, speech_states
from asrkit.training.head import UNALIGNED, softmax
from asrkit.training.resizing import state_moments

FRAMES_PER_STATE = 3.0
FEWEST_STATES, MOST_STATES = 3, 60
ROUNDS = 4
# A state has a Gaussian of its own, and copies of old ones that move part of the way to its mean.
OWN_WEIGHT, SHIFT = 0.2, 0.5
BORROWED = 1.5  # times the Gaussians of an old state; with more it would take other words too
_SCORE_SCALE, _LEAST_WEIGHT, _MOST_FRAMES = 0.3, 1e-4, 500
Spans = dict[str, list[tuple[int, int]]]


def with_new_words(acoustic_model: AcousticModel, takes: Takes, words: set[str]) -> AcousticModel:
    """Garbage finds the words in the takes. It cannot part neighbours, which need two tries."""
    has_neighbours = any(
        words.issuperset(pair) for said in takes.transcripts for pair in pairwise(said)
    )
    taught = acoustic_model
    for _ in range(1 + has_neighbours):
        taught = _from_spans(acoustic_model, takes, _spans(taught, takes, words))
    return taught


def _from_spans(acoustic_model: AcousticModel, takes: Takes, found: Spans) -> AcousticModel:
    """The states of each word start out evenly spread over its examples."""
    old = acoustic_model.models
    pdfs, states = np.full(len(takes.frames.values), UNALIGNED), {}
    first = old.state_count
    for word, spans in sorted(found.items()):
        lengths = [end - start for start, end in spans]
        count = int(np.clip(np.median(lengths) / FRAMES_PER_STATE, FEWEST_STATES, MOST_STATES))
        count = min(count, max(lengths))
        for start, end in spans:
            pdfs[start:end] = first + np.arange(end - start) * count // (end - start)
        unit = word if acoustic_model.expansion.whole_words else takes.lexicon[word][0].units[0]
        states[unit] = range(first, first := first + count)
    taught = acoustic_model
    for done in range(ROUNDS):
        if done:
            pdfs = Alignment(taught, takes).pdfs()
            if not np.isin(range(old.state_count, first), pdfs).all():
                break  # a state would have nothing to be estimated from
        models = old
        for unit, own in states.items():
            frames = [takes.frames.values[pdfs == pdf].astype(np.float64) for pdf in own]
            models = _with_unit(acoustic_model, models, unit, frames)
        taught = replace(acoustic_model, models=models)
    return taught


def _spans(acoustic_model: AcousticModel, takes: Takes, words: set[str]) -> Spans:
    """The frames of each example of each word."""
    spans = defaultdict(list)
    paths = Alignment(acoustic_model, takes).words()
    for offset, path in zip(takes.frames.starts.tolist(), paths, strict=False):
        for is_new, run in groupby(path, lambda span: span.name in words):
            own = list(run)
            # Garbage cannot tell where one word ends and the next starts.
            edges = np.linspace(own[0].start, own[-1].end, len(own) + 1).astype(int) + offset
            for span, (start, end) in zip(own if is_new else (), pairwise(edges), strict=False):
                spans[span.name].append((start, end))
    raise_problems(
        Problem(f"every take of {word} is too short for its words; record them again")
        for word in sorted(words - spans.keys())
    )
    return spans


def _with_unit(
    acoustic_model: AcousticModel, models: ModelSet, unit: str, frames: list[np.ndarray]
) -> ModelSet:
    """`models` with a chain of states, each estimated from its frames."""
    first = models.state_count
    for means, variances, weights in _mixtures(acoustic_model, frames):
        models, gaussians = add_estimated_gaussians(models, means, variances)
        models, _ = add_states(models, np.array([len(weights)]), gaussians, weights)
    lengths = np.array([*map(len, frames)])
    stay = np.array([0, *(1 - lengths.mean() / lengths / FRAMES_PER_STATE).clip(0.4, 0.9), 0])
    hmm = Hmm(unit, tuple(range(first, models.state_count)), len(models.transitions))
    return replace(
        models,
        transitions=(*models.transitions, np.diag(stay) + np.diag(1 - stay[:-1], 1)),
        hmms=(*models.hmms, hmm),
        names=models.names | {unit: len(models.hmms)},
    )


def _mixtures(
    acoustic_model: AcousticModel, frames: list[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The means, variances and weights of each state."""
    old = acoustic_model.models
    if isinstance(acoustic_model.front_end, EncoderFrontEnd):
        for own in frames:
            yield own.mean(axis=0, keepdims=True), old.variances[:1], np.ones(1)
        return
    usual = state_moments(old)[1][speech_states(old)].mean(axis=0)
    means, variances = old.means[old.component_mean], old.variances[old.component_variance]
    terms = np.hstack([means / variances, -0.5 / variances]).T
    constants = (means**2 / variances + np.log(variances)).sum(axis=1) / 2
    borrowed = round(BORROWED * len(means) / old.state_count)
    for own in frames:
        # A few takes cannot show how voices vary, but the old Gaussians nearest to them do.
        sample = own[:: 1 + len(own) // _MOST_FRAMES]
        shares = softmax(_SCORE_SCALE * (np.hstack([sample, sample**2]) @ terms - constants))
        best = np.argsort(-shares.mean(axis=0), kind="stable")[:borrowed]
        weights = shares.mean(axis=0)[best] + _LEAST_WEIGHT
        weights /= weights.sum()
        mean = own.mean(axis=0)
        yield (
            np.vstack([mean, means[best] + SHIFT * (mean - weights @ means[best])]),
            np.vstack([(own.var(axis=0) + usual) / 2, variances[best]]),
            np.append(OWN_WEIGHT, (1 - OWN_WEIGHT) * weights),
        )
