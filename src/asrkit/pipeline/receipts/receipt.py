"""What each job leaves in the results: digests of its settings, code, inputs and outputs.

Snakemake goes by dates, and by notes in the working folder. It takes a damaged file for a whole
one, and a copied folder for a changed one. Receipts go by content, and travel with the results.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from asrkit.errors import InputError
from asrkit.formats.files import file_digest, file_stamp, read_json, write_json
from asrkit.formats.folders import STATE_FOLDER
from asrkit.pipeline.jobs import Key

RECEIPTS = f"{STATE_FOLDER}/receipts"
Digests = dict[str, list[list[str]]]  # for each named input, the path and digest of each file


class Receipt(NamedTuple):
    terms: str  # a digest of the settings and the code
    inputs: Digests
    files: dict[str, tuple[int, str]]  # the stamp and digest of each that it wrote


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def receipt_path(key: Key) -> str:
    return f"{RECEIPTS}/{key[0]}@{key[1].replace('/', '@')}.json"


class Receipts:
    def __init__(self, results: Path) -> None:
        self._results = results

    def started(self) -> set[Key]:
        """The jobs that were ever started here. Their files are asrkit's own."""
        names = (path.stem.partition("@") for path in (self._results / RECEIPTS).glob("*@*.json"))
        return {(stage, folder.replace("@", "/")) for stage, _, folder in names}

    def read(self, key: Key) -> Receipt:
        """The receipt of a job, which is empty if the job is unfinished or the receipt damaged."""
        try:
            saved = read_json(self._results / receipt_path(key))
            files = {name: (stamp, digest) for name, (stamp, digest) in saved["files"].items()}
            inputs = {
                name: [[str(path), digest] for path, digest in pairs]
                for name, pairs in saved.get("inputs", {}).items()
            }
            return Receipt(saved.get("terms"), inputs, files)
        except (InputError, KeyError, TypeError, ValueError, AttributeError):
            return Receipt("", {}, {})

    def claim(self, key: Key) -> None:
        """Marks a job as unfinished, and its files as asrkit's own, before it writes any."""
        write_json(self._results / receipt_path(key), {})

    def write(self, key: Key, terms: str, inputs: Digests, names: Iterable[str]) -> None:
        paths = {name: self._results / name for name in names}
        files = {name: (file_stamp(path), file_digest(path)) for name, path in paths.items()}
        self._save(key, Receipt(terms, inputs, files))

    def changed(self, key: Key, receipt: Receipt, restamp: bool = False) -> list[str]:
        """The files of a receipt that are missing or differ.

        Only those that were touched are read, and `restamp` spares the next run that reading.
        """
        changed, same = [], {}
        for name, (stamp, digest) in receipt.files.items():
            path = self._results / name
            if path.is_file() and (
                (new := file_stamp(path)) == stamp or file_digest(path) == digest
            ):
                same[name] = new, digest
            else:
                changed.append(name)
        if restamp and not changed and same != receipt.files:
            self._save(key, receipt._replace(files=same))
        return changed

    def _save(self, key: Key, receipt: Receipt) -> None:
        write_json(self._results / receipt_path(key), receipt._asdict(), compact=True)
