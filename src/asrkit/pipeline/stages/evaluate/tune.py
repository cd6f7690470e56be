"""Errors on dev data: of one system under the weights that suit it best, or of tuned ones."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache

from asrkit.formats.files import read_json, write_json
from asrkit.formats.htk.mlf import write_mlf
from asrkit.graph.automata import WordAutomaton
from asrkit.parallel import ordered_map
from asrkit.pipeline.stages.archives import Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.evaluate.members import assemble
from asrkit.pipeline.stages.evaluate.scores import as_line, describe, score_against
from asrkit.pipeline.stages.gathering import chunks_of
from asrkit.pipeline.stages.options import TuneOptions
from asrkit.pipeline.stages.transcripts import read_transcripts
from asrkit.recognizer.decoder import Weights
from asrkit.recognizer.decoding_network import load_decoding_network
from asrkit.recognizer.recognizer import Recognizer
from asrkit.recognizer.results import as_labels, timed_words
from asrkit.recognizer.tuning import has_memorised, starting_weights, tune_weights
from asrkit.scoring.scores import Scores
from asrkit.search.hypothesis import Hypothesis

Hypotheses = dict[str, Hypothesis]


def run(call: Call[TuneOptions]) -> str:
    settings, references = call.settings, read_json(call.input("references"))
    lanes = [
        assemble(call, load_decoding_network(decoding_network), lane)
        for lane, decoding_network in enumerate(call.inputs["tasks"])
    ]
    recognizer = lanes[0]
    free: list[str] = []
    # Single words cannot show how many a harsh penalty would drop from a string of them.
    has_strings = any(len(words) > 1 for words, _ in references.values())
    if has_strings and not call.inputs.get("main_scores"):
        _, free = starting_weights(
            recognizer.decoding_network.network, settings.insertion_penalty, settings.lm_weight
        )
    network, said = recognizer.decoding_network.network, (w for w, _ in references.values())
    if free and isinstance(network, WordAutomaton) and has_memorised(network, said):
        free = []
    chunks = [(own, chunk) for lane, own in enumerate(lanes) for chunk in dev_chunks(call, lane)]
    decoders = [_chunk_decoder(own, chunk, bool(free)) for own, chunk in chunks]

    @cache
    def heard(weights: Weights) -> Hypotheses:
        parts = ordered_map(lambda decode: decode(weights), decoders, call.threads)
        return {name: path for part in parts for name, path in part.items()}

    @cache
    def scores(weights: Weights) -> Scores:
        return score_against(
            references, {name: path.printed for name, path in heard(weights).items()}
        )

    best = tune_weights(
        lambda weights: scores(weights).errors, recognizer.weights, free, "encoded" in call.inputs
    )
    described = describe(scores(best), references)
    models = [(member.adapted or member.independent).models for member in recognizer.members]
    record = {
        "model": call.name,
        "title": settings.title,
        "states": sum(each.state_count for each in models),
        "gaussians": sum(len(each.component_weight) for each in models),
        "weights": asdict(best),
        **described,
        "utterance_errors": scores(best).utterance_errors,
    }
    write_json(call.outputs["scores"], record)
    timelines = {
        name: timeline
        for own, chunk in chunks
        for name, timeline in zip(
            chunk.ids, chunk.timelines(own.acoustic_model.front_end), strict=True
        )
    }
    entries = (
        (f"*/{name}.rec", as_labels(timed_words(path, timelines[name])))
        for name, path in sorted(heard(best).items())
    )
    write_mlf(call.outputs["hypotheses"], entries)
    return f"dev: {as_line(described)}"


def dev_chunks(call: Call[TuneOptions], lane: int) -> list[Chunk]:
    if not call.settings.folds:
        return chunks_of(call, None)
    return chunks_of(call, read_transcripts(call.input("labels")).held_back(lane))


def _chunk_decoder(
    recognizer: Recognizer, chunk: Chunk, tuning: bool
) -> Callable[[Weights], Hypotheses]:
    @cache
    def search(weights: Weights) -> list[Hypothesis]:
        frames = recognizer.acoustic_model.front_end.apply(chunk.read())
        return recognizer.decoder.recognise(frames, weights)

    def decode(weights: Weights) -> Hypotheses:
        if not tuning:
            paths = recognizer.recognise(chunk.read())
        elif recognizer.decoding_network.is_large:
            paths = [
                path.lattice.reweighted(weights).best() if path.lattice else path
                for path in search(recognizer.weights)
            ]
        else:
            paths = search(weights)
        return dict(zip(chunk.ids, paths, strict=True))

    return decode
