"""Runs of asrkit's workflow."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from . import htk, internals
from .bench import Bench, Measurement, write_lines
from .corpora import corpus_path, reference
from .rows import OURS, Side

PREFIX = "asrkit-"  # of the prepared folders that hang on asrkit's version
Config = dict[str, Any]


def _like_htk(mixtures: list[int]) -> Config:
    """With no floor on the frames for each Gaussian, so that the models are as large as HTK's."""
    training = {
        "passes": 5, "mixtures": mixtures, "passes_after_split": [2], "search": False,
        "frames_per_gaussian": 0,
    }  # fmt: skip
    return {"held_back": 0, "training": training, "decoding": {"insertion_penalty": -40}}


def triphone_config(bench: Bench, corpus: str = "an4") -> Config:
    inputs = reference(bench) / "inputs"
    return _like_htk([2, 4, 8]) | {
        "recipe": "triphone",
        "corpus": corpus_path(bench, corpus),
        "lexicon": inputs / "dict",
        "grammar": inputs / "gram",
        "tying": {"questions": inputs / "tree.hed"},
    }


tenfold_config = partial(triphone_config, corpus="an4x10")


def yesno_config(bench: Bench) -> Config:
    return _like_htk([2]) | {
        "recipe": "connected",
        "corpus": corpus_path(bench, "yesno"),
        "lexicon": write_lines(bench.work / "yesno.dict", htk.YESNO_LEXICON),
        "grammar": write_lines(bench.work / "yesno.gram", [htk.YESNO_GRAMMAR]),
        "features": {"kind": "MFCC_0_D_A_Z"},
    }


def auto_config(bench: Bench) -> Config:
    return {"recipe": "auto", "corpus": corpus_path(bench, "an4")}


def adapted_config(bench: Bench) -> Config:
    """LDA, MLLT and speaker-adaptive training, at about the size of Kaldi's model."""
    return auto_config(bench) | {
        "held_back": 0,
        "auto": {"units": "phones", "speeds": []},
        "training": {"mixtures": [8]},
    }


def snakemake_words(config: Config, folder: Path, cores: int, goal: str = "all") -> list[object]:
    """The command to run in `folder`, where this leaves the config."""
    (folder / "config.json").write_text(json.dumps(config, default=str))
    words = ["snakemake", goal, "--snakefile", internals.SNAKEFILE, "--cores", cores]
    return [*words, "--configfile", "config.json"]


def snakemake(
    bench: Bench, config: Config, folder: Path, cores: int = 1, goal: str = "all", **variables: str
) -> Measurement:
    return bench.run(snakemake_words(config, folder, cores, goal), folder, cores, **variables)


def finished(bench: Bench, name: str, config: Callable[[Bench], Config]) -> Path:
    """The results of a run that is kept."""

    def make(folder: Path) -> None:
        snakemake(bench, config(bench), folder, min(2, len(bench.cores)))

    return bench.prepared(PREFIX + name, make) / "results"


triphones = partial(finished, name="triphones", config=triphone_config)
adapted = partial(finished, name="adapted", config=adapted_config)


def htk_model(bench: Bench, network: str = "net") -> Path:
    """A finished model that holds the very HMMs and network that HVite decodes with."""

    def make(folder: Path) -> None:
        source = htk.triphones(bench)
        models = internals.read_model_set(source / "hmm22" / "hmmdefs", source / "tiedlist")
        internals.write_with_models(
            triphones(bench) / "final", folder / "final", models, source / network
        )

    return bench.prepared(f"{PREFIX}{network}-{htk.triphones(bench).name}", make) / "final"


def summary(results: Path) -> str:
    content = json.loads((results / "summary.json").read_text())
    last, main = content["passes"][-1], content["model"]["members"][0]
    return (
        f"WER {content['test']['word_error_rate']:.2f}%; {last['states']:,} states,"
        f" {last['gaussians']:,} Gaussians; {'' if main['adapted'] else 'not '}adapted"
    )


def recipe(config: Callable[[Bench], Config], cores: int = 1, goal: str = "all") -> Side:
    """Timed from an empty folder to `goal`. What is left of the run is done for its score."""

    def run(bench: Bench) -> Measurement:
        settings, folder = config(bench), bench.scratch()
        measured = snakemake(bench, settings, folder, cores, goal)
        if goal != "all":
            snakemake(bench, settings, folder, cores)
        return measured.judged(summary(folder / "results"))

    return Side(OURS, f"snakemake --cores {cores}", run)
