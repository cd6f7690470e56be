"""ELAN's annotation files (`.eaf`). Only the tiers that have times of their own are read."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

from asrkit.errors import InputError
from asrkit.formats.files import MEGABYTE, read_bytes
from asrkit.formats.textgrid import Interval

SIZE_LIMIT = 64 * MEGABYTE
# In files from Toolbox and FLEx the timed tier only numbers the sentences, and a child has text.
_TEXT_TIER = re.compile(
    r"(?:^|[-_ ])(?:tx|txt|text|orth\w*|transcript\w*)(?:$|[-_ @])", re.IGNORECASE
)
_OTHER_TEXT = re.compile(r"transl|gls|gloss|note|phon|ipa", re.IGNORECASE)


class ElanTier(NamedTuple):
    name: str
    participant: str
    intervals: list[Interval]


def read_elan(path: Path, audio_name: str = "") -> list[ElanTier]:
    """Times count from the start of the named audio file, which ELAN may have given an offset."""
    remedy = "open it in ELAN and save it again"
    try:
        root = fromstring(read_bytes(path, SIZE_LIMIT).lstrip())
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError
        origin = _origin(root, audio_name)
        times = {
            slot.get("TIME_SLOT_ID"): (int(value) + origin) / 1000
            for slot in root.iter("TIME_SLOT")
            if (value := slot.get("TIME_VALUE"))
        }
        tiers = root.findall("TIER")
        return [_tier(tier, tiers, times, path) for tier in tiers if not tier.get("PARENT_REF")]
    except ParseError as error:
        raise InputError(f"is cut short or damaged; {remedy}", path, error.position[0]) from None
    except (ValueError, LookupError, OverflowError):
        raise InputError(f"is no ELAN file; {remedy}", path) from None


def _origin(root: Element, audio_name: str) -> int:
    """The offset in ms of the linked file of this name, else of this stem, else of the first."""

    def distance(media: Element) -> tuple[bool, bool]:
        linked, audio = Path(unquote(media.get("MEDIA_URL", ""))), Path(audio_name)
        return linked.name != audio.name, linked.stem != audio.stem

    nearest = min(root.iter("MEDIA_DESCRIPTOR"), key=distance, default=None)
    return 0 if nearest is None else int(nearest.get("TIME_ORIGIN", 0))


def _tier(
    tier: Element, tiers: list[Element], times: dict[str | None, float], path: Path
) -> ElanTier:
    name = tier.get("TIER_ID", "")
    children = (
        each
        for each in tiers
        if each.get("PARENT_REF") == name
        and _TEXT_TIER.search(own := each.get("TIER_ID", ""))
        and not _OTHER_TEXT.search(own)
    )
    texts = {
        note.get("ANNOTATION_REF"): _text(note)
        for note in next(children, tier).iter("REF_ANNOTATION")
    }
    intervals = []
    for note in tier.iter("ALIGNABLE_ANNOTATION"):
        text = texts.get(note.get("ANNOTATION_ID"), "") if texts else _text(note)
        start, end = (times.get(note.get(f"TIME_SLOT_REF{number}")) for number in (1, 2))
        if start is None or end is None:
            raise InputError(f"{text!r} in the tier {name} has no times; set them in ELAN", path)
        intervals.append((start, end, text))
    return ElanTier(name.strip(), tier.get("PARTICIPANT", "").strip(), sorted(intervals))


def _text(note: Element) -> str:
    return (note.findtext("ANNOTATION_VALUE") or "").strip()
