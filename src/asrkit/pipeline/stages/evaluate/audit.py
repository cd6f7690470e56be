"""The train and dev transcripts that do not seem to match their audio."""

from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np

from asrkit.acoustic.model import load_acoustic_model
from asrkit.formats.files import read_json, write_json
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import ChunkAccumulator, PassStatistics, gather
from asrkit.pipeline.stages.options import AuditOptions
from asrkit.pipeline.stages.training_text import Transcripts
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.recognizer.audit.auditing import Auditor, Sentences
from asrkit.recognizer.long.cutting import Cutting
from asrkit.recognizer.long.placing import Placer
from asrkit.recognizer.model_folder import LEXICON, load_model
from asrkit.recognizer.recognizer import Recognizer
from asrkit.recognizer.results import Result
from asrkit.recognizer.vocabulary import Vocabulary, speakable


def run(call: Call[AuditOptions]) -> str:
    stats = gather(call, chunk_accumulator(call))
    doubts = dict(sorted(stats.rows.items()))
    write_json(call.outputs["doubts"], doubts)
    examined, unknown = map(int, stats.sums["utterances"])
    line = f"{len(doubts):,} of {examined:,} transcripts look wrong"
    if unknown:
        line += f"; {unknown:,} more, in dev, cannot be examined for words that the model lacks"
    return line


def chunk_accumulator(call: Call[AuditOptions]) -> ChunkAccumulator:
    folder = call.input("model").with_name("final")
    recognizer = load_model(folder).for_alignment
    transcripts = read_transcripts(call.input("labels"))
    references = read_json(call.input("references")) if call.inputs.get("references") else {}
    dev = {name: words for name, (words, _) in references.items()}
    dev_lexicon = sayable(recognizer, folder, {*chain.from_iterable(dev.values())})
    counts = load_acoustic_model(call.input("main")).counts
    assert counts is not None
    auditor = Auditor(
        recognizer.acoustic_model, _commonest_first(transcripts), counts, call.settings.copies
    )

    placer = Placer(recognizer.acoustic_model)

    def examine(chunk: Chunk, said: Sentences, lexicon: Lexicon, trained: bool) -> dict[int, str]:
        timelines = chunk.timelines(recognizer.acoustic_model.front_end)
        cut = Cutting(placer, chunk.read(), said, lexicon, timelines)
        doubts = auditor.doubts(cut.batch, cut.transcripts, lexicon, cut.timelines, trained)
        results = cut.joined([Result([], doubts.get(row)) for row in range(len(cut.timelines))])
        return {row: each.doubt for row, each in enumerate(results) if each and each.doubt}

    def accumulate(chunk: Chunk) -> PassStatistics:
        if trained := chunk.ids[0] not in dev:  # an archive is of one split
            known, lexicon = chunk, transcripts.lexicon
            said = [*map(transcripts.words, chunk.ids)]
        else:
            usable = [all(word in dev_lexicon for word in dev[name]) for name in chunk.ids]
            known, lexicon = Chunk(chunk.archive, chunk.rows[usable]), dev_lexicon
            said = [dev[name] for name in known.ids]
        doubts = examine(known, said, lexicon, trained) if said else {}
        sums = {"utterances": np.array([len(said), len(chunk.ids) - len(said)], np.float64)}
        return PassStatistics(sums, {known.ids[row]: why for row, why in doubts.items()})

    return ChunkAccumulator(accumulate)


def sayable(recognizer: Recognizer, folder: Path, words: set[str]) -> Lexicon:
    """The pronunciations that the model in `folder` has for words from outside its training."""
    whole, model = folder / LEXICON, recognizer.acoustic_model
    vocabulary = Vocabulary(
        recognizer.decoding_network.lexicon, whole if whole.is_file() else None, None, model
    )
    return speakable(model, vocabulary.look_up(words))


def _commonest_first(transcripts: Transcripts) -> Lexicon:
    counts = Counter(chain.from_iterable(map(transcripts.words, transcripts.rows)))
    return {word: transcripts.lexicon[word] for word, _ in counts.most_common()}
