"""The corpus, cut into files so that a change to it touches only the files that it concerns.

audio/SPLIT-SHARD.json   which samples, and their digests     read by features
training.json            training transcripts and lexicon     read by labels
dev.json, test.json      references                           read by tune and score
marks.json               boundaries that the user has marked  read by boundaries
task.json                what may be said                     read by task
copies/NAME              the checked lexicon, grammar or LM   read by lexicon and task
lm-text.txt              the user's text, in those words      read by language_model
written.json             transcripts before their rewording   read by align
guesses.txt              the guessed pronunciations           for the user to correct
"""

import hashlib
import json
import marshal
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Any

from asrkit.acoustic.stress import unstressed
from asrkit.corpus.groups import speaker_groups, stable_hash
from asrkit.corpus.roles import SILENCE, is_speech
from asrkit.corpus.utterances import HELD_BACK, Utterance
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.lexicon.files import format_lexicon
from asrkit.lexicon.lookup import OPEN_VOCABULARY, printed_words, units_of
from asrkit.lexicon.own_words import RARE
from asrkit.pipeline.config.settings import OF_THE_WHOLE_RUN, Settings
from asrkit.pipeline.intake.reading import Intake, has_phones, segment_unit, shares_stress
from asrkit.pipeline.intake.splits import assign_splits
from asrkit.pipeline.jobs import in_folder
from asrkit.pipeline.stages.training_text import Row, as_columns
from asrkit.recognizer.guessing import GUESSES

NOT_HELD = -1
PLAIN_MARSHAL = 2  # several times faster than JSON; in later versions equal values may differ
# Dev data is scarce below this many words. Folds are added while they cost little.
ENOUGH_DEV_WORDS = 500
MOST_FOLDS = 3
SCARCE_SECONDS = 1200
TASK_LEXICON_RATIO = 2
MOST_LETTERS = 300
COMMON_WORD_SHARE = 0.9  # with less, too many words have too few examples to be units
LONG_SECONDS = 40  # a flat start cannot align a longer utterance


@dataclass(frozen=True)
class Snapshot:
    digests: dict[str, str]  # of each file
    shards: dict[str, dict[str, float]]  # for each split, the seconds of each shard in use
    folds: int  # how many sets of training rows are held back in turn
    rate: float
    questions: list  # the user's, for the decision trees
    training_seconds: float
    is_mostly_long: bool  # most of the training audio is in long utterances
    training_speakers: int
    has_phones: bool
    common_word_share: float  # of the training words, those that have ten examples or more
    encoder: list[str]  # as in `Intake`
    is_for_alignment: bool  # no recogniser seems to be wanted
    base: dict[str, Any] = field(default_factory=dict)  # what is known of the model in `from`


Snapshots = dict[str, Snapshot]  # by the folder of each trial, in the order of planning


def file_places(snapshots: Snapshots) -> dict[str, str]:
    """The path of each file by its digest. One that trials share lies with the first."""
    places: dict[str, str] = {}
    for folder, snapshot in snapshots.items():
        for name, digest in snapshot.digests.items():
            places.setdefault(digest, in_folder(folder, f"corpus/{name}"))
    return places


def snapshot_terms(settings: Settings) -> str:
    """Settings that are alike in these give the same intake and the same snapshot."""
    unread = {"features", "training", "decoding", *OF_THE_WHOLE_RUN}
    return settings.model_dump_json(exclude=unread)


def take_snapshot(intake: Intake, settings: Settings) -> tuple[Snapshot, dict[str, bytes]]:
    """What planning needs to know, and the content of each file, by its digest."""
    counts = Counter(chain.from_iterable([u.words for u in intake.training]))
    lexicon = intake.pronunciations(set(counts))
    common_word_share = sum(n for n in counts.values() if n >= RARE) / max(1, counts.total())
    is_for_alignment = _is_for_alignment(intake, settings, lexicon, common_word_share)
    held = {} if is_for_alignment else _held_back(intake, settings, lexicon, common_word_share)
    expansion = _expansion(intake, settings, lexicon)
    files: dict[str, Any] = {"training.json": _training(intake, lexicon, held)}
    if expansion:
        files["training.json"]["expansion"] = dict.fromkeys(expansion, True)
    shards: dict[str, dict[str, float]] = {}
    for split in ("train", "dev", "test"):
        rows = (
            intake.training
            if split == "train"
            else [u for u in intake.utterances if u.split == split]
        )
        shards[split] = {}
        for shard, (audio, seconds) in sorted(_audio_shards(intake, rows, settings.shards).items()):
            files[f"audio/{split}-{shard}.json"], shards[split][str(shard)] = audio, seconds
        scored = [u for u in rows if split != "train" or u.id in held]
        if scored:
            files["test.json" if split == "test" else "dev.json"] = _references(intake, scored)
    if intake.marks:
        files["marks.json"] = intake.marks
    files["task.json"] = _task(intake, settings, lexicon, counts, "shares_stress" in expansion)
    if written := intake.wording.written:
        files["written.json"] = {name: (written[name], None) for name in sorted(written)}
    contents = {name: _as_json(value) for name, value in files.items()}
    contents |= {f"copies/{name}": content for name, content in intake.copies.items()}
    if text := intake.wording.lm_text:
        contents["lm-text.txt"] = "".join(" ".join(words) + "\n" for words in text).encode()
    if guesses := intake.wording.guesses:
        contents[GUESSES] = format_lexicon(guesses)
    snapshot = Snapshot(
        {name: _digest(name, files.get(name), content) for name, content in contents.items()},
        shards,
        folds=len(set(held.values())),
        rate=intake.rate,
        questions=[[name, list(patterns)] for name, patterns in intake.questions],
        training_seconds=sum(shards["train"].values()),
        is_mostly_long=2 * sum(s for s in map(intake.seconds, intake.training) if s > LONG_SECONDS)
        > sum(shards["train"].values()),
        training_speakers=len({u.speaker for u in intake.training} - {None}),
        has_phones=has_phones(lexicon) and not _spells_syllables(intake, lexicon),
        encoder=intake.encoder,
        common_word_share=common_word_share,
        is_for_alignment=is_for_alignment,
    )
    return snapshot, {snapshot.digests[name]: content for name, content in contents.items()}


def _as_json(value: Any) -> bytes:
    return json.dumps(value, check_circular=False).encode() + b"\n"


def _digest(name: str, value: Any, content: bytes) -> str:
    """Where the user's files lie is left out, so a corpus that moves is still the same."""
    if name.startswith("audio/"):
        content = marshal.dumps([row[:2] + row[3:] for row in value], PLAIN_MARSHAL)
    return hashlib.sha256(content).hexdigest()


def _spells_syllables(intake: Intake, lexicon: Lexicon) -> bool:
    """Thousands of characters are too many to model in context, and each is long."""
    letters = units_of(chain.from_iterable(lexicon.values())) if intake.wording.letters else ()
    return len(letters) > MOST_LETTERS


def _expansion(intake: Intake, settings: Settings, lexicon: Lexicon) -> list[str]:
    """The switches of `WordExpansion` that the lexicon calls for."""
    if intake.wording.letters:
        return ["letters"]
    return ["shares_stress"] if shares_stress(intake, settings, lexicon) else []


def _is_for_alignment(
    intake: Intake, settings: Settings, lexicon: Lexicon, common_word_share: float
) -> bool:
    """A free loop over hundreds of rare words is of no use, so such a run is made for aligning."""
    if settings.recipe != "auto" or settings.encoder:
        return False
    if settings.auto.goal != "best":
        return settings.auto.goal == "alignment"
    has_task = settings.grammar or settings.lm or settings.lm_text
    is_scored = len(intake.training) < len(intake.utterances)
    is_open = len(lexicon) >= OPEN_VOCABULARY and common_word_share < COMMON_WORD_SHARE
    return is_open and has_phones(lexicon) and not (has_task or is_scored)


def _held_back(
    intake: Intake, settings: Settings, lexicon: Lexicon, common_word_share: float
) -> dict[str, int]:
    """The fold of each held-back utterance."""
    # Marked examples are few and precious, and that recipe has no size to choose.
    if settings.recipe == "isolated" or any(u.split == "dev" for u in intake.utterances):
        return {}
    scarce = (
        settings.recipe == "auto" and sum(map(intake.seconds, intake.training)) < SCARCE_SECONDS
    )
    # Whole-word models need examples of every word, not only of every phone.
    wanted = settings.auto.units
    has_words = wanted == "words" or (wanted == "best" and common_word_share >= COMMON_WORD_SHARE)
    needed = None if settings.recipe == "auto" and has_words else lexicon
    held: dict[str, int] = {}
    rows, words = intake.training, 0
    for fold in range(MOST_FOLDS if scarce else 1):
        rows = assign_splits(rows, settings.held_back, needed)
        held |= {u.id: fold for u in rows if u.split == HELD_BACK}
        words += sum(len(u.words) for u in rows if u.split == HELD_BACK)
        rows = [u for u in rows if u.split != HELD_BACK]
        if words >= ENOUGH_DEV_WORDS:
            break
    return held


def _training(intake: Intake, lexicon: Lexicon, held: dict[str, int]) -> dict[str, Any]:
    def segments(u: Utterance) -> list[tuple[float, float, str]]:
        offset = u.start or 0.0
        return [(a - offset, b - offset, segment_unit(name, lexicon)) for a, b, name in u.segments]

    rows = (
        (u.id, Row(u.words, held.get(u.id, NOT_HELD), u.segments and segments(u)))
        for u in sorted(intake.training, key=attrgetter("id"))
    )
    return as_columns(lexicon, rows)


def _audio_shards(
    intake: Intake, rows: list[Utterance], shards: int
) -> dict[int, tuple[list, float]]:
    """A row is group, id, path, start, end, channel, digest, seconds. A group has one shard."""
    seconds = list(map(intake.seconds, rows))
    audio: dict[int, list] = defaultdict(list)
    for u, group, duration in zip(rows, speaker_groups(rows, seconds), seconds, strict=True):
        shard = stable_hash(group or u.id) % shards
        digest = intake.recordings[u.audio].digest
        part = u.audio, u.start, u.end, u.channel
        audio[shard].append((group or "", u.id, *part, digest, duration))
    return {shard: (sorted(own), sum(row[-1] for row in own)) for shard, own in audio.items()}


def _references(intake: Intake, rows: list[Utterance]) -> dict[str, Any]:
    lexicon = intake.pronunciations({word for u in rows for word in u.words})
    return {
        u.id: (printed_words(u.words, lexicon), u.speaker) for u in sorted(rows, key=lambda u: u.id)
    }


def _task(
    intake: Intake, settings: Settings, trained: Lexicon, counts: Counter[str], any_stress: bool
) -> dict[str, Any]:
    if intake.grammar is not None:
        kind = "grammar"
        lexicon = intake.pronunciations(set(intake.grammar.vocabulary))
    else:
        words = set(trained)
        if settings.lm_order:
            kind = settings.lm or "trigram"
            words.update(chain.from_iterable(intake.wording.lm_text))
            # A lexicon with few other words was written for this task, and smoothing admits them.
            if len(intake.wording.spare) <= TASK_LEXICON_RATIO * len(trained):
                words.update(intake.wording.spare)
        elif settings.lm:
            kind, words = "arpa", words | set(intake.lm_words)
        else:
            kind = "choice" if intake.has_word_folders else "loop"
        bare = unstressed if any_stress else tuple
        units = {SILENCE, *bare(tuple(units_of(chain.from_iterable(trained.values()))))}
        lexicon = {
            word: usable
            for word, entries in sorted(
                intake.pronunciations(words).items(), key=lambda item: -counts[item[0]]
            )
            if (usable := [p for p in entries if units.issuperset(bare(p.units)) and is_speech(p)])
        }
    return {"kind": kind, "lexicon": lexicon}
