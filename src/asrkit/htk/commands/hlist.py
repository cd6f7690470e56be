"""HList: print the header and the values of audio and feature files."""

import numpy as np

from asrkit.errors import Problem, noting, raise_problems
from asrkit.formats.audio import HTK_TICKS, Audio, as_int16
from asrkit.formats.htk.features import Features, feature_header
from asrkit.formats.htk.parameter_kind import ParameterKind, parse_kind
from asrkit.htk.arguments import FORMAT_FLAGS, Arguments, Flag, at_least, command, one_of, pick
from asrkit.htk.observations import DataFile, ObservationLoader, parse_data_file

_LINE_LIMIT = 10_000  # values; no frame has more


@command(
    "HList",
    "file...",
    Flag("s", "First sample or frame", at_least(0), default=0),
    Flag("e", "Last sample or frame", int, default=-1),
    Flag("h", "Print the header of the source"),
    Flag("t", "Print the header of the converted data"),
    Flag("o", "Print what each value of a frame is"),
    Flag("r", "Print the bare values, a frame on a line"),
    Flag("z", "Print no values"),
    Flag("i", "Values on a line", at_least(1), default=10),
    Flag("n", "Number of streams (1)", one_of("1")),
    *pick(FORMAT_FLAGS, "F"),
    lacks={"d": "vector quantisation", "p": "playing audio"},
)
def main(arguments: Arguments) -> None:
    loader = ObservationLoader(arguments.config, arguments["F"])
    problems: list[Problem] = []
    for name in arguments.positional:
        with noting(problems):
            _list_file(parse_data_file(name), loader, arguments)
    raise_problems(dict.fromkeys(problems))


def _list_file(file: DataFile, loader: ObservationLoader, arguments: Arguments) -> None:
    source = loader.read(file)
    data = loader.convert(source, file)
    per_line, first, last = min(arguments["i"], _LINE_LIMIT), arguments["s"], arguments["e"]
    width = (7 if isinstance(data, Audio) else 8) * (per_line + 1)

    def print_rule(title: str) -> None:
        if not arguments["r"]:
            dashes = max(0, width - len(title) - 2)
            print("-" * (dashes // 2), title, "-" * (dashes - dashes // 2))

    if arguments["h"]:
        print_rule(f"Source: {file.name}")
        header = isinstance(source, Features) and feature_header(file.path, loader.byte_order)
        if header:
            _print_header(source, "HTK", header.kind)
        else:
            _print_header(source, loader.source_format)
    if isinstance(data, Features) and arguments["t"]:
        print_rule("Target")
        _print_header(data, "HTK")
    if isinstance(data, Features) and arguments["o"]:
        print_rule("Observation Structure")
        _print_cells("x:", [f"{name:>8}" for name in _column_names(data)], per_line)
    if not arguments["z"]:
        rows = data[0][first : None if last < 0 else last + 1]
        is_audio = isinstance(data, Audio)
        print_rule(f"Samples: {first}->{first + len(rows) - 1 if is_audio else last}")
        (_print_samples if is_audio else _print_frames)(rows, first, per_line, arguments["r"])
    print_rule("END")


def _print_header(
    data: Audio | Features, file_format: str, stored: ParameterKind | None = None
) -> None:
    if isinstance(data, Audio):
        kind, values, size, period = "WAVEFORM", 1, 2, HTK_TICKS / data.rate
    else:
        kind, values, period = str(stored or data.kind), data.frames.shape[1], data.period
        size = values * (2 if stored and stored.has("C") else 4)
    print(f"  Sample Bytes:  {size:<7}  Sample Kind:   {kind}")
    print(f"  Num Comps:     {values:<7}  Sample Period: {period / 10:.1f} us")
    print(f"  Num Samples:   {len(data[0]):<7}  File Format:   {file_format}")


def _column_names(features: Features) -> list[str]:
    kind = parse_kind(features.kind)
    numbers = range(1, 1 + kind.coefficients(features.frames.shape[1]))
    energies = ["C0"] * kind.has("0") + ["E"] * kind.has("E")
    names = [f"{kind.base[:5]}-{number}" for number in numbers]
    names += energies[: len(energies) - kind.has("N")]
    for prefix in ("Del", "Acc", "Thd")[: kind.derivatives]:
        names += [f"{prefix}-{number}" for number in numbers]
        names += [prefix + energy for energy in energies]
    return names


def _print_cells(label: str, cells: list[str], per_line: int) -> None:
    lines = ("".join(cells[at : at + per_line]) for at in range(0, len(cells), per_line))
    print(f"{label:<6}" + "\n      ".join(lines))


def _print_frames(frames: np.ndarray, first: int, per_line: int, bare: bool) -> None:
    for number, frame in enumerate(frames, first):
        if bare:
            print("".join(f"{value:e} " for value in frame.tolist()))
        else:
            _print_cells(f"{number}:", [f"{value:8.3f}" for value in frame.tolist()], per_line)


def _print_samples(samples: np.ndarray, first: int, per_line: int, bare: bool) -> None:
    samples = as_int16(samples)
    for at in range(0, len(samples), per_line):
        label = "" if bare else f"{first + at:5}: "
        print(label + "".join(f"{value:7}" for value in samples[at : at + per_line].tolist()))
