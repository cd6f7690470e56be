"""HHEd: edit a model set by a script."""

from dataclasses import replace
from pathlib import Path

from asrkit.formats.htk.model_edits import read_edits
from asrkit.htk.arguments import MODEL_FLAGS, Arguments, Flag, command
from asrkit.htk.model_editor import Editor
from asrkit.htk.model_files import load_listed_models, save_model_files


@command(
    "HHEd",
    "editFile hmmList",
    Flag("w", "Save all models and macros in this one file", Path),
    Flag("z", "Forget the logical names in the list"),
    *MODEL_FLAGS,
    lacks={"Q": "the summary of commands"},
)
def main(arguments: Arguments) -> None:
    script, model_list = map(Path, arguments.positional)
    edits = read_edits(script)
    loaded = load_listed_models(arguments, model_list)
    models = loaded.models
    if arguments["z"]:
        models = replace(models, names={hmm.name: i for i, hmm in enumerate(models.hmms)})
    editor = Editor(models, arguments.config, arguments.trace)
    for edit in edits:
        editor.apply(edit, script)
    save_model_files(arguments, loaded, editor.models, arguments["w"])
