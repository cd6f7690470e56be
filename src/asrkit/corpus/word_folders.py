"""Takes in a folder for each word, and the lists of splits that come with such corpora."""

import re
from contextlib import suppress
from pathlib import Path
from statistics import median

from asrkit.corpus.transcripts import AUDIO_FOLDERS, TEXT_LIMIT
from asrkit.corpus.utterances import MOST_EXAMPLES, Corpus, Findings, Utterance, name_some
from asrkit.errors import InputError, Problem
from asrkit.formats.audio import audio_info
from asrkit.formats.files import read_text
from asrkit.formats.utterance import SPLIT_NAMES

SPLIT_LISTS = {"validation_list.txt": "dev", "testing_list.txt": "test"}
LONGEST_TAKE = 5.0  # seconds; folders of longer recordings are those of speakers or sessions
TAKES_MEASURED = 15

_NO_WORD = re.compile(
    r"(?:speaker|spkr?|subj(?:ect)?|participant|user|session|day|part|[fmps])[-_ ]?\d+"
    r"|(?:speaker|spkr?)[-_ ].+|\d{3,}",
    re.IGNORECASE,
)
# Of all names, only those of Speech Commands surely tell who speaks.
_SPEAKER = re.compile(r"([^/\\]+)_nohash_\d+\.\w+$")


def listed_splits(
    root: Path, takes: list[Utterance], encoding: str, findings: Findings
) -> list[Utterance]:
    """Put the takes that a list names into its split, whatever format they were converted to."""
    splits: dict[Path, str] = {}
    for name, split in SPLIT_LISTS.items():
        if (root / name).is_file():
            lines = read_text(root / name, TEXT_LIMIT, encoding).replace("\\", "/").split("\n")
            splits |= {_key(root / line.strip()): split for line in lines if line.strip()}
    if not splits:
        return takes
    keys = [_key(Path(take.audio)) for take in takes]
    if absent := sorted(map(str, splits.keys() - set(keys))):
        message = f"the lists of splits name {len(absent):,} files that are not there"
        findings.warnings.append(Problem(f"{message}: {name_some(absent, MOST_EXAMPLES)}", root))
    return [u._replace(split=splits.get(key, u.split)) for u, key in zip(takes, keys, strict=True)]


def _key(path: Path) -> Path:
    return path.parent / path.stem


def word_folders(
    root: Path, corpus: Corpus, speaker_folders: bool, least_words: int = 2
) -> Corpus | None:
    """Give each take the name of its folder as its word, if the corpus is laid out so.

    The few takes that may have transcripts must agree. Folders such as `_noise_` are left out.
    """
    folders = [_folders(take, root) for take in corpus.utterances]
    takes = [(u, own) for u, own in zip(corpus.utterances, folders, strict=True) if _is_used(own)]
    words = sorted({own[-1] for _, own in takes if own})
    if (
        len(words) < least_words
        or any(map(_NO_WORD.fullmatch, words))
        or not all(own and (not u.source or [*u.words] == own[-1].split()) for u, own in takes)
        or any(u.speaker == own[-1] for u, own in takes)
        or len({own[speaker_folders:-1] for _, own in takes}) > 1
        or not _are_short([u for u, _ in takes])
    ):
        return None
    utterances = [
        u._replace(words=tuple(own[-1].split()), speaker=u.speaker or _speaker(u))
        for u, own in takes
    ]
    message = "has no transcripts, so the names of its folders are taken as the words: "
    warnings = [*corpus.warnings, Problem(message + name_some(words, 2 * MOST_EXAMPLES), root)]
    if unused := sorted({own[-1] for own in folders if not _is_used(own)}):
        warnings.append(
            Problem(f"these folders name no word, and are not used: {name_some(unused)}", root)
        )
    is_one_word = all(len(word.split()) == 1 for word in words)
    return corpus._replace(utterances=utterances, warnings=warnings, has_word_folders=is_one_word)


def _folders(take: Utterance, root: Path) -> tuple[str, ...]:
    names = Path(take.audio).parts[len(root.parts) : -1]
    return tuple(
        x for x in names if x.lower() not in SPLIT_NAMES and x.lower() not in AUDIO_FOLDERS
    )


def _is_used(folders: tuple[str, ...]) -> bool:
    return not (folders and folders[-1].startswith("_"))


def _speaker(take: Utterance) -> str | None:
    return match[1] if (match := _SPEAKER.search(Path(take.audio).name)) else None


def _are_short(takes: list[Utterance]) -> bool:
    seconds = []
    for take in takes[:: len(takes) // TAKES_MEASURED + 1]:
        with suppress(InputError):  # the check names such files
            info = audio_info(Path(take.audio))
            seconds.append(info.samples / info.rate)
    return median(seconds or [0]) <= LONGEST_TAKE
