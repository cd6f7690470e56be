"""Recognise the kind of a corpus from its layout, and import it."""

import os
from dataclasses import fields
from pathlib import Path

from asrkit.corpus.folders import import_folder, is_audio, label_folders_beside, walk
from asrkit.corpus.htk_book import book_files
from asrkit.corpus.htk_lists import has_htk_layout, htk_files, import_htk
from asrkit.corpus.kaldi import data_folders, import_kaldi, kaldi_files
from asrkit.corpus.parts import fit_to_audio
from asrkit.corpus.public import import_public, public_format
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.transcripts import attach_segments
from asrkit.corpus.utterances import Corpus, one_for_each_cause
from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.manifest import read_manifest

__all__ = ["attach_segments", "corpus_files", "load_corpus"]

MANIFEST_NAMES = ("manifest.csv", "manifest.tsv")
PUBLIC_FORMATS = ("yesno", "fsdd", "an4")
# How long after its audio a part may end. Kaldi allows this much, and a last subtitle lingers.
LATE_SECONDS = {"kaldi": 0.5, "folder": 3.0}
# The settings that only some formats use.
_USED_BY = {
    "speaker_folders": ("folder", "htk"),
    "fsdd_split": ("fsdd",),
    "an4_subset": ("an4",),
    "url": PUBLIC_FORMATS,
    **dict.fromkeys(["mlf", "train_list", "dev_list", "test_list"], ("htk",)),
}


def load_corpus(settings: CorpusSettings, need_text: bool = True) -> Corpus:
    """Faults of single utterances are in `problems`. A corpus that cannot be read at all raises."""
    path = _find(settings)
    kind = _recognise(path, settings)
    _refuse_unused_settings(settings, kind)
    corpus = fit_to_audio(_import(kind, path, settings, need_text), LATE_SECONDS.get(kind, 0.0))
    return corpus._replace(
        problems=one_for_each_cause(corpus.problems), warnings=one_for_each_cause(corpus.warnings)
    )


def _import(kind: str, path: Path, settings: CorpusSettings, need_text: bool) -> Corpus:
    if kind == "manifest":
        manifest = _manifest_in(path) if path.is_dir() else path
        if manifest is None:
            raise InputError(f"holds no {' or '.join(MANIFEST_NAMES)}; name the file itself", path)
        warnings: list[Problem] = []
        utterances, problems = read_manifest(manifest, settings.encoding, need_text, warnings)
        return Corpus(utterances, None, problems, warnings)
    if kind == "htk":
        return import_htk(path, settings, need_text)
    if not path.is_dir():
        raise InputError(f"is a file, but a corpus of the format {kind} is a folder", path)
    if kind == "kaldi":
        return import_kaldi(path, settings.encoding, need_text)
    if kind == "folder":
        return import_folder(path, settings.encoding, settings.speaker_folders, need_text)
    return import_public(kind, path, settings)


def corpus_files(settings: CorpusSettings) -> list[str]:
    """List the files that importing would read or find, other than audio that a list names."""
    path = _find(settings)
    kind = _recognise(path, settings)
    files: list[Path] = []
    if kind == "manifest":
        return [str(path / name) for name in MANIFEST_NAMES] if path.is_dir() else [str(path)]
    if kind == "kaldi":
        return [*map(str, kaldi_files(path))]
    if kind == "htk":
        path, files, lists = htk_files(path, settings)
        if lists:
            return [*map(str, [*files, *lists.values(), *book_files(path)])]
    found = [*map(str, files)]
    for root in (path, *label_folders_beside(path)) if path.is_dir() else ():
        for folder, names in walk(root):
            found += map(f"{folder}{os.sep}".__add__, names)
    return found


def _find(settings: CorpusSettings) -> Path:
    if settings.path:
        path = Path(settings.path).expanduser().absolute()
        if not path.exists():
            raise InputError("does not exist; name a manifest or a corpus folder", settings.path)
        return path
    if settings.format in PUBLIC_FORMATS:
        from asrkit.corpus.downloads import fetch_corpus

        folder = Path(settings.download_to).expanduser().absolute()
        return fetch_corpus(settings.format, folder, settings.url)
    if settings.lists:
        return Path.cwd()
    raise InputError(
        "no corpus is named; set corpus.path, or set corpus.format to yesno, fsdd or an4"
        " to download one"
    )


def _recognise(path: Path, settings: CorpusSettings) -> str:
    if settings.format != "auto":
        return settings.format
    if settings.mlfs or settings.lists:
        return "htk"
    if not path.is_dir():
        if is_audio(path):
            raise InputError("is one recording; name its folder or a manifest instead", path)
        return "htk" if path.suffix.lower() == ".mlf" else "manifest"
    if _manifest_in(path):
        return "manifest"
    if data_folders(path):
        return "kaldi"
    return "htk" if has_htk_layout(path) else public_format(path) or "folder"


def _manifest_in(folder: Path) -> Path | None:
    found = [folder / name for name in MANIFEST_NAMES if (folder / name).is_file()]
    if len(found) > 1:
        raise InputError(f"holds both {' and '.join(MANIFEST_NAMES)}; name one of them", folder)
    return found[0] if found else None


def _refuse_unused_settings(settings: CorpusSettings, kind: str) -> None:
    raise_problems(
        Problem(f"corpus.{field.name} does not apply to a corpus of the format {kind}; remove it")
        for field in fields(settings)
        if kind not in _USED_BY.get(field.name, (kind,))
        and (getattr(settings, field.name) or field.default) != field.default
    )
