"""The training transcripts, in words and in units."""

from asrkit.formats.files import read_json
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.transcripts import write_transcripts


def run(call: Call) -> str:
    transcripts = write_transcripts(call, read_json(call.input("training")))
    return f"{len(transcripts.rows):,} transcripts over {len(transcripts.lexicon):,} words"
