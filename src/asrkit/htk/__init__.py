"""HTK's commands: arguments in, library calls out."""

import importlib

# Each is the function `main(arguments)` in the module of its name in lower case.
COMMANDS = (
    "HBuild", "HCompV", "HCopy", "HDMan", "HERest", "HHEd", "HInit", "HLEd", "HList", "HLStats",
    "HParse", "HRest", "HResults", "HSGen", "HVite", "MakeProtoHMMSet",
)  # fmt: skip


def run(name: str, arguments: list[str]) -> None:
    importlib.import_module(f"asrkit.htk.commands.{name.lower()}").main(arguments)
