"""What the page can ask for. Each action takes a request and gives JSON values or bytes."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.corpus.roles import SILENCE
from asrkit.corpus.utterances import Segment
from asrkit.errors import InputError
from asrkit.features.extraction import resample
from asrkit.formats.audio import FULL_SCALE, as_int16, audio_info, read_audio
from asrkit.labeller.doubts import Suspects
from asrkit.labeller.folder import Folder, transcripts_in
from asrkit.labeller.label_files import read_transcript
from asrkit.labeller.marks import Marks, read_marks, save_marks, version_of
from asrkit.labeller.messages import UPLOAD_LIMIT, Request
from asrkit.labeller.prompts import file_stem, words_in_name
from asrkit.labeller.proposals import TakeModel, propose, saying
from asrkit.labeller.tiers import Tier
from asrkit.labeller.trials import Trials

OPEN_LIMIT = 1 << 26  # samples: 69 minutes at 16 kHz
_CLIPPED_SHARE = 0.001  # stricter than training: now the take can still be made again
_SUMMARY_WORDS = 500  # no prompt has more
Answer = dict[str, Any]
Action = Callable[[Request], Answer | bytes]


class Labeller:
    """`first` is the take to open first or, if there is no such file, to record first."""

    def __init__(
        self,
        folder: Folder,
        prompts: list[str],
        rate: int,
        model: TakeModel | None = None,
        first: Path | None = None,
    ) -> None:
        self.folder, self.prompts, self.rate, self.model = folder, prompts, rate, model
        self.first = first
        self._wanted = first if first and not first.exists() else None
        self._suspects = Suspects(folder.root)
        folder.read_lists()
        offered: list[Action] = [self.overview, self.open, self.version, self.samples]
        offered += [self.propose, self.save]
        offered += [self.record, self.discard, self.restore] if folder.holds_audio else []
        offered += [self.recognize, Trials(model).hear] if model else []
        self.actions = {action.__name__: action for action in offered}

    def overview(self, _: Request) -> Answer:
        """Doubtful takes come first."""
        self._suspects, listing = Suspects(self.folder.root), cache(transcripts_in)
        self.folder.read_lists()
        takes = [self._summary(path, listing) for path in self.folder.recordings()]
        return {
            "folder": self.folder.root.name,
            "rate": self.rate,
            "model": self.model and self.model.name,
            "canRecord": self.folder.holds_audio,
            "uploadLimit": UPLOAD_LIMIT,
            "prompts": self.prompts,
            "first": self.first and self.folder.name(self.first),
            "takes": sorted(takes, key=lambda take: not take["doubts"]),
            "discarded": self.folder.discarded(),
        }

    def _summary(self, path: Path, listing: Callable[[Path], dict[str, list[str]]]) -> Answer:
        name = self.folder.name(path)
        try:
            marks = self._marks(self.folder.recording(name), self.folder.transcripts(path, listing))
            words = marks.words[:_SUMMARY_WORDS]
            state = "faulty" if marks.fault else "saved" if marks.tiers else "unmarked"
        except (InputError, OSError):  # opening the take tells why
            words, state = (), "faulty"
        doubts = self._suspects.of(path, self.folder.label_name(path))
        return {"name": name, "words": words, "state": state, "doubts": doubts}

    def _marks(self, path: Path, transcripts: list[Path]) -> Marks:
        if not (transcripts or self.folder.lists.final_row(path)):
            self.folder.new_label_file(path)  # raises if labels could not be kept in the folder
        return read_marks(self.folder, path, transcripts)

    def open(self, request: Request) -> Answer:
        """The labels on disk or, where there are none to show, a proposal that is not saved."""
        path = self._recording(request)
        transcripts = self.folder.transcripts(path)
        version = version_of(
            transcripts
        )  # first: should a file change meanwhile, saving is refused
        marks, info = self._marks(path, transcripts), audio_info(path)
        answer: Answer = {"name": request.name, "rate": info.rate, "version": version}
        tiers, notes = marks.tiers, []
        if not tiers and not marks.words and (marks.lock or not self.folder.holds_audio):
            tiers = [Tier([Segment(0, info.samples / info.rate, SILENCE)])]
            marks = marks._replace(lock=marks.lock or marks.fault or "This take was not aligned.")
        elif not tiers:
            words = marks.words or words_in_name(path.stem, self.prompts)
            parts = self.folder.lists.rows(path) or saying(words)
            proposal = propose(read_audio(path), parts, self.model)
            tiers, notes = [Tier(proposal.words)], proposal.notes
            answer |= {"source": proposal.source, "needsReview": not proposal.is_trusted}
        notes += [] if marks.lock else self._notes(path, transcripts, marks.path)
        return answer | {
            "tiers": [tier._asdict() for tier in tiers],
            "fault": marks.fault and self.folder.shorten(marks.fault),
            "lock": marks.lock and self.folder.shorten(marks.lock),
            "notes": [*map(self.folder.shorten, notes)],
        }

    def _notes(self, path: Path, transcripts: list[Path], edited: Path | None) -> list[str]:
        """Where an edit reaches less, or more, than the user would think."""
        notes = []
        if rows := self.folder.lists.rows(path):
            notes.append(f"Training takes the words from {rows[0].source}; change them there too.")
        elif transcripts and (first := transcripts[0]) != edited:
            try:
                read_transcript(first, self.folder.encoding)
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

    def version(self, request: Request) -> Answer:
        """The page asks from time to time. With no name, it only learns that there is a server."""
        found = self.folder.transcripts(self.folder.recording(request.name)) if request.name else []
        return {"version": version_of(found)}

    def samples(self, request: Request) -> bytes:
        return as_int16(read_audio(self._recording(request)).samples).astype("<i2").tobytes()

    def propose(self, request: Request) -> Answer:
        path = self._recording(request)
        words = " ".join(request.words).split() or words_in_name(path.stem, self.prompts)
        parts = saying(words, request.start, request.end)
        return propose(read_audio(path), parts, self.model)._asdict()

    def save(self, request: Request) -> Answer:
        path = self.folder.recording(request.name)
        version = save_marks(self.folder, path, request.tiers, request.version, request.replace)
        return {"version": version}

    def record(self, request: Request) -> Answer:
        """A new take is labelled at once, so the folder is fit for training at any moment."""
        if not (words := " ".join(request.words).split()):
            raise InputError("Choose a prompt, or type one, before you record.")
        captured = request.audio()
        audio = resample(captured, self.rate)
        path = self.folder.add_take(file_stem(" ".join(words)), audio, self._wanted)
        proposal = propose(audio, saying(words), self.model)
        notes = proposal.notes
        try:
            save_marks(self.folder, path, [proposal.words], version="")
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
        assert self.model
        return {"text": self.model.recognize(read_audio(self._recording(request)))}

    def _recording(self, request: Request) -> Path:
        path = self.folder.recording(request.name)
        if audio_info(path).samples > OPEN_LIMIT:
            raise InputError(f"has more than the limit of {OPEN_LIMIT} samples; split it", path)
        return path
