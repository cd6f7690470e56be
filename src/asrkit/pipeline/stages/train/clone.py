"""A copy of its phone's model for each word-internal triphone."""

from dataclasses import replace

from asrkit.acoustic.model import load_acoustic_model
from asrkit.acoustic.questions import base_phone
from asrkit.acoustic.tying import clone
from asrkit.corpus.roles import PAUSE
from asrkit.graph.word_expansion import expand_lexicon
from asrkit.lexicon.lookup import units_of
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.train.model_outputs import write_acoustic_model
from asrkit.pipeline.stages.transcripts import read_transcripts


def run(call: Call) -> str:
    acoustic_model = load_acoustic_model(call.input("system"))
    expansion = replace(acoustic_model.expansion, contexts="inside_words")
    lexicon = expand_lexicon(expansion, read_transcripts(call.input("labels")).lexicon)
    units = units_of(each for entries in lexicon.values() for each in entries) | {PAUSE}
    models = clone(
        acoustic_model.models,
        {unit: base_phone(unit) for unit in sorted(units)},
        share_transitions=True,
    )
    return write_acoustic_model(
        call,
        replace(acoustic_model, models=models, expansion=expansion, counts=None, examples=None),
    )
