"""Recognition of audio that arrives in chunks."""

from array import array

import numpy as np

from asrkit.errors import InputError
from asrkit.features.pauses import MARGIN_SECONDS, STEADY_SECONDS, cuts_of
from asrkit.features.streaming import FeatureStream
from asrkit.formats.audio import Audio
from asrkit.formats.dither import is_silent, telling_samples
from asrkit.graph.units import NO_OLABEL
from asrkit.recognizer.audio import coded, mono_samples
from asrkit.recognizer.engine import Engine, Speech
from asrkit.recognizer.resampling import Resampler
from asrkit.recognizer.results import Result, Word, timed_words
from asrkit.search.paths import read_path
from asrkit.search.viterbi import Viterbi

# Normalisation needs the whole utterance, so partial results take it from the latest frames.
ESTIMATE_FRAMES = 3000
ENCODED_FRAMES = 300  # an encoder needs less of the past, and pays more for it
# Until there are this many, the estimates change so much that each search starts afresh.
UNSTEADY_FRAMES = 500
OPEN_FRAMES = 1000  # a word that ended so long ago is settled, and is not read again
# In log energy: the range of levels that shows a sound, and a new peak that makes the rest quiet.
_LEAST_RANGE, _NEW_PEAK = 3.5, 2.0


class Stream:
    """One utterance, from `Model.stream`. For one thread at a time."""

    def __init__(self, engine: Engine, rate: float) -> None:
        self._engine, self._front_end = engine, engine.front_end
        self._resampler = Resampler(rate, self._front_end)
        self._features = FeatureStream(self._front_end.settings, self._front_end.rate)
        self._samples = array("f")  # for an encoder alone
        self._telling = np.empty(0, np.float32)  # enough samples to tell whether all were silent
        self._peak, self._least = np.array([[-np.inf], [np.inf]])  # of the levels in each band
        self._peak_at_start = self._peak
        self._searched = array("q")  # the frames that the search has taken
        self._settled: list[Word] = []  # they end at this frame of the search, with this score
        self._settled_at = 0, 0.0
        self._considered = 0  # those before this one were taken or cut out
        self._search: Viterbi | None = None
        self._result: Result | None = None

    def add(self, samples: np.ndarray) -> None:
        """Take the next samples, any number of them."""
        if self._result:
            raise InputError("this stream is finished; start another for the next utterance")
        mono = mono_samples(samples).astype(np.float32)
        if len(mono):
            if is_silent(self._telling):
                self._telling = telling_samples(np.concatenate([self._telling, mono]))
            levels = self._take(self._resampler.add_mono(mono))
            self._peak = np.maximum(self._peak, levels.max(axis=0, initial=-np.inf))
            least = levels.min(axis=0, initial=np.inf, where=np.isfinite(levels))
            self._least = np.minimum(self._least, least)

    def partial(self) -> Result:
        """The words that seem to have ended so far. Later results may take them back."""
        if self._result:
            return self._result
        ready = self._features.frames - self._reach()
        has_sound = (self._peak - self._least).max() > _LEAST_RANGE
        if ready <= 0 or not has_sound or is_silent(self._telling):
            return Result([])
        search = self._searched_up_to(ready)
        path = search.path(finished=False)
        is_word = search.graph.place_olabel[path["place"]] != NO_OLABEL
        old = np.flatnonzero(is_word & (path["time"] < len(self._searched) - OPEN_FRAMES))
        if len(old) and path["time"][last := old[-1]] > self._settled_at[0]:
            self._settled += self._words(search, path[: last + 1])
            self._settled_at = int(path["time"][last]), float(path["score"][last])
            search.settle(last)
        return Result(self._settled + self._words(search, path))

    def finish(self) -> Result:
        """Just what `Model.recognize` gives for all the audio in one array."""
        if not self._result:
            self._take(self._resampler.finish())
            frames = 0 if is_silent(self._telling) else self._features.frames
            speech, _ = self._speech(np.arange(frames))
            self._result = self._engine.recognise([speech])[0]
        return self._result

    def _words(self, search: Viterbi, path: np.ndarray) -> list[Word]:
        """The words of these backpointers that follow the settled ones."""
        frame, score = self._settled_at
        path = path[path["time"] > frame]
        path["time"] -= frame
        path["score"] -= score
        times = np.array(self._searched[frame:])
        (cuts,) = cuts_of(times, np.array([0, len(times)]))
        return timed_words(read_path(search.graph, path), self._front_end.timeline(cuts))

    def _take(self, samples: np.ndarray) -> np.ndarray:
        if self._engine.recognizer.encoder:
            self._samples.frombytes(samples.tobytes())
        return self._features.add(samples)

    def _speech(self, frames: np.ndarray) -> tuple[Speech, np.ndarray]:
        """These frames as one utterance, and those of them that it keeps."""
        kept = self._features.speech(frames)
        audio = Audio(np.frombuffer(self._samples, np.float32), self._front_end.rate)
        return Speech(coded(self._front_end, audio, kept.frames.values, kept.cuts()[0])), kept.times

    def _reach(self) -> int:
        """How many frames on each side shape a frame's features, or keep it from being cut."""
        settings = self._front_end.settings
        windows = settings.delta_window, settings.acceleration_window, settings.third_window
        slopes = sum(windows[: settings.parameter_kind.derivatives])
        return max(slopes, self._front_end.splice, settings.frames_in(MARGIN_SECONDS))

    def _searched_up_to(self, ready: int) -> Viterbi:
        decoder = self._engine.recognizer.decoder
        weights = self._engine.recognizer.weights
        if self._search is None:
            self._search = decoder.new_search(weights)
        if self._considered >= ready:
            return self._search
        context = ENCODED_FRAMES if self._engine.recognizer.encoder else ESTIMATE_FRAMES
        first, earlier = self._considered, np.array(self._searched[-context:], np.int64)
        is_louder = (self._peak > self._peak_at_start + _NEW_PEAK).any()
        if len(self._searched) < UNSTEADY_FRAMES or is_louder:
            self._search.begin(decoder.beam_for(weights))
            first, earlier, self._searched = 0, np.array(self._searched, np.int64), array("q")
            self._settled, self._settled_at = [], (0, 0.0)
            self._peak_at_start = self._peak
        # The latest quiet stays in view, so that it is still known to be steady.
        recent = max(0, self._considered - self._front_end.settings.frames_in(STEADY_SECONDS))
        speech, times = self._speech(
            np.concatenate([earlier[earlier < recent], np.arange(recent, self._features.frames)])
        )
        new = (first <= times) & (times < ready)
        self._search.advance(self._front_end.apply(self._engine.batch([speech])).values[new])
        self._searched.extend(times[new].tolist())
        self._considered = ready
        return self._search
