"""A tiny task in HTK's files. Frames lie near the one-dimensional means of their states."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np

from asrkit.acoustic.prototypes import prototype_set
from asrkit.cli.dispatch import run
from asrkit.formats.htk.features import Features, write_features
from asrkit.formats.htk.hmmdefs.reading import read_models
from asrkit.formats.htk.hmmdefs.writing import write_models

ONE_STATE = np.array([[0, 1, 0], [0, 0.5, 0.5], [0, 0, 0]])
TWO_STATES = np.array([[0, 1, 0, 0], [0, 0.5, 0.5, 0], [0, 0, 0.5, 0.5], [0, 0, 0, 0]])
SKIPPABLE = np.array([[0, 0.75, 0.25], [0, 0.5, 0.5], [0, 0, 0]])


def htk(line):
    return run(shlex.split(line))


def write_frames(name, values, kind="USER"):
    write_features(Path(name), Features(np.array(values, np.float32)[:, None], kind, 100_000))


def write_set(name, topologies, means):
    """The models go to `name`, and their list to `name.list`."""
    models = prototype_set("USER", 1, topologies)
    write_models(Path(name), replace(models, means=np.array(means, float)[:, None]))
    Path(f"{name}.list").write_text("\n".join(topologies))


def write_transcripts(name, **transcripts):
    entries = (
        f'"*/{key}.lab"\n' + "\n".join([*text.split(), ".\n"]) for key, text in transcripts.items()
    )
    Path(name).write_text("#!MLF!#\n" + "".join(entries))


def load(*names):
    return read_models([Path(name) for name in names])
