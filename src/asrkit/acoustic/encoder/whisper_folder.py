"""Taking the encoder out of a Whisper model, as the transformers library saves one."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from asrkit.acoustic.encoder.dense import LARGEST_WEIGHT, Dense, quantise
from asrkit.acoustic.encoder.network import (
    LONGEST_WINDOW,
    SHORTEST_WINDOW,
    TAPS,
    Encoder,
    Layer,
    Sizes,
)
from asrkit.acoustic.encoder.sources import CONFIG, WEIGHTS
from asrkit.errors import InputError
from asrkit.formats.arrays import are_names, holds
from asrkit.formats.files import MEGABYTE, read_bytes

INDEX = "model.safetensors.index.json"
_LAST_LAYERS = 3  # are chosen unless others are named
_SIZE_KEYS = "num_mel_bins", "d_model", "encoder_attention_heads", "encoder_ffn_dim"
_REMEDY = "copy the model anew, or save it again with save_pretrained of transformers"


def read_whisper_folder(folder: Path, chosen: Sequence[int] | None = None) -> Encoder:
    """Quantise the encoder as far as its last chosen layer. Layers are counted from 1."""
    sizes, depth, frames = _read_config(folder / CONFIG)
    numbers = range(1, depth + 1)
    chosen = sorted(set(numbers[-_LAST_LAYERS:] if chosen is None else chosen))
    if not chosen or not all(number in numbers for number in chosen):
        raise InputError(f"has the layers 1 to {depth}; choose among those, not {chosen}", folder)
    tensors, width = _Tensors(folder), sizes.width
    convolutions = (
        _convolution(tensors, "conv1", sizes.channels, width),
        _convolution(tensors, "conv2", width, width),
    )
    positions = tensors.get("embed_positions.weight", frames, width)[:LONGEST_WINDOW].copy()
    layers = tuple(_layer(tensors, f"layers.{index}", sizes) for index in range(chosen[-1]))
    name = folder.resolve().name
    return Encoder(name, _licence(folder), sizes, convolutions, positions, layers, tuple(chosen))


def _read_object(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(read_bytes(path, 16 * MEGABYTE))
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise InputError(f"is cut short or damaged; {_REMEDY}", path)
    return value


def _read_config(path: Path) -> tuple[Sizes, int, int]:
    """The encoder's sizes, and its numbers of layers and of positions."""
    if not path.is_file():
        raise InputError(
            f"has no {CONFIG}; name a folder that holds a Whisper model's {CONFIG} and {WEIGHTS}",
            path.parent,
        )
    config = _read_object(path)
    for key, wanted in ("model_type", "whisper"), ("activation_function", "gelu"):
        if config.get(key, wanted) != wanted:
            raise InputError(f"has the {key} {config[key]}; name a model with {wanted}", path)
    keys = (*_SIZE_KEYS, "encoder_layers", "max_source_positions")
    if bad := [key for key in keys if type(config.get(key)) is not int or config[key] < 1]:
        raise InputError(f"gives no positive whole number for {', '.join(bad)}; {_REMEDY}", path)
    *first, depth, frames = (config[key] for key in keys)
    if not Sizes(*first).fit_kernels() or frames < SHORTEST_WINDOW:
        raise InputError(
            "has sizes that asrkit cannot run; name a model in which num_mel_bins, encoder_ffn_dim"
            f" and a head's size are multiples of 16, with {SHORTEST_WINDOW} or more positions",
            path,
        )
    return Sizes(*first), depth, frames


def _weight_files(folder: Path) -> list[Path]:
    if (folder / WEIGHTS).is_file():
        return [folder / WEIGHTS]
    if not (folder / INDEX).is_file():
        raise InputError(f"has no {WEIGHTS}, and no other format is read; {_REMEDY}", folder)
    shards = _read_object(folder / INDEX).get("weight_map")
    if not isinstance(shards, dict) or not are_names(shards.values()):
        raise InputError(f"names no files of weights; {_REMEDY}", folder / INDEX)
    return [folder / name for name in sorted({Path(name).name for name in shards.values()})]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, "numpy") as file:
            yield file
    except (SafetensorError, OSError):
        raise InputError(
            f"is missing, cut short or only a Git LFS pointer; {_REMEDY}", path
        ) from None


class _Tensors:
    """The encoder's tensors in a folder, which are read one at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._places: dict[str, tuple[Path, str]] = {}
        for path in _weight_files(folder):
            with _opened(path) as file:
                keys = file.keys()
            for key in keys:
                self._places[key.removeprefix("model.").removeprefix("encoder.")] = path, key

    def get(self, name: str, *shape: int) -> np.ndarray:
        if name not in self._places:
            raise InputError(f"lacks the encoder's weights {name}; {_REMEDY}", self._folder)
        path, key = self._places[name]
        with _opened(path) as file:
            if (kind := file.get_slice(key).get_dtype()) not in ("F16", "F32"):
                raise InputError(f"holds {kind} weights; save them as float16 or float32", path)
            tensor = file.get_tensor(key).astype(np.float32)
        if tensor.shape != shape:
            raise InputError(
                f"gives {key} the shape {tensor.shape}, where {CONFIG} implies {shape}; {_REMEDY}",
                path,
            )
        if not holds(tensor, np.float32, shape, -LARGEST_WEIGHT, LARGEST_WEIGHT):
            raise InputError(f"holds NaN or huge values in {key}; {_REMEDY}", path)
        return tensor

    def linear(self, name: str, inputs: int, outputs: int) -> tuple[np.ndarray, np.ndarray]:
        return self.get(f"{name}.weight", outputs, inputs), self.get(f"{name}.bias", outputs)

    def norm(self, name: str, width: int) -> np.ndarray:
        return np.stack([self.get(f"{name}.weight", width), self.get(f"{name}.bias", width)])


def _convolution(tensors: _Tensors, name: str, inputs: int, outputs: int) -> Dense:
    matrix = tensors.get(f"{name}.weight", outputs, inputs, TAPS).swapaxes(1, 2)
    return quantise(matrix.reshape(outputs, -1), tensors.get(f"{name}.bias", outputs))


def _layer(tensors: _Tensors, name: str, sizes: Sizes) -> Layer:
    width, scale = sizes.width, (sizes.width // sizes.heads) ** -0.5
    queries = [scale * part for part in tensors.linear(f"{name}.self_attn.q_proj", width, width)]
    keys = tensors.get(f"{name}.self_attn.k_proj.weight", width, width), np.zeros(width)
    values = tensors.linear(f"{name}.self_attn.v_proj", width, width)
    return Layer(
        tensors.norm(f"{name}.self_attn_layer_norm", width),
        quantise(*(np.concatenate(parts) for parts in zip(queries, keys, values, strict=True))),
        quantise(*tensors.linear(f"{name}.self_attn.out_proj", width, width)),
        tensors.norm(f"{name}.final_layer_norm", width),
        quantise(*tensors.linear(f"{name}.fc1", width, sizes.hidden)),
        quantise(*tensors.linear(f"{name}.fc2", sizes.hidden, width)),
    )


def _licence(folder: Path) -> str:
    starts = "LICENSE", "LICENCE", "COPYING", "NOTICE"
    paths = (p for p in sorted(folder.iterdir()) if p.name.upper().startswith(starts))
    texts = (read_bytes(p, MEGABYTE).decode("utf-8-sig", "replace") for p in paths if p.is_file())
    return "\n".join(texts)
