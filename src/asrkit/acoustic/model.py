"""An acoustic model: a model set with its front end, its trees and its units for words."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from asrkit.acoustic.consistency import expansion_is_sound, front_end_fits, trees_fit
from asrkit.acoustic.context_lookup import ContextLookup
from asrkit.acoustic.encoder.head import EncoderFrontEnd, Head
from asrkit.acoustic.questions import base_phone
from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.errors import InputError
from asrkit.features.front_end import FrontEnd
from asrkit.features.settings import FeatureSettings
from asrkit.formats.arrays import damaged, pack_json, read_arrays, unpack_json, write_arrays
from asrkit.formats.htk.model_edits import Question
from asrkit.formats.htk.trees import Node, Trees
from asrkit.formats.model_archive import pack_models, unpack_models
from asrkit.formats.model_set import ModelSet

# Those models were trained on whole recordings, and are used to more quiet at the ends.
_OF_FORMAT_1 = {"end_quiet_ms": 200.0}
_FRONT_END_ARRAYS = ("mean", "variance", "matrix")


@dataclass(frozen=True, eq=False)
class AcousticModel:
    models: ModelSet
    front_end: FrontEnd
    expansion: WordExpansion
    trees: Trees | None = None
    # What later stages of training need. A finished model has none of it.
    counts: np.ndarray | None = None  # the frames of each component in the last pass
    examples: np.ndarray | None = None  # of each hmm in the last pass
    speaker_transforms: dict[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def tree_phones(self) -> set[str]:
        """Those that trees give a model in any context."""
        return {base_phone(phone) for phone, _ in self.trees.trees} if self.trees else set()

    def covering(self, units: Sequence[str]) -> ModelSet:
        """The models, with one for each of these contexts. States keep their numbers."""
        return self._lookup.with_contexts(units) if self._lacks(units) else self.models

    def models_for(self, units: Sequence[str]) -> ModelSet:
        """As `covering`, but quicker, since the models of other contexts may be left out."""
        return self._lookup.only(units) if self._lacks(units) else self.models

    def _lacks(self, units: Sequence[str]) -> bool:
        return self.trees is not None and not all(map(self.models.names.__contains__, units))

    @cached_property
    def _lookup(self) -> ContextLookup:
        assert self.trees is not None
        return ContextLookup(self.models, self.trees)

    def finished(self) -> "AcousticModel":
        return replace(self, counts=None, examples=None, speaker_transforms={})


def save_acoustic_model(path: Path, acoustic_model: AcousticModel) -> None:
    front_end, trees = acoustic_model.front_end, acoustic_model.trees
    description = {
        "features": asdict(front_end.settings),
        "rate": front_end.rate,
        "normalisation": front_end.cmvn,
        "splice": front_end.splice,
        "speech_only": front_end.speech_only,
        "spelling": asdict(acoustic_model.expansion),
        "trees": trees and [list(trees.questions.values()), list(trees.trees.items())],
        "speakers": list(acoustic_model.speaker_transforms),
    }
    optional = {name: getattr(front_end, name) for name in _FRONT_END_ARRAYS}
    optional |= {"counts": acoustic_model.counts, "examples": acoustic_model.examples}
    if isinstance(front_end, EncoderFrontEnd):
        optional |= front_end.head._asdict() | {"centres": front_end.centres}
    arrays = {name: array for name, array in optional.items() if array is not None}
    arrays["speaker_transforms"] = np.array(
        list(acoustic_model.speaker_transforms.values()), np.float32
    )
    write_arrays(
        path, pack_models(acoustic_model.models, path) | arrays | {"system": pack_json(description)}
    )


def load_acoustic_model(path: Path) -> AcousticModel:
    arrays = read_arrays(path)
    models = unpack_models(arrays, path)
    try:
        description = unpack_json(arrays["system"])
        front_end = FrontEnd(
            FeatureSettings(**_OF_FORMAT_1 | description["features"]),
            description["rate"],
            description["normalisation"],
            splice=description["splice"],
            speech_only=description.get("speech_only", False),  # format 1 lacks it
            **{name: arrays.get(name) for name in _FRONT_END_ARRAYS},
        )
        if "projection" in arrays:
            head = Head._make(map(arrays.get, Head._fields))
            front_end = EncoderFrontEnd(
                front_end.settings, front_end.rate, head=head, centres=arrays.get("centres")
            )
        acoustic_model = AcousticModel(
            models,
            front_end,
            WordExpansion(**description["spelling"]),
            _trees(*description["trees"]) if description["trees"] else None,
            arrays.get("counts"),
            arrays.get("examples"),
            dict(zip(description["speakers"], arrays["speaker_transforms"], strict=True)),
        )
        if _consistent(acoustic_model):
            return acoustic_model
    except (KeyError, ValueError, TypeError, InputError):
        pass
    raise damaged(path)


def _consistent(acoustic_model: AcousticModel) -> bool:
    for_training = [
        acoustic_model.counts,
        acoustic_model.examples,
        *acoustic_model.speaker_transforms.values(),
    ]
    return (
        front_end_fits(acoustic_model.front_end, acoustic_model.models)
        and expansion_is_sound(acoustic_model.expansion)
        and (acoustic_model.trees is None or trees_fit(acoustic_model.trees, acoustic_model.models))
        and all(np.isfinite(array).all() for array in for_training if array is not None)
    )


def _trees(questions: list, trees: list) -> Trees:
    return Trees(
        {name: Question(name, tuple(patterns)) for name, patterns in questions},
        {
            tuple(root): tree if isinstance(tree, str) else tuple(map(Node._make, tree))
            for root, tree in trees
        },
    )
