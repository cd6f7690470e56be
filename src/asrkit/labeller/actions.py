"""What the page can ask for. Each action takes a request and gives JSON values or bytes."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.errors import InputError
from asrkit.features.extraction import resample
from asrkit.formats.audio import FULL_SCALE, as_int16, audio_info, read_audio
from asrkit.labeller.folder import Folder, transcripts_in
from asrkit.labeller.label_files import read_transcript
from asrkit.labeller.listed import Lists
from asrkit.labeller.marks import Marks, read_marks, save_marks
from asrkit.labeller.messages import UPLOAD_LIMIT, Request
from asrkit.labeller.prompts import file_stem, words_in_name
from asrkit.labeller.proposals import Listener, Proposal, propose, propose_parts, with_silences

OPEN_LIMIT = 1 << 26  # samples: 69 minutes at 16 kHz
_CLIPPED_SHARE = 0.001  # stricter than training: now the take can still be made again
Answer = dict[str, Any]


class Labeller:
    def __init__(
        self, folder: Folder, prompts: list[str], rate: int, listener: Listener | None = None
    ) -> None:
        self.folder, self.prompts, self.rate, self.listener = folder, prompts, rate, listener
        self._lists = Lists(folder)
        self.actions: dict[str, Callable[[Request], Answer | bytes]] = {
            "overview": self.overview,
            "open": self.open,
            "samples": self.samples,
            "propose": self.propose,
            "save": self.save,
            "record": self.record,
            "discard": self.discard,
            "restore": self.restore,
            "recognize": self.recognize,
        }

    def overview(self, _: Request) -> Answer:
        self._lists, listing = Lists(self.folder), cache(transcripts_in)
        return {
            "folder": self.folder.root.name,
            "rate": self.rate,
            "model": self.listener and self.listener.name,
            "uploadLimit": UPLOAD_LIMIT,
            "prompts": self.prompts,
            "takes": [self._summary(path, listing) for path in self.folder.recordings()],
        }

    def _summary(self, path: Path, listing: Callable[[Path], dict[str, list[str]]]) -> Answer:
        try:
            self.folder.recording(self.folder.name(path))
            marks = self._marks(path, self.folder.transcripts(path, listing))
            words = marks.words
            state = "faulty" if marks.fault else "saved" if marks.segments else "unmarked"
        except (InputError, OSError):  # opening the take tells why
            words, state = (), "faulty"
        return {"name": self.folder.name(path), "words": words, "state": state}

    def _marks(self, path: Path, transcripts: list[Path]) -> Marks:
        info = audio_info(path)
        if not transcripts:
            self.folder.new_label_file(path)  # raises if labels could not be kept in the folder
        return self._lists.final_marks(path) or read_marks(transcripts, info.samples / info.rate)

    def open(self, request: Request) -> Answer:
        """The labels on disk or, where there are none to show, a proposal that is not saved."""
        path = self._recording(request)
        transcripts = self.folder.transcripts(path)
        marks = self._marks(path, transcripts)
        answer: Answer = {
            "name": request.name,
            "rate": audio_info(path).rate,
            "version": marks.version,
            "segments": marks.segments,
            "fault": marks.fault and self.folder.shorten(marks.fault),
            "lock": marks.lock and self.folder.shorten(marks.lock),
            "notes": [],
        }
        if not marks.segments:
            answer |= self._first_proposal(path, marks)._asdict()
        notes = [] if marks.lock else self._notes(path, transcripts, marks.path)
        answer["notes"] += map(self.folder.shorten, notes)
        return answer

    def _first_proposal(self, path: Path, marks: Marks) -> Proposal:
        if rows := self._lists.rows(path):
            return propose_parts(read_audio(path), rows, self.listener)
        words = marks.words or words_in_name(path.stem, self.prompts)
        return propose(read_audio(path), words, self.listener)

    def _notes(self, path: Path, transcripts: list[Path], edited: Path | None) -> list[str]:
        """Where an edit reaches less, or more, than the user would think."""
        notes = []
        if rows := self._lists.rows(path):
            notes.append(f"Training takes the words from {rows[0].source}; change them there too.")
        elif transcripts and (first := transcripts[0]) != edited:
            try:
                read_transcript(first)
            except InputError as error:
                notes.append(str(error))
            if edited and edited.suffix.lower() != ".lab":
                notes.append(f"Edits go to {edited}, which training reads only without {first}.")
            else:
                notes.append(f"Training takes the words from {first}; change them there as well.")
        grids = [other for other in transcripts if other.suffix.lower() == ".textgrid"]
        if grids and edited and edited not in grids:
            notes.append(f"{edited} comes before {grids[0]}, so that is not shown or trained on.")
        if others := self.folder.sharers(path, edited or self.folder.new_label_file(path)):
            notes.append(f"{others[0]} has the same name, so these are its labels too.")
        return notes

    def samples(self, request: Request) -> bytes:
        return as_int16(read_audio(self._recording(request)).samples).astype("<i2").tobytes()

    def propose(self, request: Request) -> Answer:
        path = self._recording(request)
        words = request.words or words_in_name(path.stem, self.prompts)
        return propose(read_audio(path), words, self.listener)._asdict()

    def save(self, request: Request) -> Answer:
        path = self.folder.recording(request.name)
        if (final := self._lists.final_marks(path)) and final.lock:
            raise InputError(final.lock)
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
        with self.folder.lock():
            place = self.folder.discard(self.folder.recording(request.name))
        return {"place": self.folder.name(place)}

    def restore(self, request: Request) -> Answer:
        with self.folder.lock():
            self.folder.restore(request.place)
        return {}

    def recognize(self, request: Request) -> Answer:
        """Recognise a take, or samples that are not kept."""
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
