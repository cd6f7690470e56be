"""Whatever is wrong in a model folder, the file is named before a kernel sees it."""

import json
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

from asrkit.errors import InputError
from asrkit.formats.arrays import pack_json, read_arrays, unpack_json, write_arrays
from asrkit.recognizer.model_folder import load_model

FIXTURE = Path(__file__).parents[1] / "fixtures" / "model-format-1"
ARRAYS = [
    (path.name, name)
    for path in sorted(FIXTURE.glob("*.npz"))
    for name, array in read_arrays(path).items()
    if array.size
]
POSITIVE = ("variance", "variances", "variance_floor", "component_weight", "transitions")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "model")


def opens(folder, file):
    try:
        load_model(folder)
    except InputError as error:
        [problem] = error.problems
        return Path(problem.path).name != file
    return True


def with_value(array, value):
    changed = array.copy()
    changed.flat[array.size // 2] = value
    return changed


def damages(name, array):
    yield "short", array[:-1]
    yield "narrow", array[..., :-1]
    yield "empty", array[:0]
    yield "scalar", np.asarray(array.flat[0])
    yield "text", array.astype("U8")
    if array.dtype == np.uint8:
        return
    yield "deeper", array[..., None]
    yield "swapped", array.astype(array.dtype.newbyteorder())
    yield "retyped", array.astype(np.int64 if array.dtype == float else float)
    for value in (np.nan, np.inf, 1e300) if array.dtype == float else (-2, 10**6):
        yield value, with_value(array, value)
    if name in POSITIVE:
        yield "negative", with_value(array, -1)
        if name != "variance_floor":
            yield "zeros", np.zeros_like(array)


@pytest.mark.parametrize(("file", "name"), ARRAYS)
def test_each_array_damaged_in_turn(folder, file, name):
    arrays, accepted = read_arrays(folder / file), []
    for damage, array in damages(name, arrays[name]):
        write_arrays(folder / file, arrays | {name: array})
        accepted += [damage] * opens(folder, file)
    if name != "variance_floor":  # which only training needs
        write_arrays(folder / file, {key: x for key, x in arrays.items() if key != name})
        accepted += ["missing"] * opens(folder, file)
    assert accepted == []


def set_at(value, keys, new):
    reduce(getitem, keys[:-1], value)[keys[-1]] = new
    return value


@pytest.mark.parametrize(
    ("file", "name", "keys", "new"),
    [
        ("adapted.npz", "system", ["rate"], 0),
        ("adapted.npz", "system", ["rate"], "8000"),
        ("adapted.npz", "system", ["splice"], 7),
        ("adapted.npz", "system", ["splice"], -1),
        ("adapted.npz", "system", ["normalisation"], "some"),
        ("adapted.npz", "system", ["features", "channels"], 26.5),
        ("adapted.npz", "system", ["features", "cepstra"], 4),
        ("adapted.npz", "system", ["spelling", "pause_probability"], -1),
        ("adapted.npz", "system", ["spelling", "contexts"], None),
        ("adapted.npz", "system", ["trees", 0, 0, 1], [3]),
        ("adapted.npz", "system", ["trees", 1, 0, 1], "no such state"),
        ("adapted.npz", "system", ["trees", 1, 0, 1], []),
        ("adapted.npz", "system", ["trees", 1, 0, 1], [["no such question", 0, 0]]),
        ("adapted.npz", "tables", ["hmms", 0, 1, 0], 10**6),
        ("adapted.npz", "tables", ["hmms", 0, 1, 0], 0.5),
        ("adapted.npz", "tables", ["hmms", 0, 2], -1),
        ("adapted.npz", "tables", ["macros", 0, 1], 10**6),
        ("adapted.npz", "tables", ["names", "sil"], 10**6),
        ("adapted.npz", "tables", ["sizes", 0], 10**30),
        ("task.npz", "words", [0], []),
        ("task.npz", "words", [1], 10**6),
        ("task.npz", "words", [2], -1),
        ("task.npz", "words", [3], {}),
        ("task.npz", "words", [3], []),
        ("task.npz", "words", [3, "二", 0, 2], float("nan")),
    ],
)
def test_damaged_tables(folder, file, name, keys, new):
    arrays = read_arrays(folder / file)
    table = set_at(unpack_json(arrays[name]), keys, new)
    write_arrays(folder / file, arrays | {name: pack_json(table)})
    assert not opens(folder, file)


def test_a_loop_of_null_nodes(folder):
    arrays = read_arrays(folder / "task.npz")
    arrays["source"][0] = arrays["target"][0] = np.argmin(arrays["node_word"])
    write_arrays(folder / "task.npz", arrays)
    assert not opens(folder, "task.npz")


@pytest.mark.parametrize(
    ("keys", "new"),
    [
        (["beam"], 0),
        (["beam"], float("nan")),
        (["members"], []),
        (["members", 0, "weights", "lm_weight"], -1),
        (["members", 1, "weights", "insertion_penalty"], float("inf")),
        (["members", 1, "weights", "insertion_penalty"], "-60"),
    ],
)
def test_damaged_description(folder, keys, new):
    assert opens(folder, "model.json")
    description = set_at(json.loads((folder / "model.json").read_text()), keys, new)
    (folder / "model.json").write_text(json.dumps(description))
    assert not opens(folder, "model.json")
