"""How well recognised words fit their audio, measured without regard to the grammar.

The words are aligned again, and each frame's pdf is compared with the others. Each measure
is higher for speech that fits:

    margin      the lead of a frame's pdf over the mass of the pdfs, with each state weighed alike
    posterior   the log posterior of a frame's pdf
    change      how fast the spectrum moves, as that of a bark, a note or a motor hardly does

An encoder's projected frames give three more:

    closeness   to the mean of a frame's pdf
    variety     how widely a word's frames spread
    likeness    how well their course correlates with that of their pdfs' means
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asrkit.acoustic.encoder.head import EncoderFrontEnd, Head
from asrkit.corpus.roles import NON_SPEECH_UNITS, Role, role_of
from asrkit.features.frames import Batch, Frames
from asrkit.kernels.scorer import Scorer, pdf_count, score_matrix
from asrkit.ragged import take_runs
from asrkit.recognizer.decoder import Decoder
from asrkit.recognizer.forced import ALIGNMENT_BEAMS
from asrkit.search.hypothesis import Hypothesis, Span
from asrkit.search.viterbi import Viterbi

NOT_SPEECH = -1
_MARGIN_SCALE = 0.15  # of log-likelihoods, so that many pdfs have a say
_LEAST_POSTERIOR = -8.0
_CHANGE_REACH = (2, 3, 4)  # frames on each side
_MOST_RIVALS = 256  # of more pdfs, so many stand for all
_BLOCK_FRAMES = 128


class Evidence:
    """The measures of the spoken words of some hypotheses, which are numbered end to end."""

    def __init__(
        self, decoders: Sequence[Decoder], batch: Batch, paths: Sequence[Hypothesis]
    ) -> None:
        spans = [
            (start + word.start, start + word.end)
            for start, path in zip(batch.frames.starts.tolist(), paths, strict=False)
            for word in path.spoken
        ]
        self._word_of = np.full(len(batch.frames.values), NOT_SPEECH)
        for word, (start, end) in enumerate(spans):
            self._word_of[start:end] = word
        self._words = len(spans)
        self.frames = np.array([end - start for start, end in spans])
        # For each word: weighted sums of a measure's values, and last the sum of the weights.
        self._sums: dict[str, np.ndarray] = {}
        for number, decoder in enumerate(decoders):
            front_end = decoder.acoustic_model.front_end
            frames = front_end.apply(batch)
            pdfs = speech_pdfs(decoder, frames, paths)
            rows = np.flatnonzero((pdfs != NOT_SPEECH) & (self._word_of != NOT_SPEECH))
            margin, posterior = _leads(decoder.gaussians, frames.values, rows, pdfs)
            visit = np.cumsum(np.diff(pdfs, prepend=NOT_SPEECH) != 0)[rows]
            self._add("margin", rows, margin, 1 / np.bincount(visit)[visit])
            self._add("posterior", rows, posterior)
            if isinstance(front_end, EncoderFrontEnd) and front_end.centres is not None:
                own, centres = projected(front_end, batch)[rows], front_end.centres[pdfs[rows]]
                self._add("closeness", rows, np.vecdot(own - centres, own - centres))
                own, centres = self._centred(own, rows), self._centred(centres, rows)
                pairs = (own, own), (centres, centres), (own, centres)
                self._add("likeness", rows, np.column_stack([np.vecdot(*pair) for pair in pairs]))
            if not number:
                self._add("change", rows, _changes(batch.frames, rows, front_end.statics))

    def of_runs(self, starts: np.ndarray) -> dict[str, np.ndarray]:
        """Each measure for the runs of words that start here; NaN where nothing was aligned."""
        pooled = {name: np.add.reduceat(sums, starts) for name, sums in self._sums.items()}
        with np.errstate(invalid="ignore"):
            means = {name: sums[:, :-1] / sums[:, -1:] for name, sums in pooled.items()}
        means["change"] = np.log(means["change"] + 1e-6)
        if "closeness" in means:
            means["closeness"] = -np.log(means["closeness"])
            own, centres, shared = np.hsplit(means["likeness"], 3)
            means["variety"] = np.log(own + 1e-3)
            means["likeness"] = shared / np.sqrt(own * centres + 1e-3)
        return {name: values.mean(axis=1) for name, values in means.items()}

    def _centred(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Take from each of these frames the mean of its word."""
        _, firsts, counts = np.unique(self._word_of[rows], return_index=True, return_counts=True)
        means = np.add.reduceat(values, firsts) / counts[:, None].astype(np.float32)
        return values - means.repeat(counts, axis=0)

    def _add(
        self, name: str, rows: np.ndarray, values: np.ndarray, weights: np.ndarray | None = None
    ) -> None:
        columns = np.column_stack([values, np.ones(len(rows))])
        sums = self._sums.setdefault(name, np.zeros((self._words, columns.shape[1])))
        words, firsts = np.unique(self._word_of[rows], return_index=True)
        sums[words] += np.add.reduceat(
            columns if weights is None else columns * weights[:, None], firsts
        )


def speech_pdfs(decoder: Decoder, frames: Frames, paths: Sequence[Hypothesis]) -> np.ndarray:
    """The pdf of each frame under the words of its hypothesis, or NOT_SPEECH."""
    pdfs, lexicon = np.full(len(frames.values), NOT_SPEECH), decoder.decoding_network.lexicon
    said = {
        row: [word.name for word in path if word.output or is_garbage(decoder, word)]
        for row, path in enumerate(paths)
        if path.spoken
    }
    said = {row: words for row, words in said.items() if lexicon.keys() >= set(words)}
    if not said:
        return pdfs
    graph = decoder.expand(decoder.expand_words([*said.values()], None))
    search = Viterbi(graph, decoder.gaussians, trace_nodes=True)
    backpointers, bounds = search.best_paths(frames.take([*said]), ALIGNMENT_BEAMS)
    for row, first, last in zip(said, bounds, bounds[1:], strict=False):
        path, own = backpointers[first:last], pdfs[frames.starts[row] : frames.starts[row + 1]]
        if len(entries := path[path["place"] < graph.nodes]):
            lengths = np.diff(entries["time"], append=len(own))
            own[:] = graph.node_state[entries["place"]].repeat(lengths)
    models = decoder.acoustic_model.models
    quiet = [
        pdf for unit in models.names.keys() & NON_SPEECH_UNITS for pdf in models.hmm(unit).states
    ]
    pdfs[np.isin(pdfs, quiet)] = NOT_SPEECH
    return pdfs


def is_garbage(decoder: Decoder, word: Span) -> bool:
    entries = decoder.decoding_network.lexicon.get(word.name)
    return entries is not None and role_of(entries[0]) is Role.GARBAGE


def projected(front_end: EncoderFrontEnd, batch: Batch) -> np.ndarray:
    """The frames that `centres` are the means of."""
    return replace(front_end, head=Head(front_end.head.projection)).apply(batch).values


def _leads(scorer: Scorer, frames: np.ndarray, rows: np.ndarray, pdfs: np.ndarray) -> np.ndarray:
    """The margin and the posterior of each of these frames."""
    count = pdf_count(scorer)
    rivals = np.linspace(0, count - 1, min(count, _MOST_RIVALS)).round().astype(np.int64)
    leads = np.empty((2, len(rows)), np.float32)
    for first in range(0, len(rows), _BLOCK_FRAMES):
        block = slice(first, first + _BLOCK_FRAMES)
        wanted = np.union1d(rivals, own := pdfs[rows[block]])
        scores = score_matrix(_part(scorer, wanted), frames[rows[block]])
        others = scores[:, wanted.searchsorted(rivals)]
        best = others.max(axis=1)
        lead = scores[np.arange(len(own)), wanted.searchsorted(own)] - best
        others = np.maximum(others - best[:, None], -80)  # subnormal numbers would be slow
        leads[0, block] = _MARGIN_SCALE * lead - np.log(np.exp(_MARGIN_SCALE * others).mean(axis=1))
        leads[1, block] = (lead - np.log(np.exp(others).sum(axis=1))).clip(_LEAST_POSTERIOR, 0)
    return leads


def _part(scorer: Scorer, pdfs: np.ndarray) -> Scorer:
    if len(pdfs) == pdf_count(scorer):
        return scorer
    owner, rows = take_runs(scorer.state_start.astype(np.int64), pdfs)
    starts = owner.searchsorted(np.arange(len(pdfs) + 1))
    return Scorer(starts.astype(np.uint32), scorer.terms[rows], scorer.constants[rows])


def _changes(features: Frames, rows: np.ndarray, statics: int) -> np.ndarray:
    """How far each static feature moves across each of these frames."""
    utterance = features.starts.searchsorted(rows, "right")
    first, last = features.starts[utterance - 1], features.starts[utterance] - 1
    values = features.values[:, : min(statics, 12)]
    return np.abs(
        sum(
            values[np.minimum(rows + reach, last)] - values[np.maximum(rows - reach, first)]
            for reach in _CHANGE_REACH
        )
    )
