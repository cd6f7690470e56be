"""What users get of a lattice: the N best sentences, and HTK's Standard Lattice Format."""

from dataclasses import replace
from itertools import islice

from asrkit.errors import InputError
from asrkit.features.pauses import Timeline
from asrkit.formats.htk.lattices import Link, format_lattice
from asrkit.recognizer.results import Alternative, Result, timed_words
from asrkit.search.lattice import Lattice

MOST_ALTERNATIVES = 1000


def sentences_wanted(nbest: int, as_lattice: bool) -> int:
    """How many sentences the lattice should hold; 0 if none is needed."""
    if not (isinstance(nbest, int) and 0 <= nbest <= MOST_ALTERNATIVES):
        raise InputError(f"nbest must be a whole number from 1 to {MOST_ALTERNATIVES:,}")
    return nbest or int(as_lattice)


def with_alternatives(
    result: Result, lattice: Lattice | None, timeline: Timeline, nbest: int, as_lattice: bool
) -> Result:
    if lattice is None:
        return replace(result, lattice=_EMPTY if as_lattice else None)
    found = [_alternative(lattice, path, timeline) for path in islice(lattice.sentences(), nbest)]
    slf = _slf(lattice, timeline) if as_lattice else None
    return replace(result, alternatives=tuple(found), lattice=slf)


def _alternative(lattice: Lattice, path: list[int], timeline: Timeline) -> Alternative:
    heard, arcs = lattice.hypothesis(path, confidences=True), lattice.arcs[path]
    acoustic, language = (float(arcs[name].sum(dtype=float)) for name in ("acoustic", "language"))
    words = timed_words(heard, timeline)
    return Alternative(" ".join(heard.printed), heard.score, acoustic, language, words)


def _slf(lattice: Lattice, timeline: Timeline) -> str:
    """Words have the lexicon's names, since HTK looks them up there."""
    names = lattice.olabels
    links = [
        Link(source, target, names[word].word if names[word].output else None, acoustic, language)
        for source, target, word, acoustic, language in lattice.arcs.tolist()
    ]
    seconds = {at: timeline.seconds(at, at, at) for at in set(lattice.time.tolist())}
    weights = lattice.weights
    header: dict = {"lmscale": weights.lm_weight, "wdpenalty": weights.insertion_penalty}
    return format_lattice([seconds[at] for at in lattice.time.tolist()], links, header)


_EMPTY = format_lattice([0.0, 0.0], [Link(0, 1, None, 0.0, 0.0)], {})
