"""A scorer gives the log-likelihood of a frame under each pdf: an output distribution, or state.

It is all that a search knows of the acoustic model. Either its Gaussians score features on demand,
or it has none, and the frames are themselves a matrix of log-likelihoods, frames by pdfs. Both
kinds have one type, so that a search is compiled once.
"""

from typing import Any, TypeAlias

import numpy as np

from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.gaussians import Gaussians, Tile, fill_tile, new_tile, score_state
from asrkit.kernels.lanes import LANES, aligned, load, store

Scorer: TypeAlias = Gaussians


def matrix_scorer(pdfs: int) -> Scorer:
    """Make the scorer for frames that hold a log-likelihood for each pdf already."""
    return Gaussians(
        np.zeros(pdfs + 1, np.uint32), np.empty((0, pdfs, 2), np.float32), np.empty(0, np.float32)
    )


def pdf_count(scorer: Scorer) -> int:
    return len(scorer.state_start) - 1


def check_frames(scorer: Scorer, frames: np.ndarray) -> None:
    """Refuse frames of another width than the scorer's, since kernels check no bounds."""
    width = frames.shape[1]
    if scorer.terms.shape[1] != (width + width % 2 if len(scorer.constants) else width):
        raise ValueError(f"frames of {width} values do not fit this scorer")


@inlined
def score_pdf(scorer: Scorer, tile: Tile, pdf: int) -> Any:
    """Return the log-likelihoods of the tile's frames."""
    if len(scorer.constants) == 0:
        return load(tile.columns, pdf * LANES)
    return score_state(scorer, tile, pdf)


@kernel
def _score_all(
    gaussians: Gaussians, tile: Tile, features: np.ndarray, spare: np.ndarray, scores: np.ndarray
) -> None:
    for first in range(0, len(features), LANES):
        fill_tile(tile, features, first)
        for pdf in range(len(spare)):
            store(spare, pdf * LANES, score_state(gaussians, tile, pdf))
        for lane in range(min(LANES, len(features) - first)):
            for pdf in range(len(spare)):
                scores[first + lane, pdf] = spare[pdf, lane]


def score_matrix(gaussians: Gaussians, features: np.ndarray) -> np.ndarray:
    """Score every frame under every pdf, as float32 (frames, pdfs)."""
    check_frames(gaussians, features)
    pdfs = pdf_count(gaussians)
    scores = np.empty((len(features), pdfs), np.float32)
    _score_all(gaussians, new_tile(gaussians), features, aligned((pdfs, LANES)), scores)
    return scores
