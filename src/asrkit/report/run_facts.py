"""What a run skipped, how long it took, and how it was set."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from asrkit.formats.files import read_json

MOST_SKIPPED = 50
MOST_CHARACTERS = 300  # of a setting
_MODEL_FOLDER = re.compile(r"logs/(?:parts/)?((?:\w+/)?hmm\d+)")


class Skipped(NamedTuple):
    name: str
    reason: str
    passes: list[str]


class StageTime(NamedTuple):
    stage: str
    jobs: int
    seconds: float


def skipped_utterances(skipped: Mapping[str, Any]) -> list[Skipped]:
    first = islice(skipped.items(), MOST_SKIPPED)
    return [Skipped(name, each["reason"], each["passes"]) for name, each in first]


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
