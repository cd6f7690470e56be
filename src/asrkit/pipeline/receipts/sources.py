"""Digests of source code, since Snakemake does not notice that an imported module changed."""

import ast
import hashlib
import re
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import asrkit

_PACKAGE = Path(asrkit.__file__).parent
# Parsing these statements alone is twenty times as fast as parsing the files.
_IMPORT = re.compile(
    rb"^[ \t]*((?:from (?:asrkit|\.)|import .*asrkit)(?:[^(\n\\]|\\\n)*(?:\((?:#.*|[^)])*\))?)",
    re.MULTILINE,
)


@cache
def code_digest(*modules: str) -> str:
    """A digest of these modules, of all of asrkit that they import, and of its version."""
    reached: set[str] = set()
    waiting = list(modules)
    while waiting:
        # The package itself holds only the version, and names for type checkers.
        if (module := waiting.pop()) not in reached and module.startswith("asrkit."):
            reached.add(module)
            waiting += [module.rpartition(".")[0], *_read(module)[1]]
    digest = hashlib.sha256(asrkit.__version__.encode())
    for module in sorted(reached):
        digest.update(_read(module)[0])
    return digest.hexdigest()[:16]


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A module's source, and the names that it imports. A name that is no module has neither."""
    path = _PACKAGE.joinpath(*module.split(".")[1:])
    package = module if path.is_dir() else module.rpartition(".")[0]
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    source = path.read_bytes() if path.is_file() else b""
    try:
        tree = ast.parse(b"\n".join(_IMPORT.findall(source)))
    except SyntaxError:  # a line of a docstring looked like an import
        tree = ast.parse(source)
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            is_package = _PACKAGE.joinpath(*parent.split(".")[1:]).is_dir()
            imported += [parent, *(f"{parent}.{alias.name}" for alias in node.names if is_package)]
    return source, imported
