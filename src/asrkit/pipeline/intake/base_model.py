"""The intake of a run that starts from a finished model, whose parts join the snapshot.

copies/old-ROLE.npz, -ROLE.json    each acoustic model, and each member's weights
copies/old-NAME                    the task, encoder, boundary model and calibration
copies/task.json, copies/task.npz  the new task: what to make it from, or else the network itself
"""

import json
from collections.abc import Collection
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from asrkit.corpus.loading import load_corpus
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.utterances import Corpus, name_some
from asrkit.corpus.word_folders import word_folders
from asrkit.errors import InputError, raise_problems
from asrkit.formats.arrays import MAX_BYTES
from asrkit.formats.files import read_bytes
from asrkit.lexicon.files import format_lexicon
from asrkit.parallel import available_cores
from asrkit.pipeline.intake.checks import Checked, check_corpus
from asrkit.pipeline.intake.new_words import NewWords
from asrkit.pipeline.intake.reading import Intake, Reader, read_corpus
from asrkit.pipeline.intake.snapshot import Snapshot, take_snapshot
from asrkit.pipeline.intake.wording import Sources
from asrkit.pipeline.receipts.results_folder import ResultsFolder
from asrkit.pipeline.recipes.experiments import Trial
from asrkit.progress import Progress
from asrkit.recognizer.decoding_network import save_decoding_network
from asrkit.recognizer.model_folder import load_model
from asrkit.recognizer.recognizer import Recognizer
from asrkit.recognizer.verification import calibration_of

_FILES = {
    "main.npz": "independent.npz",
    "main_adapted.npz": "adapted.npz",
    "secondary.npz": "partner-independent.npz",
    "secondary_adapted.npz": "partner-adapted.npz",
    **{name: name for name in ("aligner.npz", "encoder.npz", "boundaries.npz", "task.npz")},
}


def adaptation_snapshot(
    trial: Trial, reader: Reader, results: Path
) -> tuple[Snapshot, dict[str, bytes]]:
    """As `take_snapshot` gives for a corpus that is trained on from the start."""
    settings = trial.settings
    folder = Path(settings.from_model or "")
    _refuse_overlap(folder, results)
    recognizer = load_model(folder)
    corpus = read_corpus(settings, trial.fold, reader, results)
    if not corpus.utterances:
        corpus = _one_word_folder(settings.corpus) or corpus
    named = settings.lexicon, settings.extra_lexicon, settings.grammar, settings.lm_file
    ResultsFolder(results).refuse_as_inputs(
        filter(None, [*named, settings.lm_text, *reader.sources])
    )
    words = NewWords(recognizer, folder, corpus, settings)
    front_end = recognizer.acoustic_model.front_end
    checked = check_corpus(
        corpus._replace(utterances=words.utterances),
        words.lexicon,
        sources=Sources(lm_words=words.task.keys()),
        sample_rate=front_end.rate,
        cache=reader.recordings,
        threads=available_cores(),
        progress=Progress("reading audio"),
    )
    _refuse_low_rates(checked, front_end.rate)
    reader.warn([*words.warnings, *checked.warnings])
    raise_problems([*checked.problems, *words.problems])

    kept = {u.id for u in checked.utterances}
    written = {u.id: u.words for u in corpus.utterances if u.id in kept}
    intake = Intake(
        [u for u in words.utterances if u.id in kept],
        checked.recordings,
        checked.wording._replace(lexicon=words.lexicon, lm_text=words.lm_text, written=written),
        lexicon_path=None,
        grammar=None,
        lm_words=(),
        questions=(),
        rate=front_end.rate,
        copies=_parts(recognizer, folder, words.own) | _task_files(words),
        encoder=[recognizer.encoder.name] if recognizer.encoder else [],
        marks={},
        has_word_folders=False,
    )
    auto = settings.auto.model_copy(update={"goal": "recognition"})
    snapshot, contents = take_snapshot(
        intake, settings.model_copy(update={"shards": 1, "auto": auto})
    )
    base = {
        "features": asdict(front_end.settings),
        "beam": recognizer.beam,
        "own_models": sorted(words.own),
        "keeps_weights": words.keeps_weights,
    }
    return replace(snapshot, base=base), contents


def _refuse_overlap(model: Path, results: Path) -> None:
    own, other = model.resolve(), results.resolve()
    remedy = "name another folder for the new model with --results"
    if own.is_relative_to(other) or own == (results / "final").resolve():
        raise InputError(f"lies in the results folder, which this run rewrites; {remedy}", model)
    if other.is_relative_to(own):
        raise InputError(f"holds the results folder, but must stay as it is; {remedy}", model)


def _one_word_folder(settings: CorpusSettings) -> Corpus | None:
    """No model is trained on one word, but one word may well be taught."""
    root = Path(settings.path or "").expanduser().absolute()
    if not (settings.path and root.is_dir()):
        return None
    takes = load_corpus(settings, need_text=False)
    return word_folders(root, takes, settings.speaker_folders, least_words=1)


def _refuse_low_rates(checked: Checked, rate: float) -> None:
    if low := [path for path, each in checked.recordings.items() if each.rate < rate]:
        raise InputError(
            f"the model was trained at {rate:g} Hz, and these files are sampled below that:"
            f" {name_some(low)}; record them at {rate:g} Hz or more"
        )


def _parts(recognizer: Recognizer, folder: Path, taught: Collection[str]) -> dict[str, bytes]:
    parts = {
        name: read_bytes(folder / stored, MAX_BYTES)
        for name, stored in _FILES.items()
        if (folder / stored).is_file()
    }
    for role, member in zip(("main", "secondary"), recognizer.members, strict=False):
        parts[f"{role}.json"] = _as_json({"weights": asdict(member.weights)})
    if recognizer.calibration or taught:
        old = calibration_of(recognizer)
        new = replace(old, taught=tuple(sorted({*old.taught, *taught})))
        parts["calibration.json"] = _as_json(asdict(new))
    return {f"old-{name}": content for name, content in parts.items()}


def _task_files(words: NewWords) -> dict[str, bytes]:
    files = dict(words.sources)
    if words.whole_lexicon:
        files["lexicon"] = format_lexicon(words.whole_lexicon)
    if words.kind:
        return files | {"task.json": _as_json({"kind": words.kind, "lexicon": words.task})}
    with TemporaryDirectory() as folder:
        save_decoding_network(path := Path(folder, "task.npz"), words.kept_network)
        return files | {"task.npz": path.read_bytes()}


def _as_json(value: Any) -> bytes:
    return json.dumps(value).encode() + b"\n"
