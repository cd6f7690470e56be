"""The times of the words and phones of the whole corpus, by the final model."""

from collections.abc import Sequence

from asrkit.formats.files import read_json, write_json
from asrkit.formats.htk.labels import TIME_UNITS_PER_SECOND, Label
from asrkit.formats.htk.mlf import write_mlf
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator, PassStatistics, gather
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.recognizer.aligning import BatchAligner
from asrkit.recognizer.model import load_model
from asrkit.recognizer.results import Phone, Word
from asrkit.recognizer.vocabulary import speakable

_NO_PATH = "the words do not fit the audio"


def run(call: Call) -> str:
    """Each row is an utterance's words and phones, or the reason why it has none."""
    rows = dict(sorted(gather(call, chunk_accumulator(call)).rows.items()))
    failed = {name: row for name, row in rows.items() if isinstance(row, str)}
    for level in "words", "phones":
        entries = (
            (f"*/{name}.lab", [Label(*each) for each in row[level]])
            for name, row in rows.items()
            if name not in failed
        )
        write_mlf(call.outputs[level], entries)
    gaps = {name: row["gaps"] for name, row in rows.items() if name not in failed and row["gaps"]}
    write_json(call.outputs["unaligned"], failed | gaps)
    listed = f"; {call.outputs['unaligned'].name} lists what is left out" if failed or gaps else ""
    return f"{len(rows) - len(failed):,} of {len(rows):,} utterances{listed}"


def chunk_accumulator(call: Call) -> ChunkAccumulator:
    engine = load_model(call.input("model").with_name("final")).engine
    vocabulary, aligner = engine.vocabulary, BatchAligner(engine.recognizer)
    model, transcripts = aligner.recognizer.acoustic_model, read_transcripts(call.input("labels"))
    others = {
        name: words
        for path in call.inputs["references"]
        for name, (words, _) in read_json(path).items()
        if name not in transcripts.rows or path.name == "written.json"
    }

    def accumulate(chunk: Chunk) -> PassStatistics:
        tokens = [others[name] if name in others else transcripts.words(name) for name in chunk.ids]
        said = vocabulary.read(model, tokens)
        lexicon = speakable(model, vocabulary.look_up(word for text in said for _, word in text))
        known = [[piece for piece in text if piece.word in lexicon] for text in said]
        results = aligner.align(chunk.read(), known, lexicon, chunk.timelines(model.front_end))
        stats = PassStatistics()
        for name, words, result in zip(chunk.ids, said, results, strict=True):
            if unknown := [own for own, word in words if word not in lexicon]:
                stats.rows[name] = f"the model cannot say {' '.join(unknown)}"
            elif result is None and words:
                stats.rows[name] = _NO_PATH
            else:
                timed, gaps = (result.words, result.doubt) if result else ([], None)
                phones = _in_ticks([phone for word in timed for phone in word.phones])
                stats.rows[name] = {"words": _in_ticks(timed), "phones": phones, "gaps": gaps}
        return stats

    return ChunkAccumulator(accumulate)


def _in_ticks(spans: Sequence[Word | Phone]) -> list[tuple[str, int, int]]:
    ticks = TIME_UNITS_PER_SECOND
    return [(each.text, round(each.start * ticks), round(each.end * ticks)) for each in spans]
