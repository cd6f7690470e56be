"""The faults that every reader of audio can meet."""

from pathlib import Path

from asrkit.errors import InputError


def cut_short(path: Path) -> InputError:
    return InputError(
        "is cut short: it holds less than its header says; copy or export it again", path
    )


def damaged(path: Path) -> InputError:
    return InputError("is cut short or damaged; copy or export it again", path)
