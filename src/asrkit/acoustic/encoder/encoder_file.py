"""An encoder in one file, with its licence. Reading checks all that the kernels rely on."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from asrkit.acoustic.encoder.dense import LARGEST_WEIGHT, Dense, dense_arrays, stored_dense
from asrkit.acoustic.encoder.network import (
    LONGEST_WINDOW,
    SHORTEST_WINDOW,
    TAPS,
    Encoder,
    Layer,
    Sizes,
)
from asrkit.formats.arrays import (
    are_indices,
    are_names,
    damaged,
    holds,
    pack_json,
    read_arrays,
    unpack_json,
    write_arrays,
)


def write_encoder(path: Path, encoder: Encoder) -> None:
    header = {
        "name": encoder.name,
        "licence": encoder.licence,
        "sizes": encoder.sizes._asdict(),
        "chosen": encoder.chosen,
    }
    arrays = {"header": pack_json(header), "positions": encoder.positions}
    for number, convolution in enumerate(encoder.convolutions, 1):
        arrays |= dense_arrays(f"convolution{number}", convolution)
    for number, layer in enumerate(encoder.layers, 1):
        for field, part in layer._asdict().items():
            name = f"layer{number}.{field}"
            arrays |= dense_arrays(name, part) if isinstance(part, Dense) else {name: part}
    write_arrays(path, arrays)


def read_encoder(path: Path) -> Encoder:
    arrays = read_arrays(path)
    try:
        return _encoder(arrays)
    except (KeyError, TypeError, ValueError):
        raise damaged(path) from None


def _encoder(arrays: Mapping[str, np.ndarray]) -> Encoder:
    header = unpack_json(arrays["header"])
    sizes, chosen = Sizes(**header["sizes"]), header["chosen"]
    positions = _floats(arrays["positions"], (None, sizes.width))
    if not (
        sizes.fit_kernels()
        and are_names([header["name"], header["licence"]])
        and are_indices(chosen, len(arrays))
        and min(chosen) > 0
        and chosen == sorted(set(chosen))
        and SHORTEST_WINDOW <= len(positions) <= LONGEST_WINDOW
    ):
        raise ValueError("header")
    convolutions = (
        stored_dense(arrays, "convolution1", TAPS * sizes.channels, sizes.width),
        stored_dense(arrays, "convolution2", TAPS * sizes.width, sizes.width),
    )
    layers = tuple(_layer(arrays, f"layer{n}", sizes) for n in range(1, chosen[-1] + 1))
    return Encoder(
        header["name"], header["licence"], sizes, convolutions, positions, layers, tuple(chosen)
    )


def _layer(arrays: Mapping[str, np.ndarray], name: str, sizes: Sizes) -> Layer:
    width, hidden = sizes.width, sizes.hidden
    return Layer(
        _floats(arrays[f"{name}.attention_norm"], (2, width)),
        stored_dense(arrays, f"{name}.attention_in", width, 3 * width),
        stored_dense(arrays, f"{name}.attention_out", width, width),
        _floats(arrays[f"{name}.feed_forward_norm"], (2, width)),
        stored_dense(arrays, f"{name}.feed_forward_in", width, hidden),
        stored_dense(arrays, f"{name}.feed_forward_out", hidden, width),
    )


def _floats(array: np.ndarray, shape: tuple[int | None, ...]) -> np.ndarray:
    if not holds(array, np.float32, shape, -LARGEST_WEIGHT, LARGEST_WEIGHT):
        raise ValueError("array")
    return np.ascontiguousarray(array)
