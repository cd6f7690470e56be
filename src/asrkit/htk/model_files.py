"""Loading models by -H, -d and -x, and saving them by -M, -B and -o to where HTK would."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.htk.hmmdefs.parsing import Definitions
from asrkit.formats.htk.hmmdefs.reading import add_file, assemble, read_definitions
from asrkit.formats.htk.hmmdefs.writing import format_definitions, macro_names, write_definitions
from asrkit.formats.htk.lists import read_model_list
from asrkit.formats.model_set import ModelSet, without_unused
from asrkit.htk.arguments import Arguments, warn
from asrkit.htk.unsupported import saves_binary

NEW_MACROS = Path("newMacros")  # HTK's file for what no -H file can take

Key = tuple[str, str]  # a macro's letter and name


class ModelFiles(NamedTuple):
    models: ModelSet
    origins: dict[Key, Path]
    masters: list[Path]  # the -H files, in order
    unlisted: set[str]  # models that the files define and the list does not name
    single: bool = False  # Loaded by `load_one_model`.


def read_nonempty_list(path: Path) -> dict[str, str]:
    if not (names := read_model_list(path)):
        raise InputError("names no model; write one name on each line", path)
    return names


def load_listed_models(arguments: Arguments, model_list: str | Path) -> ModelFiles:
    """The models of a list: from the -H files, or else each from its own file in -d."""
    names = read_nonempty_list(Path(model_list))
    found = read_definitions(arguments["H"])
    folder, extension = arguments.get("d") or Path(), arguments.get("x")
    absent = []
    for name in dict.fromkeys(names.values()):
        if name not in found.hmms:
            path = folder / (f"{name}.{extension}" if extension else name)
            if os.path.isfile(path):  # noqa: PTH113
                _add_own_file(found, path, name)
            else:
                absent.append(name)
    if absent:
        raise InputError(
            f"no model for {', '.join(absent)}: not defined by ~h in a -H file, and no file of that"
            f" name in the folder '{folder}' (-d, -x)",
            model_list,
        )
    return _loaded(arguments, found, names)


def load_one_model(arguments: Arguments, model_file: str) -> ModelFiles:
    """A model named as HInit, HRest and HCompV name it: defined in a -H file, or by its path.

    It is `models.hmms[0]`, and has the name given by -o if the command has that flag.
    """
    found = read_definitions(arguments["H"])
    path = Path(model_file)
    name = next((n for n in (model_file, path.name, path.stem) if n in found.hmms), None)
    if name is None and (path in arguments["H"] or not os.path.exists(path)) and found.hmms:  # noqa: PTH110
        defined = ", ".join(list(found.hmms)[:10])
        raise InputError(f"no model is named {model_file}; the -H files define {defined}")
    if name is None:
        known = set(found.hmms)
        add_file(found, path, path.name)
        added = [each for each in found.hmms if each not in known]
        name = added[0] if len(added) == 1 else path.name
    loaded = _loaded(arguments, found, {name: name})._replace(single=True)
    return _renamed(loaded, Path(arguments["o"]).name) if arguments.get("o") else loaded


def _renamed(loaded: ModelFiles, name: str) -> ModelFiles:
    (hmm,) = loaded.models.hmms
    models = replace(loaded.models, hmms=(hmm._replace(name=name),), names={name: 0})
    origins = loaded.origins | {("h", name): loaded.origins["h", hmm.name]}
    return loaded._replace(models=models, origins=origins)


def _add_own_file(found: Definitions, path: Path, name: str) -> None:
    add_file(found, path, name)
    if name not in found.hmms:
        raise InputError(f'does not define the model {name}; its ~h must read ~h "{name}"', path)


def _loaded(arguments: Arguments, found: Definitions, names: dict[str, str]) -> ModelFiles:
    if found.warnings:
        first, *others = found.warnings
        warn(f"{first}, and so for {len(others)} more models" if others else first)
    origins = {key: source.path for key, (source, _) in found.defined.items()}
    unlisted = found.hmms.keys() - set(names.values())
    return ModelFiles(
        assemble(found, names), origins, list(dict.fromkeys(arguments["H"])), unlisted
    )


def save_model_files(
    arguments: Arguments, loaded: ModelFiles, models: ModelSet, one_file: Path | None = None
) -> None:
    """Write each definition to a file named as the one it came from, or all to `one_file`."""
    models = without_unused(models, keep_macros=True)
    definitions = format_definitions(models, arguments["B"] or saves_binary(arguments.config))
    if one_file:
        homes, files = dict.fromkeys(definitions, one_file), [one_file]
    else:
        homes, files = _homes(arguments, loaded, models, list(definitions)), loaded.masters
    folder = arguments["M"]
    contents: dict[Path, list[bytes]] = {folder / f.name if folder else f: [] for f in files}
    for key, text in definitions.items():
        contents.setdefault(folder / homes[key].name if folder else homes[key], []).append(text)
    overwritten = {path.resolve() for path in contents}
    if lost := sorted(
        n for n in loaded.unlisted if loaded.origins["h", n].resolve() in overwritten
    ):
        warn(f"these models are not listed, so their file no longer holds them: {', '.join(lost)}")
    for path, texts in contents.items():
        write_definitions(path, models, texts)


def _homes(
    arguments: Arguments, loaded: ModelFiles, models: ModelSet, keys: list[Key]
) -> dict[Key, Path]:
    origins, masters = loaded.origins, loaded.masters
    distinct = loaded.single or arguments.config.flag("KEEPDISTINCT")
    with_models = [path for key, path in origins.items() if key[0] == "h" and path in masters]
    spare = (with_models or masters or [NEW_MACROS])[-1]
    homes = {key: origins[key] if origins.get(key) in masters else spare for key in keys}
    if distinct:
        extension = "" if loaded.single or not arguments.get("o") else f".{arguments['o']}"
        orphans = [hmm.name for hmm in models.hmms if origins.get(("h", hmm.name)) not in masters]
        check_file_names(name + extension for name in orphans)
        homes |= {("h", name): Path(name + extension) for name in orphans}
    if loaded.single:
        own = homes["h", models.hmms[0].name]
        homes |= {key: own for key in keys if origins.get(key) not in masters}
    if len(masters) > 1:
        _move_ahead_of_uses(homes, models, masters)
    return homes


def check_file_names(names: Iterable[str], source: Path | None = None) -> None:
    """A model that gets a file of its own must not lead out of its folder."""
    if unfit := [n for n in names if n in ("", "..") or Path(n).name != n or "\0" in n]:
        raise InputError(f"these models cannot name files: {', '.join(unfit)}; rename them", source)


def _move_ahead_of_uses(homes: dict[Key, Path], models: ModelSet, masters: list[Path]) -> None:
    """HTK must meet a macro before its first use, so it goes to the first file that needs it."""
    rank = {path: i for i, path in enumerate(masters)}
    macros = macro_names(models)

    def earliest(letter: str, parts: np.ndarray, users: np.ndarray, size: int) -> np.ndarray:
        ranks = np.full(size, len(masters))
        np.minimum.at(ranks, parts, users)
        for (kind, index), name in macros.items():
            if kind == letter:
                ranks[index] = min(ranks[index], rank.get(homes[kind, name], len(masters)))
                if ranks[index] < len(masters):
                    homes[kind, name] = masters[ranks[index]]
        return ranks

    hmms = np.array([rank.get(homes["h", hmm.name], len(masters)) for hmm in models.hmms])
    earliest("t", np.array([hmm.transitions for hmm in models.hmms]), hmms, len(models.transitions))
    users = np.repeat(hmms, [len(hmm.states) for hmm in models.hmms])
    used = np.array([state for hmm in models.hmms for state in hmm.states])
    components = earliest("s", used, users, models.state_count)[models.component_state]
    gaussians = earliest("m", models.component_gaussian, components, len(models.gaussian_mean))
    earliest("u", models.gaussian_mean, gaussians, len(models.means))
    earliest("v", models.gaussian_variance, gaussians, len(models.variances))
