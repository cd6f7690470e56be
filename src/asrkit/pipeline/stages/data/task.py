"""What may be said: a word network and its pronunciations."""

from asrkit.formats.files import read_json
from asrkit.lexicon.lookup import lexicon_from_json
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import TaskOptions
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.recognizer.decoder import DecodingNetwork
from asrkit.recognizer.decoding_network import save_decoding_network
from asrkit.recognizer.networks import make_word_network


def run(call: Call[TaskOptions]) -> str:
    description = read_json(call.input("description"))
    kind, lexicon = description["kind"], lexicon_from_json(description["lexicon"])
    source = call.input("source") if "source" in call.inputs else None
    text = []
    if kind == "bigram" and not source:
        rows = read_transcripts(call.input("labels")).trained_on(call.settings.leave_out)
        text = [row.words for row in rows.values()]
    save_decoding_network(
        call.outputs["task"],
        DecodingNetwork(make_word_network(kind, source, lexicon, text), lexicon),
    )
    return f"{kind} over {len(lexicon):,} words"
