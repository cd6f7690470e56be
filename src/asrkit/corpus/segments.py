"""From labels to an utterance's words."""

from collections.abc import Iterable

from asrkit.corpus.roles import Role, unit_role
from asrkit.formats.utterance import Segment, Utterance


def spoken(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in names if unit_role(name) is not Role.SILENCE)


def with_segments(utterance: Utterance, segments: Iterable[Segment]) -> Utterance:
    ordered = tuple(sorted(segments, key=lambda segment: segment.start))
    return utterance._replace(words=spoken(s.name for s in ordered), segments=ordered)
