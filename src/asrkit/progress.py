"""Signs of life during long work. Short work prints nothing."""

import sys
import time

INTERVAL_SECONDS = 5.0


def say(line: str) -> None:
    """In one write: `print` would let another job's line in before its newline."""
    sys.stderr.write(f"{line}\n")
    sys.stderr.flush()


class Progress:
    def __init__(self, what: str) -> None:
        self._what, self._last = what, time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() - self._last >= INTERVAL_SECONDS:
            self._last = time.monotonic()
            say(f"{self._what}: {100 * done // total}%")
