"""A batch whose long utterances are cut into short ones, and the joining of their results."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from asrkit.features.frames import Batch, Frames
from asrkit.features.pauses import Timeline
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.recognizer.long.pieces import FEW_WORDS, Stretch, stretches
from asrkit.recognizer.long.placing import Placer
from asrkit.recognizer.results import Result
from asrkit.search.hypothesis import Hypothesis

LONG_FRAMES = 3000
FEWEST_FRAMES = 300  # in fewer, all words are neighbours of a gap
# A path is strained where it falls so far behind its better words, beyond an allowance a frame.
STRAIN, STRAIN_A_FRAME = 450.0, 10.0
_WORDS_SHOWN = 4  # at each end of a quotation
Item = TypeVar("Item")


class Cutting:
    """`batch`, `transcripts` and `timelines` are those of the pieces. Short utterances stay whole.

    Speech that has no text, and text that has no speech, belong to no piece.
    """

    def __init__(
        self,
        placer: Placer,
        batch: Batch,
        transcripts: Sequence[Sequence[str]],
        lexicon: Lexicon,
        timelines: Sequence[Timeline],
    ) -> None:
        self.batch, self.transcripts, self.timelines = batch, transcripts, timelines
        self._batch, self._transcripts, self._timelines = batch, transcripts, timelines
        self._placer, self._lexicon = placer, lexicon
        self._lengths: list[int] = np.diff(batch.frames.starts).tolist()
        self._cuts: dict[int, list[Stretch]] = {}  # by the row of the utterance
        self._pieces: list[tuple[int, Stretch]] = []
        long = (row for row, length in enumerate(self._lengths) if length > LONG_FRAMES)
        self._add({row: self._cut(row, at_pauses=True) for row in long if transcripts[row]})

    def cut_again(self, paths: Sequence[Hypothesis]) -> bool:
        """Seek gaps in the short utterances whose paths are strained, and say if there were any."""
        rows = [row for row, _ in self._pieces] or range(len(paths))
        cuts = {
            row: self._cut(row, at_pauses=False)
            for row, path in zip(rows, paths, strict=True)
            if row not in self._cuts
            and self._lengths[row] >= FEWEST_FRAMES
            and len(self._transcripts[row]) > FEW_WORDS
            and is_strained(path)
        }
        return self._add({row: cut for row, cut in cuts.items() if _has_a_clear_gap(cut)})

    def cut(self, texts: Sequence[Sequence[Item]]) -> Sequence[Sequence[Item]]:
        """Share out among the pieces whatever has an item for each word of each utterance."""
        return [texts[row][s.words.start : s.words.stop] for row, s in self._pieces] or texts

    def joined(
        self, results: Sequence[Result | None], spellings: Sequence[Sequence[str]] = ()
    ) -> Sequence[Result | None]:
        """Turn the results of the pieces into those of the utterances. None stands for no path.

        Each gap is told in the `doubt`, which quotes the `spellings` if they are given.
        """
        if not self._cuts:
            return results
        ahead, texts = iter(results), spellings or self._transcripts
        return [
            _joined(cut, [next(ahead) if _is_piece(s) else None for s in cut], words, timeline)
            if (cut := self._cuts.get(row))
            else next(ahead)
            for row, (words, timeline) in enumerate(zip(texts, self._timelines, strict=True))
        ]

    def _cut(self, row: int, at_pauses: bool) -> list[Stretch]:
        features = self._batch.frames.part(range(row, row + 1)).values
        places = self._placer.place(features, self._transcripts[row], self._lexicon)
        return stretches(places, at_pauses)

    def _add(self, cuts: dict[int, list[Stretch]]) -> bool:
        if not cuts:
            return False
        self._cuts |= cuts
        self._pieces = pieces = [
            (row, stretch)
            for row, (length, words) in enumerate(
                zip(self._lengths, self._transcripts, strict=True)
            )
            for stretch in self._cuts.get(row) or [Stretch(range(length), range(len(words)), True)]
            if _is_piece(stretch)
        ]
        features = self._batch.frames.split()
        speakers = np.repeat(np.array(self._batch.speakers, object), np.diff(self._batch.bounds))
        self.batch = Batch.of(
            Frames.join([features[row][s.frames.start : s.frames.stop] for row, s in pieces]),
            [speakers[row] for row, _ in pieces],
        )
        self.transcripts = self.cut(self._transcripts)
        self.timelines = [self._timelines[row].part(s.frames) for row, s in pieces]
        return True


def is_strained(path: Hypothesis) -> bool:
    """Whether some stretch of a forced path fits far worse than the rest, or none was found."""
    if not (rates := [w.score / (w.end - w.start) for w in path if w.output and w.end > w.start]):
        return not path
    least, behind = sorted(rates)[3 * len(rates) // 4] - STRAIN_A_FRAME, 0.0
    for word in path:
        if (behind := max(0.0, behind + least * (word.end - word.start) - word.score)) > STRAIN:
            return True
    return False


def _has_a_clear_gap(cut: list[Stretch]) -> bool:
    found = sum(len(stretch.words) for stretch in cut if stretch.fits)
    return found > FEW_WORDS and not all(map(_is_piece, cut))


def _is_piece(stretch: Stretch) -> bool:
    return stretch.fits or bool(stretch.frames and stretch.words)


def _joined(
    cut: list[Stretch], parts: list[Result | None], words: Sequence[str], timeline: Timeline
) -> Result | None:
    if not any(parts):
        return None
    doubts = (
        part.doubt if part and stretch.fits else _gap(stretch, bool(part), words, timeline)
        for stretch, part in zip(cut, parts, strict=True)
    )
    timed = [word for part in filter(None, parts) for word in part.words]
    return Result(timed, "; ".join(filter(None, doubts)) or None)


def _gap(stretch: Stretch, is_aligned: bool, words: Sequence[str], timeline: Timeline) -> str:
    start, end = timeline.span(stretch.frames.start, stretch.frames.stop)
    when = f"from {start:.2f} to {end:.2f} s" if stretch.frames else f"at {start:.2f} s"
    text = [*words[stretch.words.start : stretch.words.stop]]
    if not text:
        return f"{when}, the transcript lacks what is said"
    count = f" ({len(text):,} words)" * (len(text) > 2 * _WORDS_SHOWN)
    if count:
        text[_WORDS_SHOWN:-_WORDS_SHOWN] = ["..."]
    fault = "does not match what is said" if is_aligned else "is not spoken, and is left out"
    return f'{when}, "{" ".join(text)}"{count} {fault}'
