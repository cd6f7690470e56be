"""The members of a recognizer, from the inputs of `tune` or `final`."""

from dataclasses import replace
from pathlib import Path

from asrkit.acoustic.encoder.encoder_file import read_encoder
from asrkit.acoustic.model import AcousticModel, load_acoustic_model
from asrkit.acoustic.transitions import with_costly_skips
from asrkit.formats.files import read_json
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import DecodingOptions
from asrkit.recognizer.decoder import DecodingNetwork, Weights
from asrkit.recognizer.recognizer import Member, Recognizer
from asrkit.recognizer.tuning import starting_weights

# A long chain of states cannot fit a word that is said fast. Skips that were trained would be
# taken too readily, so they are added for recognition alone.
LONG_MODEL_STATES, SKIP_PROBABILITY = 7, 3e-7


def assemble(
    call: Call[DecodingOptions], decoding_network: DecodingNetwork, lane: int = 0
) -> Recognizer:
    """A member's inputs are its systems in each lane, and the dev scores that hold its weights."""
    settings, members, encoded = (
        call.settings,
        [],
        bool(call.inputs.keys() & {"encoded", "encoder"}),
    )
    for role in "main", "secondary":
        systems, adapted, scores = (
            call.inputs.get(role + each) for each in ("", "_adapted", "_scores")
        )
        if systems:
            weights, _ = starting_weights(
                decoding_network.network, settings.insertion_penalty, settings.lm_weight, encoded
            )
            if scores:
                weights = Weights(**read_json(scores[0])["weights"])
            members.append(
                Member(
                    _load(systems[lane]),
                    weights,
                    _load(adapted[lane]) if adapted else None,
                )
            )
    recognizer = Recognizer(tuple(members), decoding_network, settings.beam)
    if "encoder" not in call.inputs:
        return recognizer
    encoder, aligner = read_encoder(call.input("encoder")), _load(call.input("aligner"))
    return replace(recognizer, encoder=encoder, aligner=aligner)


def _load(path: Path) -> AcousticModel:
    acoustic_model = load_acoustic_model(path)
    return replace(
        acoustic_model,
        models=with_costly_skips(acoustic_model.models, LONG_MODEL_STATES, SKIP_PROBABILITY),
    )
