"""HTK's files, by paths of any type."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from asrkit.formats.htk import dictionary, features, labels, mlf
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.htk.features import Features
from asrkit.formats.htk.hmmdefs import reading, writing
from asrkit.formats.htk.labels import Label
from asrkit.formats.model_set import ModelSet
from asrkit.recognizer.audio import AnyPath


def read_features(path: AnyPath) -> Features:
    """A feature file, compressed or not."""
    return features.read_features(Path(path))


def write_features(path: AnyPath, values: Features) -> None:
    """An uncompressed feature file."""
    features.write_features(Path(path), values)


def read_labels(path: AnyPath) -> list[Label]:
    """A label file. Times are in units of 100 ns."""
    return labels.read_labels(Path(path))


def write_labels(path: AnyPath, values: Iterable[Label]) -> None:
    """A label file."""
    labels.write_labels(Path(path), values)


def read_mlf(path: AnyPath) -> dict[str, list[Label]]:
    """The labels of each pattern of a master label file. Of two alike, the first counts."""
    found: dict[str, list[Label]] = {}
    for pattern, values, _ in mlf.read_mlf(Path(path)).entries:
        found.setdefault(pattern, values)
    return found


def write_mlf(path: AnyPath, entries: Mapping[str, Sequence[Label]]) -> None:
    """A master label file, with patterns such as `*/name.lab`."""
    mlf.write_mlf(Path(path), entries.items())


def read_dictionary(path: AnyPath) -> Lexicon:
    """The pronunciations of each word."""
    return dictionary.read_dictionary(Path(path))


def write_dictionary(path: AnyPath, lexicon: Lexicon) -> None:
    """A dictionary in HTK's form."""
    dictionary.write_dictionary(Path(path), lexicon)


def read_models(*paths: AnyPath) -> ModelSet:
    """Every model of `hmmdefs` and of any further files, text or binary."""
    return reading.read_models(list(map(Path, paths)))


def write_models(path: AnyPath, models: ModelSet, binary: bool = False) -> None:
    """One file that HTK loads."""
    writing.write_models(Path(path), models, binary)
