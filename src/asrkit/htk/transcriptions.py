"""Finding transcriptions by -I -L -X, and writing them by -i -l -y."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.formats.files import write_text
from asrkit.formats.htk.labels import Label, read_labels
from asrkit.formats.htk.mlf import is_mlf, read_mlf, write_formatted_mlf
from asrkit.htk.arguments import Arguments
from asrkit.htk.unsupported import refuse_for_labels

Transcription = tuple[str, Sequence[Label]]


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

    def __init__(self, arguments: Arguments) -> None:
        refuse_for_labels(arguments.config)
        self.mlfs = {path: read_mlf(path) for path in arguments["I"]}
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
            if (labels := mlf.find(label_path)) is not None:
                return labels
        if Path(label_path).exists():
            return read_labels(Path(label_path))
        searched = "".join(f", and no pattern in {path} matches it" for path in self.mlfs)
        remedy = "add its transcription, or see to -I, -L and -X"
        raise InputError(f"no such label file{searched}; {remedy}", label_path)

    def expand(self, names: Iterable[str]) -> Iterator[Transcription]:
        """The transcriptions that positional arguments name: label files, or whole MLFs."""
        problems: list[Problem] = []
        for name in names:
            with noting(problems):
                if is_mlf(Path(name)):
                    for pattern, labels, _ in read_mlf(Path(name)).entries:
                        yield pattern.removeprefix("*/"), labels
                else:
                    yield name, self.read(name)
        raise_problems(problems)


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
