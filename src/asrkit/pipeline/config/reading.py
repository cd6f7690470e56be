"""Reading a config, and saying what is wrong with it."""

import dataclasses
import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import BaseModel, ValidationError

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, read_text
from asrkit.pipeline.config.settings import BASE, OF_THE_WHOLE_RUN, RECIPE_DEFAULTS, Settings

MAX_BYTES = MEGABYTE
MAX_VALUES = 100_000  # with aliases expanded
Config = dict[str, Any]
Keys = tuple[str, ...]
Fault = tuple[Keys, str]

_DISPLACED = {"grammar": ("lm", "lm_text"), "lm": ("grammar",), "lm_text": ("grammar",)}
_VARIANT_NAME = re.compile(r"[^\W_][\w.+-]{0,39}")  # it names a folder and a spreadsheet's cell
_VARIANT_EXAMPLE = "`variants: {long: {models: {word_states: 10}}}`"


class _WordsStayWords(yaml.SafeLoader):
    """`yes`, `no` and `007` stay text. The settings' types say what is a number or a switch."""

    yaml_implicit_resolvers: ClassVar[dict] = {}  # type: ignore[misc]


_WordsStayWords.add_implicit_resolver(
    "tag:yaml.org,2002:null", re.compile("^(?:~|null|)$"), ["~", "n", ""]
)
_WordsStayWords.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("^<<$"), ["<"])


class ConfigFile:
    """A config file's `values`, and the line of each key."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[Keys, int] = {}
        try:
            text = read_text(path, MAX_BYTES)
        except InputError as error:
            raise InputError(error.problems[0].message.partition(", or name")[0], path) from None
        try:
            loader = _WordsStayWords(text)
            root = loader.get_single_node()
            raise_problems(self._note_lines(root, ()))
            self.values: Config = (root and loader.construct_document(root)) or {}
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
            hint = "; indent with spaces, and put text with : # or \\ in single quotes"
            raise InputError(
                f"is not valid YAML: {problem}{hint}", path, mark and mark.line + 1
            ) from None
        if not isinstance(self.values, dict):
            raise InputError("must hold settings, one `name: value` on a line", path)

    def _note_lines(self, node: yaml.Node | None, keys: Keys) -> Iterator[Problem]:
        children: list[tuple[Any, yaml.Node, yaml.Node]] = []
        if isinstance(node, yaml.MappingNode):
            children = [(key.value, key, value) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            children = [(index, item, item) for index, item in enumerate(node.value)]
        for name, key, value in children:
            own, line = (*keys, str(name)), key.start_mark.line + 1
            if own in self.lines:
                yield Problem(f"{'.'.join(own)} is set twice; keep one", self.path, line)
                continue
            self.lines[own] = line
            if len(self.lines) > MAX_VALUES:
                raise InputError(f"holds more than {MAX_VALUES:,} values", self.path)
            yield from self._note_lines(value, own)


def merged(*configs: Mapping[str, Any]) -> Config:
    """Later ones win, key by key."""
    result: Config = {}
    for config in configs:
        for key, value in config.items():
            if isinstance(value, Mapping):
                value = merged(result[key] if isinstance(result.get(key), dict) else {}, value)
            result[key] = value
    return result


def as_written(config: Mapping[str, Any], files: Sequence[ConfigFile]) -> Config:
    """Undo the guesses of Snakemake's YAML reader, for the values that came from these files."""
    guessed = merged(*(yaml.safe_load(read_text(file.path, MAX_BYTES)) or {} for file in files))
    return _restored(config, guessed, merged(*(file.values for file in files)))


def _restored(value: Any, guessed: Any, written: Any) -> Any:
    if value == guessed:
        return written
    if not all(isinstance(each, Mapping) for each in (value, guessed, written)):
        return value
    # Keys are guessed at too: `yes` and `on` both become True.
    misread = value.keys() & (guessed.keys() - written.keys())
    respelt = {key: each for key, each in written.items() if misread and key not in guessed}
    return respelt | {
        key: _restored(each, guessed.get(key), written.get(key))
        for key, each in value.items()
        if key not in misread
    }


def validate(config: Mapping[str, Any], files: Sequence[ConfigFile] = ()) -> Settings:
    config = with_corpus_section(config)
    changes = config.pop("variants", None) or {}
    faults: list[Fault] = []
    settings = _checked(config, faults)
    variants = {}
    if isinstance(changes, Mapping):
        variants = {name: _variant(name, changes[name], config, faults) for name in changes}
    else:
        faults.append((("variants",), f"variants must hold names, as in {_VARIANT_EXAMPLE}"))
    raise_problems(_located(keys, message, files) for keys, message in faults)
    assert settings
    return settings.model_copy(update={"variants": variants})


def with_corpus_section(config: Mapping[str, Any]) -> Config:
    """`corpus: PATH` is short for `corpus: {path: PATH}`."""
    corpus = config.get("corpus")
    return {**config, "corpus": {"path": corpus}} if isinstance(corpus, str) else dict(config)


def overridden(config: Mapping[str, Any], changes: Mapping[str, Any]) -> Config:
    """A grammar or a language model takes the place of either."""
    no_task = {old: None for key, olds in _DISPLACED.items() if changes.get(key) for old in olds}
    return merged(with_corpus_section(config), no_task, with_corpus_section(changes))


def _variant(name: Any, changes: Any, base: Config, faults: list[Fault]) -> Settings | None:
    keys = ("variants", str(name))
    if name == BASE or not (isinstance(name, str) and _VARIANT_NAME.fullmatch(name)):
        rule = "start with a letter or digit, go on with up to 39 of those or of . _ + -"
        faults.append((keys, f"the variant's name {name!r} must {rule}, and not be {BASE}"))
    if not (changes and isinstance(changes, Mapping)):
        faults.append((keys, f"{'.'.join(keys)} must hold settings, as in {_VARIANT_EXAMPLE}"))
        return None
    for key in OF_THE_WHOLE_RUN:
        if key in changes:
            faults.append(((*keys, key), f"{key} holds for all variants; move it to the top level"))
    own: list[Fault] = []
    changes = {key: value for key, value in changes.items() if key not in OF_THE_WHOLE_RUN}
    settings = _checked(overridden(base, changes), own)
    # What the base has wrong is said once.
    faults += [
        ((*keys, *where), f"in the variant {name}, {message}")
        for where, message in own
        if (where, message) not in faults
    ]
    return settings


def _checked(config: Config, faults: list[Fault]) -> Settings | None:
    known = _without_unknown_keys(config, Settings, (), faults)
    defaults = RECIPE_DEFAULTS.get(str(known.get("recipe", "auto")), {})
    return _typed(merged(defaults, known), faults)


def _typed(config: Config, faults: list[Fault]) -> Settings | None:
    try:
        return Settings.model_validate(config)
    except ValidationError as error:
        faults += map(_fault, error.errors())
    except InputError as error:
        # These two sections check themselves, and each message starts with the setting.
        section = "corpus" if str(error).startswith("corpus.") else "features"
        for problem in error.problems:
            name = problem.message.removeprefix("corpus.").partition(" ")[0]
            faults.append(((section, name if name in config[section] else "kind"), problem.message))
        _typed(config | {section: {}}, faults)
    return None


def _fault(error: Mapping[str, Any]) -> Fault:
    keys = tuple(map(str, error["loc"]))
    if keys == ("corpus",) and error["type"] == "missing":
        return keys, "no corpus is named; name a manifest or a folder"
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if error["type"] in ("model_type", "dataclass_type", "dict_type"):
        message = "it should be a section, with an indented `name: value` on each line"
    given = "" if isinstance(error["input"], dict) else f" is {error['input']!r}"
    return keys, f"{'.'.join(keys) or 'the config'}{given}: {message}"


def _without_unknown_keys(values: Any, kind: Any, keys: Keys, faults: list[Fault]) -> Any:
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        fields: dict[str, tuple[Any, Any]] = {
            field.alias or name: (field.annotation, field.default)
            for name, field in kind.model_fields.items()
        }
    elif dataclasses.is_dataclass(kind):
        fields = {field.name: (field.type, field.default) for field in dataclasses.fields(kind)}
    else:
        return values
    if not isinstance(values, Mapping):
        return values
    known = {}
    for key, value in values.items():
        own = (*keys, str(key))
        if key in fields:
            field_kind, default = fields[key]
            if value is not None or default is None:  # an empty setting stands for its default
                known[key] = _without_unknown_keys(value, field_kind, own, faults)
        else:
            nearest = difflib.get_close_matches(str(key).lower(), fields, 1, cutoff=0)[0]
            faults.append((own, f"there is no setting {'.'.join(own)}; the nearest is {nearest}"))
    return known


def _located(keys: Keys, message: str, files: Sequence[ConfigFile]) -> Problem:
    for length in range(len(keys), 0, -1):
        for file in reversed(files):
            if keys[:length] in file.lines:
                return Problem(message, file.path, file.lines[keys[:length]])
    return Problem(message, files[-1].path if files and not keys else None)
