"""The `asrkit` command. Each subcommand is imported only when it is called, to start fast."""

import os
import sys

from asrkit.allocation import manage_memory


def main() -> None:
    manage_memory()
    # The chunks have the threads. OpenBLAS's own would cost time, and change its rounding.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from asrkit.cli.dispatch import run

    sys.exit(run(sys.argv[1:]))
