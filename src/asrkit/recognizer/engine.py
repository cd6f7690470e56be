"""From features to results: what the Python API and the commands have in common."""

from collections.abc import Sequence
from typing import NamedTuple

from asrkit.acoustic.encoder.speech import encode_speech
from asrkit.features.frames import Batch, Frames
from asrkit.features.pauses import Timeline
from asrkit.recognizer.alternatives import sentences_wanted, with_alternatives
from asrkit.recognizer.audio import Coded
from asrkit.recognizer.recognizer import Recognizer
from asrkit.recognizer.results import Result, timed_words
from asrkit.recognizer.verification import recognise_verified
from asrkit.recognizer.vocabulary import Vocabulary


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

    def recognise(
        self, utterances: Sequence[Speech], nbest: int = 0, lattice: bool = False
    ) -> list[Result]:
        sentences, results = sentences_wanted(nbest, lattice), []
        paths = recognise_verified(self.recognizer, self.batch(utterances), sentences=sentences)
        for path, timeline in zip(paths, map(self.timeline, utterances), strict=True):
            result = Result(timed_words(path, timeline))
            if sentences:
                found = None if path and not result.words else path.lattice
                # A second system, or the length of a word, may have overruled the lattice.
                if found and path:
                    found = found.led_by(path, self.recognizer.decoding_network.automaton)
                result = with_alternatives(result, found, timeline, nbest, lattice)
            results.append(result)
        return results

    def refusals(self, transcripts: Sequence[Sequence[str]]) -> list[dict[str, str]]:
        """For each transcript, the words that cannot be aligned, each with the reason."""
        return self.vocabulary.refusals(self.recognizer.for_alignment.acoustic_model, transcripts)

    def batch(self, utterances: Sequence[Speech]) -> Batch:
        """Their frames for recognition, encoded too if the model has an encoder."""
        batch, encoder = as_batch(utterances), self.recognizer.encoder
        if encoder is None:
            return batch
        return batch._replace(
            encoded=encode_speech(encoder, [each.coded.samples for each in utterances])
        )

    def timeline(self, speech: Speech) -> Timeline:
        return self.front_end.timeline(speech.coded.cuts, speech.offset)


def as_batch(utterances: Sequence[Speech]) -> Batch:
    frames = Frames.join([speech.coded.features for speech in utterances])
    return Batch.of(frames, [speech.group for speech in utterances])
