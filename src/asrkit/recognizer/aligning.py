"""Alignment with known transcripts: what the Python API, the command and the rule share."""

from collections.abc import Sequence
from functools import cached_property

from asrkit.errors import InputError
from asrkit.features.frames import Batch
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.recognizer.adaptation import Adaptation, adaptable
from asrkit.recognizer.audit.suspects import TranscriptChecker
from asrkit.recognizer.engine import Engine, Speech, as_batch
from asrkit.recognizer.long.cutting import Cutting
from asrkit.recognizer.long.placing import Placer
from asrkit.recognizer.recognizer import Recognizer, overlay
from asrkit.recognizer.results import Result, timed_words
from asrkit.recognizer.vocabulary import speakable
from asrkit.search.hypothesis import Hypothesis


class Aligner:
    """Threads may share it."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.recognizer = engine, engine.recognizer.for_alignment
        self._placer = Placer(self.recognizer.acoustic_model)

    def align(self, utterances: Sequence[Speech], check: bool = True) -> list[Result | InputError]:
        """None of the words may be unknown. Without `check`, no transcript is doubted."""
        batch, transcripts = as_batch(utterances), [speech.words for speech in utterances]
        found = self.engine.vocabulary.look_up(word for words in transcripts for word in words)
        lexicon = speakable(self.engine.recognizer.acoustic_model, found)
        timelines = [*map(self.engine.timeline, utterances)]
        cut = Cutting(self._placer, batch, transcripts, lexicon, timelines)
        paths = aligned_paths(self.recognizer, cut.batch, cut.transcripts, lexicon)
        doubts: list[str | None] = [None] * len(paths)
        if check:
            doubts = self._checker.doubts(cut.batch, cut.transcripts, lexicon, cut.timelines)
        results = [
            Result(timed_words(path, timeline), doubt) if path else None
            for path, doubt, timeline in zip(paths, doubts, cut.timelines, strict=True)
        ]
        return [
            result or (_unalignable(speech) if speech.words else Result([]))
            for speech, result in zip(utterances, cut.joined(results), strict=True)
        ]

    @cached_property
    def _checker(self) -> TranscriptChecker:
        return TranscriptChecker(
            self.recognizer.acoustic_model, self.recognizer.decoding_network.lexicon
        )


def aligned_paths(
    recognizer: Recognizer, batch: Batch, transcripts: Sequence[Sequence[str]], lexicon: Lexicon
) -> list[Hypothesis]:
    """Each word's parts are its units."""
    frames = recognizer.acoustic_model.front_end.apply(batch)
    paths = recognizer.decoder.align(frames, transcripts, lexicon, with_units=True)
    if recognizer.adapted_decoders and len(groups := adaptable(batch)):
        part, rows = batch.groups(groups)
        decoder, said = recognizer.adapted_decoders[0], [transcripts[row] for row in rows]
        frames = Adaptation(decoder, part).fit(said, lexicon)
        overlay(paths, rows, decoder.align(frames, said, lexicon, with_units=True))
    return paths


def _unalignable(speech: Speech) -> InputError:
    if not len(speech.coded.features):
        return InputError("the audio is silent or too short, so no words can be placed in it")
    return InputError(
        "the words do not fit the audio: it is too short for them, or says something else;"
        " correct the transcript"
    )
