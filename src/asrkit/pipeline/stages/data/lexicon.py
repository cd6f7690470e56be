"""The user's whole lexicon as the final model holds it, so that other words can be recognised."""

from asrkit.formats.files import write_bytes
from asrkit.pipeline.stages.call import Call


def run(call: Call) -> str:
    """The import has read it, and put it in that form."""
    write_bytes(call.outputs["lexicon"], content := call.input("given").read_bytes())
    return f"{len(content.splitlines()):,} pronunciations"
