"""The one reader of many recordings, for the rules, HTK's commands and the API."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from asrkit.errors import InputError
from asrkit.formats.audio import BATCH_SAMPLES, Audio

Source = TypeVar("Source")
Coded = TypeVar("Coded")


def read_batch(
    sources: Iterable[Source],
    read: Callable[[Source], Audio | Coded],
    code: Callable[[list[Audio]], Iterable[Coded]],
) -> list[Coded | InputError]:
    """Give each source's features, or the fault that `read` found in it.

    `code` gets neighbours of one rate together, since a call for each would cost more than the
    arithmetic, but never so many that their samples fill the memory. What `read` gives that is
    not audio needs no coding.
    """
    results: dict[int, Coded | InputError] = {}
    waiting: dict[int, Audio] = {}
    samples, rate = 0, 0.0

    def code_waiting() -> None:
        if waiting:
            results.update(zip(waiting, code([*waiting.values()]), strict=True))
            waiting.clear()

    for row, source in enumerate(sources):
        try:
            data = read(source)
        except InputError as error:
            results[row] = error
            continue
        if not isinstance(data, Audio):
            results[row] = data
            continue
        if data.rate != rate or samples > BATCH_SAMPLES:
            code_waiting()
            samples, rate = 0, data.rate
        waiting[row] = data
        samples += len(data.samples)
    code_waiting()
    return [results[row] for row in range(len(results))]
