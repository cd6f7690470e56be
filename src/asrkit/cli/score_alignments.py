"""`asrkit score-alignments`: how far aligned boundaries lie from marked ones."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from asrkit.corpus.folders import list_files
from asrkit.corpus.marks import MARK_SUFFIXES, TIMIT_RATE, read_marks
from asrkit.corpus.utterances import name_some
from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.scoring.boundaries import (
    CLOSE_SECONDS,
    Tiers,
    phone_boundaries,
    summarise,
    translated,
    word_boundaries,
)

_PLACE = click.Path(exists=True, path_type=Path)
_SUFFIXES = [suffix.lower() for suffix in MARK_SUFFIXES]
_SHOWN = 5


@click.command()
@click.argument("aligned", type=_PLACE)
@click.argument("marked", type=_PLACE)
@click.option(
    "--rate", type=click.IntRange(1), default=TIMIT_RATE, metavar="HZ",
    help="Of the samples that .wrd and .phn files count. Default: 16000.",
)  # fmt: skip
def command(aligned: Path, marked: Path, rate: int) -> None:
    """Print how far the boundaries in ALIGNED lie from those in MARKED.

    Each is a file or a folder: TextGrids with the tiers words and phones, or .wrd and .phn files.
    Files are paired by name, and their words and phones by edit distance.
    """
    files, problems = _paired_files(aligned, marked), list[Problem]()
    pairs: list[tuple[Tiers, Tiers]] = []
    unpaired = []
    for own, other in files.items():
        with noting(problems):
            tiers = [*_paired_tiers(own, other, rate)] if other else []
            pairs += tiers
            unpaired += [] if tiers else [str(own)]
    raise_problems(problems)
    if not pairs:
        remedy = "name the files of the two alike, and their tiers words and phones"
        raise InputError(f"has no marks that belong to an alignment in {aligned}; {remedy}", marked)
    if unpaired:
        names = name_some(unpaired, _SHOWN)
        print(f"warning: no alignment has the name and the tiers of {names}", file=sys.stderr)

    given, found = zip(*pairs, strict=True)
    pairs = [*zip(translated(given, found), found, strict=True)]
    print(f"Compared {len(files) - len(unpaired):,} of {len(files):,} marked files.")
    print(f"        boundaries  mean error  within {CLOSE_SECONDS * 1000:g} ms")
    for level, boundaries_of in ("words", word_boundaries), ("phones", phone_boundaries):
        count, mean, close = summarise([each for pair in pairs for each in boundaries_of(*pair)])
        figures = f"{mean:9.1f} ms{close:14.1%}" if count else ""
        print(f"{level:8}{count:10,}{figures}")


def _mark_files(place: Path) -> list[Path]:
    """Of the files that differ only in their suffix, the first kind in `MARK_SUFFIXES`."""
    files = list_files(place) if place.is_dir() else [place]
    known = [path for path in files if path.suffix.lower() in _SUFFIXES]
    if not known:
        raise InputError("is no TextGrid, .wrd or .phn file, and holds none", place)
    known.sort(key=lambda path: _SUFFIXES.index(path.suffix.lower()), reverse=True)
    return sorted({path.with_suffix(""): path for path in known}.values())


def _paired_files(aligned: Path, marked: Path) -> dict[Path, Path | None]:
    """Each marked file's alignment: the one named for the longest end of its path, if it is alone.

    `asrkit align` joins folders to a name with hyphens.
    """
    found, given = _mark_files(aligned), _mark_files(marked)
    if aligned.is_file() and marked.is_file():
        return {marked: aligned}
    root = aligned if aligned.is_dir() else aligned.parent
    named = {"-".join(path.relative_to(root).with_suffix("").parts): path for path in found}
    claims = defaultdict(list)
    for path in given:
        parts = path.absolute().with_suffix("").parts
        ends = ("-".join(parts[start:]) for start in range(len(parts)))
        claims[next((named[end] for end in ends if end in named), None)].append(path)
    return {path: other if len(own) == 1 else None for other, own in claims.items() for path in own}


def _paired_tiers(marked: Path, aligned: Path, rate: int) -> Iterator[tuple[Tiers, Tiers]]:
    given, found = read_marks(marked, rate), read_marks(aligned, rate)
    if len(given) == len(found) == 1:
        found = dict(zip(given, found.values(), strict=True))
    for speaker, own in given.items():
        if other := found.get(speaker):
            yield Tiers(own.words, own.phones), Tiers(other.words, other.phones)
