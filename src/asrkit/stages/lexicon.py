"""The user's whole lexicon as the final model holds it, so that other words can be recognised."""

from asrkit.corpus.lexicon import known_pronunciations
from asrkit.corpus.lexicon_files import read_lexicon
from asrkit.formats.dictionary import write_dictionary
from asrkit.stages.call import Call


def run(call: Call) -> str:
    given = read_lexicon(call.input("given"))
    write_dictionary(call.outputs["lexicon"], lexicon := known_pronunciations(given, given))
    return f"{len(lexicon):,} words"
