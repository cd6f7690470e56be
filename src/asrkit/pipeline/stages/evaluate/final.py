"""The finished model, with a copy for HTK."""

import shutil
from dataclasses import replace
from pathlib import Path

from asrkit.features.htk_settings import format_htk_config
from asrkit.formats.files import file_sha256, read_json, write_text
from asrkit.formats.folders import replacing_folder
from asrkit.formats.htk.dictionary import Lexicon, write_dictionary
from asrkit.formats.htk.slf import write_slf
from asrkit.graph.automata import WordAutomaton, automaton_network
from asrkit.graph.word_expansion import BOUNDARY, with_boundaries
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.evaluate.members import assemble
from asrkit.pipeline.stages.options import DecodingOptions
from asrkit.pipeline.stages.train.model_outputs import write_for_htk
from asrkit.recognizer.boundaries.model import load_boundary_model
from asrkit.recognizer.calibration import Calibration
from asrkit.recognizer.decoding_network import load_decoding_network
from asrkit.recognizer.model_folder import LEXICON, save_model
from asrkit.recognizer.recognizer import Recognizer

_HTK_BOUNDARY = "!SILENCE"
_MOST_NGRAMS_FOR_HTK = 2_000_000


def run(call: Call[DecodingOptions]) -> str:
    recognizer = assemble(call, load_decoding_network(call.input("task")))
    if "boundaries" in call.inputs:
        statics = recognizer.for_alignment.acoustic_model.front_end.statics
        boundaries = load_boundary_model(call.input("boundaries"), statics)
        recognizer = replace(recognizer, boundaries=boundaries)
    if "calibration" in call.inputs:
        calibration = Calibration.from_json(read_json(call.input("calibration")))
        recognizer = replace(recognizer, calibration=calibration)
    target = call.outputs["checksums"].with_name("final")
    with replacing_folder(target) as folder:
        recognizer.compile()
        save_model(folder, recognizer)
        if "lexicon" in call.inputs:
            shutil.copyfile(call.input("lexicon"), folder / LEXICON)
        _export(folder, recognizer.for_alignment)
        lines = [f"{file_sha256(path)}  final/{path.name}\n" for path in sorted(folder.iterdir())]
    write_text(call.outputs["checksums"], "".join(lines))
    return f"the model is in {target}"


def _export(folder: Path, recognizer: Recognizer) -> None:
    """The speaker-independent system, as HVite takes it."""
    decoder = recognizer.decoder
    expansion, settings = (
        decoder.acoustic_model.expansion,
        decoder.acoustic_model.front_end.settings,
    )
    write_for_htk(folder / "hmmdefs", folder / "hmmlist", decoder.network_models())
    write_text(folder / "features.cfg", format_htk_config(settings))
    network = decoder.decoding_network.network
    is_huge = isinstance(network, WordAutomaton) and len(network.states.word) > _MOST_NGRAMS_FOR_HTK
    if expansion.contexts == "across_words" or is_huge:
        return
    if isinstance(network, WordAutomaton):
        network = automaton_network(network)
    network = with_boundaries(expansion, network, decoder.lexicon)
    names = tuple(word or _HTK_BOUNDARY for word in network.vocabulary)
    write_slf(folder / "net.slf", replace(network, vocabulary=names))
    pauses: list[tuple[str, ...]] = [(expansion.pause,)] if expansion.pause else []
    if not pauses or expansion.pause_probability < 1:
        pauses.append(())
    dictionary: Lexicon = {
        _HTK_BOUNDARY if word == BOUNDARY else word: [
            each._replace(units=each.units + pause)
            for each in entries
            for pause in (pauses if each.output != "" else [()])
        ]
        for word, entries in decoder.lexicon.items()
    }
    write_dictionary(folder / "dict", dictionary)
