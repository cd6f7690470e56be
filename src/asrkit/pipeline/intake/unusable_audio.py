"""Recordings that can be read, but cannot hold their words: silent ones, and ones too short."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from asrkit.corpus.recordings import Recording
from asrkit.corpus.roles import is_silence
from asrkit.corpus.utterances import TRAINING_SPLITS, Utterance, name_some
from asrkit.errors import Problem
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.lexicon.lookup import OPEN_VOCABULARY, known_pronunciations, units_of

# In seconds. Nobody speaks this fast, so no sound recording is ever left out.
SHORTEST_PHONE, SHORTEST_WORD, SHORTEST_UTTERANCE = 0.03, 0.05, 0.08
MOST_LEFT_OUT = 0.1  # of the training rows; more is a fault of the corpus, not of a few takes


class Screened(NamedTuple):
    kept: list[Utterance]
    problems: list[Problem]
    warnings: list[Problem]


def screen_audio(
    utterances: list[Utterance], recordings: dict[str, Recording], lexicon: Lexicon | None
) -> Screened:
    """Only training rows are ever left out: to drop a dev or test row would flatter the score."""
    silent, short = _silent_and_short(utterances, recordings, lexicon)
    problems, warnings = [], []
    for rows, fault in (silent, "silent"), (short, "too short for the words"):
        if scored := [u for u in rows if u.split not in TRAINING_SPLITS]:
            outcome = "such rows are scored all the same, so expect errors in them"
            warnings.append(_named(scored, "dev or test", fault, outcome))
    if silent := [u for u in silent if u.split in TRAINING_SPLITS]:
        remedy = "check the microphone and record again, or remove what is silent"
        problems.append(_named(silent, "training", "silent", remedy))
    if short := [u for u in short if u.split in TRAINING_SPLITS]:
        left_out = {u.id for u in short}
        kept = [u for u in utterances if u.id not in left_out]
        training = [u for u in kept if u.split in TRAINING_SPLITS]
        is_few = len(short) <= MOST_LEFT_OUT * (len(short) + len(training))
        outcome = "correct the words or the times, or record again"
        if is_few and _can_be_spared(_words(short), _words(training), lexicon):
            utterances, outcome = kept, f"such rows are left out of training until you {outcome}"
            warnings.append(_named(short, "training", "too short for the words", outcome))
        else:
            problems.append(_named(short, "training", "too short for the words", outcome))
    return Screened(utterances, problems, warnings)


def _silent_and_short(
    utterances: Sequence[Utterance], recordings: dict[str, Recording], lexicon: Lexicon | None
) -> tuple[list[Utterance], list[Utterance]]:
    least = dict.fromkeys(_words(utterances), SHORTEST_WORD)
    for word, entries in known_pronunciations(lexicon, least).items():
        phones = min(len(each.units) for each in entries)
        least[word] = 0 if is_silence(entries[0]) else max(SHORTEST_WORD, phones * SHORTEST_PHONE)
    silent, short = [], []
    for u in utterances:
        recording, needed = recordings.get(u.audio), sum(map(least.__getitem__, u.words))
        if recording and needed:
            if recording.is_silent:
                silent.append(u)
            # A row of no length has times that are wrong, which is reported as such.
            elif 0 < u.seconds(recording.seconds) < max(needed, SHORTEST_UTTERANCE):
                short.append(u)
    return silent, short


def _can_be_spared(words: set[str], trained: set[str], lexicon: Lexicon | None) -> bool:
    """A small task needs each of its words. In an open one most are rare, and units are enough."""
    if len(trained) < OPEN_VOCABULARY:
        return words <= trained
    needed, learnt = (
        units_of(chain.from_iterable(known_pronunciations(lexicon, each).values()))
        for each in (words, trained)
    )
    return needed <= learnt


def _words(utterances: Sequence[Utterance]) -> set[str]:
    return set(chain.from_iterable([u.words for u in utterances]))


def _named(rows: Sequence[Utterance], kind: str, fault: str, outcome: str) -> Problem:
    count = f"1 {kind} utterance is" if len(rows) == 1 else f"{len(rows)} {kind} utterances are"
    names = [
        f"{u.audio} ({u.source.name}:{u.line})" if u.source and u.line else u.audio for u in rows
    ]
    return Problem(f"{count} {fault}: {name_some(names)}; {outcome}")
