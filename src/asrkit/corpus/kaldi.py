"""Kaldi's data folders: wav.scp, text, and optionally utt2spk and segments."""

import re
from pathlib import Path

from asrkit.corpus.folders import locate
from asrkit.corpus.utterances import Corpus, Utterance
from asrkit.errors import Problem
from asrkit.formats.files import MEGABYTE, read_text
from asrkit.formats.utterance import SPLIT_NAMES

TABLES = ("wav.scp", "text", "utt2spk", "segments")
TABLE_LIMIT = 1024 * MEGABYTE

Table = dict[str, tuple[str, int]]  # by the first field: the rest of the line, and its number
Span = tuple[str, float | None, float | None, int | None]  # recording, start, end, channel

_CHANNELS = {"A": "0", "B": "1"}  # as NIST names them; Kaldi counts from 0


def data_folders(root: Path) -> dict[Path, str | None]:
    """Each with its split: the folder itself, or those in it that are named for a split."""
    if (root / "wav.scp").is_file():
        return {root: None}
    named = {root / name: split for name, split in SPLIT_NAMES.items()}
    return {folder: split for folder, split in named.items() if (folder / "wav.scp").is_file()}


def _folders_to_read(root: Path) -> dict[Path, str | None]:
    return data_folders(root) or {root: None}


def kaldi_files(root: Path) -> list[Path]:
    """All that importing looks for."""
    return [folder / name for folder in _folders_to_read(root) for name in TABLES]


def import_kaldi(root: Path, encoding: str, need_text: bool) -> Corpus:
    problems: list[Problem] = []
    utterances = []
    for folder, split in _folders_to_read(root).items():
        utterances += _DataFolder(folder, encoding, problems).utterances(split, need_text)
    return Corpus(utterances, None, problems)


class _DataFolder:
    def __init__(self, folder: Path, encoding: str, problems: list[Problem]) -> None:
        self.folder, self.encoding, self.problems = folder, encoding, problems

    def utterances(self, split: str | None, need_text: bool) -> list[Utterance]:
        recordings = self._table("wav.scp")
        audio = self._audio(recordings)
        texts = self._table("text", optional=not need_text)
        speakers = self._table("utt2spk", optional=True)
        index_name = "segments" if (self.folder / "segments").exists() else "wav.scp"
        index = self._table(index_name) if index_name == "segments" else recordings
        source, utterances = self.folder / "text", []
        for name, (rest, line) in index.items():
            whole = name, None, None, None
            span = whole if index is recordings else self._span(rest, line, recordings)
            if need_text and name not in texts:
                self._report(f"{name} has no transcript; add it to text", index_name, line)
            elif span and span[0] in audio:
                text, text_line = texts.get(name, ("", None))
                speaker = speakers[name][0] if name in speakers else name
                utterances.append(
                    Utterance(
                        name,
                        audio[span[0]],
                        tuple(text.split()),
                        # Kaldi makes an utterance its own speaker where none is known.
                        None if speaker in (name, "") else speaker,
                        split,
                        *span[1:3],
                        source=source if text_line else self.folder / index_name,
                        line=text_line or line,
                        channel=span[3],
                    )
                )
        for name, (_, line) in texts.items():
            if name not in index:
                self._report(f"{name} has no audio; add it to {index_name}", "text", line)
        return utterances

    def _report(self, message: str, file: str, line: int) -> None:
        self.problems.append(Problem(message, self.folder / file, line))

    def _table(self, file: str, optional: bool = False) -> Table:
        table: Table = {}
        if optional and not (self.folder / file).exists():
            return table
        text = read_text(self.folder / file, TABLE_LIMIT, self.encoding)
        for line, row in enumerate(text.split("\n"), 1):
            if fields := row.split(maxsplit=1):
                name = fields[0]
                if name in table:
                    message = f"the id {name} is used twice, first on line {table[name][1]}"
                    self._report(f"{message}; delete or rename one", file, line)
                else:
                    table[name] = ("".join(fields[1:]).strip(), line)
        return table

    def _audio(self, recordings: Table) -> dict[str, str]:
        # Paths count from where Kaldi ran, which is usually two folders up.
        bases = [self.folder, *self.folder.parents[:3]]
        audio = {}
        for name, (entry, line) in recordings.items():
            if entry.endswith("|"):
                message = f"{name} is a command, and asrkit runs none; list the audio file itself"
                self._report(message, "wav.scp", line)
            elif not entry or re.search(r":\d+$", entry):
                message = f"{name} names no audio file; archives (.ark) are not supported"
                self._report(message, "wav.scp", line)
            elif entry.startswith("/"):
                audio[name] = entry
            else:
                audio[name] = str(locate(entry.replace("\\", "/"), *bases))
        return audio

    def _span(self, rest: str, line: int, recordings: Table) -> Span | None:
        try:
            recording, start, end, *more = rest.split()
            (channel,) = [int(_CHANNELS.get(each.upper(), each)) for each in more] or [-1]
            first, last = float(start), None if float(end) == -1 else float(end)
            span = recording, first, last, None if channel < 0 else channel
        except ValueError:
            message = (
                "expected an id, a recording, its start and end in seconds, and perhaps a channel"
            )
            self._report(message, "segments", line)
            return None
        if recording not in recordings:
            self._report(f"the recording {recording} is not in wav.scp; add it", "segments", line)
        return span
