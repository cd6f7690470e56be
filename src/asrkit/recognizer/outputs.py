"""Results in the formats of other programs. All but CTM are written as they become known."""

import csv
import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from asrkit.corpus.utterances import Utterance
from asrkit.errors import Problem, raise_problems
from asrkit.formats.htk.labels import TIME_UNITS_PER_SECOND, Label, format_labels
from asrkit.formats.htk.mlf import HEADER, format_mlf_entry
from asrkit.formats.htk.names import quote_name
from asrkit.formats.manifest import spreadsheet_text
from asrkit.formats.output_folder import OutputFolder
from asrkit.formats.recording_names import unique_stems
from asrkit.formats.trn import format_trn_line, without_markup
from asrkit.recognizer.batches import Outcome
from asrkit.recognizer.recording_grids import RecordingGrids
from asrkit.recognizer.results import Phone, Word, as_labels


class Table(NamedTuple):
    """A file for all the utterances."""

    name: str
    entry: Callable[[Outcome], str]
    head: str = ""
    between: str = ""
    tail: Callable[[], str] = str
    order: Callable[[str], Any] | None = None  # a key to sort the lines by, once all are known


def _phones(outcome: Outcome) -> list[Phone]:
    return [phone for word in outcome.result.words for phone in word.phones]


def _text(outcome: Outcome) -> str:
    sentences = outcome.result.alternatives or [outcome.result]
    return "".join(f"{outcome.utterance.audio}\t{each.text}\n" for each in sentences)


def _slf(outcome: Outcome) -> str:
    version, _, rest = (outcome.result.lattice or "").partition("\n")
    return f"{version}\nUTTERANCE={quote_name(outcome.utterance.audio)}\n{rest}"


def _trn(outcome: Outcome) -> str:
    utterance = outcome.utterance
    return format_trn_line(utterance.id, utterance.speaker, [w.text for w in outcome.result.words])


def _ctm(outcome: Outcome, items: Sequence[Word | Phone]) -> str:
    """Times count from the start of the file, so the file is named, not the utterance."""
    utterance = outcome.utterance
    recording = without_markup((utterance.is_part and outcome.file_name) or utterance.id)
    channel = (utterance.channel or 0) + 1
    lines = []
    for item in items:
        start, end = round(item.start, 3), round(item.end, 3)
        sure = "" if (value := getattr(item, "confidence", None)) is None else f" {value:.3f}"
        text = without_markup(item.text)
        lines.append(f"{recording} {channel} {start:.3f} {end - start:.3f} {text}{sure}\n")
    return "".join(lines)


def _ctm_order(line: str) -> tuple[str, str, float]:
    """The order that sclite demands: by recording, by channel, then by time."""
    recording, channel, start, _ = line.split(" ", 3)
    return recording, channel, float(start)


def csv_rows(rows: Iterable[Iterable[str | float | None]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _rounded(word: Word) -> tuple[float, float | None]:
    return round(word.score, 3), word.confidence and round(word.confidence, 3)


def _word_csv(outcome: Outcome) -> str:
    u = outcome.utterance
    return csv_rows(
        (u.id, u.audio, u.speaker, word.text, word.start, word.end, *_rounded(word))
        for word in outcome.result.words
    )


def _phone_csv(outcome: Outcome) -> str:
    u = outcome.utterance
    return csv_rows(
        (u.id, u.audio, u.speaker, word.text, phone.text, phone.start, phone.end)
        for word in outcome.result.words
        for phone in word.phones
    )


def _json(outcome: Outcome) -> str:
    u, result = outcome.utterance, outcome.result
    about = {"id": u.id, "audio": u.audio, "speaker": u.speaker, "start": u.start, "end": u.end}
    found = asdict(result)
    del found["lattice"]
    if not result.alternatives:
        del found["alternatives"]
    return json.dumps(about | {"text": result.text} | found, ensure_ascii=False)


def _labels(outcome: Outcome) -> list[Label]:
    """Words; or, as HTK aligns, phones with each word beside its first."""
    labels = []
    for word, label in zip(outcome.result.words, as_labels(outcome.result.words), strict=True):
        more: tuple[tuple[str, float | None], ...] = ((word.text, word.score),)
        for phone in word.phones:
            start, end = (round(time * TIME_UNITS_PER_SECOND) for time in (phone.start, phone.end))
            labels.append(Label(phone.text, start, end, None, more))
            more = ()
        if not word.phones:
            labels.append(label)
    return labels


def _mlf(outcome: Outcome, labels: Sequence[Label]) -> str:
    return format_mlf_entry(f"*/{outcome.utterance.id}.rec", labels)


_ABOUT = "id,audio,speaker,word"
WORD_TABLES = {
    "text": Table("words.txt", _text),
    "json": Table("words.json", _json, "[\n", ",\n", lambda: "\n]\n"),
    "csv": Table("words.csv", _word_csv, f"{_ABOUT},start,end,score,confidence\n"),
    "ctm": Table("words.ctm", lambda o: _ctm(o, o.result.words), order=_ctm_order),
    "mlf": Table("words.mlf", lambda o: _mlf(o, as_labels(o.result.words)), f"{HEADER}\n"),
    "trn": Table("words.trn", _trn),
}
PRINTABLE = WORD_TABLES | {"slf": Table("", _slf, between=".\n")}
_PHONE_TABLES = {
    "csv": Table("phones.csv", _phone_csv, f"{_ABOUT},phone,start,end\n"),
    "ctm": Table("phones.ctm", lambda o: _ctm(o, _phones(o)), order=_ctm_order),
    "mlf": Table("phones.mlf", lambda o: _mlf(o, _labels(o)), f"{HEADER}\n"),
}
_OWN_FILES = {"lab": lambda o: format_labels(_labels(o)), "slf": _slf}  # one for each utterance
_LONGEST_NAME = 255  # bytes
_MOST_NAMED = 3


class Outputs:
    """Files in a folder, and one table on standard output."""

    def __init__(
        self, folder: Path, formats: Iterable[str], printed: Table | None, aligned: bool = False
    ) -> None:
        self._folder, self._printed, self._aligned = OutputFolder(folder), printed, aligned
        chosen = dict.fromkeys(formats)
        kinds = [WORD_TABLES, _PHONE_TABLES] if aligned else [WORD_TABLES]
        self.tables = [tables[name] for tables in kinds for name in chosen if name in tables]
        self._has_grids = "textgrid" in chosen
        self._suffixes = [name for name in chosen if name in _OWN_FILES]
        self._grids = RecordingGrids([], {}, aligned)
        self._stems: dict[str, str] = {}

    def problems(
        self,
        utterances: Sequence[Utterance],
        inputs: Iterable[Path],
        speakers: Mapping[str, Sequence[str]] | None = None,
    ) -> list[Problem]:
        """Plan the files of these utterances, whose speakers are as in `Corpus`.

        The problems are ids that are no file names, and files of the user's that would be lost.
        """
        self._grids = RecordingGrids(utterances, speakers or {}, self._aligned)
        if any(u.is_part for u in utterances):
            self._stems = unique_stems({u.audio for u in utterances})
        problems, names = [], [table.name for table in self.tables]
        for u in utterances:
            own = [f"{self._grids.names[u.id]}.TextGrid"] * self._has_grids
            for name in own + [f"{u.id}.{suffix}" for suffix in self._suffixes]:
                if {"/", os.sep, "\0"} & set(name) or len(os.fsencode(name)) > _LONGEST_NAME:
                    message = f"the id {u.id} cannot name a file; shorten it, or take out its /"
                    problems.append(Problem(message, u.source or u.audio, u.line))
                    break
                names.append(name)
        folder, kept = self._folder, set(map(_identity, inputs)) - {None}
        lost = []
        for name in dict.fromkeys(names):
            if _identity(folder.path / name) in kept:
                message = "belongs to the input and would be overwritten; choose another --output"
                problems.append(Problem(f"{message} folder", folder.path / name))
            elif not folder.may_replace(name):
                lost.append(name)
        if lost:
            more = f" and {len(lost) - _MOST_NAMED:,} more" if len(lost) > _MOST_NAMED else ""
            files, were, them = ("files", "were", "them") if lost[1:] else ("file", "was", "it")
            message = (
                f"the output would replace {len(lost):,} {files} that asrkit has no record of"
                f" writing, or that {were} edited since ({', '.join(lost[:_MOST_NAMED])}{more}),"
                f" so nothing was written; choose another --output folder, or move {them} away"
            )
            problems.append(Problem(message, folder.path))
        return problems

    @contextmanager
    def writer(self) -> Iterator[Callable[[Outcome], None]]:
        """With no outcome at all, no file is touched."""
        with ExitStack() as stack:
            sinks = [_Sink(self._printed, sys.stdout.write)] if self._printed else []
            unopened = list(self.tables)

            def write(outcome: Outcome) -> None:
                while unopened:
                    table = unopened.pop()
                    sinks.append(
                        _Sink(table, stack.enter_context(self._folder.writing(table.name)))
                    )
                name = outcome.utterance.id
                outcome = outcome._replace(file_name=self._stems.get(outcome.utterance.audio))
                for suffix in self._suffixes:
                    self._write_file(f"{name}.{suffix}", _OWN_FILES[suffix](outcome))
                for recording, text in self._grids.add(outcome) if self._has_grids else ():
                    self._write_file(f"{recording}.TextGrid", text)
                for sink in sinks:
                    sink.add(outcome)

            yield write
            for recording, text in self._grids.incomplete():
                self._write_file(f"{recording}.TextGrid", text)
            for sink in sinks:
                sink.finish()
        sys.stdout.flush()
        message = "was changed during the run, and is left as it is; move it away to get a new one"
        raise_problems(Problem(message, path) for path in self._folder.spared)

    def _write_file(self, name: str, text: str) -> None:
        with self._folder.writing(name) as write:
            write(text)


class _Sink:
    def __init__(self, table: Table, write: Callable[[str], object]) -> None:
        self._table, self._write, self._before = table, write, ""
        self._unsorted: list[str] = []
        write(table.head)

    def add(self, outcome: Outcome) -> None:
        entry = self._table.entry(outcome)
        if self._table.order:
            self._unsorted += io.StringIO(entry)  # parts lines at newlines alone
        else:
            self._write(self._before + entry)
            self._before = self._table.between

    def finish(self) -> None:
        self._write("".join(sorted(self._unsorted, key=self._table.order)) + self._table.tail())


def _identity(path: Path) -> tuple[int, int] | None:
    """Identify a file, alike for all links to it and all spellings of its name."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
