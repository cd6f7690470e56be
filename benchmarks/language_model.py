"""Perplexity beside KenLM's on the same text, and the time to read an ARPA file.

    ASRKIT_SHARED=... python benchmarks/language_model.py [--lmplz PROGRAM]

Every twentieth sentence of the books is held out. Words that the others lack are not scored.
"""

import argparse
import gzip
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from asrkit.formats.arpa import NgramModel, read_arpa
from asrkit.kernels.ngram import score_text
from asrkit.lm.kneser_ney import estimate_ngram
from asrkit.lm.states import ngram_states

ENGLISH = Path(os.environ.get("ASRKIT_SHARED", ""), "corpora/english")


def perplexity(model: NgramModel, words: list[str], sentences: list[list[str]]) -> float:
    ids = {word: index for index, word in enumerate(words)} | {"</s>": -1}
    text = [ids.get(word, len(words)) for each in sentences for word in (*each, "</s>")]
    numbers, scores = np.array(text, np.int32), np.empty(len(text), np.float32)
    score_text(*ngram_states(model, [*words, "any other word"]), numbers, scores)
    return float(np.exp(-scores[numbers < len(words)].mean(dtype=np.float64)))


def kenlm_model(lmplz: str, lines: list[str], order: int) -> NgramModel:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lm.arpa")
        command = [lmplz, "-o", str(order), "-S", "500M", "-T", folder, "--arpa", str(path)]
        subprocess.run(
            command, input="\n".join([*lines, ""]).encode(), check=True, stderr=subprocess.DEVNULL
        )
        return read_arpa(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lmplz", help="KenLM's estimator")
    lmplz = parser.parse_args().lmplz
    started = time.process_time()
    read_arpa(ENGLISH / "trigram.arpa.gz")
    print(f"reading trigram.arpa.gz: {time.process_time() - started:.2f} CPU s")
    lines = gzip.decompress((ENGLISH / "books.txt.gz").read_bytes()).decode().splitlines()
    held = [line.split() for line in lines[::20]]
    del lines[::20]
    words = sorted({word for line in lines for word in line.split()})
    for order in 2, 3, 5:
        models = {"asrkit": estimate_ngram(map(str.split, lines), ["<unk>"], order)}
        if lmplz:
            models["KenLM"] = kenlm_model(lmplz, lines, order)
        figures = (f"{name} {perplexity(each, words, held):.3f}" for name, each in models.items())
        print(f"perplexity of order {order}: {', '.join(figures)}")


if __name__ == "__main__":
    main()
