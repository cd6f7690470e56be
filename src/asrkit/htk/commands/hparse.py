"""HParse: compile a grammar into a word network."""

from pathlib import Path

from asrkit.formats.htk.grammar import read_grammar
from asrkit.formats.htk.slf import write_slf
from asrkit.htk.arguments import Arguments, Flag, command
from asrkit.lm.branching import with_even_odds


@command(
    "HParse",
    "syntaxFile latFile",
    Flag("l", "Give all the followers of a word the same probability"),
    lacks={"b": "binary lattices", "c": "HTK 1.5's grammars", "d": "HTK 1.5's dictionaries"},
)
def main(arguments: Arguments) -> None:
    grammar, lattice = map(Path, arguments.positional)
    network = read_grammar(grammar, htk_order=True)
    write_slf(lattice, with_even_odds(network) if arguments["l"] else network)
