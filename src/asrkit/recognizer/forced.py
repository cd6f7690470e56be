"""The best path through a transcript's graph, with wider beams where one is lost."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from asrkit.features.frames import Frames
from asrkit.graph.states import StateGraph
from asrkit.kernels.scorer import Scorer
from asrkit.kernels.viterbi import Paths
from asrkit.search.viterbi import Viterbi

ALIGNMENT_BEAMS = (300.0, 1000.0, 4000.0)
MAX_EXACT_CELLS = 2_000_000_000  # nodes times frames, for a last try with no beam


def forced_paths(graph: StateGraph, scorer: Scorer, frames: Frames) -> Paths:
    search = Viterbi(graph, scorer)
    return search.best_paths(frames, ALIGNMENT_BEAMS, partial(_forced, search))


def _forced(search: Viterbi, features: np.ndarray, network: int) -> np.ndarray:
    return search.best_path(features, with_last_resort(ALIGNMENT_BEAMS, search, features), network)


def with_last_resort(beams: Sequence[float], search: Viterbi, features: np.ndarray) -> list[float]:
    affordable = search.graph.nodes * len(features) <= MAX_EXACT_CELLS
    return [*beams, math.inf] if affordable else list(beams)
