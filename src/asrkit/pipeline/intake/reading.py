"""Reading and checking everything that a run is given, before any of it is used."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from asrkit.acoustic.encoder.sources import pinned_encoder
from asrkit.corpus.loading import attach_segments, load_corpus
from asrkit.corpus.recordings import Recording, RecordingCache
from asrkit.corpus.roles import SILENCE, is_silence
from asrkit.corpus.utterances import TRAINING_SPLITS, Corpus, Utterance
from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.formats.files import file_stamp
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.word_network import WordNetwork
from asrkit.lexicon.files import read_lexicon
from asrkit.lexicon.lookup import known_pronunciations
from asrkit.parallel import available_cores
from asrkit.pipeline.config.settings import BASE, Settings
from asrkit.pipeline.intake.checks import check_corpus
from asrkit.pipeline.intake.splits import fold_splits
from asrkit.pipeline.receipts.results_folder import ResultsFolder
from asrkit.pipeline.recipes.experiments import Trial
from asrkit.progress import Progress

Value = TypeVar("Value")
MOST_WARNINGS = 30


@dataclass(frozen=True)
class Intake:
    utterances: list[Utterance]
    recordings: dict[str, Recording]
    lexicon: Lexicon | None
    lexicon_path: Path | None
    grammar: WordNetwork | None
    lm_words: tuple[str, ...]  # of an ARPA file
    questions: Sequence[tuple[str, tuple[str, ...]]]
    rate: float
    copies: dict[str, bytes]  # of the lexicon, the grammar and the LM, as they were checked
    encoder: list[str]  # its name or folder, and a digest of a folder; or nothing

    @cached_property
    def training(self) -> list[Utterance]:
        return [u for u in self.utterances if u.split in TRAINING_SPLITS]

    def pronunciations(self, words: set[str]) -> Lexicon:
        return known_pronunciations(self.lexicon, words, (u.words for u in self.training))

    def seconds(self, utterance: Utterance) -> float:
        return utterance.seconds(self.recordings[utterance.audio].seconds)


class Reader:
    """What the trials of one run read alike is read once, and warned of once."""

    def __init__(self, recordings: Path) -> None:
        self.recordings = RecordingCache(recordings)
        self.corpus = cache(load_corpus)
        self.sources: set[Path | None] = set()  # of the transcripts
        self._warned: set[Problem] = set()

    def warn(self, warnings: Sequence[Problem]) -> None:
        new = [warning for warning in warnings if warning not in self._warned]
        self._warned.update(new)
        for warning in new[:MOST_WARNINGS]:
            print(f"warning: {warning}", file=sys.stderr)
        if more := len(new[MOST_WARNINGS:]):
            print(f"warning: and {more:,} more, which `asrkit check` lists", file=sys.stderr)


def take_in(trial: Trial, reader: Reader, results: Path) -> Intake:
    """Raises every problem at once. Warnings go to standard error."""
    try:
        return _take_in(trial.settings, trial.fold, reader, results)
    except InputError as error:
        where = [f"the variant {trial.variant}"] if trial.variant != BASE else []
        where += [f"fold {trial.fold[1] + 1}"] if trial.fold else []
        prefix = f"in {', '.join(where)}, " if where else ""
        error.problems = [p._replace(message=prefix + p.message) for p in error.problems]
        raise


def _take_in(
    settings: Settings, fold: tuple[int, int] | None, reader: Reader, results: Path
) -> Intake:
    problems: list[Problem] = []
    copies: dict[str, bytes] = {}

    def attempt(name: str, read: Callable[[Path], Value], path: str | Path | None) -> Value | None:
        if path:
            with noting(problems):
                value, copies[name] = _read_and_copy(read, Path(path))
                return value
        return None

    corpus = reader.corpus(settings.corpus)
    reader.sources.update(u.source for u in corpus.utterances)
    _refuse_results_in_corpus(corpus, results)
    if fold:
        corpus = corpus._replace(utterances=fold_splits(corpus.utterances, *fold))
    if settings.recipe == "isolated":
        corpus = corpus._replace(utterances=attach_segments(corpus.utterances))
    lexicon_path = Path(settings.lexicon) if settings.lexicon else corpus.lexicon
    lm = None if settings.lm == "bigram" else settings.lm
    named = lexicon_path, settings.grammar, lm, settings.tying.questions
    ResultsFolder(results).refuse_as_inputs(filter(None, [*named, *reader.sources]))
    lexicon = attempt("lexicon", read_lexicon, lexicon_path)
    lexicon_is_sound = not problems
    grammar = attempt("grammar", _read_grammar, settings.grammar)
    lm_words = attempt("lm", _read_lm_words, lm)
    questions = attempt("questions", _read_questions, settings.tying.questions)
    encoder: list[str] = []
    if settings.encoder:
        with noting(problems):
            encoder = pinned_encoder(settings.encoder)
    checked = check_corpus(
        corpus,
        lexicon,
        network=grammar if lexicon_is_sound else None,
        sample_rate=settings.sample_rate,
        cache=reader.recordings,
        threads=available_cores(),
        progress=Progress("reading audio"),
    )
    intake = Intake(
        checked.utterances,
        checked.recordings,
        lexicon,
        lexicon_path,
        grammar,
        lm_words or (),
        questions or (),
        checked.rate,
        {name: content for name, content in copies.items() if name != "questions"},
        encoder,
    )
    if not fold:
        reader.warn(checked.warnings)
    problems += checked.problems
    if intake.training and lexicon_is_sound:
        problems += _recipe_problems(intake, settings)
    raise_problems(problems)
    return intake


def _read_and_copy(read: Callable[[Path], Value], path: Path) -> tuple[Value, bytes]:
    """What a file holds, and the very bytes that this was read from."""
    stamp = file_stamp(path) if os.path.isfile(path) else None  # noqa: PTH113
    value, content = read(path), path.read_bytes()
    if stamp != file_stamp(path):
        raise InputError("changed while it was read, or is a pipe; save it and run again", path)
    return value, content


def _refuse_results_in_corpus(corpus: Corpus, results: Path) -> None:
    """A search for audio passes over results, or it would take their files for transcripts."""
    if corpus.was_searched:
        inside = results.resolve()
        for folder in {u.audio.rpartition(os.sep)[0] for u in corpus.utterances}:
            if Path(folder).resolve().is_relative_to(inside):
                remedy = "choose another results folder, such as a new one inside it"
                raise InputError(f"holds recordings of the corpus; {remedy}", results)


def _read_grammar(path: Path) -> WordNetwork:
    from asrkit.formats.htk.networks import read_network

    return read_network(path)


def _read_lm_words(path: Path) -> tuple[str, ...]:
    from asrkit.formats.arpa import read_arpa

    return read_arpa(path).vocabulary


def _read_questions(path: Path) -> Sequence[tuple[str, tuple[str, ...]]]:
    from asrkit.formats.htk.model_edits import read_questions

    if not (questions := read_questions(path)):
        raise InputError("holds no QS lines; add questions, or leave tying.questions out", path)
    return questions


def _recipe_problems(intake: Intake, settings: Settings) -> list[Problem]:
    lexicon = intake.pronunciations({word for u in intake.training for word in u.words})
    spoken = {word for word, entries in lexicon.items() if not is_silence(entries[0])}
    units = {unit for entries in lexicon.values() for each in entries for unit in each.units}
    problems = [
        Problem(f"models.states names {unit}, which is no unit of the training transcripts")
        for unit in settings.models.states
        if unit not in units | {SILENCE}
    ]
    if intake.lm_words and not spoken.intersection(intake.lm_words):
        message = "has none of the training words; spell both alike, for case matters"
        problems.append(Problem(message, settings.lm))
    wanted = settings.auto.units if settings.recipe == "auto" else None
    if wanted == "words" and intake.grammar:
        problems += [
            Problem(
                f"{word} is in no training transcript, so it needs phones; drop auto.units",
                settings.grammar,
            )
            for word, entries in intake.pronunciations(
                set(intake.grammar.vocabulary) - spoken
            ).items()
            if not is_silence(entries[0])
        ]
    wants_phones = settings.recipe == "triphone" or wanted == "phones"
    if wants_phones and intake.lexicon is None:
        problems.append(Problem("models of phones need a lexicon; give one, or choose whole words"))
    elif wants_phones or (settings.recipe == "auto" and has_phones(lexicon)):
        problems += [
            Problem(
                f"the phone {unit} holds - + ^ * or ?, which mark contexts; rename it",
                intake.lexicon_path,
            )
            for unit in sorted(units)
            if set(unit) & set("-+^*?")
        ]
    if settings.recipe == "isolated":
        problems += _segment_problems(intake, lexicon, units)
    return problems


def has_phones(lexicon: Lexicon) -> bool:
    return any(len(each.units) > 1 for entries in lexicon.values() for each in entries)


def segment_unit(name: str, lexicon: Lexicon) -> str:
    """A segment may be named for its unit, or for a word that is one unit."""
    if name in lexicon and len(lexicon[name][0].units) == 1:
        return lexicon[name][0].units[0]
    return SILENCE if name == "sp" else name


def _segment_problems(intake: Intake, lexicon: Lexicon, units: set[str]) -> list[Problem]:
    remedy = "mark segments with `asrkit label`, or choose the recipe connected"
    unmarked = [
        Problem(f"{u.id} has no labels with times; {remedy}", u.source or u.audio, u.line)
        for u in intake.training
        if not u.segments
    ]
    marked = {segment_unit(s.name, lexicon) for u in intake.training for s in u.segments}
    missing = sorted((units | {SILENCE}) - marked)
    return unmarked or [Problem(f"no segment is marked {unit}; {remedy}") for unit in missing]
