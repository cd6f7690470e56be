"""Examples of what to ignore: what is more like one of them than like its words is dropped."""

from typing import NamedTuple

import numpy as np

from asrkit.acoustic.encoder.head import EncoderFrontEnd
from asrkit.features.frames import Batch
from asrkit.recognizer.evidence import NOT_SPEECH, projected, speech_pdfs
from asrkit.recognizer.recognizer import Recognizer
from asrkit.search.hypothesis import Hypothesis

_SHARE = 0.4  # of the way from the words to an example, beyond which an utterance is ignored


class Deviation(NamedTuple):
    """How an utterance differs from the words that were heard in it."""

    pdfs: np.ndarray  # those that it passed through, sorted
    offsets: np.ndarray  # (pdfs, dimensions): the mean of its frames there, less the pdf's

    def resembles(self, example: "Deviation") -> bool:
        _, own, its = np.intersect1d(self.pdfs, example.pdfs, True, return_indices=True)
        along = (self.offsets[own] * example.offsets[its]).sum()
        # A sentence is not ignored for one word that is like an example.
        return 2 * len(own) > len(self.pdfs) and along > _SHARE * (example.offsets**2).sum()


def deviation(recognizer: Recognizer, batch: Batch, path: Hypothesis) -> Deviation:
    """`batch` holds one utterance, and `path` is its hypothesis."""
    front_end = recognizer.acoustic_model.front_end
    if isinstance(front_end, EncoderFrontEnd) and front_end.centres is not None:
        pdfs = speech_pdfs(recognizer.decoder, front_end.apply(batch), [path])
        rows = pdfs != NOT_SPEECH
        offsets = projected(front_end, batch)[rows] - front_end.centres[pdfs[rows]]
    else:
        decoder = recognizer.for_alignment.decoder
        models, frames = (
            decoder.acoustic_model.models,
            decoder.acoustic_model.front_end.apply(batch),
        )
        pdfs = speech_pdfs(decoder, frames, [path])
        rows = pdfs != NOT_SPEECH
        weighted = models.means[models.component_mean] * models.component_weight[:, None]
        centres = np.add.reduceat(weighted, models.state_start[:-1])
        offsets = (frames.values[rows] - centres[pdfs[rows]]) / np.sqrt(models.variances.mean(0))
    passed, place, counts = np.unique(pdfs[rows], return_inverse=True, return_counts=True)
    means = np.zeros((len(passed), offsets.shape[1]))
    np.add.at(means, place, offsets / counts[place, None])
    # What all the states share is the voice and the microphone, which commands have too.
    return Deviation(passed, means - means.sum(axis=0) / max(1, len(means)))
