"""Scripts that edit labels or dictionaries: a command and its names on each line."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import Problem, raise_problems
from asrkit.formats.files import MEGABYTE
from asrkit.formats.htk.lists import numbered_lines
from asrkit.formats.htk.names import split_fields

SCRIPT_LIMIT = 16 * MEGABYTE


class Edit(NamedTuple):
    command: str
    names: list[str]


def read_edit_script(
    path: Path, usages: Mapping[str, str], aliases: Mapping[str, str] | None = None
) -> list[Edit]:
    """`usages` has the arguments of each command, such as "X A..." or "[X] [Y]"."""
    edits, problems = [], []
    for number, line in numbered_lines(path, SCRIPT_LIMIT):
        if line.startswith("#"):
            continue
        written, *names = split_fields(line)
        command = (aliases or {}).get(written, written)
        if (usage := usages.get(command)) is None:
            message = f"the command {written} is not supported; use one of {' '.join(usages)}"
            problems.append(Problem(message, path, number))
        elif not _fits(usage, names):
            message = f"expected `{command} {usage}`, alone on its line".replace(" `,", "`,")
            problems.append(Problem(message, path, number))
        edits.append(Edit(command, names))
    raise_problems(problems)
    return edits


def _fits(usage: str, names: list[str]) -> bool:
    """In a usage, a word in lower case stands for itself."""
    slots = usage.split()
    if usage.islower():
        return names == slots
    return len(slots) - usage.count("[") <= len(names) and (
        "..." in usage or len(names) <= len(slots)
    )
