"""From the tokens that people write to the entries of a lexicon. An exact entry always wins."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from asrkit.corpus.roles import GARBAGE, is_silence
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation
from asrkit.lexicon import tokens
from asrkit.lexicon.clitics import Clitics
from asrkit.lexicon.lookup import SILENCE_WORDS, known_pronunciations, with_outputs
from asrkit.lexicon.tokens import UNSPACED, folded, plain

LONGEST_UNSPACED_WORD = 16  # characters
_RUNS = re.compile(f"({UNSPACED.pattern}+)")
_LETTERS = re.compile(r".\W*")  # each with the marks that combine with it
_APOSTROPHE = re.compile("(?<=.)['\u2018\u2019\u02bc\u00b4`](?=.)")


class Piece(NamedTuple):
    """One word of a transcript."""

    written: str  # as the user spelt it, without the punctuation around it
    word: str  # an entry, or GARBAGE, or a word that the lexicon lacks in lower case


class Resolver:
    """Its `lexicon` gains the words that it derives, and those that `add` is given."""

    def __init__(self, lexicon: Lexicon, splits_compounds: bool = True) -> None:
        """Where any word can be said, there is no need to split one at its hyphens."""
        self.lexicon, self._splits_compounds = with_outputs(lexicon), splits_compounds
        self._pieces: dict[str, tuple[Piece, ...]] = {}
        self._unclosed: dict[str, str] = {}

    def add(self, entries: Lexicon) -> None:
        self.lexicon |= entries
        if "_by_folded" in vars(self):
            self._index(entries, self._by_folded)

    def read(self, text: Sequence[str]) -> list[Piece]:
        """The words of a transcript's tokens."""
        pieces = [*chain.from_iterable(map(self.pieces, text))]
        if not self._unclosed.keys().isdisjoint(text):
            joined = tokens.with_whole_notes(text, self._unclosed)
            pieces = [*chain.from_iterable(map(self.pieces, joined))]
        # Among words in capitals, SILENCE is one of them and no mark of a pause.
        is_word = "SILENCE" in text and not text[0] == text[-1] == "SILENCE"
        if is_word and "".join(text).isupper() and (word := self.entry("SILENCE")):
            return [Piece(p.written, word) if p.word == "SILENCE" else p for p in pieces]
        return pieces

    def pieces(self, token: str) -> tuple[Piece, ...]:
        """The words of one token: none for punctuation, and several for a compound."""
        if (found := self._pieces.get(token)) is None:
            if token in self.lexicon or token in SILENCE_WORDS:
                found = (Piece(token, token),)
            else:
                if closing := tokens.opens_note(token):
                    self._unclosed[token] = closing
                found = tuple(chain.from_iterable(map(self._whole, tokens.around_notes(token))))
            self._pieces[token] = found
        return found

    def word(self, spelling: str) -> str:
        """The word for what a grammar or a language model spells as one. A compound stays whole."""
        parts = [word for _, word in self.pieces(spelling)]
        if len(parts) == 1:
            return parts[0]
        del self._pieces[spelling]
        whole = self.single(spelling).word
        if parts and whole not in self.lexicon and all(word in self.lexicon for word in parts):
            units = (known_pronunciations(self.lexicon, [word])[word][0].units for word in parts)
            self.add({whole: [Pronunciation(tuple(chain.from_iterable(units)))]})
        return whole

    def single(self, spelling: str) -> Piece:
        """The spelling as one word, with no punctuation taken off."""
        return Piece(spelling, self.entry(spelling) or plain(spelling).lower())

    def entry(self, spelling: str) -> str | None:
        """The entry that differs from the spelling in nothing but case and Unicode form."""
        if spelling in self.lexicon:
            return spelling
        alike, wanted = self._by_folded.get(folded(spelling), ()), plain(spelling)
        if len(alike) < 2:
            return alike[0] if alike else None
        return max(alike, key=lambda x: (plain(x) == wanted, plain(x) == wanted.lower()))

    def is_unknown(self, word: str) -> bool:
        return not (word in self.lexicon or word in SILENCE_WORDS or word == GARBAGE)

    @cached_property
    def _by_folded(self) -> dict[str, tuple[str, ...]]:
        return self._index(self.lexicon, {})

    @staticmethod
    def _index(entries: Lexicon, index: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        for word, pronunciations in entries.items():
            # The word "silence" is no way to write the mark SILENCE.
            if not (word in SILENCE_WORDS and is_silence(pronunciations[0])):
                key = folded(word)
                index[key] = (*index.get(key, ()), word)
        return index

    @cached_property
    def _clitics(self) -> Clitics:
        return Clitics(self.lexicon.copy())

    def _whole(self, token: str) -> Iterable[Piece]:
        if tokens.is_note(token):
            return [Piece(token, self.entry(token) or GARBAGE)]
        start, end = tokens.core_bounds(token)
        core = token[start:end]
        if not core:
            return []
        parts = tokens.inner_parts(core, self._splits_compounds)
        if len(parts) == 1 and tokens.is_cut_off(token):
            return [Piece(cut := token[start : end + 1], self.entry(cut) or GARBAGE)]
        for spelling in _spellings(token, start, end):
            if word := self.entry(spelling):
                return [Piece(spelling, word)]
        if len(parts) > 1:
            if word := self.entry(plain(core).replace("-", "")):
                return [Piece(core, word)]
            parts[-1] += token[end:]
            return chain.from_iterable(map(self._whole, parts))
        if UNSPACED.search(core):
            return self._unspaced(core)
        return self._with_clitic(core) or [self.single(core)]

    def _with_clitic(self, core: str) -> list[Piece]:
        """`lamb's` is one word where the lexicon has others like it; `l'eau` is two."""
        marks = [match.start() for match in _APOSTROPHE.finditer(core)]
        if not marks:
            return []
        before, after = core[: marks[-1]], core[marks[-1] :]
        if stem := self.entry(before):
            if said := self._clitics.attached(self.lexicon[stem], folded(after[1:])):
                self.add({plain(core).lower(): said})
                return [self.single(core)]
            if clitic := self.entry(after):
                return [Piece(before, stem), Piece(after, clitic)]
        before, after = core[: marks[0] + 1], core[marks[0] + 1 :]
        if (clitic := self.entry(before)) and (self.entry(after) or len(before) <= len(after)):
            return [Piece(before, clitic), self.single(after)]
        return []

    def _unspaced(self, core: str) -> Iterator[Piece]:
        for number, run in enumerate(_RUNS.split(core)):
            yield from map(self.single, self._split(run)) if number % 2 else self._whole(run)

    def _split(self, run: str) -> list[str]:
        """The fewest unknown characters, then the fewest words, then the longest words last."""
        letters = _LETTERS.findall(run)
        best = [(0, 0, 0)]  # for each length: those two counts, and where the last word starts
        for end in range(1, len(letters) + 1):
            known = [
                (best[start][0], best[start][1] + 1, start)
                for start in range(max(0, end - LONGEST_UNSPACED_WORD), end)
                if self.entry("".join(letters[start:end]))
            ]
            best.append(min([*known, (best[-1][0] + 1, best[-1][1] + 1, end - 1)]))
        words, end = [], len(letters)
        while end:
            words.append("".join(letters[best[end][2] : end]))
            end = best[end][2]
        return words[::-1]


def corrected(lexicon: Lexicon, corrections: Lexicon) -> Lexicon:
    """A correction that no entry spells exactly replaces those that differ from it only in case."""
    alike = {folded(word): own for word, own in corrections.items() if word not in lexicon}
    if alike:
        lexicon = {word: alike.get(folded(word), own) for word, own in lexicon.items()}
    return lexicon | corrections


def _spellings(token: str, start: int, end: int) -> Iterator[str]:
    """What an entry may be, best first. Apostrophes and full stops can be part of a word."""
    before, core, after = token[start - 1 : start], token[start:end], token[end : end + 1]
    has_left, has_right = plain(before) == "'", plain(after) == "'"
    if has_left != has_right:
        yield before * has_left + core + after * has_right
    if after == "." and "." in core:
        yield core + after
    yield core
    yield from (core + after, before + core, before + core + after, token)
