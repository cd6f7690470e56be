"""A tiny Whisper with random weights, in a folder as transformers saves one."""

import json

import numpy as np
from safetensors.numpy import save_file

CONFIG = {
    "model_type": "whisper",
    "num_mel_bins": 80,
    "d_model": 64,
    "encoder_attention_heads": 2,
    "encoder_ffn_dim": 96,
    "encoder_layers": 3,
    "max_source_positions": 200,
}


def random_weights(config=CONFIG):
    """The encoder's tensors. 8 bits hold the matrices exactly, and float16 holds them all."""
    random, width, hidden = np.random.default_rng(0), config["d_model"], config["encoder_ffn_dim"]
    tensors = {}

    def small(*shape):
        return random.integers(-32, 33, shape) / 256

    def linear(name, outputs, *inputs):
        count = np.prod(inputs)
        whole = random.integers(-127, 128, (outputs, count))
        whole[np.arange(outputs), random.integers(count, size=outputs)] = 127
        step = 2.0 ** -np.round(np.log2(73 * np.sqrt(count)))
        tensors[f"{name}.weight"] = (whole * step).reshape(outputs, *inputs)
        if not name.endswith("k_proj"):
            tensors[f"{name}.bias"] = small(outputs)

    linear("conv1", width, config["num_mel_bins"], 3)
    linear("conv2", width, width, 3)
    tensors["embed_positions.weight"] = small(config["max_source_positions"], width) / 4
    for layer in range(config["encoder_layers"]):
        for name in "q_proj", "k_proj", "v_proj", "out_proj":
            linear(f"layers.{layer}.self_attn.{name}", width, width)
        linear(f"layers.{layer}.fc1", hidden, width)
        linear(f"layers.{layer}.fc2", width, hidden)
        for name in "self_attn_layer_norm", "final_layer_norm":
            tensors[f"layers.{layer}.{name}.weight"] = 1 + small(width)
            tensors[f"layers.{layer}.{name}.bias"] = small(width)
    return tensors


def write_whisper_folder(
    folder, tensors=None, *, dtype=np.float32, shards=1, prefix="model.encoder.", **changes
):
    """Return the folder. `changes` go into its config."""
    config = CONFIG | changes
    tensors = random_weights(config) if tensors is None else tensors
    named = [(prefix + name, tensor.astype(dtype)) for name, tensor in tensors.items()]
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config))
    files = [f"model-{n + 1:05}-of-{shards:05}.safetensors" for n in range(shards)]
    for number, file in enumerate(files if shards > 1 else ["model.safetensors"]):
        save_file(dict(named[number::shards]), folder / file)
    if shards > 1:
        places = {name: files[at % shards] for at, (name, _) in enumerate(named)}
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    return folder
