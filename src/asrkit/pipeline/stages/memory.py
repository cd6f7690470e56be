"""What one job made and the next would make again. Jobs that share a process share it.

A key must stand for the content of all that `make` reads. Nobody may change a value.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import Cache, LRUCache

from asrkit.formats.files import MEGABYTE

Value = TypeVar("Value")
MAX_BYTES = 256 * MEGABYTE
MOST_OF_A_KIND = 160 * MEGABYTE
_kept: Cache[Hashable, tuple[Any, int]] = LRUCache(MAX_BYTES, getsizeof=lambda entry: entry[1])
_lock = threading.Lock()


def remembered(key: Hashable, make: Callable[[], Value], size: int, whole: int) -> Value:
    """One part, of about `size` bytes, of a `whole` that a pass goes through.

    Passes read in a circle, so a part is of no use unless all the others fit beside it.
    """
    if whole > MOST_OF_A_KIND:
        return make()
    with _lock:
        if key in _kept:
            return _kept[key][0]
    value = make()
    with _lock:
        _kept[key] = value, size
    return value
