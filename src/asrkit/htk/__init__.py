"""HTK's commands: arguments in, library calls out."""

import importlib

# Each is the function `main(arguments)` in the module of its name in lower case.
# That of HSLab is in `cli`, since it starts the labeller.
COMMANDS = (
    "HBuild", "HCompV", "HCopy", "HDMan", "HERest", "HHEd", "HInit", "HLEd", "HList", "HLStats",
    "HParse", "HRest", "HResults", "HSGen", "HSLab", "HVite", "MakeProtoHMMSet",
)  # fmt: skip


def run(name: str, arguments: list[str]) -> None:
    package = "cli" if name == "HSLab" else "htk.commands"
    importlib.import_module(f"asrkit.{package}.{name.lower()}").main(arguments)
