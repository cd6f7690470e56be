"""The data files on an HTK command line, loaded as the config says."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError
from asrkit.features import htk_settings
from asrkit.features.batches import read_batch
from asrkit.features.settings import FeatureSettings
from asrkit.formats.audio import HTK_TICKS, Audio, RawFormat, read_audio
from asrkit.formats.htk.config import HtkConfig
from asrkit.formats.htk.features import FeatureHeader, Features, feature_header, read_if_features
from asrkit.formats.htk.parameter_kind import (
    ParameterKind,
    canonical_kind,
    check_qualifiers,
    conversion_obstacle,
    parse_kind,
)
from asrkit.htk import source_config

_EXTENDED_NAME = re.compile(r"(?:([^=]+)=)?(.+?)(?:\[(\d{1,12}),(\d{1,12})\])?", re.DOTALL)
_UNCODED = (parse_kind("ANON"), parse_kind("WAVEFORM"))


class DataFile(NamedTuple):
    name: str  # the logical name, by which labels are found and written
    path: Path
    span: tuple[int, int] | None = None  # the first and last frame, or sample of audio


def parse_data_file(argument: str) -> DataFile:
    """A path, or HTK's `logical=physical[first,last]`, in which either addition is optional."""
    match = ("=" in argument or argument.endswith("]")) and _EXTENDED_NAME.fullmatch(argument)
    if not match or Path(argument).is_file():
        return DataFile(argument, Path(argument))
    name, path, first, last = match.groups()
    return DataFile(name or path, Path(path), (int(first), int(last)) if first else None)


class ObservationLoader:
    """Threads may share one. Kernels are imported only if something has to be computed."""

    def __init__(self, config: HtkConfig, source_format: str | None = None) -> None:
        htk_settings.refuse_lacking(config)
        self.source_format = (source_format or config.text("SOURCEFORMAT", "HTK")).upper()
        self.byte_order = source_config.byte_order(config, "NATURALREADORDER")
        self.target = htk_settings.target_kind(config)
        self._config = config
        self._raw = source_config.raw_format(config, self.source_format)
        self._channel = source_config.stereo_channel(config)
        self._derivatives = htk_settings.derivative_settings(config)
        self._source_period = htk_settings.source_period(config)

    def preload(self, files: Sequence[DataFile]) -> list[Features | None]:
        """What can be done for many files at once. `load` does the rest, and tells any faults."""
        if self.target in _UNCODED:
            return [None] * len(files)

        def code(recordings: list[Audio]) -> Sequence[Features | None]:
            with suppress(InputError):
                return [each if len(each.frames) else None for each in self._coded(recordings)]
            return [None] * len(recordings)

        loaded: list[Features | InputError | None] = read_batch(files, self.read, code)
        return [None if isinstance(each, InputError) else each for each in loaded]

    def load(self, file: DataFile, preloaded: Features | None = None) -> Features:
        """Stored features with the qualifiers of TARGETKIND, or audio coded as TARGETKIND."""
        data = self.convert(preloaded or self.read(file), file)
        if isinstance(data, Audio):
            raise InputError(
                "is audio, not features; code it with HCopy, or give a config (-C) that sets"
                " TARGETKIND and TARGETRATE",
                file.path,
            )
        return data

    def header(self, file: DataFile) -> FeatureHeader | None:
        """None for audio."""
        return None if self._raw_format(file) else feature_header(file.path, self.byte_order)

    def _raw_format(self, file: DataFile) -> RawFormat | None:
        return source_config.timit_format(file.path) if self.source_format == "TIMIT" else self._raw

    def read(self, file: DataFile) -> Audio | Features:
        """What the file holds, unconverted."""
        raw = self._raw_format(file)
        if not raw and (features := read_if_features(file.path, self.byte_order, file.span)):
            return features
        headed = self.source_format == "NOHEAD" and source_config.has_header(file.path)
        raw = None if headed else raw
        audio = read_audio(file.path, channel=self._channel, raw=raw, span=file.span)
        if self._source_period <= 0:
            return audio
        if abs(self._source_period * audio.rate / HTK_TICKS - 1) > 0.01:
            # Bare samples need SOURCERATE, so to remove it alone would bring the next error.
            remedy = "set SOURCEFORMAT = WAV, since the file has a header, and " if headed else ""
            raise InputError(
                f"is at {audio.rate:g} Hz, but SOURCERATE = {self._source_period:g} means"
                f" {HTK_TICKS / self._source_period:g} Hz; {remedy}remove SOURCERATE from"
                " the config, or resample the audio",
                file.path,
            )
        return Audio(audio.samples, HTK_TICKS / self._source_period)

    def convert(self, data: Audio | Features, file: DataFile) -> Audio | Features:
        """Audio stays audio if TARGETKIND asks for no features."""
        try:
            if isinstance(data, Features):
                return self._with_qualifiers(data)
            return data if self.target in _UNCODED else self._coded_alone(data)
        except InputError as error:
            if error.problems[0].path:  # the config is at fault
                raise
            raise InputError(str(error), file.path) from None

    @cached_property
    def _analysis(self) -> FeatureSettings:
        return htk_settings.analysis_settings(self._config)

    def _coded(self, recordings: list[Audio]) -> list[Features]:
        from asrkit.features.extraction import compute_together

        settings, period = self._analysis, int(self._config.number("TARGETRATE"))
        coded = compute_together(recordings, settings).split()
        return [Features(frames, settings.kind, period) for frames in coded]

    def _coded_alone(self, audio: Audio) -> Features:
        (features,) = self._coded([audio])
        if not len(features.frames):
            raise InputError(
                f"lasts {1000 * len(audio.samples) / audio.rate:g} ms, less than one window of"
                f" {self._analysis.window_ms:g} ms; leave it out"
            )
        return features

    def _with_qualifiers(self, features: Features) -> Features:
        source, target = parse_kind(features.kind), self.target
        if target.base == "ANON":
            target = ParameterKind(source.base, target.qualifiers or source.qualifiers)
        if target == source:
            return features
        from asrkit.features.qualifiers import convert_frames

        check_qualifiers(target)
        frames = convert_frames(features.frames, source, target, self._derivatives)
        return Features(frames, str(target), features.period)


def check_features(features: Features, kind: str, dimensions: int, file: DataFile) -> None:
    """Refuse features that cannot serve models of this kind and width."""
    width, kind = features.frames.shape[1], canonical_kind(kind)
    if features.kind != kind:
        found, wanted = parse_kind(features.kind), parse_kind(kind)
        derivable = conversion_obstacle(found, wanted) is None
        remedy = "give a config (-C) with" if derivable else "code the audio again with"
        raise InputError(
            f"gives {features.kind} features ({width} values), but the models are for {kind}"
            f" ({dimensions} values); {remedy} TARGETKIND = {kind}, or change the prototype",
            file.path,
        )
    if width != dimensions:
        raise InputError(
            f"gives {width} values a frame, but the models have {dimensions}; make NUMCEPS or"
            " NUMCHANS in the config agree with <VECSIZE> in the prototype",
            file.path,
        )
