"""Checks of what a model folder holds. Kernels check no bounds, so all is checked before them."""

from collections.abc import Iterable
from dataclasses import fields
from typing import get_args

import numpy as np

from asrkit.acoustic.encoder.head import EncoderFrontEnd
from asrkit.acoustic.word_expansion import Contexts, WordExpansion
from asrkit.features.front_end import Cmvn, FrontEnd
from asrkit.features.settings import FeatureSettings
from asrkit.formats.arrays import SMALLEST, are_indices, are_names, holds, is_number
from asrkit.formats.audio import HIGHEST_RATE, LOWEST_RATE
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.htk.trees import Trees
from asrkit.formats.model_set import ModelSet
from asrkit.formats.network_building import merge_null_cycles
from asrkit.formats.word_network import NULL, WordNetwork


def front_end_fits(front_end: FrontEnd, models: ModelSet) -> bool:
    settings, splice = front_end.settings, front_end.splice
    if not (
        _settings_have_their_types(settings)
        and is_number(front_end.rate, LOWEST_RATE, HIGHEST_RATE)
        and settings.window_samples(front_end.rate)
        and settings.step_samples(front_end.rate)
        and front_end.cmvn in get_args(Cmvn)
        and type(front_end.speech_only) is bool
        and type(splice) is int
        and splice >= 0
    ):
        return False
    if isinstance(front_end, EncoderFrontEnd):
        is_paced = settings.window_ms >= settings.step_ms == 10
        is_sound = front_end.is_sound(models.state_count)
        return is_paced and is_sound and front_end.dimensions == models.dimensions
    width = settings.dimensions
    if (front_end.mean is not None or front_end.variance is not None) and not (
        holds(front_end.mean, np.float64, (width,))
        and holds(front_end.variance, np.float64, (width,), SMALLEST)
    ):
        return False
    if front_end.matrix is None:
        return (models.kind, models.dimensions) == (settings.kind, width)
    inputs = front_end.statics * (2 * splice + 1) if splice else width
    return holds(front_end.matrix, np.float64, (models.dimensions, inputs))


def _settings_have_their_types(settings: FeatureSettings) -> bool:
    allowed = {float: (float, int), type(None): (float, int, type(None))}
    return all(
        type(getattr(settings, each.name)) in allowed.get(kind, (kind,))
        for each in fields(settings)
        for kind in [type(each.default)]
    )


def expansion_is_sound(expansion: WordExpansion) -> bool:
    return (
        type(expansion.whole_words) is type(expansion.optional_boundary) is bool
        and expansion.contexts in get_args(Contexts)
        and isinstance(expansion.pause, str | None)
        and is_number(expansion.pause_probability, 0, 1)
    )


def trees_fit(trees: Trees, models: ModelSet) -> bool:
    """Each branch leads to a later node or to a state of the models."""
    states = {name for (letter, _), name in models.macros.items() if letter == "s"}
    for (phone, number), tree in trees.trees.items():
        if not (type(phone) is str and type(number) is int and tree):
            return False
        if isinstance(tree, str):
            if tree not in states:
                return False
        elif not all(
            node.question in trees.questions
            and (branch in states or (type(branch) is int and place < branch < len(tree)))
            for place, node in enumerate(tree)
            for branch in (node.no, node.yes)
        ):
            return False
    return all(are_names([name, *patterns]) for name, patterns in trees.questions.values())


def network_is_sound(network: WordNetwork) -> bool:
    nodes, arcs = len(network.node_word), network.source.shape[:1]
    return (
        are_names(network.vocabulary)
        and holds(network.node_word, np.int64, (nodes,), NULL, len(network.vocabulary) - 1)
        and holds(network.source, np.int64, (None,), 0, nodes - 1)
        and holds(network.target, np.int64, arcs, 0, nodes - 1)
        and holds(network.log_probability, np.float64, arcs, -np.inf)
        and are_indices([network.start, network.end], nodes)
        and merge_null_cycles(network).source.shape == arcs
    )


def lexicon_fits(lexicon: Lexicon, words: Iterable[str]) -> bool:
    return (
        lexicon.keys() >= set(words)
        and all(lexicon.values())
        and all(
            are_names(units) and isinstance(output, str | None) and is_number(probability, 0)
            for pronunciations in lexicon.values()
            for units, output, probability in pronunciations
        )
    )
