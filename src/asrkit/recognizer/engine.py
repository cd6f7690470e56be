"""From features to results: what the Python API and the commands have in common."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from asrkit.acoustic.encoder.speech import encode_speech
from asrkit.errors import InputError
from asrkit.features.frames import Batch, Frames
from asrkit.features.pauses import Timeline
from asrkit.recognizer.audio import Coded
from asrkit.recognizer.audit.suspects import TranscriptChecker
from asrkit.recognizer.recognizer import Recognizer
from asrkit.recognizer.results import Result, timed_words
from asrkit.recognizer.vocabulary import Vocabulary, speakable


class Speech(NamedTuple):
    coded: Coded
    offset: float = 0.0  # where it starts in its file
    group: str | None = None  # neighbours of one group are adapted to together
    words: Sequence[str] = ()


class Engine:
    """Threads may share it."""

    def __init__(self, recognizer: Recognizer, vocabulary: Vocabulary) -> None:
        self.recognizer, self.vocabulary = recognizer, vocabulary
        self.front_end = recognizer.acoustic_model.front_end

    def recognise(self, utterances: Sequence[Speech]) -> list[Result]:
        paths = self.recognizer.recognise(self.batch(utterances), confidences=True)
        return [
            Result(timed_words(path, self._timeline(speech)))
            for speech, path in zip(utterances, paths, strict=True)
        ]

    def unknown_words(self, words: Sequence[str]) -> dict[str, str]:
        """Those that cannot be aligned, each with the reason."""
        return self.vocabulary.faults(self.recognizer.acoustic_model, dict.fromkeys(words))

    def align(self, utterances: Sequence[Speech], check: bool = True) -> list[Result | InputError]:
        """None of the words may be unknown. Without `check`, no transcript is doubted."""
        batch, transcripts = _batch(utterances), [speech.words for speech in utterances]
        found = self.vocabulary.look_up(word for words in transcripts for word in words)
        lexicon = speakable(self.recognizer.acoustic_model, found)
        paths = self.recognizer.for_alignment.align(batch, transcripts, lexicon)
        doubts: list[str | None] = [None] * len(paths)
        timelines = [*map(self._timeline, utterances)]
        if check:
            doubts = self._checker.doubts(batch, transcripts, lexicon, timelines)
        return [
            _unalignable(speech)
            if not path and speech.words
            else Result(timed_words(path, timeline), doubt if path else None)
            for speech, path, doubt, timeline in zip(
                utterances, paths, doubts, timelines, strict=True
            )
        ]

    def batch(self, utterances: Sequence[Speech]) -> Batch:
        """Their frames for recognition, encoded too if the model has an encoder."""
        batch, encoder = _batch(utterances), self.recognizer.encoder
        if encoder is None:
            return batch
        return batch._replace(
            encoded=encode_speech(encoder, [each.coded.samples for each in utterances])
        )

    def _timeline(self, speech: Speech) -> Timeline:
        return self.front_end.timeline(speech.coded.cuts, speech.offset)

    @cached_property
    def _checker(self) -> TranscriptChecker:
        return TranscriptChecker(
            self.recognizer.for_alignment.acoustic_model, self.recognizer.decoding_network.lexicon
        )


def _batch(utterances: Sequence[Speech]) -> Batch:
    frames = Frames.join([speech.coded.features for speech in utterances])
    return Batch.of(frames, [speech.group for speech in utterances])


def _unalignable(speech: Speech) -> InputError:
    if not len(speech.coded.features):
        return InputError("the audio is silent or too short, so no words can be placed in it")
    return InputError(
        "the words do not fit the audio: it is too short for them, or says something else;"
        " correct the transcript"
    )
