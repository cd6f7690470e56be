"""How many words of a lexicon the G2P model gets wrong, and how long it takes to learn.

    python benchmarks/g2p.py [LEXICON] [--dev] [--stress]

A twentieth of the words is the test set, and another is the dev set, on which settings are chosen.
A word is right if the guess is one of its pronunciations, and wrong if there is no guess.
"""

import argparse
import hashlib
import os
import time
from pathlib import Path

from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.g2p.model import error_rates, train_g2p
from asrkit.lexicon.files import read_lexicon


def split(path: Path, dev: bool, stress: bool) -> tuple[dict, dict]:
    """The lexicon to learn from, and the right phones of the words to guess."""
    marks = "" if stress else "012"
    training, right = {}, {}
    for word, entries in read_lexicon(path).items():
        phones = [tuple(unit.rstrip(marks) for unit in each.units) for each in entries]
        twentieth = int(hashlib.sha256(word.encode()).hexdigest(), 16) % 20
        if twentieth == dev:
            right[word] = phones
        elif twentieth:
            training[word] = [*map(Pronunciation, phones)]
    return training, right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cmudict = Path(os.environ.get("ASRKIT_SHARED", ""), "corpora/english/cmudict.dict")
    parser.add_argument("lexicon", nargs="?", type=Path, default=cmudict)
    parser.add_argument("--dev", action="store_true", help="score the dev set")
    parser.add_argument("--stress", action="store_true", help="keep the stress marks 0, 1 and 2")
    arguments = parser.parse_args()
    training, right = split(arguments.lexicon, arguments.dev, arguments.stress)
    train_g2p(dict(list(training.items())[:1000]))  # loads the kernels
    started = time.process_time()
    if not (model := train_g2p(training)):
        parser.exit(1, "the lexicon is too small or too irregular to learn from\n")
    trained = time.process_time()
    guesses = dict.fromkeys(right, ()) | model.pronounce(right)
    guessed = time.process_time()
    words, phones = error_rates(guesses, right)
    print(f"learnt from {len(training):,} words in {trained - started:.1f} CPU s")
    print(f"guessed {len(right):,} words in {guessed - trained:.1f} CPU s")
    print(f"wrong: {words:.1%} of words, {phones:.1%} of phones")


if __name__ == "__main__":
    main()
