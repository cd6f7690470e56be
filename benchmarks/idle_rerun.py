"""What it costs to find out that nothing changed, on 100,000 utterances.

    python benchmarks/idle_rerun.py SCRATCH_FOLDER [--utterances N]

The corpus is a short file of noise for each utterance: planning costs the same whatever the
audio holds. The schedule is short too. Times are CPU seconds, the least of a few runs.
"""

import argparse
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

from asrkit.bundled import SNAKEFILE
from asrkit.formats.audio import Audio, write_wav

CONFIG = """\
corpus: manifest.csv
recipe: connected
models: {word_states: 1}
training: {passes: 1, mixtures: [2], passes_after_split: [1]}
"""
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "1"]
WORKFLOW = [*SNAKEMAKE, "--snakefile", str(SNAKEFILE), "--configfile", "config.yaml"]


def write_noise(path: Path, seed: int) -> None:
    write_wav(path, Audio(np.random.default_rng(seed).integers(-999, 999, 3200, np.int16), 8000))


def build(utterances: int) -> None:
    lines = ["audio,text,speaker,split"]
    for n in range(utterances):
        write_noise(path := Path(f"audio/{n % 500}/utterance-{n}.wav"), n)
        words = " ".join(f"w{digit}" for digit in f"{n:06}")
        path.with_suffix(".txt").write_text(words)
        lines.append(f"{path},{words},s{n % 500},{'test' if n % 500 < 10 else 'train'}")
    Path("manifest.csv").write_text("\n".join(lines))
    Path("config.yaml").write_text(CONFIG)
    Path("empty.smk").write_text("rule all:\n    input: 'config.yaml'\n")


def measure(command: list[str]) -> tuple[float, str]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        sys.exit(done.stdout)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout


def idle_seconds(command: list[str]) -> float:
    runs = [measure(command) for _ in range(3)]
    assert all("Nothing to be done" in output for _, output in runs)
    return min(seconds for seconds, _ in runs)


def check_that_a_change_is_noticed() -> None:
    path = Path("audio/77/utterance-77.wav")
    before = path.stat()
    write_noise(path, 10**9)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns - 10**15))
    assert measure([*WORKFLOW, "--dry-run"])[1].count("rule features:") == 1
    write_noise(path, 77)
    print("a changed file of the same size and an older date renews one shard")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--utterances", type=int, default=100_000)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.folder)
    if not Path("empty.smk").exists():
        build(arguments.utterances)
        print(f"first reading of the corpus: {measure([*WORKFLOW, '--dry-run'])[0]:.1f} s")
    empty = idle_seconds([*SNAKEMAKE, "--snakefile", "empty.smk"])
    print(f"empty workflow: {empty:.2f} s")
    as_folder = [*WORKFLOW, "--config", "corpus=audio", "results=of-folder"]
    for kind, command in ("a manifest", WORKFLOW), ("a folder", as_folder):
        measure(command)
        print(f"nothing to do for {kind}: {idle_seconds(command) - empty:.2f} s more")
    check_that_a_change_is_noticed()


if __name__ == "__main__":
    main()
