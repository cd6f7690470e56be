"""The `asrkit` command. Each subcommand is imported only when it is called, to start fast."""

import sys

from asrkit.allocation import collect_seldom


def main() -> None:
    collect_seldom()
    from asrkit.cli.dispatch import run

    sys.exit(run(sys.argv[1:]))
