"""HMM speech recognition. Each name is imported when it is first used."""

import importlib

__version__ = "0.4.0"

TYPE_CHECKING = False  # type checkers take this for true; importing `typing` would cost time
if TYPE_CHECKING:
    from asrkit.errors import InputError as InputError
    from asrkit.features.settings import FeatureSettings as FeatureSettings
    from asrkit.formats.htk.dictionary import Pronunciation as Pronunciation
    from asrkit.formats.htk.features import Features as Features
    from asrkit.formats.htk.labels import Label as Label
    from asrkit.formats.model_set import ModelSet as ModelSet
    from asrkit.recognizer.audio import compute_features as compute_features
    from asrkit.recognizer.htk_files import read_dictionary as read_dictionary
    from asrkit.recognizer.htk_files import read_features as read_features
    from asrkit.recognizer.htk_files import read_labels as read_labels
    from asrkit.recognizer.htk_files import read_mlf as read_mlf
    from asrkit.recognizer.htk_files import read_models as read_models
    from asrkit.recognizer.htk_files import write_dictionary as write_dictionary
    from asrkit.recognizer.htk_files import write_features as write_features
    from asrkit.recognizer.htk_files import write_labels as write_labels
    from asrkit.recognizer.htk_files import write_mlf as write_mlf
    from asrkit.recognizer.htk_files import write_models as write_models
    from asrkit.recognizer.htk_models import load_htk_model as load_htk_model
    from asrkit.recognizer.listening import Listener as Listener
    from asrkit.recognizer.model import Model as Model
    from asrkit.recognizer.model import load_model as load_model
    from asrkit.recognizer.results import Alternative as Alternative
    from asrkit.recognizer.results import Phone as Phone
    from asrkit.recognizer.results import Result as Result
    from asrkit.recognizer.results import Word as Word
    from asrkit.recognizer.stream import Stream as Stream

_MODULES = {
    "recognizer.audio": ["compute_features"],
    "recognizer.htk_files": [
        "read_dictionary",
        "read_features",
        "read_labels",
        "read_mlf",
        "read_models",
        "write_dictionary",
        "write_features",
        "write_labels",
        "write_mlf",
        "write_models",
    ],
    "recognizer.htk_models": ["load_htk_model"],
    "recognizer.listening": ["Listener"],
    "recognizer.model": ["Model", "load_model"],
    "recognizer.stream": ["Stream"],
    "recognizer.results": ["Alternative", "Phone", "Result", "Word"],
    "errors": ["InputError"],
    "features.settings": ["FeatureSettings"],
    "formats.htk.dictionary": ["Pronunciation"],
    "formats.htk.features": ["Features"],
    "formats.htk.labels": ["Label"],
    "formats.model_set": ["ModelSet"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'asrkit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"asrkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
