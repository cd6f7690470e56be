"""What the page can ask for. Each action takes a request and gives JSON values or bytes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.corpus.transcripts import transcribe
from asrkit.corpus.utterances import Utterance
from asrkit.errors import InputError
from asrkit.features.extraction import resample
from asrkit.formats.audio import FULL_SCALE, as_int16, audio_info, read_audio
from asrkit.labeller.folder import Folder
from asrkit.labeller.marks import read_marks, save_marks
from asrkit.labeller.messages import UPLOAD_LIMIT, Request
from asrkit.labeller.prompts import file_stem, words_in_name
from asrkit.labeller.proposals import Listener, propose, with_silences

OPEN_LIMIT = 1 << 26  # samples: 69 minutes at 16 kHz
_CLIPPED_SHARE = 0.001  # stricter than training: now the take can still be made again
Answer = dict[str, Any]


class Labeller:
    def __init__(
        self, folder: Folder, prompts: list[str], rate: int, listener: Listener | None = None
    ) -> None:
        self.folder, self.prompts, self.rate, self.listener = folder, prompts, rate, listener
        self.actions: dict[str, Callable[[Request], Answer | bytes]] = {
            "overview": self.overview,
            "open": self.open,
            "samples": self.samples,
            "propose": self.propose,
            "save": self.save,
            "record": self.record,
            "discard": self.discard,
            "recognize": self.recognize,
        }

    def overview(self, _: Request) -> Answer:
        return {
            "folder": self.folder.root.name,
            "rate": self.rate,
            "model": self.listener and self.listener.name,
            "uploadLimit": UPLOAD_LIMIT,
            "prompts": self.prompts,
            "takes": [self._summary(path) for path in self.folder.recordings()],
        }

    def _summary(self, path: Path) -> Answer:
        try:
            info = audio_info(self.folder.recording(self.folder.name(path)))
            marks = read_marks(self.folder.label_file(path), info.samples / info.rate)
            words = marks.words
            state = "faulty" if marks.fault else "saved" if marks.segments else "unmarked"
        except (InputError, OSError):  # opening the take tells why
            words, state = (), "faulty"
        return {"name": self.folder.name(path), "words": words, "state": state}

    def open(self, request: Request) -> Answer:
        """The labels on disk or, where there are none to show, a proposal that is not saved."""
        path = self._recording(request)
        info, label_file = audio_info(path), self.folder.label_file(path)
        marks = read_marks(label_file, info.samples / info.rate)
        answer = {"name": request.name, "rate": info.rate, "notes": [], **marks._asdict()}
        answer["fault"] = marks.fault and self.folder.shorten(marks.fault)
        transcript = next(iter(self.folder.transcripts(path)), label_file)
        if not marks.segments:
            words = list(marks.words) or _words_in(transcript)
            words = words or words_in_name(path.stem, self.prompts)
            answer |= propose(read_audio(path), words, self.listener)._asdict()
        if transcript.suffix.lower() == ".txt":
            note = f"Training takes the words from {transcript.name}; change them there as well."
            answer["notes"] = [*answer["notes"], note]
        return answer

    def samples(self, request: Request) -> bytes:
        return as_int16(read_audio(self._recording(request)).samples).astype("<i2").tobytes()

    def propose(self, request: Request) -> Answer:
        path = self._recording(request)
        words = request.words or words_in_name(path.stem, self.prompts)
        return propose(read_audio(path), words, self.listener)._asdict()

    def save(self, request: Request) -> Answer:
        path = self.folder.recording(request.name)
        version = save_marks(self.folder, path, request.segments, request.version, request.replace)
        return {"version": version}

    def record(self, request: Request) -> Answer:
        """A new take is labelled at once, so the folder is fit for training at any moment."""
        if not (words := " ".join(request.words).split()):
            raise InputError("Choose a prompt, or type one, before you record.")
        captured = request.audio()
        audio = resample(captured, self.rate)
        path = self.folder.add_take(file_stem(" ".join(words)), audio)
        segments, _, notes = propose(audio, words, self.listener)
        try:
            save_marks(self.folder, path, segments, version="")
        except (InputError, OSError) as error:  # the audio is safe, and must not be sent again
            notes.append(f"The take was saved without its labels: {error}")
        if np.mean(np.abs(captured.samples) >= FULL_SCALE - 1) > _CLIPPED_SHARE:
            notes.append("The take is clipped. Lower the microphone's level, or move back.")
        return {"name": self.folder.name(path), "notes": notes}

    def discard(self, request: Request) -> Answer:
        return {"place": self.folder.name(self.folder.discard(self.folder.recording(request.name)))}

    def recognize(self, request: Request) -> Answer:
        """Of a take, or of samples that are not kept."""
        if not self.listener:
            raise InputError("There is no model. Start asrkit label with --model.")
        audio = read_audio(self._recording(request)) if request.name else request.audio()
        words = self.listener.hear(audio)
        return {
            "text": " ".join(word.name for word in words),
            "segments": with_silences(words, len(audio.samples) / audio.rate),
        }

    def _recording(self, request: Request) -> Path:
        path = self.folder.recording(request.name)
        if audio_info(path).samples > OPEN_LIMIT:
            raise InputError(f"has more than the limit of {OPEN_LIMIT} samples; split it", path)
        return path


def _words_in(transcript: Path) -> list[str]:
    """Empty if it is missing or faulty: these only seed a proposal."""
    try:
        utterances = transcribe(Utterance("", "", ()), transcript, "utf-8")
    except InputError:
        return []
    return [word for utterance in utterances for word in utterance.words]
