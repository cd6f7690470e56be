"""A finished model on disk. It holds data only, and names nothing outside itself."""

from dataclasses import asdict
from pathlib import Path

from asrkit import __version__
from asrkit.acoustic.encoder.encoder_file import read_encoder, write_encoder
from asrkit.acoustic.encoder.head import EncoderFrontEnd
from asrkit.acoustic.encoder.network import Encoder
from asrkit.acoustic.model import AcousticModel, load_acoustic_model, save_acoustic_model
from asrkit.errors import InputError
from asrkit.formats.arrays import (
    SMALLEST,
    damaged,
    is_number,
)
from asrkit.formats.files import read_json, write_json, write_text
from asrkit.recognizer.boundaries.model import load_boundary_model, save_boundary_model
from asrkit.recognizer.calibration import Calibration
from asrkit.recognizer.decoding_network import load_decoding_network, save_decoding_network
from asrkit.recognizer.recognizer import Member, Recognizer
from asrkit.search.hypothesis import Weights

FORMAT = 3
DESCRIPTION = "model.json"
LEXICON = "lexicon.txt"  # all the words that can be looked up; absent if training had no lexicon
_ENCODER, _ALIGNER = "encoder.npz", "aligner.npz"
_BOUNDARIES = "boundaries.npz"
_MEMBERS = ("", "partner-")  # how the names of their files start


def save_model(folder: Path, recognizer: Recognizer) -> None:
    members = []
    for prefix, (independent, weights, adapted) in zip(_MEMBERS, recognizer.members, strict=False):
        save_acoustic_model(folder / f"{prefix}independent.npz", independent.finished())
        if adapted:
            save_acoustic_model(folder / f"{prefix}adapted.npz", adapted.finished())
        members.append({"weights": asdict(weights), "adapted": bool(adapted)})
    save_decoding_network(folder / "task.npz", recognizer.decoding_network)
    description = {
        "format": FORMAT,
        "asrkit": __version__,
        "beam": recognizer.beam,
        "members": members,
    }
    if recognizer.calibration:
        description["calibration"] = asdict(recognizer.calibration)
    if recognizer.encoder and recognizer.aligner:
        description["encoder"] = recognizer.encoder.name
        write_encoder(folder / _ENCODER, recognizer.encoder)
        save_acoustic_model(folder / _ALIGNER, recognizer.aligner.finished())
        if recognizer.encoder.licence:
            write_text(folder / "encoder-licence.txt", recognizer.encoder.licence)
    if recognizer.boundaries:
        description["boundaries"] = True
        save_boundary_model(folder / _BOUNDARIES, recognizer.boundaries)
    write_json(folder / DESCRIPTION, description)


def load_model(folder: Path) -> Recognizer:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise InputError(f"holds no {DESCRIPTION}; a model is the folder `final` of a run", folder)
    description = read_json(path)
    try:
        if description["format"] > FORMAT:
            raise InputError(f"has format {description['format']}; upgrade asrkit to read it", path)
        members = tuple(
            Member(
                _finished_model(folder / f"{prefix}independent.npz"),
                Weights(**member["weights"]),
                _finished_model(folder / f"{prefix}adapted.npz") if member["adapted"] else None,
            )
            for prefix, member in zip(_MEMBERS, description["members"], strict=False)
        )
        encoder = aligner = boundaries = None
        if "encoder" in description:
            encoder, aligner = read_encoder(folder / _ENCODER), _finished_model(folder / _ALIGNER)
        if not (
            len(members) == len(description["members"])
            and _members_agree(members, encoder, aligner)
            and is_number(description["beam"], SMALLEST)
        ):
            raise damaged(path)
        network = load_decoding_network(folder / "task.npz")
        if "boundaries" in description:
            front_end = (aligner or members[0].independent).front_end
            boundaries = load_boundary_model(folder / _BOUNDARIES, front_end.statics)
        beam = float(description["beam"])
        recorded = description.get("calibration")
        calibration = None if recorded is None else Calibration.from_json(recorded)
        return Recognizer(members, network, beam, encoder, aligner, boundaries, calibration)
    except (KeyError, TypeError, ValueError):
        raise damaged(path) from None


def _finished_model(path: Path) -> AcousticModel:
    acoustic_model = load_acoustic_model(path)
    if acoustic_model.front_end.cmvn != "none" and acoustic_model.front_end.mean is None:
        raise damaged(path)
    return acoustic_model


def _members_agree(
    members: tuple[Member, ...], encoder: Encoder | None, aligner: AcousticModel | None
) -> bool:
    """Features are computed once for all the systems."""
    systems = [each for member in members for each in (member.independent, member.adapted) if each]
    ends = [each.front_end for each in (*systems, aligner) if each]
    widths = [end.inputs if isinstance(end, EncoderFrontEnd) else None for end in ends]
    wanted = [encoder.dimensions] * len(members) + [None] if encoder else [None] * len(systems)
    return (
        len({(end.settings, end.rate) for end in ends}) == 1
        and widths == wanted
        and len({member.adapted is None for member in members}) == 1
        and all(
            is_number(m.weights.insertion_penalty) and is_number(m.weights.lm_weight, 0)
            for m in members
        )
    )
