"""HLEd: edit transcriptions by a script."""

from collections.abc import Sequence
from pathlib import Path

from asrkit.errors import raise_problems
from asrkit.formats.htk.dictionary import read_dictionary
from asrkit.formats.htk.labels import Label, format_labels
from asrkit.formats.htk.lists import write_model_list
from asrkit.htk.arguments import (
    FORMAT_FLAGS,
    LABEL_FLAGS,
    Arguments,
    Flag,
    command,
    path_name,
    pick,
)
from asrkit.htk.transcriptions import Transcriptions, write_transcriptions
from asrkit.lexicon.label_edits import LabelEditor, read_label_edits, renamed
from asrkit.lexicon.symbol_edits import without_context


@command(
    "HLEd",
    "edCmdFile labFiles...",
    Flag("b", "Leave out the times"),
    Flag("d", "Dictionary for EX", Path),
    Flag("g", "Shortest gap that FG fills, in 100 ns", float, default=50000.0),
    Flag("i", "Write one master label file", Path),
    Flag("l", "Folder of the output label files", path_name),
    Flag("m", "Strip contexts on loading"),
    Flag("n", "Write a list of the output labels", Path),
    Flag("X", "Extension of the output label files", str, default="lab"),
    *pick(LABEL_FLAGS, "I"),
    *pick(FORMAT_FLAGS, "GP"),
    lacks={"Q": "the summary of script commands"},
)
def main(arguments: Arguments) -> None:
    script, *files = arguments.positional
    lexicon = read_dictionary(arguments["d"]) if "d" in arguments else None
    editor = LabelEditor(read_label_edits(Path(script)), lexicon, arguments["g"])
    edited = []
    for name, labels in Transcriptions(arguments).expand(files):
        if arguments["m"]:
            labels = renamed(labels, [without_context(label.name) for label in labels])
        edited.append((name, _for_output(editor.edit(labels), keep_times=not arguments["b"])))
    raise_problems(editor.problems(arguments["d"]))
    texts = [(name, format_labels(labels)) for name, labels in edited]
    write_transcriptions(texts, arguments["i"], arguments["l"], arguments["X"])
    if "n" in arguments:
        write_model_list(arguments["n"], {x.name: x.name for _, labels in edited for x in labels})


def _for_output(labels: list[Label], keep_times: bool) -> Sequence[Label]:
    """As in HTK, every label has a score or none has."""
    if not keep_times:
        labels = [label._replace(start=None, end=None) for label in labels]
    if all(label.score is None for label in labels):
        return labels
    scored = any(label.score for label in labels)
    return [label._replace(score=(label.score or 0.0) if scored else None) for label in labels]
