"""A trained model, in a program."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from asrkit.acoustic.garbage import with_garbage
from asrkit.errors import InputError, Problem, raise_problems
from asrkit.features.speech_detection import PAUSE_SECONDS
from asrkit.lexicon.files import read_lexicon
from asrkit.recognizer import model_folder
from asrkit.recognizer.aligning import Aligner
from asrkit.recognizer.audio import AnyPath, AudioSource, load_audio, read_speech
from asrkit.recognizer.engine import Engine, Speech
from asrkit.recognizer.guessing import describe_guesses, describe_unsayable
from asrkit.recognizer.listening import Listener, listen, open_stream
from asrkit.recognizer.networks import spoken_words, with_decoding_network, with_weights
from asrkit.recognizer.recognizer import Member, Recognizer
from asrkit.recognizer.results import Result
from asrkit.recognizer.stream import Stream
from asrkit.recognizer.verification import calibration_of
from asrkit.recognizer.vocabulary import Vocabulary

_ONE_SPEAKER = "speaker"
_TO_CORRECT = "to correct one, give its pronunciation in a lexicon"


class Model:
    """A recogniser and aligner, from `load_model`. Threads may share it.

    Audio is a path, or a numpy array with its `rate` in Hz: int16, int32, uint8, or floats from
    -1 to 1, with one channel or several. Audio at a higher rate than the model's is resampled.
    Whatever the caller can mend raises `InputError`.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine, self._aligner = engine, Aligner(engine)

    @property
    def rate(self) -> float:
        """The sample rate that it was trained at, and the lowest that it takes."""
        return self.engine.front_end.rate

    @property
    def words(self) -> list[str]:
        """Those that it can recognise."""
        return sorted(spoken_words(self.engine.recognizer.decoding_network.lexicon))

    @property
    def threshold(self) -> float:
        """The least confidence that `listen` accepts by default."""
        return calibration_of(self.engine.recognizer).threshold

    def recognize(
        self,
        audio: AudioSource,
        rate: float | None = None,
        *,
        nbest: int = 0,
        lattice: bool = False,
    ) -> Result:
        """The words of one utterance; none if it holds no speech or is too short.

        `nbest` asks for so many `alternatives`, and `lattice` for the text of a lattice file.
        """
        return self.engine.recognise(self._speech([audio], rate), nbest, lattice)[0]

    def recognize_speaker(
        self,
        recordings: Sequence[AudioSource],
        rate: float | None = None,
        *,
        nbest: int = 0,
        lattice: bool = False,
    ) -> list[Result]:
        """Several utterances of one speaker, to whom the model adapts if it can."""
        utterances = self._of_one_speaker(recordings, rate)
        return self.engine.recognise(utterances, nbest, lattice) if utterances else []

    def stream(self, rate: float) -> Stream:
        """Start an utterance whose audio arrives in chunks."""
        return Stream(self.engine, rate)

    def listen(
        self,
        audio: AudioSource | Iterable[np.ndarray] | None = None,
        rate: float | None = None,
        *,
        threshold: float | None = None,
        pause: float = PAUSE_SECONDS,
        ignore: Sequence[AnyPath] = (),
        device: str | int | None = None,
    ) -> Iterator[Result]:
        """Each accepted utterance of the microphone, a file, an array or chunks, as it ends."""
        stream = open_stream(self.engine, audio, rate, device)
        return listen(Listener(self.engine, stream.rate, threshold, pause, ignore), stream.blocks)

    def listener(
        self,
        rate: float,
        *,
        threshold: float | None = None,
        pause: float = PAUSE_SECONDS,
        ignore: Sequence[AnyPath] = (),
    ) -> Listener:
        """Start listening to audio that the caller hands over in chunks."""
        return Listener(self.engine, rate, threshold, pause, ignore)

    def align(
        self, audio: AudioSource, text: str, rate: float | None = None, *, check: bool = True
    ) -> Result:
        """The times of the words of `text`, and of their phones. `check` sets the `doubt`."""
        return self._aligned(self._speech([audio], rate), [text], [audio], check)[0]

    def align_speaker(
        self,
        recordings: Sequence[AudioSource],
        texts: Sequence[str],
        rate: float | None = None,
        *,
        check: bool = True,
    ) -> list[Result]:
        """Several utterances of one speaker, to whom the model adapts if it can."""
        utterances = self._of_one_speaker(recordings, rate)
        if isinstance(texts, str) or len(texts) != len(utterances):
            raise InputError("give a list with one text for each of the recordings")
        return self._aligned(utterances, texts, recordings, check) if utterances else []

    def _speech(
        self, recordings: Sequence[AudioSource], rate: float | None, group: str | None = None
    ) -> list[Speech]:
        front_end, utterances = self.engine.front_end, []
        for coded in read_speech(front_end, recordings, lambda x: (load_audio(x, rate), _path(x))):
            if isinstance(coded, InputError):
                raise coded
            utterances.append(Speech(coded, group=group))
        return utterances

    def _of_one_speaker(
        self, recordings: Sequence[AudioSource], rate: float | None
    ) -> list[Speech]:
        if isinstance(recordings, str | PathLike | np.ndarray):
            raise InputError("give a list of recordings, even if there is only one")
        return self._speech(recordings, rate, _ONE_SPEAKER)

    def _aligned(
        self,
        utterances: list[Speech],
        texts: Sequence[str],
        recordings: Sequence[AudioSource],
        check: bool,
    ) -> list[Result]:
        said = [text.split() for text in texts]
        unknown = {word: why for own in self.engine.refusals(said) for word, why in own.items()}
        raise_problems(Problem(f"the word {word} {why}") for word, why in unknown.items())
        acoustic_model = self.engine.recognizer.for_alignment.acoustic_model
        guesses, lost = self.engine.vocabulary.stand_ins(acoustic_model, said)
        if guesses:
            warnings.warn(describe_guesses(guesses, _TO_CORRECT), stacklevel=3)
        if lost:
            warnings.warn(describe_unsayable(lost), stacklevel=3)
        results = self._aligner.align(
            [u._replace(words=words) for u, words in zip(utterances, said, strict=True)],
            check,
        )
        raise_problems(
            Problem(str(result), _path(audio))
            for result, audio in zip(results, recordings, strict=True)
            if isinstance(result, InputError)
        )
        return [result for result in results if isinstance(result, Result)]


def load_model(
    path: AnyPath,
    *,
    grammar: AnyPath | None = None,
    lm: AnyPath | None = None,
    lexicon: AnyPath | None = None,
    insertion_penalty: float | None = None,
    lm_weight: float | None = None,
) -> Model:
    """Load the folder `final` of a run.

    A `grammar` (HTK's or SLF) or an `lm` (ARPA) replaces the network that it was trained for.
    A `lexicon` adds pronunciations, and replaces those of the words that it lists.
    """
    folder = Path(path)
    recognizer = _with_garbage(model_folder.load_model(folder))
    training = folder / model_folder.LEXICON
    vocabulary = Vocabulary(
        recognizer.decoding_network.lexicon,
        training.absolute() if training.is_file() else None,
        read_lexicon(Path(lexicon)) if lexicon else None,
        recognizer.for_alignment.acoustic_model,
    )
    if grammar or lm or lexicon:
        recognizer, remarks = with_decoding_network(
            recognizer, vocabulary, as_path(grammar), as_path(lm)
        )
        for remark in remarks:
            warnings.warn(str(remark), stacklevel=2)
        if vocabulary.guesses:
            warnings.warn(describe_guesses(vocabulary.guesses, _TO_CORRECT), stacklevel=2)
    return Model(Engine(with_weights(recognizer, insertion_penalty, lm_weight), vocabulary))


def _with_garbage(recognizer: Recognizer) -> Recognizer:
    members = tuple(
        Member(with_garbage(independent), weights, adapted and with_garbage(adapted))
        for independent, weights, adapted in recognizer.members
    )
    aligner = recognizer.aligner and with_garbage(recognizer.aligner)
    return replace(recognizer, members=members, aligner=aligner)


def as_path(path: AnyPath | None) -> Path | None:
    return Path(path) if path else None


def _path(audio: AudioSource) -> AnyPath | None:
    return audio if isinstance(audio, str | PathLike) else None
