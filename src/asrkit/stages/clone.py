"""A copy of its phone's model for each word-internal triphone."""

from dataclasses import replace

from asrkit.corpus.lexicon import units_of
from asrkit.corpus.roles import PAUSE
from asrkit.decoding.system import load_system
from asrkit.models.questions import base_phone
from asrkit.models.tying import clone
from asrkit.stages.call import Call
from asrkit.stages.model_outputs import write_system
from asrkit.stages.transcripts import read_transcripts


def run(call: Call) -> str:
    system = load_system(call.input("system"))
    spelling = replace(system.spelling, contexts="inside_words")
    lexicon = spelling.lexicon(read_transcripts(call.input("labels")).lexicon)
    units = units_of(each for entries in lexicon.values() for each in entries) | {PAUSE}
    models = clone(
        system.models, {unit: base_phone(unit) for unit in sorted(units)}, share_transitions=True
    )
    return write_system(
        call, replace(system, models=models, spelling=spelling, counts=None, examples=None)
    )
