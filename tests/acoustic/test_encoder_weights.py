"""An encoder's weights: users' folders, the download, and the file in a model folder."""

import os
import subprocess
import sys

import numpy as np
import pytest
from encoder_factory import random_weights, write_whisper_folder

from asrkit.acoustic.encoder.encoder_file import read_encoder, write_encoder
from asrkit.acoustic.encoder.encoding import encode
from asrkit.acoustic.encoder.pretrained import pretrained_encoder
from asrkit.errors import InputError
from asrkit.formats.arrays import pack_json, read_arrays, unpack_json, write_arrays


@pytest.fixture
def folder(tmp_path):
    return write_whisper_folder(tmp_path / "plain" / "my whisper")


@pytest.fixture
def stored(folder, tmp_path):
    write_encoder(tmp_path / "encoder.npz", pretrained_encoder(folder))
    return tmp_path / "encoder.npz"


@pytest.mark.parametrize("form", [{"dtype": np.float16}, {"shards": 3}, {"prefix": "encoder."}])
def test_every_form_of_a_folder_gives_the_same_file(stored, tmp_path, form):
    other = write_whisper_folder(tmp_path / "my whisper", **form)
    write_encoder(tmp_path / "other.npz", pretrained_encoder(other))
    assert (tmp_path / "other.npz").read_bytes() == stored.read_bytes()


def test_the_file_keeps_the_weights_the_layers_and_the_licence(folder, tmp_path):
    (folder / "LICENSE.md").write_text("© Somebody", "utf-8")
    encoder = pretrained_encoder(str(folder), [3, 1])
    write_encoder(tmp_path / "encoder.npz", encoder)
    again = read_encoder(tmp_path / "encoder.npz")
    assert (again.name, again.licence, again.chosen) == ("my whisper", "© Somebody", (1, 3))
    samples = [np.sin(np.arange(5000.0))]
    np.testing.assert_array_equal(encode(again, samples), encode(encoder, samples))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "wav2vec2"}, "config.json: has the model_type wav2vec2"),
        ({"d_model": "64"}, "config.json: gives no positive whole number for d_model"),
        ({"encoder_attention_heads": 8}, "config.json: has sizes that asrkit cannot run"),
        ({"encoder_ffn_dim": 128}, r"fc1.weight the shape \(96, 64\), where config.json implies"),
        ({"encoder_layers": 10**15}, "lacks the encoder's weights layers.3"),
        ({"dtype": np.int8}, "holds I8 weights"),
    ],
)
def test_a_folder_that_cannot_be_run_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        pretrained_encoder(write_whisper_folder(tmp_path / "m", random_weights(), **changes))


def test_weights_with_nan_are_refused(tmp_path):
    weights = random_weights()
    weights["conv2.bias"][5] = np.nan
    with pytest.raises(InputError, match=r"NaN or huge values in model.encoder.conv2.bias"):
        pretrained_encoder(write_whisper_folder(tmp_path / "m", weights))


@pytest.mark.parametrize("shards", [1, 2])
def test_each_file_is_named_when_it_is_cut_short_or_missing(tmp_path, shards):
    folder = write_whisper_folder(tmp_path / "m", shards=shards)
    for path in sorted(folder.iterdir()):
        whole = path.read_bytes()
        path.write_bytes(whole[:-9])
        with pytest.raises(InputError, match=f"{path.name}: .*cut short"):
            pretrained_encoder(folder)
        path.unlink()
        with pytest.raises(InputError, match=path.name.removesuffix(".index.json")):
            pretrained_encoder(folder)
        path.write_bytes(whole)


def test_unknown_names_and_layers_are_refused(folder):
    with pytest.raises(InputError, match="name whisper-tiny, whisper-base, whisper-small, or a"):
        pretrained_encoder("whisper-tinny")
    for chosen in [], [0], [2, 4]:
        with pytest.raises(InputError, match="has the layers 1 to 3"):
            pretrained_encoder(folder, chosen)


def test_with_no_network_the_error_says_how_to_give_a_folder(tmp_path):
    code = """
from asrkit.acoustic.encoder.pretrained import InputError, pretrained_encoder
try:
    pretrained_encoder("whisper-base")
except InputError as error:
    print(error)
"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=offline, text=True)
    assert "hf download openai/whisper-base config.json model.safetensors" in printed
    assert printed.endswith("give --encoder ./whisper-base\n")


def test_every_stored_array_is_checked(stored):
    arrays = read_arrays(stored)
    for name, array in arrays.items():
        if name.startswith(("layer1", "layer2")):
            continue
        faults = [{}, {name: array[..., :-1]}, {name: array.astype(np.float64)}]
        if array.dtype == np.float32:
            faults.append({name: array * np.float32("nan")})
        for fault in faults:
            write_arrays(stored, {k: v for k, v in arrays.items() if k != name} | fault)
            with pytest.raises(InputError, match="damaged"):
                read_encoder(stored)


@pytest.mark.parametrize(
    "change",
    [
        *({"chosen": chosen} for chosen in ([], [0], [4], [2, 1], [1.0], 3)),
        *({"sizes": {"channels": 80, "width": 64, "heads": n, "hidden": 96}} for n in (0, 3, 8)),
        {"sizes": None},
        {"licence": 1},
    ],
)
def test_the_stored_header_is_checked(stored, change):
    arrays = read_arrays(stored)
    write_arrays(stored, arrays | {"header": pack_json(unpack_json(arrays["header"]) | change)})
    with pytest.raises(InputError, match="damaged"):
        read_encoder(stored)
