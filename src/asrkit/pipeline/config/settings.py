"""The one definition of the config. `config/config.yaml` explains each setting."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from asrkit.corpus.settings import CorpusSettings
from asrkit.features.settings import FeatureSettings

Recipe = Literal["auto", "connected", "isolated", "triphone"]
Count = Annotated[int, Field(ge=1, le=1024)]
States = Annotated[int, Field(ge=1, le=100)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
BASE = "base"  # in an experiment, the variant that changes nothing
OF_THE_WHOLE_RUN = ("results", "scatter", "folds", "variants")  # these change no system
_LM_ORDERS = {"bigram": 2, "trigram": 3}

# What a setting is when the config leaves it out, where that depends on the recipe.
RECIPE_DEFAULTS: dict[str, dict[str, dict[str, Any]]] = {
    "connected": {},
    "isolated": {
        "features": {"kind": "MFCC_0_D_A"},
        "models": {"word_states": 4, "silence_states": 4, "skips": True},
        "training": {"passes": 3, "mixtures": []},
    },
    "triphone": {"features": {"kind": "MFCC_0_D_A_Z"}},
    "auto": {
        "features": {"kind": "MFCC_0_D_A", "normalize_c0": True, "remove_offset": True},
        "training": {"passes": 4, "mixtures": [8, 16, 32], "passes_after_split": [2]},
    },
}


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Models(Section):
    word_states: States = 6
    phone_states: States = 3
    silence_states: Annotated[int, Field(ge=3, le=100)] = 3
    states: dict[str, States] = {}
    skips: bool = False


class Training(Section):
    passes: Count = 5
    mixtures: list[Count] = [2, 4, 8, 16, 32, 64]
    passes_after_split: Annotated[list[Count], Field(min_length=1)] = [2, 4]
    search: bool = True
    frames_per_gaussian: Annotated[float, Field(ge=0)] = 40.0
    variance_floor: Annotated[float, Field(gt=0, le=1)] = 0.01
    variance_prior_frames: Annotated[float, Field(ge=0)] = 20.0
    beams: Annotated[list[Positive], Field(min_length=1)] = [250.0, 1500.0]
    max_skipped: Share = 0.1

    @model_validator(mode="after")
    def _mixtures_grow(self) -> "Training":
        if sorted(set(self.mixtures)) != self.mixtures:
            raise ValueError("each of the mixtures must be larger than the one before")
        return self


class Tying(Section):
    questions: str | None = None
    min_gain: Annotated[float, Field(ge=0)] = 350.0
    min_frames: Annotated[float, Field(ge=0)] = 100.0
    max_states: Annotated[int, Field(ge=1)] | None = None


class Decoding(Section):
    beam: Positive = 130.0
    insertion_penalty: Annotated[float, Field(ge=-10_000, le=10_000)] | None = None
    lm_weight: Annotated[float, Field(ge=0, le=1000)] | None = None


class Auto(Section):
    goal: Literal["best", "recognition", "alignment"] = "best"
    units: Literal["best", "words", "phones", "letters"] = "best"
    speeds: list[Annotated[float, Field(ge=0.5, le=2)]] = [0.9, 1.1]
    frames_per_state: Annotated[float, Field(ge=1)] = 3.0
    splice: Annotated[int, Field(ge=0, le=15)] = 4
    adapt: bool = True
    combine: bool = True


class Settings(Section):
    model_config = ConfigDict(serialize_by_alias=True)

    corpus: CorpusSettings
    from_model: Annotated[str | None, Field(alias="from")] = None
    lexicon: str | None = None
    extra_lexicon: str | None = None
    grammar: str | None = None
    lm: str | None = None
    lm_text: str | None = None
    marks: str | None = None
    encoder: str | None = None
    recipe: Recipe = "auto"
    results: str = "results"
    held_back: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    sample_rate: Annotated[float, Field(ge=1000, le=400_000)] | None = None
    features: FeatureSettings = FeatureSettings()
    models: Models = Models()
    training: Training = Training()
    tying: Tying = Tying()
    decoding: Decoding = Decoding()
    auto: Auto = Auto()
    shards: Count = 4
    scatter: bool | None = None
    folds: Annotated[int, Field(ge=2, le=100)] | None = None
    variants: dict[str, "Settings"] = {}  # each whole: the config with the variant's changes

    @property
    def lm_order(self) -> int | None:
        """The order of the n-gram that is to be estimated, if one is."""
        return _LM_ORDERS.get(self.lm or ("trigram" if self.lm_text else ""))

    @property
    def lm_file(self) -> str | None:
        return None if self.lm_order else self.lm

    @model_validator(mode="after")
    def _one_task(self) -> "Settings":
        if self.grammar and (self.lm or self.lm_text):
            raise ValueError("give a grammar or a language model (lm, lm_text), not both")
        if self.lm_file and self.lm_text:
            raise ValueError("lm_text cannot be added to an ARPA file; leave out one of the two")
        return self

    @model_validator(mode="after")
    def _model_decides(self) -> "Settings":
        usual = {"recipe": "auto", "encoder": None, "marks": None, "sample_rate": None}
        own = [name for name, value in usual.items() if getattr(self, name) != value]
        if self.features != FeatureSettings(**RECIPE_DEFAULTS[self.recipe].get("features", {})):
            own.append("features")
        if self.from_model and own:
            raise ValueError(f"the model in `from` keeps its design; leave out {', '.join(own)}")
        return self

    @model_validator(mode="after")
    def _marks_fit(self) -> "Settings":
        if self.marks and self.recipe != "auto":
            raise ValueError("only the recipe auto learns from marks; leave out one of the two")
        return self

    @model_validator(mode="after")
    def _encoder_fits(self) -> "Settings":
        if self.encoder and self.recipe != "auto":
            raise ValueError("an encoder needs the recipe auto; leave out one of the two")
        if self.encoder and not self.features.window_ms >= self.features.step_ms == 10:
            raise ValueError("an encoder needs frames 10 ms apart; leave out step_ms and window_ms")
        return self
