"""C's " %e" for whole arrays at once, written and read."""

from collections.abc import Sequence

import numpy as np

_LIMIT = 45  # float32 has no exponent beyond this
_BLOCK = 16384  # numbers at a time, so that the work stays in the cache
_SCALES = 10.0 ** (6 - np.arange(-_LIMIT, _LIMIT + 1))
_BEFORE_E = len("-1.234567")
_PLACES = 10 ** np.arange(6, -1, -1, dtype=np.float32)
_POWERS = np.array([float(10**power) for power in range(106)])


def _pieces(texts: list[str], position: int) -> np.ndarray:
    """Each text at its position among eight NUL bytes, so that `|` joins pieces."""
    return np.array(["\0" * position + text for text in texts], "S8").view(np.uint64)


_TRIPLES = _pieces([f"{number:03}" for number in range(1000)], 4)
_SIGNED = _pieces([f" {sign}{digit}." for sign in ("", "-") for digit in range(10)], 0)
_HEADS = (_SIGNED[:, None] | _TRIPLES).ravel()
_MIDDLES = _pieces([f"{number:03}" for number in range(1000)], 0)
_TAILS = _pieces([f"e{exponent:+03}" for exponent in range(-_LIMIT, _LIMIT + 1)], 3)


def format_rows(values: np.ndarray) -> list[bytes]:
    """A line for each row, with its newline. Values must lie in the range of float32."""
    step = max(1, _BLOCK // values.shape[1])
    blocks = (values[first : first + step] for first in range(0, len(values), step))
    return [line for block in blocks for line in _format_block(block)]


def _format_block(values: np.ndarray) -> list[bytes]:
    size = np.abs(values)
    zero = size < 10.0 ** (1 - _LIMIT)
    size[zero] = 1
    exponents = np.floor(np.log10(size)).astype(np.intp) + _LIMIT
    digits = np.rint(size * _SCALES.take(exponents)).astype(np.intp)
    digits[zero] = 0
    carried = digits >= 10_000_000
    digits[carried] //= 10
    exponents[carried] += 1
    heads = digits // 1000
    # Two words for each number, padded with NUL bytes, and one more number's worth for "\n".
    words = np.empty((len(values), values.shape[1] + 1, 2), np.uint64)
    words[:, :-1, 0] = _HEADS.take(heads + 10_000 * (values < 0))
    words[:, :-1, 1] = _MIDDLES.take(digits - 1000 * heads) | _TAILS.take(exponents)
    words[:, -1] = ord("\n"), ord("|")
    return words.tobytes().translate(None, b"\0").split(b"|")[:-1]  # faster than splitlines


def parse_rows(lines: Sequence[str], count: int) -> np.ndarray | None:
    """`count` numbers from each line, if they are all in just that form."""
    text = np.frombuffer(" ".join([" " * _BEFORE_E, *lines, " " * 4]).encode("latin-1"), np.uint8)
    at = np.flatnonzero(text == ord("e"))
    ends = _BEFORE_E + np.cumsum([len(line) + 1 for line in lines])
    if not np.array_equal(np.searchsorted(at, ends), count * np.arange(1, len(lines) + 1)):
        return None
    sign, whole, point, *decimals, _, direction, tens, units, after = (
        np.lib.stride_tricks.sliding_window_view(text, _BEFORE_E + 5)[at - _BEFORE_E].T.copy()
    )
    digits = np.array([whole, *decimals, tens, units]) - ord("0")
    negative, small = sign == ord("-"), direction == ord("-")
    is_plain = (point == ord(".")) & (small | (direction == ord("+"))) & (after <= ord(" "))
    blanks = sum(np.count_nonzero(text == blank) for blank in b" \r\n")
    written = (_BEFORE_E + 3) * len(at) + np.count_nonzero(negative)
    if not is_plain.all() or digits.max(initial=0) > 9 or written + blanks != len(text):
        return None
    values = (_PLACES @ digits[:7].astype(np.float32)).astype(np.float64)
    exponent = 10 * digits[7].astype(np.intp) + digits[8]
    power = np.where(small, -exponent, exponent) - 6
    # Small powers of ten are exact and their inverses are not, so dividing rounds correctly.
    values = values * _POWERS.take(power, mode="clip") / _POWERS.take(-power, mode="clip")
    return np.where(negative, -values, values).reshape(len(lines), count)
