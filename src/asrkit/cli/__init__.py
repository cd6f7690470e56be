"""The `asrkit` command. Each subcommand is imported only when it is called, to start fast."""

import sys

from asrkit.allocation import manage_memory


def main() -> None:
    manage_memory()
    from asrkit.cli.dispatch import run

    sys.exit(run(sys.argv[1:]))
