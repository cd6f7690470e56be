"""The `asrkit` command. Each subcommand is imported only when it is called, to start fast."""

import gc
import sys

from asrkit.allocation import collect_seldom


def main() -> None:
    collect_seldom()
    from asrkit.cli.dispatch import run

    status = run(sys.argv[1:])
    gc.freeze()  # spares a last search on leaving
    sys.exit(status)
