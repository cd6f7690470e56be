"""What decides the features. The defaults are the recipes'."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.htk.parameter_kind import (
    ParameterKind,
    canonical_kind,
    check_qualifiers,
    parse_kind,
)

COMPUTED_BASES = ("MFCC", "PLP", "FBANK", "MELSPEC")
_CEPSTRAL_BASES = ("MFCC", "PLP")
# The least and the greatest value of each number.
RANGES: dict[str, tuple[float, float]] = {
    "window_ms": (1, 1000),
    "step_ms": (0.1, 1000),
    "channels": (2, 1000),
    "cepstra": (1, 1000),
    "lifter": (0, 1000),
    "preemphasis": (0, 1),
    "low_hz": (0, 500_000),
    "high_hz": (1, 500_000),
    "energy_scale": (0, 1000),
    "silence_floor_db": (0, 1000),
    "delta_window": (1, 100),
    "acceleration_window": (1, 100),
    "third_window": (1, 100),
    "lpc_order": (1, 1000),
    "compression": (0.01, 1),
    "warp": (0.5, 2),
    "warp_low_hz": (0, 500_000),
    "warp_high_hz": (1, 500_000),
    "end_quiet_ms": (10, 60_000),
}


@dataclass(frozen=True)
class FeatureSettings:
    kind: str = "MFCC_E_D_A"
    window_ms: float = 25.0
    step_ms: float = 10.0
    channels: int = 26
    cepstra: int = 12
    lifter: int = 22
    preemphasis: float = 0.97
    low_hz: float | None = None
    high_hz: float | None = None  # None: half the sample rate
    hamming: bool = True
    power: bool = False  # filter the power spectrum, not the magnitude
    remove_offset: bool = False  # subtract each window's mean sample
    double_fft: bool = False
    raw_energy: bool = True  # measured before pre-emphasis and windowing
    normalize_energy: bool = True
    energy_scale: float = 0.1
    silence_floor_db: float = 50.0
    delta_window: int = 2
    acceleration_window: int = 2
    third_window: int = 2
    simple_differences: bool = False
    lpc_order: int = 12  # PLP alone
    compression: float = 0.33  # PLP alone
    warp: float = 1.0  # of the frequency axis, for the length of the vocal tract
    warp_low_hz: float | None = None  # None: 5% of the way up the band
    warp_high_hz: float | None = None  # None: 85% of the way up the band
    # HTK has no keys for these.
    normalize_c0: bool = False  # subtract its peak
    end_quiet_ms: float = 100.0  # that a model gets before the first sound, and after the last

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", canonical_kind(self.kind))
        check_qualifiers(self.parameter_kind)
        raise_problems(map(Problem, self._complaints()))

    def _complaints(self) -> Iterator[str]:
        for name, (least, greatest) in RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= greatest:
                yield f"{name} is {value:g}, but must lie between {least:g} and {greatest:g}"
        kind = self.parameter_kind
        if kind.base not in COMPUTED_BASES:
            yield f"asrkit does not compute {kind.base}; choose from {', '.join(COMPUTED_BASES)}"
        elif kind.has("0") and kind.base not in _CEPSTRAL_BASES:
            yield f"the kind {kind} has no cepstrum, so no _0; use _E for the energy"
        if kind.base == "MFCC" and self.cepstra > self.channels:
            yield f"cepstra is {self.cepstra}, but must not exceed channels, {self.channels}"
        if kind.base == "PLP" and self.lpc_order > self.channels + 1:
            yield f"lpc_order is {self.lpc_order}, too many for channels, {self.channels}"
        for low, high in ("low_hz", "high_hz"), ("warp_low_hz", "warp_high_hz"):
            if (getattr(self, low) or 0) >= (getattr(self, high) or math.inf):
                yield f"{low} must be below {high}"

    @property
    def parameter_kind(self) -> ParameterKind:
        return parse_kind(self.kind)

    @property
    def coefficients(self) -> int:
        """The static values of a frame, apart from C0 and the energy."""
        return self.cepstra if self.parameter_kind.base in _CEPSTRAL_BASES else self.channels

    @property
    def dimensions(self) -> int:
        return self.parameter_kind.dimensions(self.coefficients)

    def window_samples(self, rate: float) -> int:
        return _whole_samples(self.window_ms, rate, "window", least=5)

    def step_samples(self, rate: float) -> int:
        return _whole_samples(self.step_ms, rate, "step", least=1)

    def frames_in(self, seconds: float) -> int:
        return max(1, round(1000 * seconds / self.step_ms))

    def window_seconds(self, rate: float) -> float:
        return self.window_samples(rate) / rate

    def step_seconds(self, rate: float) -> float:
        """The true time between frames: at 22,050 Hz a step of 10 ms is 220 samples."""
        return self.step_samples(rate) / rate


def _whole_samples(milliseconds: float, rate: float, what: str, least: int) -> int:
    samples = int(milliseconds * rate / 1000 + 1e-6)  # rounding must not cost an exact fit a sample
    if samples < least:
        raise InputError(
            f"a {what} of {milliseconds:g} ms holds {samples} samples at {rate:g} Hz; lengthen it"
        )
    return samples
