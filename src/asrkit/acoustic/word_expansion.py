"""Which units an acoustic model has for words. Training and recognition must agree on it."""

from dataclasses import dataclass
from typing import Literal

from asrkit.corpus.roles import PAUSE

Contexts = Literal["none", "inside_words", "across_words"]


@dataclass(frozen=True)
class WordExpansion:
    whole_words: bool = False  # each word is its own unit, whatever the lexicon says
    contexts: Contexts = "none"
    pause: str | None = PAUSE  # the unit after each word
    pause_probability: float = 1.0  # 1 if its model can be skipped
    optional_boundary: bool = False
    shares_stress: bool = False  # phones that differ only in stress have one model, or one tree
    letters: bool = False  # the units are letters, so any word can be spelt in them
