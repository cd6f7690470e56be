"""What may be said: a word network and its pronunciations."""

from asrkit.formats.files import read_json
from asrkit.lexicon.lookup import lexicon_from_json
from asrkit.pipeline.stages.call import Call
from asrkit.recognizer.decoder import DecodingNetwork
from asrkit.recognizer.decoding_network import save_decoding_network
from asrkit.recognizer.networks import make_word_network


def run(call: Call) -> str:
    description = read_json(call.input("description"))
    kind, lexicon = description["kind"], lexicon_from_json(description["lexicon"])
    source = call.input("source") if "source" in call.inputs else None
    save_decoding_network(
        call.outputs["task"],
        DecodingNetwork(make_word_network(kind, source, lexicon), lexicon),
    )
    return f"{kind} over {len(lexicon):,} words"
