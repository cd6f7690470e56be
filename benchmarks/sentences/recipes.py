"""Whole runs of `asrkit train`, each from an empty folder."""

import json
import sys
from pathlib import Path
from typing import Any

from ..speed.bench import write_lines
from ..speed.internals import Recording
from .work import Figures, Measure, Work, cost

# About the size of Kaldi's model, with no search.
_ONE_SYSTEM = {"held_back": 0, "training": {"mixtures": [8]}}


def training(work: Work) -> Figures:
    """Its grammar is a single word, since Kaldi's figure leaves out the graph too."""
    folder, said = work.bench.fresh("training"), work.recordings("train")
    grammar = write_lines(folder / "grammar", [f"( {said[0].words[0]} )"])
    figures = _train(work, folder, said, _ONE_SYSTEM | {"grammar": grammar}, "--", "final")
    records = (json.loads(path.read_text()) for path in folder.glob("results/hmm*/pass.json"))
    last = max(records, key=lambda record: int(record["model"].removeprefix("hmm")))
    return figures | {"size": f"{last['states']:,} states, {last['gaussians']:,} Gaussians"}


def auto(work: Work) -> Figures:
    return _scored(work, "auto", work.recordings("test"))


def encoder(work: Work) -> Figures:
    unnamed = [each._replace(speaker="") for each in work.recordings("test")]
    return _scored(work, "encoder", unnamed, encoder="whisper-tiny")


MEASURES: dict[str, Measure] = {"training": training, "auto": auto, "encoder": encoder}


def model(work: Work) -> Path:
    """The finished model that the measure `auto` left."""
    return work.bench.work / "auto" / "results" / "final"


def _scored(work: Work, name: str, test: list[Recording], **config: str) -> Figures:
    folder = work.bench.fresh(name)
    figures = _train(work, folder, work.recordings("train") + test, {"lm": work.lm, **config})
    summary = json.loads((folder / "results" / "summary.json").read_text())
    return figures | {"errors": summary["test"]["word_error_rate"]}


def _train(
    work: Work, folder: Path, said: list[Recording], config: dict[str, Any], *options: str
) -> Figures:
    rows = (f"{each.audio}\t{' '.join(each.words)}\t{each.speaker}\t{each.split}" for each in said)
    corpus = write_lines(folder / "manifest.tsv", ["audio\ttext\tspeaker\tsplit", *rows])
    settings = config | {"corpus": corpus, "lexicon": work.lexicon}
    (folder / "config.json").write_text(json.dumps(settings, default=str))
    words = [sys.executable, "-m", "asrkit", "train", "--config", "config.json", "--cores", "1"]
    return cost(lambda: work.bench.run([*words, *options], folder))
