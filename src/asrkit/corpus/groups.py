"""The utterances that are normalised and adapted to together."""

import math
import zlib
from collections import defaultdict
from collections.abc import Sequence

from asrkit.corpus.utterances import Utterance

GROUP_SECONDS = 600  # more adds nothing to an estimate, and would have to fit in memory
ENOUGH_SECONDS = 30  # of one recording, for an estimate of its own


def stable_hash(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "surrogateescape"))


def speaker_groups(utterances: Sequence[Utterance], seconds: Sequence[float]) -> list[str | None]:
    """A name for each utterance's group: its speaker, or a part of one who says much."""
    names = _speakers(utterances, seconds)
    totals: dict[str | None, float] = defaultdict(float)
    for name, duration in zip(names, seconds, strict=True):
        totals[name] += duration
    # Powers of two, so that one more recording seldom regroups the others.
    parts = {s: 2 ** math.ceil(math.log2(max(1, t / GROUP_SECONDS))) for s, t in totals.items()}
    return [
        name and f"{name}/{stable_hash(u.id) % parts[name]}"
        for name, u in zip(names, utterances, strict=True)
    ]


def _speakers(utterances: Sequence[Utterance], seconds: Sequence[float]) -> list[str | None]:
    """`Guest` may be another person in each interview, so a long one is a speaker of its own."""
    said: dict[tuple[str, str], float] = defaultdict(float)
    first: dict[tuple[str, str], str] = {}
    for u, duration in zip(utterances, seconds, strict=True):
        if u.speaker and u.is_part:
            key = u.speaker, u.audio
            said[key] += duration
            first[key] = min(first.get(key, u.id), u.id)
    own = {key: f"{key[0]}/{first[key]}" for key in said if said[key] >= ENOUGH_SECONDS}
    return [u.speaker and own.get((u.speaker, u.audio), u.speaker) for u in utterances]
