"""`asrkit launchers`: small programs under HTK's names, so that existing scripts run unchanged."""

import re
import shlex
import sys
from pathlib import Path

import click

from asrkit import htk
from asrkit.errors import Problem, raise_problems
from asrkit.formats.files import write_text

# perl hands a script with this first line to the shell, so `perl MakeProtoHMMSet` works too.
_HEADER = "#!/bin/sh\n# Written by `asrkit launchers`, which may replace it.\n"
# With the path of any Python, as `shlex.quote` writes it.
_UNEDITED = re.compile(
    re.escape(_HEADER).encode() + rb"""exec (?:[^\s']+|(?:'[^']*'|"'")+) -P -m asrkit \w+ "\$@"\n"""
)
_LONGEST = 1 << 14  # bytes


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Write launchers under HTK's names into DIR. Put DIR on PATH to use them."""
    launchers = {folder / spelling: name for name in htk.COMMANDS for spelling in _spellings(name)}
    message = (
        "is no launcher of asrkit's, or was edited, so nothing was written; choose a new folder"
    )
    raise_problems(Problem(message, path) for path in launchers if not _replaceable(path))
    for path, name in launchers.items():
        # -P keeps Python files in the user's folder from being imported.
        write_text(path, f'{_HEADER}exec {shlex.quote(sys.executable)} -P -m asrkit {name} "$@"\n')
        path.chmod(0o755)
    click.echo(f"Wrote launchers of {len(htk.COMMANDS)} commands. To use them in this shell:")
    click.echo(f'export PATH={shlex.quote(str(folder.resolve()))}:"$PATH"')


def _spellings(name: str) -> list[str]:
    """HCompV, and the Hcompv, HCompv and hcompv of tutorials written on Windows."""
    return [name, name.capitalize(), name[:2] + name[2:].lower(), name.lower()]


def _replaceable(path: Path) -> bool:
    if path.is_symlink():
        return False
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        return bool(_UNEDITED.fullmatch(file.read(_LONGEST)))
