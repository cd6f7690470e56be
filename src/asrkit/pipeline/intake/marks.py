"""The boundaries that the user has marked in the training recordings."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from asrkit.corpus.folders import list_files
from asrkit.corpus.marks import find_marks
from asrkit.corpus.utterances import TRAINING_SPLITS, Segment, Utterance
from asrkit.errors import InputError
from asrkit.formats.output_folder import OutputFolder
from asrkit.pipeline.config.settings import Settings

# By id: the words and the phones, in seconds from the start of the utterance.
TrainingMarks = dict[str, list[list[Segment]]]


def training_marks(
    utterances: Sequence[Utterance], settings: Settings, sources: set[Path | None]
) -> TrainingMarks:
    """Files that `asrkit align` wrote are no marks until someone has edited them.

    `sources` gains the files and folders in which a change would matter.
    """
    folder = Path(settings.marks) if settings.marks else None
    if folder:
        if not folder.is_dir():
            raise InputError("is no folder; give the folder that holds the marked files", folder)
        sources.update([folder, *(path.parent for path in list_files(folder))])
    training = [u for u in utterances if u.split in TRAINING_SPLITS]
    every = find_marks(utterances, folder, settings.corpus.encoding)  # files are named among all
    found = {u.id: every[u.id] for u in training if u.id in every}
    files, outputs = {each.source for each in found.values()}, cache(OutputFolder)
    sources.update(files)
    edited = {path for path in files if not outputs(path.parent).may_replace(path.name)}
    if folder and not edited:
        if files:
            fault = "holds only files that asrkit wrote; correct some of them first"
        else:
            fault = (
                "holds no marks for the training recordings; give TextGrids with the tiers words"
                " or phones, or .wrd and .phn files, named as the recordings are"
            )
        raise InputError(fault, folder)
    return {
        u.id: [_from(u.start or 0.0, tier) for tier in (marks.words, marks.phones)]
        for u in sorted(training, key=lambda u: u.id)
        if (marks := found.get(u.id)) and marks.source in edited
    }


def _from(offset: float, tier: Sequence[Segment]) -> list[Segment]:
    return [Segment(start - offset, end - offset, name) for start, end, name in tier]
