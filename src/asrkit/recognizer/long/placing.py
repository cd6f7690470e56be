"""Where the words of a long transcript were spoken, if at all.

A rough search of the whole recording leaves the text only for long gaps, so that a few words that
match by chance cannot lead it astray. A fine search between its surest words then finds all gaps.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.gmm.packing import pack_gaussians
from asrkit.acoustic.model import AcousticModel
from asrkit.features.frames import Batch, Frames
from asrkit.features.front_end import FrontEnd
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.graph.states import Topologies, expand
from asrkit.graph.word_expansion import expand_lexicon
from asrkit.kernels.gaussians import Gaussians
from asrkit.kernels.scorer import score_matrix
from asrkit.recognizer.long.filler import filler_of, with_filler
from asrkit.recognizer.long.gap_graph import WORD, GapCosts, gap_graph
from asrkit.search.hypothesis import Hypothesis, Span
from asrkit.search.paths import read_path
from asrkit.search.viterbi import Viterbi

# What the beam has over the edge lets the rough search look 2,500 words each way.
ROUGH, ROUGH_BEAM = GapCosts(edge=450.0, word=0.06, stride=12, back=0.06), 600.0
FINE, FINE_BEAM = GapCosts(edge=55.0, word=10.0, stride=1), 400.0
NORMALISED_FRAMES = 1000
ANCHOR_WORDS = 4  # on each side of an anchor, which tell how sure it is
ANCHOR_SPACING = 60  # words
MOST_FINE_CELLS = 50_000_000  # words times frames; beyond it, the rough places stay
UNPLACED = -1


class Places(NamedTuple):
    words: np.ndarray  # (words, 2): the start and the end of each in frames, or UNPLACED
    is_filler: np.ndarray  # bool (frames,): sound that no word explains


class Placer:
    """Threads may share it."""

    def __init__(self, acoustic_model: AcousticModel) -> None:
        self.acoustic_model = acoustic_model

    def place(self, features: np.ndarray, words: Sequence[str], lexicon: Lexicon) -> Places:
        """`features` are those of one recording, before the model's front end."""
        values = applied_in_parts(self.acoustic_model.front_end, features)
        expanded = expand_lexicon(self.acoustic_model.expansion, {w: lexicon[w] for w in {*words}})
        places = Places(np.full((len(words), 2), UNPLACED), np.ones(len(values), bool))

        search = self._search([words], expanded, ROUGH)
        search.begin(ROUGH_BEAM)
        search.advance(values)
        rough = read_path(search.graph, search.path(finished=False))
        filler = np.append(0, score_matrix(filler_of(self._gaussians), values).cumsum(dtype=float))
        said = np.array([word.start for _, word in _numbered(rough)])
        anchors = _anchors(rough, filler)

        stretches = [*pairwise([(0, 0), *anchors, (len(words), len(values))])]
        search = self._search([words[a:b] for (a, _), (b, _) in stretches], expanded, FINE)
        for network, ((first, start), (last, end)) in enumerate(stretches):
            if (last - first) * (end - start) > MOST_FINE_CELLS:
                continue
            is_smooth = last - first == said.searchsorted(end) - said.searchsorted(start)
            beams = [FINE_BEAM] * bool(is_smooth) + [np.inf]
            path = read_path(search.graph, search.best_path(values[start:end], beams, network))
            for number, word in _numbered(path):
                places.words[first + number] = start + word.start, start + word.end
            for span in path:
                places.is_filler[start + span.start : start + span.end] = span.output not in (
                    "",
                    WORD,
                )
        return places

    def _search(
        self, transcripts: Sequence[Sequence[str]], expanded: Lexicon, costs: GapCosts
    ) -> Viterbi:
        units = gap_graph(self.acoustic_model.expansion, transcripts, expanded, costs)
        models = self._filled.models_for(units.units)
        return Viterbi(expand(units, Topologies(models)), self._gaussians)

    @cached_property
    def _filled(self) -> AcousticModel:
        return replace(self.acoustic_model, models=with_filler(self.acoustic_model.models))

    @cached_property
    def _gaussians(self) -> Gaussians:
        return pack_gaussians(self._filled.models)


def applied_in_parts(front_end: FrontEnd, features: np.ndarray) -> np.ndarray:
    """Normalise a recording some seconds at a time, since its voice or its room may change."""
    count = len(features) // NORMALISED_FRAMES + 1
    starts = np.linspace(0, len(features), count + 1, dtype=np.int64)
    return front_end.apply(Batch.of(Frames(features, starts), [None] * count)).values


def _numbered(path: Hypothesis) -> Iterator[tuple[int, Span]]:
    """Yield the words of a path, each with its number in the transcript."""
    number = 0
    for span in path:
        if span.output == WORD:
            yield number, span
            number += 1
        elif span.output.isdigit():
            number = int(span.output)


def _anchors(path: Hypothesis, filler: np.ndarray) -> list[tuple[int, int]]:
    """Choose words, with their first frames, from runs that fit well and lie in the right order.

    `filler` has the filler's log-likelihood up to each frame.
    """
    words = [*_numbered(path)]
    leads = [word.score - filler[word.end] + filler[word.start] for _, word in words]
    reach = ANCHOR_WORDS
    candidates = [
        (number, word.start, min(leads[at - reach : at + reach]))
        for at, (number, word) in enumerate(words[reach:-reach], reach)
        if words[at + reach][0] - words[at - reach][0] == 2 * reach
    ]
    ordered = [candidates[at] for at in longest_rise([number for number, *_ in candidates])]
    runs = groupby(ordered, key=lambda each: each[0] // ANCHOR_SPACING)
    return [max(run, key=lambda each: each[2])[:2] for _, run in runs]


def longest_rise(values: Sequence[int]) -> list[int]:
    """Return the indices of a longest subsequence that always rises."""
    ends: list[int] = []  # of the best such subsequence of each length
    before = []
    for at, value in enumerate(values):
        length = bisect_left(ends, value, key=values.__getitem__)
        before.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [at]
    for length in range(len(ends) - 1, 0, -1):
        ends[length - 1] = before[ends[length]]
    return ends
