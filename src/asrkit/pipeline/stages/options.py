"""The settings of each stage. Recipes make them, so this module never imports numba."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from asrkit.features.settings import FeatureSettings
from asrkit.scoring.selection import Rule


@dataclass(frozen=True)
class Options:
    """The base of all, and the settings of a stage that has none."""

    def as_dict(self) -> dict[str, Any]:
        """Plain values, sorted by key."""
        return json.loads(json.dumps(asdict(self), sort_keys=True))


@dataclass(frozen=True)
class FeatureOptions(Options):
    features: FeatureSettings
    rate: float
    speed: float
    augmented: bool


@dataclass(frozen=True)
class EncoderOptions(Options):
    source: str  # a name, or a folder
    digest: str  # of a folder's files


@dataclass(frozen=True)
class EncodeOptions(FeatureOptions):
    for_training: bool


@dataclass(frozen=True)
class PrototypeOptions(Options):
    features: FeatureSettings
    rate: float
    cmvn: Literal["none", "utterance"]
    expansion: dict[str, Any]  # what differs from the defaults of `WordExpansion`
    word_states: int
    phone_states: int
    silence_states: int
    states: dict[str, int]
    skips: bool


@dataclass(frozen=True)
class PassOptions(Options):
    """The settings of a pass over the training data."""

    beams: list[float]
    max_skipped: float
    variance_floor: float
    variance_prior_frames: float
    leave_out: int | None  # the fold that is held back
    share: float = field(default=1.0, kw_only=True)  # of the frames, in the shortest utterances


@dataclass(frozen=True)
class LdaOptions(PassOptions):
    splice: int


@dataclass(frozen=True)
class TeachOptions(PassOptions):
    words: list[str]  # those that get models of their own


@dataclass(frozen=True)
class TieOptions(PassOptions):
    contexts: Literal["inside_words", "across_words"]
    questions: list  # each a name and its patterns; if there are none, they are derived
    min_gain: float
    min_frames: float
    max_states: int | None


@dataclass(frozen=True)
class SplitOptions(Options):
    mixtures: int
    frames_per_gaussian: float


@dataclass(frozen=True)
class DurationOptions(Options):
    frames_per_state: float
    fixed: list[str]  # the units whose length the user has set


@dataclass(frozen=True)
class CutOptions(Options):
    held_back: float  # the share of the pieces that become dev data


@dataclass(frozen=True)
class PartOptions(Options):
    stage: str  # whose reading this is a part of
    whole: Options


@dataclass(frozen=True)
class LanguageModelOptions(Options):
    order: int
    leave_out: int | None  # the fold whose text it must not see


@dataclass(frozen=True)
class DecodingOptions(Options):
    beam: float
    insertion_penalty: float | None  # None if it is to be tuned
    lm_weight: float | None


@dataclass(frozen=True)
class TuneOptions(DecodingOptions):
    title: str
    folds: int  # 0 if the corpus has dev rows


@dataclass(frozen=True)
class DecideOptions(Options):
    question: str
    rule: Rule


@dataclass(frozen=True)
class AuditOptions(Options):
    copies: int  # of each recording, at different speeds, that the model was trained on


@dataclass(frozen=True)
class SummaryOptions(Options):
    settings: dict[str, Any]  # the whole config, as it is shown


@dataclass(frozen=True)
class ReportOptions(Options):
    logs: list[str]
    parents: dict[str, str]  # of each hmmN
    templates: str  # their digest


@dataclass(frozen=True)
class CompareOptions(Options):
    variants: list[str]
    owners: dict[str, list[str]]  # for each kind of data, the variant of each input file
