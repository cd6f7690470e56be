"""The encoder's speed on one core, beside that of transformers' layers in PyTorch.

    ASRKIT_TORCH_PYTHON=/path/to/python python benchmarks/encoder_speed.py [--encoder NAME]

That Python needs torch and transformers. Both sides go from samples to the joined outputs of the
last three layers, a recording at a time, with the same padding. Past 10 s asrkit uses overlapping
windows and PyTorch one, so there the cosine also shows what the windows change.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from asrkit.acoustic.encoder.encoding import encode
from asrkit.acoustic.encoder.log_mel import RATE
from asrkit.acoustic.encoder.pretrained import REVISIONS, download, pretrained_encoder

HERE = Path(__file__).parent


def demo_speech():
    paths = sorted((HERE.parent / "data/demo/audio").iterdir())[:30]
    recordings = (soundfile.read(path, dtype="float32") for path in paths)
    return np.concatenate([soxr.resample(samples, rate, RATE) for samples, rate in recordings])


def with_asrkit(encoder, samples, repeats):
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        (encoded,) = encode(encoder, [samples])
        seconds.append(time.process_time() - start)
    return min(seconds), encoded


def with_pytorch(python, folder, samples, repeats):
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "samples.npy"), Path(scratch, "encoded.npy")
        np.save(source, samples)
        command = [python, HERE / "encoder_reference.py", folder, source, target, str(repeats)]
        threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.check_output(command, env=os.environ | threads)
        return float(printed), np.load(target)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--encoder", choices=REVISIONS, default="whisper-tiny")
    parser.add_argument("--seconds", type=float, nargs="+", default=[1, 3, 15])
    parser.add_argument("--repeats", type=int, default=20, help="the fastest counts")
    options = parser.parse_args()
    if not (python := os.environ.get("ASRKIT_TORCH_PYTHON")):
        parser.error("set ASRKIT_TORCH_PYTHON to a Python that has torch and transformers")
    encoder, folder = pretrained_encoder(options.encoder), download(options.encoder)
    speech = demo_speech()
    print("| Audio, s | asrkit, ms | PyTorch, ms | Times as fast | Mean cosine |")
    print("|---|---|---|---|---|")
    for length in options.seconds:
        samples = speech[: round(length * RATE)]
        ours, a = with_asrkit(encoder, samples, options.repeats)
        theirs, b = with_pytorch(python, folder, samples, options.repeats)
        cosines = (a * b).sum(1) / np.sqrt((a * a).sum(1) * (b * b).sum(1))
        times = f"{1000 * ours:.1f} | {1000 * theirs:.1f} | {theirs / ours:.2f}"
        print(f"| {length:g} | {times} | {cosines.mean():.5f} |", flush=True)


if __name__ == "__main__":
    main()
