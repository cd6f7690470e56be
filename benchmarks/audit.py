"""How many planted swaps the audit of training transcripts names, with default settings.

ASRKIT_SHARED=... python benchmarks/audit.py [--seed N] [--work DIR] [CORPUS...]

Pairs of training rows whose words differ exchange their transcripts. No test set is read, and parts
of the training sets stand for the whole, so that all takes a few minutes.
"""

import argparse
import random
import tempfile
from pathlib import Path

from tasks import CORPORA, commands, train

from asrkit.corpus.loading import load_corpus
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.utterances import Utterance
from asrkit.formats.htk.dictionary import write_dictionary
from asrkit.formats.manifest import write_manifest
from asrkit.lexicon.files import read_lexicon

RECIPES = ("auto", "connected", "triphone")
SWAPPED_PAIRS = 15


def training_rows(name: str) -> list[Utterance]:
    utterances = load_corpus(CorpusSettings(path=str(CORPORA / name))).utterances
    return [u for u in utterances if u.split == "train"]


def fsdd(takes: int) -> list[Utterance]:
    """The first `takes` training takes of each digit by each speaker."""
    return [u for u in training_rows("fsdd") if int(u.id.rpartition("_")[2]) < 5 + takes]


def every_other_speaker(rows: list[Utterance]) -> list[Utterance]:
    kept = set(sorted({u.speaker for u in rows})[::2])
    return [u for u in rows if u.speaker in kept]


ROWS = {
    "fsdd-360": lambda: fsdd(6),
    "fsdd-900": lambda: fsdd(15),
    "an4": lambda: every_other_speaker(training_rows("an4")),
    "commands": lambda: every_other_speaker([u for u in commands() if u.split == "train"]),
}


def with_swaps(rows: list[Utterance], seed: int) -> tuple[list[Utterance], set[str]]:
    """The rows, and the ids of those that now have another's words."""
    chance, rows, swapped = random.Random(seed), list(rows), set()
    while len(swapped) < 2 * SWAPPED_PAIRS:
        i, j = chance.sample(range(len(rows)), 2)
        one, other = rows[i], rows[j]
        if one.words != other.words and swapped.isdisjoint((one.id, other.id)):
            rows[i], rows[j] = one._replace(words=other.words), other._replace(words=one.words)
            swapped |= {one.id, other.id}
    return rows, swapped


def lexicon_for(name: str, recipe: str, rows: list[Utterance], work: Path) -> str | None:
    """AN4 has its own. Single words are their own units, except in `triphone`."""
    if name == "an4":
        return str(CORPORA / "an4" / "etc" / "an4.dic")
    if recipe != "triphone":
        return None
    words = sorted({word for u in rows for word in u.words})
    english = read_lexicon(CORPORA / "english" / "cmudict.dict")
    write_dictionary(work / f"{name}.dict", {word: english[word.lower()] for word in words})
    return str(work / f"{name}.dict")


def measure(name: str, seed: int, work: Path) -> None:
    rows, swapped = with_swaps(ROWS[name](), seed)
    manifest, untouched = work / f"{name}.csv", len(rows) - len(swapped)
    write_manifest(manifest, rows)
    for recipe in RECIPES:
        lexicon = lexicon_for(name, recipe, rows, work)
        summary = train(
            work / f"{name}-{recipe}", corpus=str(manifest), lexicon=lexicon, recipe=recipe
        )
        named = summary["doubtful_transcripts"].keys()
        found, others = len(named & swapped), len(named - swapped)
        print(
            f"| {name} | `{recipe}` | {found} of {len(swapped)} |"
            f" {others} of {untouched:,} ({others / untouched:.1%}) |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", metavar="|".join(ROWS), default=list(ROWS))
    parser.add_argument("--seed", type=int, default=2, help="the audit was developed on 1")
    parser.add_argument("--work", type=Path, help="keeps the runs")
    arguments = parser.parse_args()
    print("| Corpus | Recipe | Swapped files named | Untouched files named |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.corpora:
            measure(name, arguments.seed, (arguments.work or Path(scratch)).resolve())


if __name__ == "__main__":
    main()
