"""Flat models, trained from the ends of long recordings until they can align the whole."""

from dataclasses import replace
from heapq import nlargest

from asrkit.acoustic.model import load_acoustic_model
from asrkit.graph.states import Topologies
from asrkit.graph.word_expansion import expand_lexicon, network_graph
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import chunks_of
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.model_outputs import write_acoustic_model
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.recognizer.long.placing import applied_in_parts
from asrkit.training.long_recordings import Ends, train_from_ends

MOST_RECORDINGS = 20
FEWEST_FRAMES = 2


def run(call: Call[PassOptions]) -> str:
    acoustic_model, transcripts = (
        load_acoustic_model(call.input("system")),
        read_transcripts(call.input("labels")),
    )
    rows = transcripts.trained_on(call.settings.leave_out)
    every = (
        Ends.of(rows[name].words, applied_in_parts(acoustic_model.front_end, features))
        for chunk in chunks_of(call, rows)
        for name, features in zip(chunk.ids, chunk.read().frames.split(), strict=True)
        if rows[name].words and len(features) >= FEWEST_FRAMES
    )
    recordings = nlargest(MOST_RECORDINGS, every, key=lambda each: each.frames)
    models, expansion = acoustic_model.models, acoustic_model.expansion
    lexicon, topologies = expand_lexicon(expansion, transcripts.lexicon), Topologies(models)
    models = train_from_ends(
        models,
        recordings,
        lambda network: network_graph(
            expansion, network, lexicon, lambda units: topologies.hmms_of((*units,))
        ),
        call.threads,
    )
    return write_acoustic_model(call, replace(acoustic_model, models=models))
