"""Subtitles, as SubRip (`.srt`) or WebVTT (`.vtt`), with the speakers that they name."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, read_text
from asrkit.formats.textgrid import Interval

SIZE_LIMIT = 16 * MEGABYTE

_TIME = r"(?:(\d{1,3}):)?(\d\d?):(\d\d?)(?:[.,](\d{1,9}))?"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(r"-->|^\d+:\d\d:\d\d[.,]\d")
_STYLE = re.compile(
    r"</?(?:[ibucv]|font|lang|[\d:.]+)(?:[ .][^<>]*+)?>|\{\\[^{}]*+\}", re.IGNORECASE
)
_VOICE = re.compile(r"<v(?:\.[^ <>]*+)? ([^<>]++)>")
_NAME = re.compile(r"\[?(\w[\w.'-]*+(?: [\w.'-]++){0,2})\]?(?::\s|:$|\uff1a)")

_Cue = tuple[float, float, list[str]]


def read_subtitles(path: Path, encoding: str = "utf-8") -> dict[str, list[Interval]]:
    """Give each speaker's cues, without styles. Where nobody is named, the speaker is "".

    `Ann:` names a speaker if the first cue and another start in that way. A name holds until
    the next.
    """
    cues = list(_cues(read_text(path, SIZE_LIMIT, encoding), path))
    named = [_name(_plain(lines[0])) is not None for _, _, lines in cues if lines]
    has_names = sum(named) > 1 and named[0]
    tiers: dict[str, list[Interval]] = {}
    speaker = ""
    for start, end, lines in cues:
        said: dict[str, list[str]] = {}
        for line in lines:
            text = _plain(line)
            if voice := _VOICE.search(line):
                speaker = voice[1].strip()
            elif has_names and (name := _name(text)):
                speaker, text = name[1], text[name.end() :]
            said.setdefault(speaker, []).extend(text.split())
        for who, words in said.items():
            tiers.setdefault(who, []).append((start, end, " ".join(words)))
    return tiers


def _plain(line: str) -> str:
    return html.unescape(_STYLE.sub("", line)).strip().removeprefix(">>").lstrip("- ")


def _name(text: str) -> re.Match[str] | None:
    """`He said: no` names nobody, since a name has no word in small letters."""
    match = _NAME.match(text)
    return match if match and not any(word.islower() for word in match[1].split()) else None


def _cues(text: str, path: Path) -> Iterator[_Cue]:
    lines = [line.strip() for line in text.split("\n")]
    timed = [at for at, line in enumerate(lines) if _MEANT_AS_TIMING.search(line)]
    if not timed and text.strip() not in ("", "WEBVTT"):
        raise InputError("holds no times such as 00:00:01,500 --> 00:00:03,000; add them", path)
    message = "these times cannot be read; write them as 00:00:01,500 --> 00:00:03,000"
    problems = []
    is_vtt = text.lstrip().startswith("WEBVTT")
    is_numbered = not is_vtt and any(map(str.isdigit, lines[: min(timed, default=0)]))
    for at, following in zip(timed, [*timed[1:], len(lines)], strict=False):
        body = lines[at + 1 : following]
        if is_vtt and "" in body:  # notes and a cue's name may follow
            body = body[: body.index("")]
        body = [*filter(None, body)]
        if is_numbered and following < len(lines) and body and body[-1].isdigit():
            body.pop()
        if timing := _TIMING.fullmatch(lines[at]):
            yield _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:]), body
        else:
            problems.append(Problem(message, path, at + 1))
    raise_problems(problems)


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return float(f"{3600 * int(hours or 0) + 60 * int(minutes) + int(seconds)}.{fraction or 0}")
