"""For each word of the training transcripts, the pronunciation that was spoken."""

from itertools import count

import numpy as np

from asrkit.acoustic.model import load_acoustic_model
from asrkit.corpus.roles import is_speech
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.graph.networks import word_choice
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator, PassStatistics, gather
from asrkit.pipeline.stages.training_text import as_columns
from asrkit.pipeline.stages.transcripts import read_transcripts, write_transcripts
from asrkit.recognizer.decoder import Decoder, DecodingNetwork


def run(call: Call) -> str:
    transcripts = read_transcripts(call.input("labels"))
    chosen = gather(call, chunk_accumulator(call)).rows
    variants = _variants(transcripts.lexicon)
    lexicon = transcripts.lexicon | {
        name: [each._replace(probability=1.0)]
        for word, names in variants.items()
        for name, each in zip(names, transcripts.lexicon[word], strict=True)
    }
    variant_of = {name: word for word, names in variants.items() for name in names}
    rows = (
        (name, row._replace(words=chosen.get(name, row.words)))
        for name, row in transcripts.rows.items()
    )
    write_transcripts(call, as_columns(lexicon, rows) | {"variant_of": variant_of})
    return f"chose among the pronunciations in {len(chosen):,} utterances"


def chunk_accumulator(call: Call) -> ChunkAccumulator:
    acoustic_model, transcripts = (
        load_acoustic_model(call.input("system")),
        read_transcripts(call.input("labels")),
    )
    choices = _variants(transcripts.lexicon)
    # What an alignment prints for a word tells which of its variants was spoken.
    lexicon = {
        word: [
            each._replace(output=choices[word][number] if word in choices else word)
            for number, each in enumerate(entries)
        ]
        for word, entries in transcripts.lexicon.items()
    }
    decoder = Decoder(acoustic_model, DecodingNetwork(word_choice([], False), lexicon), beam=0)

    def accumulate(chunk: Chunk) -> PassStatistics:
        said = [transcripts.words(name) for name in chunk.ids]
        olabels, aligned = decoder.align_words(acoustic_model.front_end.apply(chunk.read()), said)
        is_choice = np.array([olabel.output in choices.get(olabel.word, ()) for olabel in olabels])
        variants = (olabels[item].output for item in aligned.item[is_choice[aligned.item]].tolist())
        stats = PassStatistics()
        for name, words, has_path in zip(chunk.ids, said, np.diff(aligned.bounds), strict=True):
            if has_path:
                stats.rows[name] = [next(variants) if word in choices else word for word in words]
        return stats

    return ChunkAccumulator(accumulate, transcripts.with_any(set(choices)))


def _variants(lexicon: Lexicon) -> dict[str, list[str]]:
    """For each word with a choice, a new name for each of its pronunciations.

    A word that may be silence prints nothing then, so it keeps all its pronunciations.
    """
    unused = (name for name in map(str, count()) if name not in lexicon)
    return {
        word: [next(unused) for _ in entries]
        for word, entries in sorted(lexicon.items())
        if len(entries) > 1 and all(map(is_speech, entries))
    }
