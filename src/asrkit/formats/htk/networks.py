"""Reading a word network from a grammar or from a lattice file, whichever it is."""

import re
from pathlib import Path

from asrkit.formats.files import read_htk_text
from asrkit.formats.htk.grammar import read_grammar
from asrkit.formats.htk.slf import SLF_LIMIT, parse_slf
from asrkit.formats.word_network import WordNetwork

# A grammar starts with $, a bracket or /*; a lattice with a field, perhaps after # comments.
_LATTICE = re.compile(r"(?:\s|#.*+)*+[A-Za-z]++=")


def read_network(path: Path) -> WordNetwork:
    text = read_htk_text(path, SLF_LIMIT)
    return parse_slf(text, path) if _LATTICE.match(text) else read_grammar(path)
