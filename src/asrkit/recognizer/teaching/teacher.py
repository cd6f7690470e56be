"""What an acoustic model learns from takes: first their speaker, and then their new words."""

from collections.abc import Collection

import numpy as np

from asrkit.acoustic.encoder.head import EncoderFrontEnd
from asrkit.acoustic.model import AcousticModel
from asrkit.features.front_end import FrontEnd
from asrkit.recognizer.teaching.head import as_centres, projection_only, with_tuned_head
from asrkit.recognizer.teaching.means import with_adapted_means
from asrkit.recognizer.teaching.new_words import with_new_words
from asrkit.recognizer.teaching.takes import Alignment, Takes
from asrkit.recognizer.vocabulary import speakable


def front_end_for_takes(acoustic_model: AcousticModel) -> FrontEnd:
    """The front end that makes the frames which `taught` takes."""
    if isinstance(acoustic_model.front_end, EncoderFrontEnd):
        return projection_only(acoustic_model)
    return acoustic_model.front_end


def taught(acoustic_model: AcousticModel, takes: Takes, new: Collection[str]) -> AcousticModel:
    """Those of the `new` words that the model has no units for get models of their own."""
    if not isinstance(acoustic_model.front_end, EncoderFrontEnd):
        return _taught_gaussians(acoustic_model, takes, new)
    centres = _taught_gaussians(as_centres(acoustic_model), takes, new)
    pdfs = Alignment(centres, takes).pdfs()
    return with_tuned_head(acoustic_model, centres, takes.frames.values, pdfs)


def _taught_gaussians(model: AcousticModel, takes: Takes, new: Collection[str]) -> AcousticModel:
    lacking = set(new) - speakable(model, takes.lexicon).keys()
    # Takes of nothing but new words leave the old models as they are, that of silence too.
    has_old = np.array([not (said and lacking.issuperset(said)) for said in takes.transcripts])
    if (chosen := has_old & takes.is_recorded).any():
        model = with_adapted_means(model, takes.only(chosen))
    if lacking:
        model = with_new_words(model, takes.only(takes.with_any(lacking)), lacking)
    return model
