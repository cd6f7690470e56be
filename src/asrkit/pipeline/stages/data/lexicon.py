"""The user's whole lexicon as the final model holds it, so that other words can be recognised."""

from asrkit.formats.htk.dictionary import write_dictionary
from asrkit.lexicon.files import read_lexicon
from asrkit.lexicon.lookup import known_pronunciations
from asrkit.pipeline.stages.call import Call


def run(call: Call) -> str:
    given = read_lexicon(call.input("given"))
    write_dictionary(call.outputs["lexicon"], lexicon := known_pronunciations(given, given))
    return f"{len(lexicon):,} words"
