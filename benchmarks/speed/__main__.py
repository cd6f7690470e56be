"""The command line."""

import json
import os
import shutil
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import click

from . import api_rows, command_rows, core_rows, limit_rows, runs, stage_rows, table, workflow_rows
from .bench import KERNELS, Bench
from .measuring import Measurer, Result, against_native
from .rows import Row

GROUPS = {
    "stages": stage_rows.ROWS,
    "commands": command_rows.ROWS,
    "workflow": workflow_rows.ROWS,
    "cores": core_rows.ROWS,
    "api": api_rows.ROWS,
    "limits": limit_rows.ROWS,
}
_PATH = click.Path(path_type=Path, resolve_path=True)


def _select(patterns: tuple[str, ...]) -> list[tuple[str, Row]]:
    rows = [(group, row) for group, own in GROUPS.items() for row in own]
    chosen = set()
    for pattern in patterns or ("*",):
        names = {row.name for group, row in rows if pattern == group or fnmatch(row.name, pattern)}
        if not names:
            raise click.UsageError(f"no row or group is called {pattern}; see --list")
        chosen |= names
    return [(group, row) for group, row in rows if row.name in chosen]


def _measure(
    measurer: Measurer, rows: list[tuple[str, Row]], kernels: list[str], output: Path | None
) -> None:
    """Each row is printed and saved when it is done, so that an interrupted run loses nothing."""
    machine, results = table.machine(), []
    print(", ".join(f"{name} {value}" for name, value in machine.items()) + "\n")
    print(table.HEADING, flush=True)
    for group, row in rows:
        native: Result | None = None
        for kind in kernels:
            result = {"group": group} | measurer.row(row, kind)
            if kind == "native":
                native = result
            else:
                result = against_native(result, native)
            results.append(result)
            print(table.format_row(result), flush=True)
            if output:
                output.write_text(
                    json.dumps({"machine": machine, "rows": results}, indent=2) + "\n"
                )


@click.command()
@click.argument("names", nargs=-1, metavar="[GROUP | ROW]...")
@click.option("--list", "only_list", is_flag=True, help="List the rows, and run nothing.")
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
@click.option("--work", type=_PATH, help="Keep prepared inputs in this folder between calls.")
@click.option("--refresh", is_flag=True, help="Prepare asrkit's own runs in --work again.")
@click.option("--skip-peers", is_flag=True, help="Time asrkit alone.")
@click.option(
    "--kernels",
    type=click.Choice([kind for kind in KERNELS if kind != "native"]),
    multiple=True,
    help="Repeat each row with kernels compiled for this.",
)
@click.option("--json", "output", type=_PATH, help="Also write the results to this file.")
def main(
    names: tuple[str, ...],
    only_list: bool,
    repeats: int,
    work: Path | None,
    refresh: bool,
    skip_peers: bool,
    kernels: tuple[str, ...],
    output: Path | None,
) -> None:
    """Time asrkit beside HTK (HTK_BIN) and Kaldi (KALDI_BIN) on the data in ASRKIT_SHARED.

    A ROW may be a pattern, such as 'bw-*'. With no name, every row runs.
    """
    rows = _select(names)
    if only_list:
        print("\n".join(f"{group:<10}{row.name:<20}{row.work}" for group, row in rows))
        return
    shared = Path(os.environ.get("ASRKIT_SHARED", "")).resolve()
    if not (shared / "htk-reference").is_dir():
        raise click.UsageError("set ASRKIT_SHARED to the folder with corpora/ and htk-reference/")
    if not shutil.which("time"):
        raise click.UsageError("install GNU time, which measures peak memory")
    with tempfile.TemporaryDirectory() as temporary:
        work = work or Path(temporary)
        work.mkdir(parents=True, exist_ok=True)
        for folder in work.glob(f"{runs.PREFIX}*") if refresh else ():
            shutil.rmtree(folder)
        measurer = Measurer(Bench(work, shared, repeats), skip_peers)
        _measure(measurer, rows, ["native", *kernels], output)
    sys.exit(measurer.failed)


if __name__ == "__main__":
    main()
