"""HTK's parameter kinds: a base such as MFCC, and qualifiers such as _D."""

from functools import cache
from typing import NamedTuple

from asrkit.errors import InputError

# The position is the code in a file's header.
BASES = (
    "WAVEFORM", "LPC", "LPREFC", "LPCEPSTRA", "LPDELCEP", "IREFC", "MFCC", "FBANK", "MELSPEC",
    "USER", "DISCRETE", "PLP", "ANON",
)  # fmt: skip
# In the order in which HTK prints them.
_BITS = {
    "E": 0o100, "D": 0o400, "N": 0o200, "A": 0o1000, "T": 0o100000, "C": 0o2000, "K": 0o10000,
    "Z": 0o4000, "0": 0o20000, "V": 0o40000,
}  # fmt: skip
STORAGE_QUALIFIERS = "CK"  # compressed, with a checksum: they say nothing of the values


class ParameterKind(NamedTuple):
    base: str
    qualifiers: frozenset[str]

    def __str__(self) -> str:
        return "_".join([self.base, *(letter for letter in _BITS if self.has(letter))])

    def has(self, letter: str) -> bool:
        return letter in self.qualifiers

    def without(self, letters: str) -> "ParameterKind":
        return ParameterKind(self.base, self.qualifiers.difference(letters))

    @property
    def code(self) -> int:
        return BASES.index(self.base) + sum(_BITS[letter] for letter in self.qualifiers)

    @property
    def derivatives(self) -> int:
        return len(self.qualifiers.intersection("DAT"))

    @property
    def energies(self) -> int:
        """How many values follow the coefficients of a static frame: C0, then the energy."""
        return len(self.qualifiers.intersection("0E"))

    def dimensions(self, coefficients: int) -> int:
        return (coefficients + self.energies) * (1 + self.derivatives) - self.has("N")

    def coefficients(self, dimensions: int) -> int:
        """The inverse of `dimensions`."""
        return (dimensions + self.has("N")) // (1 + self.derivatives) - self.energies


@cache
def parse_kind(text: str) -> ParameterKind:
    """Qualifiers may come in any order and any case."""
    base, *letters = text.upper().split("_")
    if base not in BASES:
        raise InputError(
            f"{text} is no parameter kind; begin with MFCC, PLP, FBANK, MELSPEC or USER"
        )
    for letter in letters:
        if letter not in _BITS:
            remedy = "write a zero, _0" if letter == "O" else "use _0 _E _D _A _T _Z _N"
            raise InputError(f"the kind {text} has the unknown qualifier _{letter}; {remedy}")
    return ParameterKind(base, frozenset(letters))


@cache
def kind_from_code(code: int) -> ParameterKind | None:
    if (base := code & 0o77) >= len(BASES):
        return None
    return ParameterKind(BASES[base], frozenset(q for q, bit in _BITS.items() if code & bit))


@cache
def canonical_kind(text: str) -> str:
    """The kind as HTK prints it, without _C and _K."""
    return str(parse_kind(text).without(STORAGE_QUALIFIERS))


def check_qualifiers(kind: ParameterKind) -> None:
    """Refuse qualifiers that describe no layout of a frame."""
    for letter, needed in ("AD", "TA", "ND"):
        if kind.has(letter) and not kind.has(needed):
            raise InputError(f"the kind {kind} has _{letter}, which needs _{needed} as well")
    if kind.has("N") and kind.energies != 1:
        raise InputError(f"the kind {kind} has _N, which needs one of _E and _0")
    if kind.has("V"):
        raise InputError(f"the kind {kind} has _V, and vector quantisation is not supported")


def conversion_obstacle(source: ParameterKind, target: ParameterKind) -> str | None:
    """Why stored features of one kind cannot be turned into the other, if they cannot."""
    if source.base != target.base:
        return "asrkit changes only the qualifiers of stored features"
    if source.has("N"):
        return "the static energy is gone"
    if source.has("Z") and not target.has("Z"):
        return "the mean is gone"
    missing = [letter for letter in "0E" if target.has(letter) and not source.has(letter)]
    return f"_{missing[0]} was not stored" if missing else None
