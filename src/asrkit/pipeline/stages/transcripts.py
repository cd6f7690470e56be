"""The training transcripts, as `labels` and `realign` write them."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from asrkit.corpus.roles import PAUSE, SILENCE, is_silence
from asrkit.formats.files import file_digest, read_json, write_json
from asrkit.formats.htk.labels import Label, format_labels
from asrkit.formats.htk.mlf import write_formatted_mlf
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.training_text import Transcripts


def read_transcripts(path: Path) -> Transcripts:
    return _parsed(path, file_digest(path))


@lru_cache(maxsize=1)  # pass after pass reads the same
def _parsed(path: Path, digest: str) -> Transcripts:
    return Transcripts(read_json(path), digest)


def write_transcripts(call: Call, columns: dict[str, Any]) -> Transcripts:
    """The MLFs are for people and for HTK. Their units are those of first pronunciations."""
    write_json(call.outputs["transcripts"], columns, compact=True)
    transcripts = Transcripts(columns)
    words, units = [], []
    for word, (first, *_) in transcripts.lexicon.items():
        words.append(format_labels([Label(transcripts.variant_of.get(word, word))]))
        units.append(format_labels(map(Label, first.units + (PAUSE,) * (not is_silence(first)))))
    for name, lines, edge in ("words", words, ""), ("units", units, f"{SILENCE}\n"):
        entries = ((f"*/{key}.lab", edge + text + edge) for key, text in transcripts.texts(lines))
        write_formatted_mlf(call.outputs[name], entries)
    return transcripts
