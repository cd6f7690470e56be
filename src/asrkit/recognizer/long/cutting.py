"""A batch whose long utterances are cut into short ones, and the joining of their results."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from asrkit.features.frames import Batch, Frames
from asrkit.features.pauses import Timeline
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.recognizer.long.pieces import Stretch, stretches
from asrkit.recognizer.long.placing import Placer
from asrkit.recognizer.results import Result

LONG_FRAMES = 3000
PIECE_FRAMES = 1500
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
        self._whole = transcripts, timelines
        self._cuts: list[list[Stretch]] = []
        if np.diff(batch.frames.starts).max(initial=0) <= LONG_FRAMES:
            return
        features = batch.frames.split()
        self._cuts = [
            stretches(placer.place(own, words, lexicon), PIECE_FRAMES)
            if len(own) > LONG_FRAMES and words
            else [Stretch(range(len(own)), range(len(words)), True)]
            for own, words in zip(features, transcripts, strict=True)
        ]
        self._pieces = [
            (row, s) for row, cut in enumerate(self._cuts) for s in filter(_is_piece, cut)
        ]
        speakers = np.repeat(np.array(batch.speakers, object), np.diff(batch.bounds))
        self.batch = Batch.of(
            Frames.join([features[row][s.frames.start : s.frames.stop] for row, s in self._pieces]),
            [speakers[row] for row, _ in self._pieces],
        )
        self.transcripts = self.cut(transcripts)
        self.timelines = [timelines[row].part(s.frames) for row, s in self._pieces]

    def cut(self, texts: Sequence[Sequence[Item]]) -> Sequence[Sequence[Item]]:
        """Share out among the pieces whatever has an item for each word of each utterance."""
        if not self._cuts:
            return texts
        return [texts[row][s.words.start : s.words.stop] for row, s in self._pieces]

    def joined(self, results: Sequence[Result | None]) -> Sequence[Result | None]:
        """Turn the results of the pieces into those of the utterances. None stands for no path.

        Each gap is told in the `doubt`.
        """
        if not self._cuts:
            return results
        ahead, joined = iter(results), []
        for cut, words, timeline in zip(self._cuts, *self._whole, strict=True):
            parts = [next(ahead) if _is_piece(stretch) else None for stretch in cut]
            doubts = (
                part.doubt if part and stretch.fits else _gap(stretch, bool(part), words, timeline)
                for stretch, part in zip(cut, parts, strict=True)
            )
            timed = [word for part in filter(None, parts) for word in part.words]
            joined.append(
                Result(timed, "; ".join(filter(None, doubts)) or None) if any(parts) else None
            )
        return joined


def _is_piece(stretch: Stretch) -> bool:
    return stretch.fits or bool(stretch.frames and stretch.words)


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
