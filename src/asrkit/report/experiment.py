"""The other runs of an experiment: its variants and folds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from asrkit.formats.files import read_json
from asrkit.report.run_facts import setting_groups


class OtherRun(NamedTuple):
    folder: str
    changes: list[str]  # to the settings of the base run
    dev: Mapping[str, Any] | None
    test: Mapping[str, Any] | None


def other_runs(summaries: Sequence[Path], results: Path, base: Mapping[str, Any]) -> list[OtherRun]:
    usual, runs = _written_settings(base), []
    for path in summaries:
        summary = read_json(path)
        changes = [each for each in _written_settings(summary) if each not in usual]
        folder = path.parent.relative_to(results).as_posix()
        runs.append(OtherRun(folder, changes, summary["dev"], summary["test"]))
    return runs


def _written_settings(summary: Mapping[str, Any]) -> list[str]:
    return [
        f"{group}.{name}: {value}".removeprefix("general.")
        for group, values in setting_groups(summary["settings"]).items()
        for name, value in values.items()
    ]
