"""The corpora of the accuracy benchmarks, and training on them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from asrkit.corpus.loading import load_corpus
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.utterances import Utterance
from asrkit.formats.manifest import write_manifest

CORPORA = Path(os.environ["ASRKIT_SHARED"], "corpora").resolve()
AN4 = {"path": str(CORPORA / "an4")}
AN4_DIGITS = AN4 | {"an4_subset": "digits"}
AN4_LEXICON = str(CORPORA / "an4" / "etc" / "an4.dic")
FSDD = {"path": str(CORPORA / "fsdd")}
FSDD_UNSEEN = FSDD | {"fsdd_split": "unseen"}
YESNO = {"path": str(CORPORA / "yesno")}


def train(folder: Path, **config) -> dict:
    """Runs that share a folder share the jobs that they have in common."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    command = [sys.executable, "-m", "asrkit", "train", "--config", "config.json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads((folder / "results" / "summary.json").read_text())


def utterances(corpus: dict) -> list[Utterance]:
    return load_corpus(CorpusSettings(**corpus)).utterances


def manifest(path: Path, rows) -> str:
    write_manifest(path, list(rows))
    return str(path)


def commands() -> list[Utterance]:
    root = CORPORA / "commands"
    tested = {
        Path(name).with_suffix("") for name in (root / "testing_list.txt").read_text().split()
    }
    return [
        Utterance(
            f"{path.parent.name}-{path.stem}",
            str(path),
            (path.parent.name,),
            path.stem.split("_")[0],
            "test" if path.relative_to(root).with_suffix("") in tested else "train",
        )
        for path in sorted(root.glob("*/*.flac"))
    ]


def timit(lexicon: Path) -> dict[Utterance, list[tuple[float, float]]]:
    """The sentences that CMUdict can spell, with their marked words. It writes their lexicon."""
    lines = (CORPORA / "english" / "cmudict.dict").read_text().splitlines()
    entries = [re.sub(r"\(\d\)|\d|#.*", "", line).split() for line in lines]
    known, marked = {word for word, *_ in entries}, {}
    for path in sorted((CORPORA / "timit-marks").glob("*/*.wrd")):
        starts, ends, words = zip(*map(str.split, path.read_text().splitlines()), strict=True)
        speaker = path.parent.name
        audio = CORPORA / "timit" / speaker / f"{path.stem}.flac"
        if known.issuperset(words):
            row = Utterance(f"{speaker}-{path.stem}", str(audio), words, speaker, "train")
            marked[row] = [
                (int(a) / 16000, int(b) / 16000) for a, b in zip(starts, ends, strict=True)
            ]
    said = {word for row in marked for word in row.words}
    lexicon.write_text("".join(f"{' '.join(each)}\n" for each in entries if each[0] in said))
    return marked
