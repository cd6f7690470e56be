"""Trials of a model, whose samples come in blocks and are heard as `asrkit listen` hears them."""

import threading
from typing import Any

from asrkit.corpus.utterances import Segment
from asrkit.errors import InputError
from asrkit.formats.audio import as_int16
from asrkit.labeller.messages import Request
from asrkit.labeller.proposals import TakeModel, as_segments, with_silences


class Trials:
    """There is one microphone, so a new trial ends the one before it."""

    def __init__(self, model: TakeModel) -> None:
        self._model = model
        self._lock = threading.Lock()
        self._name: str | None = None
        self._words: list[Segment] = []

    def hear(self, request: Request) -> dict[str, Any]:
        """Give the utterances that end in a block. The first starts at 0; the last has an end."""
        with self._lock:
            if request.start == 0:
                self._listener = self._model.trained.listener(request.rate)
                self._name, self._words = request.name, []
            elif request.name != self._name:
                raise InputError("This trial is over, since another was started. Try again.")
            block = request.block()
            results = self._listener.add(as_int16(block)) if len(block) else []
            results += self._listener.finish() if request.end else []
            self._words += as_segments([word for result in results for word in result.words])
            return {
                "utterances": [result.text for result in results],
                "segments": with_silences(self._words, request.end) if request.end else None,
            }
