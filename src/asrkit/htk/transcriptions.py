"""Finding transcriptions by -I -L -X, and writing them by -i -l -y."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.formats.files import write_text
from asrkit.formats.htk.labels import ALTERNATIVES, IN_SECONDS, Label, scan_labels
from asrkit.formats.htk.mlf import is_mlf, scan_mlf, write_formatted_mlf
from asrkit.htk.arguments import Arguments
from asrkit.htk.unsupported import refuse_for_labels

Transcription = tuple[str, Sequence[Label]]
_TIMIT_SAMPLE = 625  # in 100 ns


def derived_name(path: str, folder: str | None, extension: str | None) -> str:
    """The path with another folder and extension; None keeps either."""
    parent, slash, name = path.rpartition("/")
    if extension is not None:
        stem = name.rpartition(".")[0] or name
        name = f"{stem}.{extension}" if extension else stem
    if folder is None:
        return parent + slash + name
    return f"{folder.removesuffix('/')}/{name}" if folder else name


class Transcriptions:
    """The labels of data files, for a command that has LABEL_FLAGS."""

    def __init__(self, arguments: Arguments, timed: bool = True) -> None:
        """If not `timed`, only the names matter, and those of the first alternative are taken."""
        refuse_for_labels(arguments.config)
        self.mlfs = {path: scan_mlf(path) for path in arguments["I"]}
        self._harmless = () if timed else (IN_SECONDS, ALTERNATIVES)
        self._in_samples = _source_format(arguments) == "TIMIT" and timed
        self._folder, self._extension = arguments.get("L"), arguments.get("X")

    def label_path(self, data_file: str) -> str:
        return derived_name(data_file, self._folder, self._extension)

    def find(self, data_file: str) -> list[Label]:
        return self.read(self.label_path(data_file))

    def find_all(self, data_files: Iterable[str], problems: list[Problem]) -> list[list[Label]]:
        """A file that has no readable transcription gets no labels, and goes into `problems`."""
        found: list[list[Label]] = []
        for data_file in data_files:
            try:
                found.append(self.find(data_file))
            except InputError as error:
                found.append([])
                problems += error.problems
        return found

    def read(self, label_path: str) -> list[Label]:
        """From the first -I file that has it, or else from the disk."""
        for mlf in self.mlfs.values():
            if entry := mlf.find_entry(label_path):
                return self._checked(entry.labels, mlf.problems.get(entry.line, ()))
            if file := mlf.find_file(label_path):
                return self._checked(*scan_labels(file))
        if Path(label_path).exists():
            return self._checked(*scan_labels(Path(label_path)))
        searched = "".join(f", and no pattern in {path} matches it" for path in self.mlfs)
        broken = (each for mlf in self.mlfs.values() for (each, *_) in mlf.problems.values())
        suspect = next((each for each in broken if each.message not in self._harmless), None)
        remedy = f"see {suspect}" if suspect else "add its transcription, or see to -I, -L and -X"
        raise InputError(f"no such label file{searched}; {remedy}", label_path)

    def expand(self, names: Iterable[str]) -> Iterator[Transcription]:
        """The transcriptions that positional arguments name: label files, or whole MLFs."""
        problems: list[Problem] = []
        for name in names:
            with noting(problems):
                if is_mlf(Path(name)):
                    mlf = scan_mlf(Path(name))
                    for pattern, labels, line in mlf.entries:
                        with noting(problems):
                            checked = self._checked(labels, mlf.problems.get(line, ()))
                            yield pattern.removeprefix("*/"), checked
                else:
                    yield name, self.read(name)
        raise_problems(problems)

    def _checked(self, labels: list[Label], problems: Iterable[Problem]) -> list[Label]:
        raise_problems(each for each in problems if each.message not in self._harmless)
        return [*map(_from_samples, labels)] if self._in_samples else labels


def _source_format(arguments: Arguments) -> str:
    config = arguments.config.of("HLABEL")
    name = arguments.get("G") or config.text("SOURCELABEL", "HTK").upper()
    if name not in ("HTK", "TIMIT"):
        raise config.error("SOURCELABEL", "is not supported; use HTK or TIMIT")
    return name


def _from_samples(label: Label) -> Label:
    start, end = (time and time * _TIMIT_SAMPLE for time in (label.start, label.end))
    return label._replace(start=start, end=end)


def write_transcriptions(
    transcriptions: Iterable[tuple[str, str]], mlf: Path | None, folder: str | None, extension: str
) -> None:
    """Write each (source file, lines of labels) under the source's name, as -i, -l and -y ask."""
    named = [(derived_name(name, folder, extension), lines) for name, lines in transcriptions]
    if mlf is not None:
        write_formatted_mlf(mlf, named)
        return
    if wild := next((name for name, _ in named if "*" in name), None):
        raise InputError(f"{wild} is a pattern, not a file name; give -i FILE or -l FOLDER")
    for name, lines in named:
        write_text(Path(name), lines)
