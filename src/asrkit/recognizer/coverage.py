"""Words whose phones were all trained, but not side by side.

In a small vocabulary each phone is learnt as a part of one or two words. A new word that is put
together from such parts loses to the trained words nearly every time.
"""

from collections.abc import Iterator
from itertools import pairwise

from asrkit.acoustic.model import AcousticModel
from asrkit.acoustic.questions import base_phone
from asrkit.acoustic.stress import unstressed
from asrkit.corpus.roles import SILENCE
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation

MOST_UNSEEN = 1 / 3  # the share of a word's diphones that training may lack
Diphone = tuple[str, ...]


def unfamiliar_words(acoustic_model: AcousticModel, lexicon: Lexicon, task: Lexicon) -> list[str]:
    """Monophones keep no record of contexts, so for them those of their `task` count as seen."""
    if acoustic_model.expansion.whole_words:
        return []
    if acoustic_model.expansion.contexts == "none":
        seen = {pair for entries in task.values() for each in entries for pair in _diphones(each)}
    else:
        seen = {pair for name in acoustic_model.models.names for pair in _in_context(name)}

    def is_unfamiliar(each: Pronunciation) -> bool:
        unseen = [pair not in seen for pair in _diphones(each)]
        return len(each.units) > 1 and sum(unseen) > MOST_UNSEEN * len(unseen)

    return [word for word, entries in lexicon.items() if all(map(is_unfamiliar, entries))]


def describe_unfamiliar(words: str) -> str:
    return (
        f"the model may seldom or never hear {words}, since training did not have those sounds"
        " side by side; teach it with five takes of each, by `asrkit train TAKES --from MODEL`"
    )


def _diphones(pronunciation: Pronunciation) -> Iterator[Diphone]:
    return pairwise((SILENCE, *unstressed(pronunciation.units), SILENCE))


def _in_context(name: str) -> Iterator[Diphone]:
    left = name.partition("-")[0] if "-" in name else SILENCE
    right = name.rpartition("+")[2] if "+" in name else SILENCE
    return pairwise(unstressed((left, base_phone(name), right)))
