"""What a search heard in one utterance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asrkit.search.lattice import Lattice


@dataclass(frozen=True)
class Weights:
    insertion_penalty: float = 0.0  # added to the log score for each word, as HVite's -p is
    lm_weight: float = 1.0


@dataclass(slots=True)
class Span:
    """A word or a unit. It covers the frames from `start` up to `end`."""

    name: str
    start: int
    end: int
    score: float  # all that the path gained over these frames
    parts: Sequence["Span"] = ()  # of a word, its units
    output: str = ""  # of a word, what is printed for it
    confidence: float | None = None


class Hypothesis(tuple[Span, ...]):
    """The words and silences of a best path, in order. It is empty if no path fits."""

    lattice: "Lattice | None" = None  # of the search that found it, if that made one

    @property
    def spoken(self) -> list[Span]:
        """The hypothesis's words, without the silences."""
        return [word for word in self if word.output]

    @property
    def transcript(self) -> list[str]:
        """The hypothesis's words as the lexicon names them."""
        return [word.name for word in self.spoken]

    @property
    def printed(self) -> list[str]:
        """The hypothesis's words as users see them."""
        return [word.output for word in self.spoken]

    @property
    def score(self) -> float:
        return sum(word.score for word in self)
