"""A model of the right shape for each unit."""

from asrkit.corpus.lexicon import units_of
from asrkit.corpus.roles import PAUSE, SILENCE
from asrkit.decoding.system import System
from asrkit.features.front_end import FrontEnd
from asrkit.graphs.spelling import Spelling
from asrkit.models.prototypes import left_to_right, prototype_set
from asrkit.stages.call import Call
from asrkit.stages.model_outputs import write_system
from asrkit.stages.options import PrototypeOptions
from asrkit.stages.transcripts import read_transcripts


def run(call: Call[PrototypeOptions]) -> str:
    settings = call.settings
    features, spelling = settings.features, Spelling(**settings.spelling)
    lexicon = spelling.lexicon(read_transcripts(call.input("labels")).lexicon)
    pronunciations = [each for entries in lexicon.values() for each in entries]
    phones = units_of(each for each in pronunciations if len(each.units) > 1)
    usual = settings.phone_states if phones else settings.word_states
    states = dict.fromkeys(sorted(units_of(pronunciations)), usual)
    states[SILENCE] = settings.silence_states
    if PAUSE in states or spelling.pause == PAUSE:
        states[PAUSE] = 1
    topologies = {
        unit: left_to_right(settings.states.get(unit, count), settings.skips)
        for unit, count in states.items()
    }
    models = prototype_set(features.kind, features.dimensions, topologies)
    front_end = FrontEnd(features, settings.rate, settings.normalisation, speech_only=True)
    return write_system(call, System(models, front_end, spelling))
