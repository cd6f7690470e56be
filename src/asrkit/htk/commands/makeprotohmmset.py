"""MakeProtoHMMSet: a prototype file for each name in a list."""

from pathlib import Path

from asrkit.acoustic.prototypes import left_to_right, prototype_set
from asrkit.formats.htk.hmmdefs.writing import write_models
from asrkit.formats.htk.prototype_config import read_prototype_config
from asrkit.htk.arguments import Arguments, command
from asrkit.htk.model_files import check_file_names, read_nonempty_list


@command("MakeProtoHMMSet", "protoConfigFile")
def main(arguments: Arguments) -> None:
    config = read_prototype_config(Path(arguments.positional[0]))
    names = list(dict.fromkeys(read_nonempty_list(config.model_list).values()))
    check_file_names(names, config.model_list)
    for name in names:
        topology = {name: left_to_right(config.states)}
        prototype = prototype_set(config.kind, config.dimensions, topology, config.components)
        write_models(config.folder / name, prototype)
        print(f"Writing HMMDef to {config.folder / name}")
