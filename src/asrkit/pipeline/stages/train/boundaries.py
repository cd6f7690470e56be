"""The boundary model, from alignments of the training data and from the user's marks."""

from collections.abc import Collection, Sequence
from itertools import accumulate, chain

import numpy as np

from asrkit.acoustic.model import load_acoustic_model
from asrkit.corpus.groups import stable_hash
from asrkit.corpus.utterances import Segment, name_some
from asrkit.formats.files import read_json, write_json
from asrkit.parallel import ordered_map
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import chunks_of
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.recognizer.audit.free_loop import free_loop_network
from asrkit.recognizer.boundaries.estimation import train_boundary_model
from asrkit.recognizer.boundaries.examples import Marked, with_marks
from asrkit.recognizer.boundaries.model import save_boundary_model
from asrkit.recognizer.boundaries.refining import Segmentation, segment
from asrkit.recognizer.decoder import Decoder
from asrkit.recognizer.long.cutting import Cutting
from asrkit.recognizer.long.placing import Placer
from asrkit.recognizer.vocabulary import speakable
from asrkit.scoring.boundaries import Tiers

# So small a model learns no more from more, and its frames are held in memory.
MOST_FRAMES, MOST_MARKED_FRAMES = 120_000, 360_000


def run(call: Call) -> str:
    acoustic_model = load_acoustic_model(call.input("system"))
    front_end, transcripts = acoustic_model.front_end, read_transcripts(call.input("labels"))
    lexicon = speakable(acoustic_model, transcripts.lexicon)
    decoder, placer = Decoder(acoustic_model, free_loop_network({}), 0.0), Placer(acoustic_model)
    marks = read_json(call.input("marks")) if call.inputs.get("marks") else {}

    def align(chunk: Chunk) -> tuple[Segmentation, list[Marked]]:
        said = [[word for word in transcripts.words(name) if word in lexicon] for name in chunk.ids]
        cut = Cutting(placer, chunk.read(), said, lexicon, chunk.timelines(front_end))
        paths = decoder.align(front_end.apply(cut.batch), cut.transcripts, lexicon, with_units=True)
        owners = cut.cut([[name] * len(words) for name, words in zip(chunk.ids, said, strict=True)])
        pieces = zip(owners, cut.batch.frames.starts.tolist(), paths, cut.timelines, strict=False)
        tiers = {name: _tiers(*marks[name]) for name in chunk.ids if name in marks}
        return segment(front_end, cut.batch, paths), [
            Marked(names[0], first, path, timeline, tiers[names[0]])
            for names, first, path, timeline in pieces
            if path and names and names[0] in tiers
        ]

    chunks = _sample(chunks_of(call, transcripts.rows), marks)
    step = front_end.settings.step_seconds(front_end.rate)
    examples, used = with_marks([*ordered_map(align, chunks, call.threads)], step)
    model = train_boundary_model(examples, front_end, call.threads)
    save_boundary_model(call.outputs["model"], model)

    count = sum(int((~np.isnan(each.marks)).sum()) for each in examples)
    unfitting = sorted(marks.keys() & {name for chunk in chunks for name in chunk.ids} - used)
    record = {"marked_boundaries": count, "marked": sorted(used), "unfitting": unfitting}
    write_json(call.outputs["record"], record)
    line = f"{len(model.phones):,} phones"
    if marks:
        line += f", and {count:,} marked boundaries in {len(used):,} utterances"
    if unfitting:
        line += f"; marks that do not fit their audio are left out: {name_some(unfitting, 5)}"
    return line


def _tiers(words: list[list], phones: list[list]) -> Tiers:
    return Tiers([*map(Segment._make, words)], [*map(Segment._make, phones)])


def _sample(chunks: Sequence[Chunk], marked: Collection[str]) -> list[Chunk]:
    """Utterances from all over the corpus, as many as are needed of the marked and of the rest."""
    lengths = chain.from_iterable(np.diff(chunk.starts).tolist() for chunk in chunks)
    frames = dict(zip((name for chunk in chunks for name in chunk.ids), lengths, strict=True))
    order, chosen = sorted(frames, key=stable_hash), set[str]()
    for is_marked, most in (True, MOST_MARKED_FRAMES), (False, MOST_FRAMES):
        names = [name for name in order if (name in marked) == is_marked and frames[name]]
        before = accumulate(map(frames.__getitem__, names), initial=0)
        chosen.update(name for name, total in zip(names, before, strict=False) if total < most)
    parts = (Chunk(c.archive, c.rows[[name in chosen for name in c.ids]]) for c in chunks)
    return [part for part in parts if len(part.rows)]
