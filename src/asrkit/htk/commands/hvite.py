"""HVite: recognition with a word network, or alignment with transcripts."""

from pathlib import Path

from asrkit.errors import InputError
from asrkit.formats.files import write_text
from asrkit.htk.arguments import (
    FORMAT_FLAGS,
    LABEL_FLAGS,
    MODEL_FLAGS,
    Arguments,
    Flag,
    at_least,
    command,
    letters,
    path_name,
    pick,
    warn,
)
from asrkit.htk.recognition import Recognition
from asrkit.htk.training_flags import BEAM_FLAG
from asrkit.htk.transcriptions import derived_name, write_transcriptions

MOST_ALTERNATIVES = 1000


@command(
    "HVite", "dictFile hmmList [dataFiles...]",
    Flag("a", "Align each file with its transcript"),
    Flag("b", "With -a, the word at both ends of each transcript", str),
    Flag("f", "Write states"),
    Flag("i", "Write all output to this master label file", Path),
    Flag("l", "Folder of the output label files", path_name),
    Flag("m", "Write models"),
    Flag("n", "Keep so many words before each; write so many sentences", at_least(2), (int,)),
    Flag("o", "Form of the output: letters of NSCTWMX", letters("NSCTWMX"), default=""),
    Flag("p", "Log probability added for each word", float, default=0.0),
    Flag("q", "Fields of a lattice: letters of Atvalr", letters("Atvalrdmn"), default="tval"),
    Flag("r", "Scale of pronunciation probabilities", at_least(0, float), default=1.0),
    Flag("s", "Scale of the network's probabilities", at_least(0, float), default=1.0),
    Flag("u", "Most active models: only a speed-up, which is not applied", at_least(0)),
    Flag("v", "Beam at word ends: only a speed-up, which is not applied", at_least(0, float)),
    Flag("w", "Recognise with this word network, or with each file's own", optional=(Path,)),
    Flag("y", "Extension of the output label files", str, default="rec"),
    Flag("z", "With -n, write lattices with this extension", str),
    BEAM_FLAG, *LABEL_FLAGS, *pick(MODEL_FLAGS, "Hdx"), *FORMAT_FLAGS,
    lacks={
        **dict.fromkeys("hjkBEJK", "adaptation transforms"),
        **dict.fromkeys("eg", "live audio"),
        "c": "tied-mixture pruning",
    },
)  # fmt: skip
def main(arguments: Arguments) -> None:
    _check_flags(arguments)
    job, results = Recognition(arguments), []
    for name, found in job.results():
        results.append((name, found.lines))
        if found.lattice:
            write_text(Path(derived_name(name, arguments["l"], arguments["z"])), found.lattice)
    if lost := len(job.data.names) - len(results):
        summary = f"{lost} of {len(job.data.names)} files were skipped"
        if not results:
            raise InputError(f"{summary}, so nothing is written")
        warn(summary)
    write_transcriptions(results, arguments["i"], arguments["l"], arguments["y"])


def _check_flags(arguments: Arguments) -> None:
    if arguments["a"] == ("w" in arguments):
        raise InputError("give either -w NETWORK, to recognise, or -a, to align")
    if len(arguments.positional) == 2:
        raise InputError("no data file is named, and live audio is not supported; name files or -S")
    if (
        "n" in arguments
        and not 1 <= min(arguments["n"]) <= max(arguments["n"]) <= MOST_ALTERNATIVES
    ):
        raise InputError(f"-n takes numbers from 1 to {MOST_ALTERNATIVES:,}")
    if "z" not in arguments:
        return
    if "n" not in arguments:
        warn("as in HTK, -z writes no lattices without -n; add -n 4")
    elif "*" in (arguments["l"] or ""):
        raise InputError("-z writes a file for each lattice, so -l must name a folder")
    elif (arguments["m"] or arguments["f"]) and set(arguments["q"]) & set("dmn"):
        raise InputError("-q d, m and n (alignments inside a lattice) are not supported; drop them")
