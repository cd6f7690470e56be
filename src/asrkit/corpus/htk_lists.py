"""HTK's lists of audio files, with the transcripts in master label files."""

from collections.abc import Iterator
from pathlib import Path

from asrkit.corpus.folders import is_audio, list_files, locate, recordings_among, untranscribed
from asrkit.corpus.htk_book import CODING_LISTS, CodedAudio, book_lexicon, word_mlfs
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.transcripts import find_transcript, transcribe, with_labels
from asrkit.corpus.utterances import SPLITS, Corpus, Findings, Utterance
from asrkit.errors import InputError, Problem, noting
from asrkit.formats.htk.labels import read_labels
from asrkit.formats.htk.lists import read_script_lines
from asrkit.formats.htk.mlf import Mlf, read_mlf
from asrkit.formats.utterance import SPLIT_NAMES

LIST_SUFFIXES = (".scp", ".list", ".lst")
FEATURE_SUFFIXES = (".mfc", ".mfcc", ".plp", ".fbank", ".fea")

# An utterance, and the names under which a master label file may hold its transcript.
Listed = tuple[Utterance, list[str]]


def has_htk_layout(folder: Path) -> bool:
    """A training list, or else a master label file and audio with no transcripts of its own."""
    if "train" in _usual_lists(folder, SPLIT_NAMES):
        return True
    if not word_mlfs(folder):
        return False
    return not any(find_transcript(str(path)) for path in list_files(folder) if is_audio(path))


def _usual_lists(folder: Path, splits: dict[str, str]) -> dict[str, Path]:
    named = [
        (split, folder / (name + suffix))
        for name, split in splits.items()
        for suffix in LIST_SUFFIXES
    ]
    return {split: path for split, path in reversed(named) if path.is_file()}


def htk_files(path: Path, settings: CorpusSettings) -> tuple[Path, list[Path], dict[str, Path]]:
    """The folder that HTK would run in, the master label files, and each split's list.

    `path` is that folder, or a master label file in it.
    """
    root = path if path.is_dir() else path.parent
    mlf_paths = [locate(name, root) for name in settings.mlfs]
    if not mlf_paths:
        mlf_paths = word_mlfs(root) if path.is_dir() else [path]
    lists = {split: locate(name, root) for split, name in settings.lists.items()}
    return root, mlf_paths, lists or _usual_lists(root, SPLIT_NAMES | CODING_LISTS)


def import_htk(path: Path, settings: CorpusSettings, need_text: bool) -> Corpus:
    root, mlf_paths, lists = htk_files(path, settings)
    mlfs = {mlf_path: read_mlf(mlf_path) for mlf_path in mlf_paths}
    problems: list[Problem] = []
    findings, coded = Findings(), CodedAudio(root)
    if lists:
        listed = [x for s in SPLITS if s in lists for x in _read_list(lists[s], s, coded, problems)]
    else:
        audio, findings.warnings = recordings_among(list_files(root))
        listed = [(u, [u.audio]) for u in untranscribed(root, audio, settings.speaker_folders)]
    utterances: list[Utterance] = []
    lacking: list[Utterance] = []
    for utterance, names in listed:
        with noting(problems):
            found = _transcribed(utterance, names, mlfs, settings.encoding, findings)
            if found is None and need_text:
                lacking.append(utterance)
            else:
                utterances += [utterance] if found is None else found
    # The Book's test list is there to be recognised, and many projects have no references for it.
    if lacking and not settings.lists and lacking == [u for u, _ in listed if u.split == "test"]:
        message = "is not used, since none of its files has a transcript"
        findings.warnings.append(Problem(message, lists.get("test", root / "test")))
    else:
        problems += [_no_transcript(utterance, mlf_paths) for utterance in lacking]
    lexicon = book_lexicon(root) if coded.was_asked else None
    return Corpus(utterances, lexicon, problems, findings.warnings, not lists, findings.speakers)


def _no_transcript(utterance: Utterance, mlfs: list[Path]) -> Problem:
    mlf_name = " or ".join(path.name for path in mlfs) or "a file named in corpus.mlf"
    entry = f'"*/{Path(utterance.audio).stem}.lab"'
    message = f"{entry} is missing, so {utterance.id} has no transcript; add it to {mlf_name}"
    return Problem(message, utterance.source or utterance.audio, utterance.line)


def _read_list(
    path: Path, split: str, coded: CodedAudio, problems: list[Problem]
) -> Iterator[Listed]:
    for line, names in read_script_lines(path):
        audio: Path | None = locate(names[0], coded.root, path.parent)
        if len(names) > 2 or (len(names) == 2 and is_audio(Path(names[1]))):
            message = "expected one audio file, or an audio file and its feature file, on a line"
            problems.append(Problem(f"{message}; put a path with spaces in quotes", path, line))
            continue
        if names[0].lower().endswith(FEATURE_SUFFIXES):
            audio = coded.audio_of(names[0])
        if audio:
            utterance = Utterance(audio.stem, str(audio), (), split=split, source=path, line=line)
            yield utterance, [*reversed(names), str(audio)]
        else:
            remedy = "list the audio files, or put HCopy's list of them beside this as codetr.scp"
            message = f"{names[0]} holds features, and its audio is not found; {remedy}"
            problems.append(Problem(message, path, line))


def _transcribed(
    utterance: Utterance, names: list[str], mlfs: dict[Path, Mlf], encoding: str, findings: Findings
) -> list[Utterance] | None:
    found = [x for path, mlf in mlfs.items() if (x := _look_up(utterance, names, path, mlf))]
    if rivals := [other for other in found if other.words != found[0].words]:
        raise InputError(
            f"{utterance.id} has other words in {rivals[0].source};"
            " name only the file of word transcripts in the setting corpus.mlf",
            found[0].source,
            found[0].line,
        )
    if found:
        return found[:1]
    beside = find_transcript(utterance.audio)
    return transcribe(utterance, beside, encoding, findings) if beside else None


def _look_up(utterance: Utterance, names: list[str], path: Path, mlf: Mlf) -> Utterance | None:
    for name in names:
        label_path = name.removesuffix(Path(name).suffix) + ".lab"
        if entry := mlf.find_entry(label_path):
            return with_labels(utterance._replace(source=path, line=entry.line), entry.labels)
        if file := mlf.find_file(label_path):
            return with_labels(utterance._replace(source=file, line=None), read_labels(file))
    return None
