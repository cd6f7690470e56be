"""Every unit has a role, and a pronunciation takes its role from its units."""

from enum import Enum

from asrkit.formats.htk.dictionary import Pronunciation

SILENCE = "sil"
PAUSE = "sp"  # a short silence after a word
GARBAGE = "<garbage>"  # the unit, and the word that stands for it
CONTEXT_FREE = (SILENCE, GARBAGE)  # they take no context, and to a neighbour both are silence


class Role(Enum):
    SPEECH = "speech"
    SILENCE = "silence"
    GARBAGE = "garbage"  # sound that is no word: laughter, a cough, or a word that is not known


_ROLES = {SILENCE: Role.SILENCE, PAUSE: Role.SILENCE, GARBAGE: Role.GARBAGE}
NON_SPEECH_UNITS = frozenset(_ROLES)


def unit_role(unit: str) -> Role:
    return _ROLES.get(unit, Role.SPEECH)


def role_of(pronunciation: Pronunciation) -> Role:
    """Any speech makes it speech; otherwise any garbage makes it garbage."""
    units = pronunciation.units
    if not units or not NON_SPEECH_UNITS.issuperset(units):
        return Role.SPEECH
    return Role.GARBAGE if GARBAGE in units else Role.SILENCE


def is_speech(pronunciation: Pronunciation) -> bool:
    """Only speech is printed, scored, and given phonetic contexts."""
    return role_of(pronunciation) is Role.SPEECH


def is_silence(pronunciation: Pronunciation) -> bool:
    return role_of(pronunciation) is Role.SILENCE
