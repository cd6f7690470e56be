"""Holding training data back, and folds. Hashes choose, so the order of rows never matters."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import chain

from asrkit.corpus.utterances import HELD_BACK, TRAINING_SPLITS, Utterance
from asrkit.errors import InputError
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.lexicon.lookup import known_pronunciations, units_of

FEWEST_UTTERANCES = 20  # a smaller corpus cannot spare any
FEWEST_SPEAKERS = 3
ENOUGH_WORDS = 200  # fewer cannot tell two systems apart
ENOUGH_UTTERANCES = 1500  # more only slow the search
EXAMPLES_KEPT = 3  # of each word or unit
# Whole speakers overshoot the aim. These are the most that is ever held back.
LARGEST_SHARE = 0.5
MOST_UTTERANCES = 1800

Group = Sequence[Utterance]


def assign_splits(
    utterances: Sequence[Utterance], share: float = 0.1, lexicon: Lexicon | None = None
) -> list[Utterance]:
    """Rows with no split become `train`. With no `dev` rows, some of those become `held_back`."""
    held: set[str] = set()
    if share > 0 and {"dev", HELD_BACK}.isdisjoint(u.split for u in utterances):
        training = [u for u in utterances if u.split in TRAINING_SPLITS]
        if len(training) >= FEWEST_UTTERANCES:
            held = _hold_back(training, share, lexicon)
    return [
        _in_split(u, HELD_BACK if u.id in held else "train")
        if u.split is None or (u.split == "train" and u.id in held)
        else u
        for u in utterances
    ]


def fold_splits(utterances: Sequence[Utterance], folds: int, fold: int) -> list[Utterance]:
    """One fold, counted from 0, becomes the `test` split. The original test rows are left out."""
    rows = [u for u in utterances if u.split != "test"]
    if not 2 <= folds <= len(rows):
        raise InputError(
            f"{len(rows)} utterances cannot make {folds} folds; ask for 2 to {len(rows)}"
        )
    if not 0 <= fold < folds:
        raise InputError(f"there is no fold {fold}; {folds} folds are numbered 0 to {folds - 1}")
    groups = _by_speaker(rows) if _speakers(rows) >= folds else _by_utterance(rows)
    tested = {u.id for group in list(groups)[fold::folds] for u in group}
    return [_in_split(u, "test") if u.id in tested else u for u in rows]


def _hold_back(training: list[Utterance], share: float, lexicon: Lexicon | None) -> set[str]:
    counts = _word_counts(training)
    words = counts.total()
    aim = max(share * words, min(ENOUGH_WORDS, words / 5))
    known = {} if lexicon is None else known_pronunciations(lexicon, counts)
    units = {word: units_of(known[word]) if word in known else {word} for word in counts}
    examples = _unit_counts(counts, units)
    if _speakers(training) >= FEWEST_SPEAKERS:
        held = _take(_by_speaker(training), aim, words, units, examples)
        if 2 * len(held) >= ENOUGH_UTTERANCES or 2 * _word_counts(held).total() >= aim:
            return {u.id for u in held}
    return {u.id for u in _take(_by_utterance(training), aim, words, units, examples)}


def _take(
    groups: Iterable[Group],
    aim: float,
    words: int,
    units: dict[str, set[str]],
    examples: Counter[str],
) -> list[Utterance]:
    """The first groups that training can spare, until they hold about `aim` words."""
    left = examples.copy()
    held: list[Utterance] = []
    held_words = 0
    for group in groups:
        if len(held) + len(group) > MOST_UTTERANCES:
            continue
        counts = _word_counts(group)
        size = counts.total()
        if 2 * held_words >= aim and held_words + size / 2 > aim:
            break
        lost = _unit_counts(counts, units)
        if held_words + size > LARGEST_SHARE * words or any(
            left[unit] - count < EXAMPLES_KEPT for unit, count in lost.items()
        ):
            continue
        left.subtract(lost)
        held += group
        held_words += size
        if held_words >= aim or len(held) >= ENOUGH_UTTERANCES:
            break
    return held


def _word_counts(utterances: Group) -> Counter[str]:
    return Counter(chain.from_iterable(u.words for u in utterances))


def _unit_counts(words: Counter[str], units: dict[str, set[str]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for word, count in words.items():
        for unit in units[word]:
            counts[unit] += count
    return counts


def _speakers(utterances: Group) -> int:
    return len({u.speaker for u in utterances} - {None})


def _by_speaker(utterances: Group) -> Iterable[Group]:
    groups = defaultdict(list)
    for utterance in utterances:
        groups[utterance.speaker or utterance.id].append(utterance)
    return [groups[name] for name in sorted(groups, key=_hash)]


def _by_utterance(utterances: Group) -> Iterable[Group]:
    return ([u] for u in sorted(utterances, key=lambda u: _hash(u.id)))


def _hash(name: str) -> bytes:
    return blake2b(name.encode("utf-8", "surrogateescape")).digest()


def _in_split(utterance: Utterance, split: str) -> Utterance:
    # Several times faster than `_replace`.
    return Utterance._make((*utterance[:4], split, *utterance[5:]))
