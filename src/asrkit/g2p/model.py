"""A joint n-gram model of letters and phones (Bisani and Ney, 2008), learnt from a lexicon."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from asrkit.formats.arrays import damaged, pack_json, read_arrays, unpack_json, write_arrays
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.g2p.alignment import Entry, align_entries
from asrkit.kernels.graphones import Beam, best_graphones
from asrkit.kernels.ngram import NgramStates
from asrkit.lm.kneser_ney import END, START, kneser_ney
from asrkit.lm.states import ngram_states
from asrkit.ragged import run_starts
from asrkit.scoring.scores import score

ORDER = 7
BEAM_WIDTH = 16
LONGEST_WORD = 64  # letters
# A model is tried on words that are held back, and refused if it guesses too few or too badly.
MOST_HELD_BACK, FEWEST_GUESSED, MOST_PHONE_ERRORS = 500, 10, 0.2
_CAPITAL_INSIDE = re.compile("[a-z][A-Z]")

Phones = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class G2p:
    """It reads words from their ends, since an ending often decides the vowels before it."""

    graphones: list[Entry]  # in the order of their letters
    states: NgramStates
    start: int
    keeps_case: bool  # as a transliteration does in which T and t are different letters
    error_rate: float = 0.0  # the share of held-back words that it got wrong

    def pronounce(self, words: Iterable[str]) -> dict[str, Phones]:
        """A word is left out if it has a letter that the lexicon lacks, or would have no phones."""
        alphabet = {x: n for n, x in enumerate(dict.fromkeys(x for x, _ in self.graphones))}
        spelt = {
            word: letters
            for word in words
            if len(letters := _letters(word, self.keeps_case)) <= LONGEST_WORD
            and all(letter in alphabet for letter in letters)
        }
        first_graphone = run_starts(np.bincount([alphabet[x] for x, _ in self.graphones]))
        starts = run_starts([len(letters) for letters in spelt.values()])
        text = np.array([alphabet[letter] for letter in "".join(spelt.values())], np.int64)
        shape = LONGEST_WORD + 1, BEAM_WIDTH
        beam = Beam(np.zeros(shape, np.float32), *np.zeros((3, *shape), np.int32))
        seen, chosen = np.empty(len(self.graphones), bool), np.empty(len(text), np.int64)
        best_graphones(self.states, self.start, first_graphone, starts, text, beam, seen, chosen)
        runs = [self.graphones[graphone][1] for graphone in chosen.tolist()]
        return {
            word: phones[::-1]
            for word, (first, last) in zip(spelt, pairwise(starts.tolist()), strict=True)
            if (phones := tuple(chain.from_iterable(runs[first:last])))
        }

    def save(self, path: Path) -> None:
        plain = pack_json([self.graphones, self.start, self.keeps_case, self.error_rate])
        write_arrays(path, self.states._asdict() | {"description": plain})

    @staticmethod
    def load(path: Path) -> "G2p":
        arrays = read_arrays(path)
        try:
            graphones, *rest = unpack_json(arrays.pop("description"))
            return G2p([(x, tuple(run)) for x, run in graphones], NgramStates(**arrays), *rest)
        except (KeyError, TypeError, ValueError):
            raise damaged(path) from None


def train_g2p(lexicon: Lexicon) -> G2p | None:
    """None if the lexicon is too small to learn from, or its units do not follow its spelling."""
    keeps_case = 10 * sum(map(bool, map(_CAPITAL_INSIDE.search, lexicon))) > len(lexicon)
    entries = dict.fromkeys(
        (letters, each.units[::-1])
        for word, pronunciations in lexicon.items()
        if 0 < len(letters := _letters(word, keeps_case)) <= LONGEST_WORD
        for each in pronunciations
        if each.units
    )
    spellings = sorted({letters for letters, _ in entries}, key=_shuffled)
    held = set(spellings[: min(len(spellings) // 5, MOST_HELD_BACK)])
    model = _estimate([entry for entry in entries if entry[0] not in held], keeps_case)
    right: dict[str, list[Phones]] = {}
    for letters, phones in entries:
        if letters in held:
            right.setdefault(letters[::-1], []).append(phones[::-1])
    if not model or len(guesses := model.pronounce(right)) < FEWEST_GUESSED:
        return None
    word_errors, phone_errors = error_rates(guesses, right)
    if phone_errors > MOST_PHONE_ERRORS:
        return None
    if 100 * len(held) > len(spellings):  # or too little is missing to be worth the time
        model = _estimate(list(entries), keeps_case) or model
    return replace(model, error_rate=word_errors)


def error_rates(guesses: dict[str, Phones], right: dict[str, list[Phones]]) -> tuple[float, float]:
    """The shares of words and of phones that are wrong, by each word's nearest pronunciation."""
    nearest = [
        min((score([(phones, guess)]) for phones in right[word]), key=lambda each: each.errors)
        for word, guess in guesses.items()
    ]
    errors = np.array([each.errors for each in nearest])
    return float(np.mean(errors > 0)), float(errors.sum() / sum(each.words for each in nearest))


def _letters(word: str, keeps_case: bool) -> str:
    """The last comes first. Accents, and the parts of a Korean syllable, count as letters."""
    return unicodedata.normalize("NFD", word if keeps_case else word.lower())[::-1]


def _shuffled(letters: str) -> tuple[int, str]:
    return zlib.crc32(letters.encode("utf-8", "surrogatepass")), letters


def _estimate(entries: Sequence[Entry], keeps_case: bool) -> G2p | None:
    if not entries or not (aligned := align_entries(entries)).graphones:
        return None
    names = [str(number) for number in range(len(aligned.graphones))]
    gaps = aligned.starts.repeat(2)[1:-1]
    text = np.insert(aligned.text + END + 1, gaps, np.resize([START, END], len(gaps)))
    model = kneser_ney(("<s>", "</s>", *names), text, ORDER)
    return G2p(aligned.graphones, *ngram_states(model, names), keeps_case)
