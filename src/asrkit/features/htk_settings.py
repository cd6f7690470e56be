"""Feature settings in the words of an HTK config, with HTK's defaults."""

import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.features.settings import COMPUTED_BASES, FeatureSettings
from asrkit.formats.audio import HTK_TICKS
from asrkit.formats.htk.config import HtkConfig, read_htk_config
from asrkit.formats.htk.parameter_kind import (
    STORAGE_QUALIFIERS,
    ParameterKind,
    check_qualifiers,
    parse_kind,
)

_DERIVATIVE_FIELDS = {
    "DELTAWINDOW": "delta_window",
    "ACCWINDOW": "acceleration_window",
    "THIRDWINDOW": "third_window",
    "SIMPLEDIFFS": "simple_differences",
}
_FIELDS = {
    "WINDOWSIZE": "window_ms",
    "TARGETRATE": "step_ms",
    "NUMCHANS": "channels",
    "NUMCEPS": "cepstra",
    "CEPLIFTER": "lifter",
    "PREEMCOEF": "preemphasis",
    "LOFREQ": "low_hz",
    "HIFREQ": "high_hz",
    "USEHAMMING": "hamming",
    "USEPOWER": "power",
    "ZMEANSOURCE": "remove_offset",
    "DOUBLEFFT": "double_fft",
    "RAWENERGY": "raw_energy",
    "ENORMALISE": "normalize_energy",
    "ESCALE": "energy_scale",
    "SILFLOOR": "silence_floor_db",
    "LPCORDER": "lpc_order",
    "COMPRESSFACT": "compression",
    "WARPFREQ": "warp",
    "WARPLCUTOFF": "warp_low_hz",
    "WARPUCUTOFF": "warp_high_hz",
    **_DERIVATIVE_FIELDS,
}
_HTK_DEFAULTS = {"window_ms": 25.6, "channels": 20}
# Settings that asrkit lacks, each with the value at which it does nothing.
_LACKING_IN_ANALYSIS: dict[str, Any] = {"ADDDITHER": 0, "CEPSCALE": 1, "USESILDET": False}
_LACKING: dict[str, Any] = {
    "V1COMPAT": False,
    "HIGHDIFF": False,
    "FORCEPKIND": False,
    "SAVEASVQ": False,
    "NSTREAMS": 1,
    **dict.fromkeys(["CMEANDIR", "CMEANMASK", "VARSCALEDIR", "VARSCALEMASK", "VARSCALEFN"], ""),
    **dict.fromkeys(["HWAVEFILTER", "HWAVEOFILTER", "HPARMFILTER", "HPARMOFILTER"], ""),
    **dict.fromkeys(["MATTRAN", "MATTRANFN", "SIDEXFORMMASK", "VQTABLE"], ""),
}


def read_feature_settings(path: Path) -> FeatureSettings:
    """Lines that HTK would not apply are not applied, and get a warning on standard error."""
    config = read_htk_config(path)
    for warning in config.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    refuse_lacking(config)
    if "TARGETKIND" not in config:
        raise InputError("names no features; add a line such as TARGETKIND = MFCC_E_D_A", path)
    return analysis_settings(config)


def format_htk_config(settings: FeatureSettings) -> str:
    """For WAV audio: HTK codes it by this config to the features of these settings."""
    if settings.warp != 1 and not (settings.warp_low_hz and settings.warp_high_hz):
        raise InputError("HTK has no default cut-offs for a warp; set warp_low_hz and warp_high_hz")
    values = asdict(settings)
    lines = ["SOURCEFORMAT = WAV\n", f"TARGETKIND = {settings.kind}\n"]
    for key, field in _FIELDS.items():
        if isinstance(value := values[field], bool):
            lines.append(f"{key} = {'T' if value else 'F'}\n")
        elif value is not None:
            lines.append(f"{key} = {value * _ticks(field):.12g}\n")
    return "".join(lines)


def refuse_lacking(config: HtkConfig) -> None:
    config.refuse(_LACKING)


def source_period(config: HtkConfig) -> float:
    """SOURCERATE, or 0. The reader of audio takes its own only if the front end has none."""
    return config.number("SOURCERATE") or config.of("HWAVE").number("SOURCERATE")


def target_kind(config: HtkConfig) -> ParameterKind:
    """The base ANON stands for the kind of the source."""
    try:
        kind = parse_kind(config.text("TARGETKIND", "ANON"))
        if kind.base != "ANON":
            check_qualifiers(kind)
    except InputError as error:
        raise config.error("TARGETKIND", f"cannot be used: {error}") from None
    if kind != kind.without(STORAGE_QUALIFIERS):
        raise config.error("TARGETKIND", "has _C or _K; set SAVECOMPRESSED or SAVEWITHCRC instead")
    return kind


def analysis_settings(config: HtkConfig) -> FeatureSettings:
    kind = target_kind(config)
    if kind.base not in COMPUTED_BASES:
        choices = ", ".join(COMPUTED_BASES)
        raise config.error("TARGETKIND", f"cannot be computed from audio; asrkit has {choices}")
    if "TARGETRATE" not in config:
        raise config.error("TARGETKIND", "needs a frame period; add TARGETRATE = 100000 (10 ms)")
    config.refuse(_LACKING_IN_ANALYSIS)
    return _settings(config, _FIELDS, kind=str(kind), **_HTK_DEFAULTS)


def derivative_settings(config: HtkConfig) -> FeatureSettings:
    return _settings(config, _DERIVATIVE_FIELDS)


def _settings(config: HtkConfig, fields: dict[str, str], **defaults: Any) -> FeatureSettings:
    values = dict(defaults)
    problems: list[Problem] = []
    for key in filter(config.__contains__, fields):
        with noting(problems):
            values[fields[key]] = _value(config, key)
    try:
        settings = FeatureSettings(**values)
    except InputError as error:
        problems += [_in_htk_terms(problem.message, config) for problem in error.problems]
    raise_problems(problems)
    return settings


def _value(config: HtkConfig, key: str) -> float | None:
    default = getattr(FeatureSettings, _FIELDS[key])
    if isinstance(default, bool):
        return config.flag(key)
    if isinstance(default, int):
        return config.integer(key)
    number = config.number(key)
    if default is None and (number < 0 or (number == 0 and key != "LOFREQ")):
        return None  # HTK's way to say "no limit"
    return number / _ticks(_FIELDS[key])


def _in_htk_terms(message: str, config: HtkConfig) -> Problem:
    """Name the keys in place of the fields, and point at the first that the config sets."""
    keys = {field: key for key, field in _FIELDS.items()}
    named = [keys[word] for word in re.findall(r"\w+", message) if word in keys]
    message = re.sub(r"\w+", lambda match: keys.get(match[0], match[0]), message)
    if {"WINDOWSIZE", "TARGETRATE"}.intersection(named):
        message += " (in ms here; a config gives units of 100 ns, so 10 ms is 100000)"
    place = next((config.settings[k] for k in [*named, "TARGETKIND"] if k in config), None)
    return Problem(message, place.path, place.line) if place else Problem(message)


def _ticks(field: str) -> float:
    """The config's units in one of the field's."""
    return HTK_TICKS / 1000 if field.endswith("_ms") else 1
