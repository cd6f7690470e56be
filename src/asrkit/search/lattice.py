"""A word lattice: the sentences near the best, with acoustic and language scores apart."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from asrkit.graph.automata import WordAutomaton, listed_automaton
from asrkit.graph.units import OutputLabel
from asrkit.kernels.word_lattices import ARC, sweep
from asrkit.ragged import group, take_runs
from asrkit.search.confidence import ACOUSTIC_SCALE
from asrkit.search.hypothesis import Hypothesis, Span, Weights

_LEAD = 0.5  # of a sentence that is put first


@dataclass(frozen=True, eq=False)
class Lattice:
    """Paths lead from the first node to the last. An arc comes after all that lead to it."""

    olabels: Sequence[OutputLabel]  # by the words of `arcs`; the first `end` are the lexicon's
    end: int  # the word of the arcs into the last node
    counted: np.ndarray  # bool (end + 1,): whether a word takes the insertion penalty
    arcs: np.ndarray  # kernels.word_lattices.ARC
    time: np.ndarray  # (nodes,), in frames
    state: np.ndarray  # (nodes,), of the language model
    weights: Weights

    @cached_property
    def scores(self) -> np.ndarray:
        arcs, weights = self.arcs, self.weights
        penalties = weights.insertion_penalty * self.counted.take(arcs["word"], mode="clip")
        return arcs["acoustic"] + weights.lm_weight * arcs["language"].astype(float) + penalties

    def reweighted(self, weights: Weights) -> "Lattice":
        return replace(self, weights=weights)

    def pruned(self, beam: float) -> "Lattice":
        """The arcs of the paths that are within `beam` of the best."""
        arcs = self.arcs[self._lags <= beam]
        used = np.zeros(len(self.time), bool)
        used[arcs["source"]] = used[arcs["target"]] = True
        number = np.cumsum(used) - 1
        arcs["source"], arcs["target"] = number[arcs["source"]], number[arcs["target"]]
        return replace(self, arcs=arcs, time=self.time[used], state=self.state[used])

    def best(self, confidences: bool = False) -> Hypothesis:
        path, node = [], len(self.time) - 1
        near = np.flatnonzero(self._lags < 1e-3)[::-1]  # of words that tie, the first is taken
        into = dict(zip(self.arcs["target"][near].tolist(), near.tolist(), strict=True))
        while node:
            path.append(into[node])
            node = int(self.arcs["source"][path[-1]])
        words = self.hypothesis(path[::-1], confidences)
        words.lattice = self
        return words

    def sentences(self) -> Iterator[list[int]]:
        """The arcs of the best path of each sentence that prints differently, the best first."""
        order, first = (each.tolist() for each in group(self.arcs["source"], len(self.time)))
        target, scores = self.arcs["target"].tolist(), self.scores.tolist()
        outputs = [self.olabels[word].output for word in self.arcs["word"].tolist()]
        after, arrival = self._swept[1].tolist(), count()
        prefixes: dict[tuple[int, str], int] = {}
        seen: set[tuple[int, int]] = set()
        # A*: the rest of the best path is known, so paths end in the order of their scores.
        queue: list[tuple] = [(0.0, 0, 0.0, 0, 0, ())]
        while queue:
            _, _, score, node, prefix, past = heapq.heappop(queue)
            if (node, prefix) in seen:
                continue
            seen.add((node, prefix))
            if node == len(after) - 1:
                yield _unlinked(past)
            for arc in order[first[node] : first[node + 1]]:
                own, longer = score + scores[arc], prefix
                if outputs[arc]:
                    longer = prefixes.setdefault((prefix, outputs[arc]), len(prefixes) + 1)
                lag = round(after[0] - own - after[target[arc]], 3)
                heapq.heappush(queue, (lag, next(arrival), own, target[arc], longer, (arc, past)))

    def hypothesis(self, path: Sequence[int], confidences: bool = False) -> Hypothesis:
        arcs = self.arcs[path]
        columns = (
            arcs["word"], self.time[arcs["source"]], self.time[arcs["target"]], self.scores[path],
        )  # fmt: skip
        words = Hypothesis(
            Span(self.olabels[word].word, start, end, score, (), self.olabels[word].output)
            for word, start, end, score in zip(*(each.tolist() for each in columns), strict=True)
        )
        if confidences:
            for word, share in zip(words, self._shares(words).tolist(), strict=True):
                word.confidence = share if word.output else None
        return words

    def led_by(self, chosen: Hypothesis, language: WordAutomaton) -> "Lattice":
        """With a sentence as the best that other evidence has chosen, on a path of its own."""
        if self.best().printed == chosen.printed:
            return self
        ranks = {label: rank for rank, label in enumerate(self.olabels[: self.end])}
        words = [ranks.get(OutputLabel(span.name, span.output), self.end + 1) for span in chosen]
        added, path, arcs = len(chosen), np.zeros(len(chosen) + 1, ARC), self.arcs.copy()
        path["word"] = [*words, self.end]
        path["language"] = language.scores([span.name for span in chosen])
        path["acoustic"] = [*(span.score for span in chosen), 0]
        lag = self._swept[1][0] - replace(self, arcs=path).scores.sum()
        frames = np.diff([0, *(ends := [span.end for span in chosen])])
        path["acoustic"][:-1] += (lag + _LEAD) * frames / frames.sum()
        path["source"], path["target"] = np.arange(added + 1), np.arange(added + 1) + 1
        path["target"][-1] = len(self.time) + added - 1
        arcs["source"] += added * (arcs["source"] > 0)
        arcs["target"] += added
        time, state = np.insert(self.time, 1, ends), np.insert(self.state, 1, [0] * added)
        return replace(self, arcs=np.concatenate([path, arcs]), time=time, state=state)

    def automaton(self) -> WordAutomaton:
        """The part of the language model that the lattice uses, to confine another search to."""
        states, state = np.unique(self.state, return_inverse=True)
        said, ends = (
            self.arcs[self.arcs["word"] < self.end],
            self.arcs[self.arcs["word"] == self.end],
        )
        end_score = np.full(len(states), -np.inf)
        end_score[state[ends["source"]]] = ends["language"]
        ranks, rank = np.unique(said["word"], return_inverse=True)
        numbers: dict[str, int] = {}
        words = [numbers.setdefault(self.olabels[r].word, len(numbers)) for r in ranks.tolist()]
        arcs = (
            state[said["source"]],
            np.array(words, int)[rank],
            state[said["target"]],
            said["language"],
        )
        return listed_automaton(list(numbers), arcs, end_score, int(state[0]))

    def _sweep(self, scores: np.ndarray, summing: bool) -> tuple[np.ndarray, np.ndarray]:
        before, after = np.full((2, len(self.time)), -np.inf)
        sweep(self.arcs, scores, summing, before, after)
        return before, after

    @cached_property
    def _swept(self) -> tuple[np.ndarray, np.ndarray]:
        return self._sweep(self.scores, False)

    @cached_property
    def _lags(self) -> np.ndarray:
        """How far the best path through each arc lies behind the best of all."""
        before, after = self._swept
        return after[0] - before[self.arcs["source"]] - self.scores - after[self.arcs["target"]]

    def _shares(self, words: Hypothesis) -> np.ndarray:
        """For each word, the posterior of the arcs that print it, averaged over its frames."""
        source, target, scores = (
            self.arcs["source"],
            self.arcs["target"],
            ACOUSTIC_SCALE * self.scores,
        )
        before, after = self._sweep(scores, True)
        posterior = np.exp(before[source] + scores + after[target] - after[0])
        start, end = np.array([(word.start, word.end) for word in words]).T
        first = end.searchsorted(self.time[source], "right")
        spans = np.column_stack([first, np.maximum(first, start.searchsorted(self.time[target]))])
        arc, word = take_runs(spans.ravel(), 2 * np.arange(len(spans)))
        kinds, kind = np.unique(self.arcs["word"], return_inverse=True)
        outputs = [self.olabels[each].output for each in kinds.tolist()]
        _, number = np.unique([*outputs, *(each.output for each in words)], return_inverse=True)
        frames = np.minimum(end[word], self.time[target[arc]])
        frames -= np.maximum(start[word], self.time[source[arc]])
        same = number[kind[arc]] == number[len(kinds) + word]
        expected = np.bincount(word, posterior[arc] * frames * same, len(words))
        return np.minimum(1.0, expected / np.maximum(1, end - start))


def _unlinked(past: tuple) -> list[int]:
    arcs = []
    while past:
        arc, past = past
        arcs.append(arc)
    return arcs[::-1]
