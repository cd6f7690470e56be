"""Whole recipes, from audio in an empty folder."""

from . import htk, kaldi, runs
from .rows import Row

ROWS = [
    Row(
        "yesno",
        "Monophones on yesno, audio to score",
        runs.recipe(runs.yesno_config),
        htk.YESNO_RECIPE,
    ),
    Row(
        "recipe",
        "Tied triphones on AN4, audio to score",
        runs.recipe(runs.triphone_config),
        htk.triphone_recipe("an4"),
        4,
    ),
    Row(
        "recipe10",
        "The same on ten times the audio",
        runs.recipe(runs.tenfold_config),
        htk.triphone_recipe("an4x10"),
        7,
    ),
    Row(
        "sat",
        "Audio to a speaker-adapted model, one fixed size",
        runs.recipe(runs.adapted_config, goal="final_model"),
        kaldi.TRAINING,
        10,
    ),
    Row(
        "auto",
        "`auto` with all its search on two cores, against Kaldi's one size on one",
        runs.recipe(runs.auto_config, 2),
        kaldi.TRAINING,
        3,
    ),
]
