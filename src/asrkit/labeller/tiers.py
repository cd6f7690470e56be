"""The rows of labels under a take, and their form in a label file."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from asrkit.corpus.roles import SILENCE, Role, unit_role
from asrkit.corpus.utterances import Segment
from asrkit.formats.htk.labels import TIME_UNITS_PER_SECOND, Label


class Tier(NamedTuple):
    """A tier of depth 0 holds words. A deeper one divides the tier before it, as phones do."""

    segments: Sequence[Segment]
    name: str = ""
    depth: int = 0


def as_labels(segments: Sequence[Segment]) -> list[Label]:
    return [
        Label(name, round(start * TIME_UNITS_PER_SECOND), round(end * TIME_UNITS_PER_SECOND))
        for start, end, name in segments
    ]


def tiers_of_columns(labels: Sequence[Label]) -> list[Tier]:
    """Make a tier of each column of timed labels, as in HTK's phones with their words."""
    finest = sorted(
        Segment(
            (x.start or 0) / TIME_UNITS_PER_SECOND, (x.end or 0) / TIME_UNITS_PER_SECOND, x.name
        )
        for x in labels
    )
    further = [x.more for x in sorted(labels, key=lambda x: (x.start, x.end, x.name))]
    columns = [finest]
    for column in range(max(map(len, further))):
        names = {at: more[column][0] for at, more in enumerate(further) if len(more) > column}
        columns.insert(0, _spanning(columns[0], {finest[at].start: n for at, n in names.items()}))
    titles = ["words", "phones", *["states"] * len(columns)]
    return [Tier(segments, titles[depth], depth) for depth, segments in enumerate(columns)]


def _spanning(parts: Sequence[Segment], names: dict[float, str]) -> list[Segment]:
    """Each name lasts from its time until the next one, less any pause that ends it."""
    firsts = [at for at, part in enumerate(parts) if at == 0 or part.start in names]
    segments = []
    for first, stop in pairwise([*firsts, len(parts)]):
        last = max(
            (at for at in range(first, stop) if not _is_pause(parts[at].name)), default=stop - 1
        )
        start = parts[first].start
        segments.append(Segment(start, parts[last].end, names.get(start, SILENCE)))
        if last < stop - 1:
            segments.append(Segment(parts[last + 1].start, parts[stop - 1].end, SILENCE))
    return segments


def _is_pause(name: str) -> bool:
    return unit_role(name) is Role.SILENCE


def columns_of_tiers(tiers: Sequence[Tier], old: Sequence[Label]) -> list[Label]:
    """Give the finest tier's labels, each with the words that start there. Scores stay."""
    *coarser, finest = tiers
    starting = [{x.start: x.name for x in as_labels(tier.segments)} for tier in coarser[::-1]]
    known = {(x.start, x.end, x.name): x for x in old}
    labels = []
    for label in as_labels(finest.segments):
        before = known.get((label.start, label.end, label.name), label)
        scores = dict(before.more)
        more = [(name, scores.get(name)) for at in starting if (name := at.get(label.start))]
        names = [label.name, *(name for name, _ in more)]
        is_pause = len(more) == len(coarser) > 0 and names[-1] == SILENCE and _is_pause(names[-2])
        if is_pause and len(before.more) < len(more):
            more.pop()  # a pause needs no word
        labels.append(before._replace(more=tuple(more)))
    return labels
