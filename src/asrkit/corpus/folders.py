"""A folder of audio files, searched recursively, with a transcript beside each."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from asrkit.corpus.transcripts import (
    AUDIO_FOLDERS,
    LABEL_FOLDERS,
    TEXT_LIMIT,
    TRANSCRIPT_SUFFIXES,
    transcribe,
    transcript_folders,
)
from asrkit.corpus.utterances import SPLITS, Corpus, Findings, Utterance, name_some
from asrkit.corpus.word_folders import SPLIT_LISTS, listed_splits, word_folders
from asrkit.errors import InputError, Problem, noting
from asrkit.formats.audio import AUDIO_SUFFIXES
from asrkit.formats.files import read_bytes
from asrkit.formats.folders import STATE_FOLDER
from asrkit.formats.recording_names import unique_stems
from asrkit.formats.utterance import SPLIT_NAMES

# Text files of these names are no transcripts, unless audio has the same name.
OTHER_TEXTS = frozenset(
    {"prompts", "lexicon", "dict", "dictionary", "gram", "grammar", "readme", "license"}
)
# These may hold sound, but a search does not take them for recordings.
OTHER_MEDIA = frozenset({
    ".3gp", ".amr", ".avi", ".gsm", ".m4b", ".mka", ".mkv", ".mov", ".mp2", ".mp4", ".pcm", ".raw",
    ".shn", ".webm", ".wma", ".wv", ".wv1", ".wv2",
})  # fmt: skip
PHONE_SUFFIXES = (".m4a", ".aac")  # such a file is often kept beside its conversion
_NO_TEXT = "has no transcript; write its words into a .txt or .lab file of the same name beside it"
_NO_AUDIO = "has no audio; add a recording of the same name, or move the transcript away"
_TIMED = (".eaf", ".srt", ".vtt")
_RANKS = {suffix.lower(): rank for rank, suffix in enumerate(TRANSCRIPT_SUFFIXES)}


def list_files(root: Path) -> list[Path]:
    return [folder / name for folder, names in walk(root) for name in names]


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Sorted, without hidden files and results. Links are followed, each folder once."""
    entered = set()
    for folder, subfolders, names in os.walk(root, onerror=_refuse, followlinks=True):
        path = Path(folder)
        if (real := path.resolve()) in entered:
            subfolders.clear()
            continue
        entered.add(real)
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not (name.startswith((".", "__MACOSX")) or (path / name / STATE_FOLDER).is_dir())
        )
        yield path, [name for name in sorted(names) if not name.startswith(".")]


def _refuse(error: OSError) -> None:
    raise InputError(f"cannot be read: {error.strerror}", error.filename)


def locate(name: str, *folders: Path) -> Path:
    """A relative name counts from the first of the folders, or the current one, that has it."""
    places = [folder / name for folder in (*folders, Path.cwd())]
    return next((place for place in places if os.path.exists(place)), places[0])  # noqa: PTH110


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def recordings_among(files: list[Path]) -> tuple[list[Path], list[Problem]]:
    """The audio to use, and warnings that name the sound files which are passed over."""
    audio = [path for path in files if is_audio(path)]
    originals = [path for path in audio if path.suffix.lower() in PHONE_SUFFIXES]
    converted = {path.with_suffix("") for path in {*audio} - {*originals}} if originals else set()
    twins = dict.fromkeys(path for path in originals if path.with_suffix("") in converted)
    media = [path for path in files if path.suffix.lower() in OTHER_MEDIA]
    warnings = [
        *_passed_over([*twins], "since other audio has the same name"),
        *_passed_over(media, "unless it is converted to WAV or FLAC"),
    ]
    return [path for path in audio if path not in twins], warnings


def _passed_over(paths: list[Path], reason: str) -> Iterator[Problem]:
    if paths:
        others = [*map(str, paths[1:])]
        more = f"; likewise {len(others):,} more: {name_some(others, 20)}" if others else ""
        yield Problem(f"is not used {reason}{more}", paths[0])


def _split_of(folders: Sequence[str]) -> str | None:
    """The splits' own names come first, so that `training/test` is test."""
    names = [name.lower() for name in folders if name.lower() in SPLIT_NAMES]
    names.sort(key=lambda name: (name not in SPLITS, name == "training"))
    return SPLIT_NAMES[names[0]] if names else None


def untranscribed(root: Path, audio: list[Path], speaker_folders: bool) -> list[Utterance]:
    """Ids are the files' stems; where those repeat, the folders below `root` are put in front."""
    names = unique_stems(map(str, audio), root)
    depth = len(root.parts)
    utterances = []
    for path in audio:
        folders = path.parts[depth:-1]
        named = [name for name in folders if name.lower() not in (*SPLIT_NAMES, *AUDIO_FOLDERS)]
        speaker = named[0] if speaker_folders and named else None
        utterances.append(Utterance(names[str(path)], str(path), (), speaker, _split_of(folders)))
    return utterances


def import_folder(root: Path, encoding: str, speaker_folders: bool, need_text: bool) -> Corpus:
    files = list_files(root)
    audio, warnings = recordings_among(files)
    if not audio:
        message = "holds no manifest.csv and no audio files (.wav, .flac, .sig, ...)"
        raise InputError("; ".join([message, *map(str, warnings)]), root)
    files += [path for folder in label_folders_beside(root) for path in list_files(folder)]
    findings = Findings(warnings)
    takes = listed_splits(root, untranscribed(root, audio, speaker_folders), encoding, findings)
    found, strays = _pair(audio, files, findings)
    utterances: list[Utterance] = []
    problems: list[Problem] = []
    for take, transcript in zip(takes, found, strict=True):
        with noting(problems):
            utterances += transcribe(take, transcript, encoding, findings) if transcript else [take]
    corpus = Corpus(utterances, None, problems, warnings, need_text, findings.speakers)
    if not need_text:
        return corpus
    audio_folders = {path.parent for path in audio}
    orphans = dict.fromkeys(path for path in strays if _is_orphan(path, audio_folders))
    problems += [Problem(_NO_AUDIO, path) for path in orphans]
    ignored = [path for path in strays if path not in orphans]
    warnings += _passed_over(ignored, "since no audio has the same name")
    if all(found):
        return corpus
    # Texts among the audio may be transcripts of a kind that is not read.
    has_texts = any(path.parent in audio_folders or path in orphans for path in strays)
    if not has_texts and (by_word := word_folders(root, corpus, speaker_folders)):
        return by_word
    problems += [Problem(_NO_TEXT, u.audio) for u in utterances if not u.source]
    return corpus._replace(utterances=[u for u in utterances if u.source])


def label_folders_beside(root: Path) -> list[Path]:
    """Where the transcripts lie if the user names the folder of the audio alone."""
    return (
        [*filter(Path.is_dir, transcript_folders(root)[1:])]
        if root.name.lower() in AUDIO_FOLDERS
        else []
    )


def _pair(
    audio: list[Path], files: list[Path], findings: Findings
) -> tuple[list[Path | None], list[Path]]:
    """Give the transcript of each audio file, and the texts that belong to no audio."""
    texts: dict[Path, dict[str, list[Path]]] = {}
    candidates = [path for path in files if path.suffix.lower() in _RANKS]
    for path in sorted(candidates, key=lambda path: _RANKS[path.suffix.lower()]):
        texts.setdefault(path.parent, {}).setdefault(path.stem, []).append(path)
    near = {
        folder: [texts[each] for each in transcript_folders(folder) if each in texts]
        for folder in {path.parent for path in audio}
    }
    own = [[x for named in near[a.parent] for x in named.get(a.stem, ())] for a in audio]
    hidden = [
        path
        for paths in own
        for path in paths[1:]
        if path.suffix.lower() in _TIMED and paths[0].suffix.lower() not in _TIMED
    ]
    findings.warnings += _passed_over(hidden, "since another transcript has the same name")
    paired = {path for paths in own for path in paths}
    strays = [
        first
        for named in texts.values()
        for first, *_ in named.values()
        if first not in paired
        and first.stem.lower() not in OTHER_TEXTS
        and first.name not in SPLIT_LISTS
    ]
    return [paths[0] if paths else None for paths in own], strays


def _is_orphan(path: Path, audio_folders: set[Path]) -> bool:
    """Notes and word lists have many lines or lie apart from the audio; transcripts do not."""
    if path.parent not in audio_folders and path.parent.name not in LABEL_FOLDERS:
        return False
    if path.suffix.lower() != ".txt":
        return path.suffix.lower() in (".lab", ".textgrid")  # subtitles may be those of a video
    try:
        return b"\n" not in read_bytes(path, TEXT_LIMIT).strip()
    except InputError:
        return False
