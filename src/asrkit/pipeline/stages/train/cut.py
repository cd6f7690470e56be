"""The pieces that the training recordings are cut into, with their transcripts."""

from collections.abc import Iterator

import numpy as np

from asrkit.acoustic.model import load_acoustic_model
from asrkit.corpus.utterances import HELD_BACK, Utterance
from asrkit.errors import InputError
from asrkit.formats.files import read_json, write_json
from asrkit.formats.utterance import part_id
from asrkit.lexicon.lookup import printed_words
from asrkit.pipeline.intake.splits import assign_splits
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator, PassStatistics, gather
from asrkit.pipeline.stages.options import CutOptions
from asrkit.pipeline.stages.training_text import Row, Transcripts, as_columns
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.recognizer.long.pieces import LONGEST_PIECE, Stretch, stretches
from asrkit.recognizer.long.placing import Placer


def run(call: Call[CutOptions]) -> str:
    transcripts = read_transcripts(call.input("labels"))
    recordings = dict(sorted(gather(call, chunk_accumulator(call)).rows.items()))
    pieces = [*_pieces(transcripts, recordings)]
    if not pieces:
        raise InputError(
            "no words of the transcripts were found in the long recordings; check that they belong"
            " together, or give the times of some sentences with start and end in a manifest"
        )
    rows = {u.id: row for u, row in pieces}
    if share := call.settings.held_back:
        split = assign_splits([u for u, _ in pieces], share, transcripts.lexicon)
        for name in [u.id for u in split if u.split == HELD_BACK] or [pieces[-1][0].id]:
            rows[name] = rows[name]._replace(fold=0)

    times: dict[str, list] = {name: [] for name in recordings}
    for u, _ in pieces:
        times[u.audio].append((u.id, u.start, u.end))
    write_json(call.outputs["pieces"], times, compact=True)
    columns = read_json(call.input("labels")) | as_columns(transcripts.lexicon, rows.items())
    write_json(call.outputs["training"], columns, compact=True)
    references = {
        u.id: (printed_words(u.words, transcripts.lexicon), u.speaker)
        for u, _ in pieces
        if rows[u.id].fold >= 0
    }
    write_json(call.outputs["references"], dict(sorted(references.items())), compact=True)
    kept = sum(len(u.words) for u, _ in pieces)
    words = sum(len(transcripts.words(name)) for name in recordings)
    return f"{len(pieces):,} pieces, with {kept:,} of the {words:,} words"


def chunk_accumulator(call: Call[CutOptions]) -> ChunkAccumulator:
    """Each row is a recording's speaker, and the times and the range of words of each piece."""
    placer = Placer(load_acoustic_model(call.input("system")))
    transcripts = read_transcripts(call.input("labels"))

    def cut(features: np.ndarray, words: list[str]) -> list[Stretch]:
        if len(features) <= LONGEST_PIECE:
            return [Stretch(range(len(features)), range(len(words)), True)]
        return stretches(placer.place(features, words, transcripts.lexicon))

    def accumulate(chunk: Chunk) -> PassStatistics:
        stats, timelines = PassStatistics(), chunk.timelines(placer.acoustic_model.front_end)
        for name, group, features, timeline in zip(
            chunk.ids, chunk.speakers, chunk.read().frames.split(), timelines, strict=True
        ):
            stats.rows[name] = (
                group and group.rpartition("/")[0],
                [
                    (*timeline.span(frames.start, frames.stop), words.start, words.stop)
                    for frames, words, fits in cut(features, transcripts.words(name))
                    if fits and frames
                ],
            )
        return stats

    return ChunkAccumulator(accumulate)


def _pieces(transcripts: Transcripts, recordings: dict) -> Iterator[tuple[Utterance, Row]]:
    """Yield each piece as a part of its recording, whose id stands for the audio, and as a row."""
    for name, (speaker, pieces) in recordings.items():
        whole = transcripts.row(name)
        for start, end, first, last in pieces:
            words = tuple(whole.words[first:last])
            marks = [
                (max(a, start) - start, min(b, end) - start, unit)
                for a, b, unit in whole.segments
                if start <= (a + b) / 2 < end
            ]
            piece = Utterance(part_id(name, start), name, words, speaker, None, start, end)
            yield piece, Row(words, whole.fold, marks)
