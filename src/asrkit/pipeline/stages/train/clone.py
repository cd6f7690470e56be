"""A copy of its phone's model for each word-internal triphone."""

from dataclasses import replace

from asrkit.acoustic.model import load_system
from asrkit.acoustic.questions import base_phone
from asrkit.acoustic.tying import clone
from asrkit.corpus.roles import PAUSE
from asrkit.graph.word_expansion import expand_lexicon
from asrkit.lexicon.lookup import units_of
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.train.model_outputs import write_system
from asrkit.pipeline.stages.transcripts import read_transcripts


def run(call: Call) -> str:
    system = load_system(call.input("system"))
    spelling = replace(system.spelling, contexts="inside_words")
    lexicon = expand_lexicon(spelling, read_transcripts(call.input("labels")).lexicon)
    units = units_of(each for entries in lexicon.values() for each in entries) | {PAUSE}
    models = clone(
        system.models, {unit: base_phone(unit) for unit in sorted(units)}, share_transitions=True
    )
    return write_system(
        call, replace(system, models=models, spelling=spelling, counts=None, examples=None)
    )
