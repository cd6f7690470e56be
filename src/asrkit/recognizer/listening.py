"""Listening to an endless stream: each utterance is recognised as it ends, or turned away."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from asrkit.errors import InputError
from asrkit.features.frames import Batch
from asrkit.features.speech_detection import LONGEST_SECONDS, Sound, SpeechDetector
from asrkit.formats.audio import AUDIO_SUFFIXES, Audio
from asrkit.formats.audio_streams import AudioStream, file_stream, microphone_stream
from asrkit.formats.word_network import WordNetwork
from asrkit.recognizer.audio import AnyPath, check_rate_serves, checked_rate, read_speech
from asrkit.recognizer.engine import Engine, Speech
from asrkit.recognizer.ignoring import Deviation, deviation
from asrkit.recognizer.resampling import Resampler
from asrkit.recognizer.results import Result, timed_words
from asrkit.recognizer.verification import calibration_of, recognise_verified
from asrkit.search.hypothesis import Hypothesis

_MARGIN_SECONDS = 0.2  # of the audio on each side of a sound, for its faint edges and for silence
_PAUSES = 0.1, 5.0
# A sentence that is turned away may be unfinished, so it is tried again with what soon follows.
_HESITATION_SECONDS, _MOST_PARTS = 1.0, 4
_BLOCK_SAMPLES = 1 << 18


class Listener:
    """An endless stream, from `Model.listener`. For one thread at a time."""

    def __init__(
        self,
        engine: Engine,
        rate: float,
        threshold: float | None,
        pause: float,
        ignore: Sequence[AnyPath] = (),
    ) -> None:
        if threshold is None:
            threshold = calibration_of(engine.recognizer).threshold
        if not 0 <= threshold <= 1:
            raise InputError(f"the threshold is {threshold:g}; give a confidence from 0 to 1")
        if not _PAUSES[0] <= pause <= _PAUSES[1]:
            raise InputError(f"the pause is {pause:g}; give {_PAUSES[0]} to {_PAUSES[1]:g} seconds")
        self._engine, self._rate, self._threshold = engine, engine.front_end.rate, threshold
        self._resampler = Resampler(rate, engine.front_end)
        self._detector = SpeechDetector(self._rate, pause)
        self._margin = min(_MARGIN_SECONDS, pause)
        self._samples, self._first = np.empty(0, np.float32), 0
        self._unfinished: list[Sound] = []
        self._is_finished = False
        self._ignored = [each for path in _files(ignore) for each in _examples(engine, path, pause)]

    def add(self, samples: np.ndarray) -> list[Result]:
        """Take the next samples, and return the accepted utterances that have just ended."""
        if self._is_finished:
            raise InputError("this listener is finished; start another for more audio")
        return self._results(self._sounds(self._resampler.add(samples)))

    def finish(self) -> list[Result]:
        """Return the utterance that the end of the audio cuts short, if it is accepted."""
        if self._is_finished:
            return []
        self._is_finished = True
        return self._results(self._last_sounds())

    def _sounds(self, samples: np.ndarray) -> Iterator[Sound]:
        """While a sound is yielded, its samples are held."""
        for first in range(0, len(samples), _BLOCK_SAMPLES):
            block = samples[first : first + _BLOCK_SAMPLES]
            self._samples = np.concatenate([self._samples, block])
            yield from self._detector.add(block)
            settled = self._detector.settled
            if self._unfinished and settled > self._unfinished[-1].end + _HESITATION_SECONDS:
                self._unfinished = []
            needed = self._index(min([settled, *(sound.start for sound in self._unfinished)]), -1)
            self._samples, self._first = self._samples[needed:], self._first + needed

    def _last_sounds(self) -> Iterator[Sound]:
        yield from self._sounds(self._resampler.finish())
        yield from self._detector.finish()

    def _index(self, seconds: float, side: int) -> int:
        return max(0, round((seconds + side * self._margin) * self._rate) - self._first)

    def _results(self, sounds: Iterable[Sound]) -> list[Result]:
        return [result for sound in sounds if (result := self._result(sound))]

    def _result(self, sound: Sound) -> Result | None:
        earlier, self._unfinished = self._unfinished, []
        if earlier and sound.start > earlier[-1].end + _HESITATION_SECONDS:
            earlier = []
        parts = [*(each for each in earlier if sound.end - each.start < LONGEST_SECONDS), sound]
        for first in parts:
            speech, batch, path = self._recognised(first.start, sound.end)
            if path.spoken and not self._is_ignored(batch, path):
                return Result(timed_words(path, self._engine.timeline(speech)))
        if self._has_sentences:
            self._unfinished = parts[1 - _MOST_PARTS :]
        return None

    def _recognised(self, start: float, end: float) -> tuple[Speech, Batch, Hypothesis]:
        first = self._index(start, -1)
        audio = Audio(self._samples[first : self._index(end, 1)], self._rate)
        (coded,) = read_speech(self._engine.front_end, [audio], lambda each: (each, None))
        assert not isinstance(coded, InputError)
        speech = Speech(coded, (self._first + first) / self._rate)
        batch = self._engine.batch([speech])
        return speech, batch, recognise_verified(self._engine.recognizer, batch, self._threshold)[0]

    def _is_ignored(self, batch: Batch, path: Hypothesis) -> bool:
        if not self._ignored:
            return False
        return any(map(deviation(self._engine.recognizer, batch, path).resembles, self._ignored))

    @cached_property
    def _has_sentences(self) -> bool:
        """Whether it is a grammar in which some word is no sentence by itself."""
        decoder = self._engine.recognizer.decoder
        network = decoder.decoding_network.network
        if not isinstance(network, WordNetwork) or decoder.decoding_network.is_large:
            return False
        return not network.log_probability.any() and any(
            decoder.chooser.choose([[([word], 0.0)]], 1.0) is None
            for word in network.vocabulary
            if decoder.lexicon[word][0].output != ""
        )


def open_stream(
    engine: Engine,
    audio: AnyPath | np.ndarray | Iterable[np.ndarray] | None,
    rate: float | None,
    device: str | int | None = None,
) -> AudioStream:
    """A file, an array, or chunks of one; or with None, the microphone."""
    if audio is None:
        return microphone_stream(engine.front_end.rate, device)
    if isinstance(audio, str | PathLike):
        stream = file_stream(Path(audio))
        check_rate_serves(stream.rate, engine.front_end, audio)
        return stream
    is_whole = isinstance(audio, np.ndarray | bytes) or not isinstance(audio, Iterable)
    return AudioStream(checked_rate(rate), iter([audio] if is_whole else audio))  # type: ignore[list-item]


def listen(listener: Listener, blocks: Iterable[np.ndarray]) -> Iterator[Result]:
    for block in blocks:
        yield from listener.add(block)
    yield from listener.finish()


def _files(paths: Sequence[AnyPath]) -> Iterator[Path]:
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        if not path.is_dir():
            yield path
        elif found := sorted(x for x in path.rglob("[!.]*") if x.suffix.lower() in AUDIO_SUFFIXES):
            yield from found
        else:
            raise InputError("holds no audio files; put recordings of what to ignore in it", path)


def _examples(engine: Engine, path: Path, pause: float) -> Iterator[Deviation]:
    """Each sound of a recording in which the model hears words, however faintly."""
    stream = open_stream(engine, path, None)
    listener = Listener(engine, stream.rate, 0.0, pause)

    def sounds() -> Iterator[Sound]:
        for block in stream.blocks:
            yield from listener._sounds(listener._resampler.add(block))
        yield from listener._last_sounds()

    for sound in sounds():
        _, batch, heard = listener._recognised(sound.start, sound.end)
        if heard.spoken:
            yield deviation(engine.recognizer, batch, heard)
