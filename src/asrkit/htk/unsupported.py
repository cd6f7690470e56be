"""Config keys that would change a command's result in HTK, and that asrkit does not apply.

Each comes with the value at which it does nothing, or None if it has none. Those of the front end
are in `features/htk_settings.py`. Any other key is applied, or can change no result: it concerns
speed, checks, live audio, or a feature that is refused where it is asked for.
"""

import os

from asrkit.errors import Problem, raise_problems
from asrkit.formats.htk.config import HtkConfig

Idle = dict[str, bool | float | str | None]

_TRAINERS = "HCOMPV HINIT HREST HEREST"
_DATA_READERS = f"{_TRAINERS} HVITE HCOPY HLIST"
_MODEL_WRITERS = f"{_TRAINERS} HHED"
_BY_COMMANDS: list[tuple[str, Idle]] = [
    (_DATA_READERS, {"EXTENDFILENAMES": True, "HWAVEFILTER": "", "HPARMFILTER": ""}),
    ("HCOPY", {"HWAVEOFILTER": "", "HPARMOFILTER": ""}),
    (f"{_MODEL_WRITERS} HVITE", {"HMMDEFFILTER": ""}),
    (_MODEL_WRITERS, {"HMMDEFOFILTER": "", "SAVEGLOBOPTS": True}),
    (_MODEL_WRITERS, {"REORDERCOMPS": False, "ORPHANMACFILE": ""}),
    ("HEREST HHED HVITE HLSTATS HRESULTS", {"HMMLISTFILTER": ""}),
    ("HHED", {"HMMLISTOFILTER": ""}),
    ("HHED", {"USELEAFSTATS": True, "USEMODELNAME": True, "APPLYVFLOOR": True}),
    ("HLED HVITE", {"HLABELOFILTER": ""}),
    ("HBUILD HDMAN HLED HSGEN HVITE", {"HDICTFILTER": ""}),
    ("HDMAN", {"HDICTOFILTER": ""}),
    ("HBUILD HSGEN HVITE", {"HNETFILTER": ""}),
    ("HBUILD HPARSE", {"HNETOFILTER": ""}),
    ("HBUILD", {"HLANGMODFILTER": "", "RAWMITFORMAT": False}),
    ("HLSTATS", {"HLANGMODOFILTER": "", "RAWMITFORMAT": False}),
    ("HPARSE", {"V1COMPAT": False}),
    ("HINIT", {"MAXCLUSTITER": 10, "MINCLUSTSIZE": 3}),
    ("HREST", {"VDEFUNCT": 0}),
    ("HEREST", {
        **dict.fromkeys(["ALIGNMODELMMF", "ALIGNMODELDIR", "ALIGNMODELEXT", "ALIGNHMMLIST"]),
        **dict.fromkeys(["ALIGNXFORMDIR", "ALIGNXFORMEXT", "LABFILEMASK"]),
        **dict.fromkeys(["VARFLOORPERCENTILE", "PRUNEINIT", "PRUNEINC", "PRUNELIM"], 0),
        **dict.fromkeys(["HSKIPSTART", "HSKIPEND"], -1),
        "UPDATEMODE": "UPDATE",
    }),
    ("HVITE", {"LABFILEMASK": None, "ADDSILPHONES": ""}),
    ("HRESULTS", {
        **dict.fromkeys(["IGNORECASE", "NISTSCORE", "STRIPCONTEXT"], False),
        **dict.fromkeys(["PHONELABEL", "PHRASELABEL", "SPEAKERMASK", "REFLEVEL", "TESTLEVEL"]),
        "MAXWORDLEN": 5,
    }),
]  # fmt: skip
_IN_LABELS: Idle = {
    "TARGETLABEL": "HTK", "STRIPTRIPHONES": False, "TRANSALT": 0,
    "TRANSLEV": 0, "LABELSQUOTE": None, "HTKLABELTIMESCALE": 1, "V1COMPAT": False,
}  # fmt: skip


def saves_binary(config: HtkConfig) -> bool:
    """Either the tool or the module of models may ask for it."""
    return config.flag("SAVEBINARY") or config.of("HMODEL").flag("SAVEBINARY")


def refuse_for_command(config: HtkConfig, binary_flag: bool) -> None:
    rows = [idle for commands, idle in _BY_COMMANDS if config.tool in commands.split()]
    _refuse(config, {key: value for idle in rows for key, value in idle.items()})
    binary = config.tool in _MODEL_WRITERS.split() and (binary_flag or saves_binary(config))
    if binary and (shell := config.of("HSHELL")).flag("NATURALWRITEORDER"):
        remedy = "save them as text, or write HWAVE: before it so that it holds for features alone"
        raise shell.error("NATURALWRITEORDER", f"is not supported for binary models; {remedy}")


def refuse_for_labels(config: HtkConfig) -> None:
    config.of("HLABEL").refuse(_IN_LABELS)
    _refuse(config, {"HLABELFILTER": ""})


def _refuse(config: HtkConfig, idle: Idle) -> None:
    """HTK takes filters from the environment too."""
    config.refuse(idle)
    raise_problems(
        Problem(f"the environment sets {key}, but asrkit does not support filters; unset it")
        for key in idle
        if key.endswith("FILTER") and os.environ.get(key)
    )
