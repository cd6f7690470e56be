"""Time, memory and disk of training with whisper-tiny on ten hours: AN4, under new names.

ASRKIT_SHARED=... python benchmarks/encoder_scale.py [--utterances 10000] [--cores 2]

Nothing is held back, since each recording is there many times. It fails if memory passes 2 GB.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import tasks
from scale import MOST_MEGABYTES, build_corpus

from asrkit.corpus.loading import load_corpus
from asrkit.corpus.settings import CorpusSettings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--utterances", type=int, default=10_000)
    parser.add_argument("--cores", default="2")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="asrkit-scale-") as scratch:
        folder = Path(scratch)
        hours = build_corpus(load_corpus(CorpusSettings(**tasks.AN4)), arguments.utterances, folder)
        (folder / "config.yaml").write_text("held_back: 0\nencoder: whisper-tiny\n")
        options = ["--config", "config.yaml", "--lexicon", tasks.AN4_LEXICON]
        command = [sys.executable, "-m", "asrkit", "train", "manifest.csv", *options]
        subprocess.run([*command, "--cores", arguments.cores], cwd=folder, check=True)
        disk = sum(path.stat().st_size for path in (folder / "results").rglob("*"))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = usage.ru_maxrss / 1024
    print(f"{hours:.1f} hours: {usage.ru_utime + usage.ru_stime:.0f} CPU seconds,", end=" ")
    print(f"{megabytes:.0f} MB of memory, {disk / 1e9:.1f} GB of disk")
    sys.exit(megabytes > MOST_MEGABYTES)


if __name__ == "__main__":
    main()
