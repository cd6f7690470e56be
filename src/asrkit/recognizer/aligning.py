"""Alignment with known transcripts: what the Python API, the command and the rule share."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from asrkit.errors import InputError
from asrkit.features.frames import Batch, Frames
from asrkit.features.pauses import Timeline
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.lexicon.resolution import Piece
from asrkit.recognizer.adaptation import Adaptation, adaptable
from asrkit.recognizer.audit.suspects import TranscriptChecker
from asrkit.recognizer.boundaries.refining import refined_frames
from asrkit.recognizer.engine import Engine, Speech, as_batch
from asrkit.recognizer.long.cutting import Cutting
from asrkit.recognizer.long.placing import Placer
from asrkit.recognizer.recognizer import Recognizer, overlay
from asrkit.recognizer.results import Result, timed_words
from asrkit.recognizer.vocabulary import as_written, speakable
from asrkit.search.hypothesis import Hypothesis


class Aligner:
    """Aligns speech with transcripts as people write them. Threads may share it."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self._batches = engine, BatchAligner(engine.recognizer)

    def align(self, utterances: Sequence[Speech], check: bool = True) -> list[Result | InputError]:
        """None of the words may be unknown. Without `check`, no transcript is doubted."""
        vocabulary, model = self.engine.vocabulary, self._batches.recognizer.acoustic_model
        texts = vocabulary.read(model, [speech.words for speech in utterances])
        lexicon = speakable(model, vocabulary.look_up(p.word for p in chain.from_iterable(texts)))
        timelines = [*map(self.engine.timeline, utterances)]
        results = self._batches.align(as_batch(utterances), texts, lexicon, timelines, check)
        return [
            result or (_unalignable(speech) if text else Result([]))
            for speech, text, result in zip(utterances, texts, results, strict=True)
        ]


class BatchAligner:
    """Aligns features with words of a lexicon. Threads may share it."""

    def __init__(self, recognizer: Recognizer) -> None:
        self.recognizer = recognizer.for_alignment
        self._placer = Placer(self.recognizer.acoustic_model)

    def align(
        self,
        batch: Batch,
        texts: Sequence[Sequence[Piece]],
        lexicon: Lexicon,
        timelines: Sequence[Timeline],
        check: bool = False,
    ) -> Sequence[Result | None]:
        """None stands for an utterance whose words do not fit."""
        transcripts = [[piece.word for piece in text] for text in texts]
        cut = Cutting(self._placer, batch, transcripts, lexicon, timelines)
        frames, paths = self._first_pass(cut, lexicon)
        if cut.cut_again(paths):
            frames, paths = self._first_pass(cut, lexicon)
        doubts: list[str | None] = [None] * len(paths)
        if check and any(paths):
            doubts = self._checker.doubts(frames, paths, cut.transcripts, lexicon, cut.timelines)
        self._adapt(cut, lexicon, paths)
        refined = self._refined(cut.batch, paths)
        results = [
            Result(timed_words(as_written(path, text), timeline, places), doubt) if path else None
            for path, text, timeline, places, doubt in zip(
                paths, cut.cut(texts), cut.timelines, refined, doubts, strict=True
            )
        ]
        return cut.joined(results, [[piece.written for piece in text] for text in texts])

    def _first_pass(self, cut: Cutting, lexicon: Lexicon) -> tuple[Frames, list[Hypothesis]]:
        frames = self.recognizer.acoustic_model.front_end.apply(cut.batch)
        decoder = self.recognizer.decoder
        return frames, decoder.align(frames, cut.transcripts, lexicon, with_units=True)

    def _adapt(self, cut: Cutting, lexicon: Lexicon, paths: list[Hypothesis]) -> None:
        """Replace the paths of the speakers who can be adapted to."""
        if self.recognizer.adapted_decoders and len(groups := adaptable(cut.batch)):
            part, rows = cut.batch.groups(groups)
            decoder, said = self.recognizer.adapted_decoders[0], [cut.transcripts[r] for r in rows]
            frames = Adaptation(decoder, part).fit(said, lexicon)
            overlay(paths, rows, decoder.align(frames, said, lexicon, with_units=True))

    def _refined(self, batch: Batch, paths: Sequence[Hypothesis]) -> list[dict[int, float]]:
        model, front_end = self.recognizer.boundaries, self.recognizer.acoustic_model.front_end
        if model is None or not any(paths):
            return [{}] * len(paths)
        return refined_frames(model, front_end, batch, paths)

    @cached_property
    def _checker(self) -> TranscriptChecker:
        return TranscriptChecker(
            self.recognizer.acoustic_model, self.recognizer.decoding_network.lexicon
        )


def _unalignable(speech: Speech) -> InputError:
    if not len(speech.coded.features):
        return InputError("the audio is silent or too short, so no words can be placed in it")
    return InputError(
        "the words do not fit the audio: it is too short for them, or says something else;"
        " correct the transcript"
    )
