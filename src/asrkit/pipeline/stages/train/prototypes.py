"""A model of the right shape for each unit."""

from asrkit.acoustic.model import AcousticModel
from asrkit.acoustic.prototypes import left_to_right, prototype_set
from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.corpus.roles import GARBAGE, PAUSE, SILENCE
from asrkit.features.front_end import FrontEnd
from asrkit.graph.word_expansion import expand_lexicon
from asrkit.lexicon.lookup import units_of
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import PrototypeOptions
from asrkit.pipeline.stages.train.model_outputs import write_acoustic_model
from asrkit.pipeline.stages.transcripts import read_transcripts

GARBAGE_STATES = 3


def run(call: Call[PrototypeOptions]) -> str:
    settings = call.settings
    features, transcripts = settings.features, read_transcripts(call.input("labels"))
    expansion = WordExpansion(**settings.expansion, **transcripts.expansion)
    lexicon = expand_lexicon(expansion, transcripts.lexicon)
    pronunciations = [each for entries in lexicon.values() for each in entries]
    phones = units_of(each for each in pronunciations if len(each.units) > 1)
    usual = settings.phone_states if phones else settings.word_states
    states = dict.fromkeys(sorted(units_of(pronunciations)), usual)
    states[SILENCE] = settings.silence_states
    if GARBAGE in states:
        states[GARBAGE] = GARBAGE_STATES
    if PAUSE in states or expansion.pause == PAUSE:
        states[PAUSE] = 1
    topologies = {
        unit: left_to_right(settings.states.get(unit, count), settings.skips)
        for unit, count in states.items()
    }
    models = prototype_set(features.kind, features.dimensions, topologies)
    front_end = FrontEnd(features, settings.rate, settings.cmvn, speech_only=True)
    return write_acoustic_model(call, AcousticModel(models, front_end, expansion))
