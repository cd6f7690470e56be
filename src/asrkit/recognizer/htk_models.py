"""Model sets that HTK has trained."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from asrkit.acoustic.garbage import with_garbage
from asrkit.acoustic.model import AcousticModel
from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.corpus.roles import PAUSE, SILENCE
from asrkit.errors import InputError
from asrkit.features.front_end import FrontEnd
from asrkit.features.htk_settings import read_feature_settings, source_period
from asrkit.formats.audio import HTK_TICKS
from asrkit.formats.htk.config import read_htk_config
from asrkit.formats.htk.dictionary import Lexicon, read_dictionary
from asrkit.formats.htk.hmmdefs.reading import read_models
from asrkit.formats.htk.lists import read_model_list
from asrkit.formats.model_set import ModelSet
from asrkit.lexicon.lookup import SILENCE_WORDS, units_of
from asrkit.lexicon.word_contexts import split_context
from asrkit.recognizer.audio import AnyPath, checked_rate
from asrkit.recognizer.engine import Engine
from asrkit.recognizer.model import Model, as_path
from asrkit.recognizer.networks import decoding_network_for, with_weights
from asrkit.recognizer.recognizer import Member, Recognizer
from asrkit.recognizer.tuning import starting_weights
from asrkit.recognizer.vocabulary import Vocabulary

BEAM = 250.0  # the HTK Book's


def load_htk_model(
    files: AnyPath | Sequence[AnyPath],
    *,
    config: AnyPath,
    lexicon: AnyPath,
    model_list: AnyPath | None = None,
    rate: float | None = None,
    grammar: AnyPath | None = None,
    lm: AnyPath | None = None,
    insertion_penalty: float | None = None,
    lm_weight: float | None = None,
) -> Model:
    """Load whole words, monophones or word-internal triphones, from `hmmdefs` and any `macros`.

    `config` is the one that coded the training audio, and `rate` is that audio's, unless the
    config has SOURCERATE. With no `grammar` or `lm`, the network is a loop over the `lexicon`.
    """
    paths = [Path(files)] if isinstance(files, str | PathLike) else list(map(Path, files))
    models = read_models(paths, read_model_list(Path(model_list)) if model_list else None)
    models, dictionary = _with_usual_silence(models, read_dictionary(Path(lexicon)), lexicon)
    front_end = _front_end(Path(config), rate, models)
    acoustic_model = AcousticModel(models, front_end, _expansion(models, dictionary, paths[-1]))
    acoustic_model = with_garbage(acoustic_model)
    vocabulary = Vocabulary({}, Path(lexicon).absolute(), dictionary, acoustic_model)
    decoding_network, remarks = decoding_network_for(
        acoustic_model, vocabulary, as_path(grammar), as_path(lm)
    )
    for remark in remarks:
        warnings.warn(str(remark), stacklevel=2)
    weights, _ = starting_weights(decoding_network.network, None, None)
    recognizer = Recognizer((Member(acoustic_model, weights),), decoding_network, BEAM)
    return Model(Engine(with_weights(recognizer, insertion_penalty, lm_weight), vocabulary))


def _front_end(config: Path, rate: float | None, models: ModelSet) -> FrontEnd:
    settings = read_feature_settings(config)
    if (settings.kind, settings.dimensions) != (models.kind, models.dimensions):
        raise InputError(
            f"makes {settings.dimensions} values of {settings.kind}, but the models take"
            f" {models.dimensions} of {models.kind}; give the config that coded their audio,"
            f" with TARGETKIND = {models.kind}",
            config,
        )
    if rate is None:
        if (period := source_period(read_htk_config(config))) <= 0:
            raise InputError(
                "does not tell the sample rate of the training audio; give it with --sample-rate"
                " (in Python, rate), or add SOURCERATE: 625 for 16 kHz",
                config,
            )
        rate = HTK_TICKS / period
    return FrontEnd(settings, checked_rate(rate))


def _with_usual_silence(
    models: ModelSet, dictionary: Lexicon, path: AnyPath
) -> tuple[ModelSet, Lexicon]:
    """Whatever the model of silence is called, it becomes `sil`."""
    if SILENCE in models.names:
        return models, dictionary
    candidates = (
        each.units[0]
        for word, entries in dictionary.items()
        for each in entries
        if len(each.units) == 1 and (word in SILENCE_WORDS or each.output == "")
    )
    own = next((unit for unit in candidates if unit in models.names and unit != PAUSE), None)
    if own is None:
        raise InputError("names no model of silence; add a line such as SILENCE [] NAME", path)
    renamed = {
        word: [
            each._replace(units=tuple(SILENCE if unit == own else unit for unit in each.units))
            for each in entries
        ]
        for word, entries in dictionary.items()
    }
    return replace(models, names=models.names | {SILENCE: models.names[own]}), renamed


def _expansion(models: ModelSet, dictionary: Lexicon, path: Path) -> WordExpansion:
    units = units_of(each for entries in dictionary.values() for each in entries)
    # Names with contexts that the dictionary does not spell out itself.
    contexts = {
        side
        for left, centre, right in map(split_context, models.names.keys() - units)
        for side in (left, right)
        if side and centre in units
    }
    if SILENCE in contexts:
        raise InputError(
            "has contexts that cross words, which only `asrkit HVite` takes from HTK's models", path
        )
    spelt_out = any("-" in unit or "+" in unit for unit in units & models.names.keys())
    return WordExpansion(
        contexts="inside_words" if contexts and not spelt_out else "none",
        pause=PAUSE if PAUSE in units and PAUSE in models.names else None,
    )
