"""For each word of the training transcripts, the pronunciation that was spoken."""

import numpy as np

from asrkit.corpus.roles import is_speech
from asrkit.corpus.training_text import as_columns
from asrkit.decoding.decoder import Decoder, Task
from asrkit.decoding.system import load_system
from asrkit.formats.dictionary import Lexicon
from asrkit.graphs.networks import word_choice
from asrkit.stages.archives import Chunk
from asrkit.stages.call import Call
from asrkit.stages.tally import Measurer, Tally, gather
from asrkit.stages.transcripts import VARIANT, read_transcripts, write_transcripts


def run(call: Call) -> str:
    transcripts = read_transcripts(call.input("labels"))
    chosen = gather(call, measurer(call)).rows
    variants = {
        f"{word}{VARIANT}{number}": [each._replace(probability=1.0)]
        for word in sorted(_with_choices(transcripts.lexicon))
        for number, each in enumerate(transcripts.lexicon[word])
    }
    rows = (
        (name, row._replace(words=chosen.get(name, row.words)))
        for name, row in transcripts.rows.items()
    )
    write_transcripts(call, as_columns(transcripts.lexicon | variants, rows))
    return f"chose among the pronunciations in {len(chosen):,} utterances"


def measurer(call: Call) -> Measurer:
    system, transcripts = load_system(call.input("system")), read_transcripts(call.input("labels"))
    choices = _with_choices(transcripts.lexicon)
    lexicon = {
        word: [
            each._replace(output=f"{word}{VARIANT}{number}") for number, each in enumerate(entries)
        ]
        for word, entries in transcripts.lexicon.items()
    }
    decoder = Decoder(system, Task(word_choice([], False), lexicon), beam=0)

    def measure(chunk: Chunk) -> Tally:
        said = [transcripts.words(name) for name in chunk.ids]
        marks, aligned = decoder.align_words(system.front_end.apply(chunk.read()), said)
        is_choice = np.array([mark.output.partition(VARIANT)[0] in choices for mark in marks])
        variants = (marks[item].output for item in aligned.item[is_choice[aligned.item]].tolist())
        tally = Tally()
        for name, words, has_path in zip(chunk.ids, said, np.diff(aligned.bounds), strict=True):
            if has_path:
                tally.rows[name] = [next(variants) if word in choices else word for word in words]
        return tally

    return Measurer(measure, transcripts.with_any(choices))


def _with_choices(lexicon: Lexicon) -> set[str]:
    """A word that may be silence prints nothing then, so it keeps all its pronunciations."""
    return {word for word, each in lexicon.items() if len(each) > 1 and all(map(is_speech, each))}
