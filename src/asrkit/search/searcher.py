"""The set-up of every search: a model set's topologies beside its scorer."""

from collections.abc import Sequence
from functools import cached_property

from asrkit.acoustic.gmm.packing import pack_gaussians
from asrkit.features.frames import Frames
from asrkit.formats.model_set import ModelSet
from asrkit.graph.states import Scales, StateGraph, Topologies, expand
from asrkit.graph.units import UnitGraph
from asrkit.kernels.gaussians import Gaussians
from asrkit.kernels.viterbi import Paths
from asrkit.search.posteriors import Posteriors, compute_posteriors
from asrkit.search.viterbi import Viterbi

_UNSCALED = Scales()


class Searcher:
    """Compiles graphs for one model set, and searches them. Threads may share it."""

    def __init__(self, models: ModelSet) -> None:
        self.models, self.topologies = models, Topologies(models)

    @cached_property
    def gaussians(self) -> Gaussians:
        return pack_gaussians(self.models)

    def expand(self, units: UnitGraph, scales: Scales = _UNSCALED) -> StateGraph:
        return expand(units, self.topologies, scales)

    def best_paths(
        self, graph: StateGraph, frames: Frames, beams: Sequence[float], trace_nodes: bool = False
    ) -> Paths:
        return Viterbi(graph, self.gaussians, trace_nodes).best_paths(frames, beams)

    def posteriors(
        self, transcripts: UnitGraph, frames: Frames, beams: Sequence[float]
    ) -> tuple[StateGraph, Posteriors]:
        graph = self.expand(transcripts.without_olabels())
        return graph, compute_posteriors(graph, self.gaussians, frames, beams)
