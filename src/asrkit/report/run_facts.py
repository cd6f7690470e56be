"""What a run skipped, doubted and guessed, how long it took, and how it was set."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from asrkit.formats.files import read_json
from asrkit.pipeline.stages.audio_lists import read_audio_rows

MOST_LISTED = 50  # of the skipped utterances, and of the doubtful ones
MOST_GUESSES = 10
MOST_CHARACTERS = 300  # of a setting
_MODEL_FOLDER = re.compile(r"logs/(?:parts/)?((?:\w+/)?hmm\d+)")


class Listed(NamedTuple):
    name: str
    place: str  # its audio file, and its times if it is a part of that
    reason: str
    passes: list[str]  # that left it out


class Guesses(NamedTuple):
    first: list[list[str]]  # a word and its phones
    total: int


class StageTime(NamedTuple):
    stage: str
    jobs: int
    seconds: float


def listed_utterances(
    summary: Mapping[str, Any], *audio_lists: Sequence[Path]
) -> tuple[list[Listed], list[Listed]]:
    """List the first skipped utterances, and the first whose transcripts look wrong."""
    skipped, doubts = summary["skipped"], summary["doubtful_transcripts"]
    places = {
        name: f"{path}, {start or 0:.2f} to {end:.2f} s" if end else path
        for lists in (audio_lists if skipped or doubts else ())
        for _, name, path, start, end, *_ in read_audio_rows(lists)
        if name in skipped or name in doubts
    }

    def listed(reasons: Mapping[str, str]) -> list[Listed]:
        return [
            Listed(name, places.get(name, ""), why, skipped.get(name, {}).get("passes", []))
            for name, why in islice(reasons.items(), MOST_LISTED)
        ]

    return listed({name: each["reason"] for name, each in skipped.items()}), listed(doubts)


def read_guesses(path: Path) -> Guesses:
    lines = path.read_text("utf-8").splitlines()
    return Guesses([line.split(maxsplit=1) for line in lines[:MOST_GUESSES]], len(lines))


def stage_times(results: Path, logs: Sequence[str], summary: Mapping[str, Any]) -> list[StageTime]:
    """The slowest first. Logs that an earlier run left of models now unused do not count."""
    models = {each["model"] for each in summary["passes"]}
    jobs: Counter[str] = Counter()
    seconds: dict[str, float] = {}
    for name in logs:
        log, model = results / name, _MODEL_FOLDER.match(name)
        if (not model or model[1] in models) and log.is_file():
            stage = log.stem
            jobs[stage] += 1
            seconds[stage] = seconds.get(stage, 0.0) + read_json(log)["seconds"]
    times = (StageTime(stage, count, seconds[stage]) for stage, count in jobs.items())
    return sorted(times, key=lambda each: -each.seconds)


def setting_groups(settings: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """Group the settings by section of the config; those that belong to none come first."""
    groups: dict[str, dict[str, str]] = {"general": {}}
    for name, value in settings.items():
        if isinstance(value, dict):
            groups[name] = {key: _as_written(each) for key, each in value.items()}
        else:
            groups["general"][name] = _as_written(value)
    return groups


def _as_written(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"
