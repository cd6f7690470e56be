"""What the final model hears in the test set."""

from asrkit.formats.files import write_json
from asrkit.formats.htk.mlf import write_mlf
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator, PassStatistics, gather
from asrkit.recognizer.model_folder import load_model
from asrkit.recognizer.results import as_labels, as_rows, from_rows, timed_words
from asrkit.recognizer.verification import recognise_verified


def run(call: Call) -> str:
    """Each word is its text, start, end, score and confidence."""
    heard = dict(sorted(gather(call, chunk_accumulator(call)).rows.items()))
    write_json(call.outputs["recognised"], heard, compact=True)
    entries = ((f"*/{name}.rec", as_labels(from_rows(words))) for name, words in heard.items())
    write_mlf(call.outputs["mlf"], entries)
    return f"{len(heard):,} utterances"


def chunk_accumulator(call: Call) -> ChunkAccumulator:
    recognizer = load_model(call.input("model").with_name("final"))
    front_end = recognizer.acoustic_model.front_end

    def accumulate(chunk: Chunk) -> PassStatistics:
        paths = recognise_verified(recognizer, chunk.read())
        words = (
            as_rows(timed_words(path, timeline))
            for path, timeline in zip(paths, chunk.timelines(front_end), strict=True)
        )
        return PassStatistics(rows=dict(zip(chunk.ids, words, strict=True)))

    return ChunkAccumulator(accumulate)
