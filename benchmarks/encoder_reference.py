"""Whisper's encoder in transformers, fed as asrkit feeds its own. It needs PyTorch, not asrkit.

    python encoder_reference.py FOLDER SAMPLES.npy ENCODED.npy [REPEATS]

It encodes 16 kHz samples with the last three layers, and prints the least CPU seconds of a repeat.
"""

import sys
import time

import numpy as np
import torch
from torch.nn.functional import gelu, layer_norm
from transformers import WhisperFeatureExtractor, WhisperModel

STEP, PADDING_FRAMES = 320, 25


@torch.inference_mode()
def encode(encoder, extractor, samples):
    frames = -(-len(samples) // STEP)
    signal = np.zeros((frames + PADDING_FRAMES) * STEP, np.float32)
    signal[: len(samples)] = samples * (0.5 / np.abs(samples).max())
    spectrogram = extractor(signal, sampling_rate=16000, padding="longest", return_tensors="pt")
    states = gelu(encoder.conv2(gelu(encoder.conv1(spectrogram.input_features)))).transpose(1, 2)
    states = (states + encoder.embed_positions.weight[: states.shape[1]]).contiguous()
    outputs = []
    for layer in encoder.layers:
        states = layer(states, None)
        outputs.append(states[0, :frames])
    return torch.cat([layer_norm(each, each.shape[1:]) for each in outputs[-3:]], 1).numpy()


def main(folder, source, target, repeats=1):
    torch.set_num_threads(1)
    encoder = WhisperModel.from_pretrained(folder, dtype=torch.float32).encoder.eval()
    extractor = WhisperFeatureExtractor(feature_size=encoder.config.num_mel_bins)
    samples, seconds = np.load(source), []
    for _ in range(int(repeats)):
        start = time.process_time()
        encoded = encode(encoder, extractor, samples)
        seconds.append(time.process_time() - start)
    np.save(target, encoded)
    print(min(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
