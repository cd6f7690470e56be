"""Reading and checking everything that a run is given, before any of it is used."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

from asrkit.acoustic.encoder.sources import pinned_encoder
from asrkit.acoustic.stress import split_stress
from asrkit.corpus.loading import attach_segments, load_corpus
from asrkit.corpus.recordings import Recording, RecordingCache
from asrkit.corpus.roles import SILENCE, is_speech
from asrkit.corpus.utterances import TRAINING_SPLITS, Corpus, Utterance
from asrkit.errors import InputError, Problem, noting, raise_problems
from asrkit.formats.files import MEGABYTE, file_stamp
from asrkit.formats.gzipped import read_unpacked
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.word_network import WordNetwork
from asrkit.lexicon.files import format_lexicon, read_lexicon
from asrkit.lexicon.lookup import known_pronunciations, normalised, units_of
from asrkit.lexicon.resolution import corrected
from asrkit.parallel import available_cores
from asrkit.pipeline.config.settings import BASE, Settings
from asrkit.pipeline.intake.checks import check_corpus
from asrkit.pipeline.intake.marks import TrainingMarks, training_marks
from asrkit.pipeline.intake.splits import fold_splits
from asrkit.pipeline.intake.wording import Sources, Wording
from asrkit.pipeline.receipts.results_folder import ResultsFolder
from asrkit.pipeline.recipes.experiments import Trial
from asrkit.progress import Progress
from asrkit.recognizer.guessing import GUESSES, describe_guesses

Value = TypeVar("Value")
MOST_WARNINGS = 30
LM_TEXT_LIMIT = 100 * MEGABYTE


@dataclass(frozen=True)
class Intake:
    utterances: list[Utterance]
    recordings: dict[str, Recording]
    wording: Wording
    lexicon_path: Path | None
    grammar: WordNetwork | None
    lm_words: tuple[str, ...]  # of an ARPA file
    questions: Sequence[tuple[str, tuple[str, ...]]]
    rate: float
    copies: dict[str, bytes]  # of the lexicon, the grammar and the LM, as they were checked
    encoder: list[str]  # its name or folder, and a digest of a folder; or nothing
    marks: TrainingMarks
    has_word_folders: bool

    @property
    def lexicon(self) -> Lexicon | None:
        return self.wording.lexicon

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

    corpus = read_corpus(settings, fold, reader, results)
    if settings.recipe == "isolated":
        corpus = corpus._replace(utterances=attach_segments(corpus.utterances))
    lexicon_path = Path(settings.lexicon) if settings.lexicon else corpus.lexicon
    if letters := _wants_letters(settings):
        lexicon_path = None
    lm = settings.lm_file
    named = [lexicon_path, settings.extra_lexicon, settings.grammar, lm, settings.lm_text]
    named.append(settings.tying.questions)
    ResultsFolder(results).refuse_as_inputs(filter(None, [*named, *reader.sources]))
    lexicon = attempt("lexicon", read_lexicon, lexicon_path)
    if extra := attempt("extra", read_lexicon, None if letters else settings.extra_lexicon):
        lexicon = corrected(lexicon or {}, extra)
    if lexicon:  # in the form that the final model holds
        copies["lexicon"] = format_lexicon(lexicon := normalised(lexicon))
    lexicon_is_sound = not problems
    grammar = attempt("grammar", _read_grammar, settings.grammar)
    lm_words = attempt("lm", _read_lm_words, lm)
    lm_text: list[str] = []
    if settings.lm_text:
        with noting(problems):
            lm_text = read_lm_text(Path(settings.lm_text), settings.corpus.encoding)
    questions = attempt("questions", _read_questions, settings.tying.questions)
    encoder: list[str] = []
    if settings.encoder:
        with noting(problems):
            encoder = pinned_encoder(settings.encoder)
    checked = check_corpus(
        corpus,
        lexicon,
        network=grammar if lexicon_is_sound else None,
        sources=Sources(lm_words=lm_words or (), lm_text=lm_text, letters=letters),
        sample_rate=settings.sample_rate,
        cache=reader.recordings,
        threads=available_cores(),
        progress=Progress("reading audio"),
    )
    marks: TrainingMarks = {}
    if settings.recipe == "auto":
        with noting(problems):
            marks = training_marks(corpus.utterances, settings, reader.sources)
    intake = Intake(
        checked.utterances,
        checked.recordings,
        checked.wording,
        lexicon_path,
        grammar,
        lm_words or (),
        questions or (),
        checked.rate,
        {name: content for name, content in copies.items() if name not in ("questions", "extra")},
        encoder,
        marks,
        corpus.has_word_folders,
    )
    if not fold:
        guesses, place = checked.wording.guesses, results / "corpus" / GUESSES
        remedy = f"correct them in a copy of {place}, and give that with --extra-lexicon"
        guessed = [Problem(describe_guesses(guesses, remedy))] if guesses else []
        reader.warn([*guessed, *checked.warnings])
    problems += checked.problems
    if intake.training and lexicon_is_sound:
        problems += _recipe_problems(intake, settings)
    raise_problems(problems)
    return intake


def read_corpus(
    settings: Settings, fold: tuple[int, int] | None, reader: Reader, results: Path
) -> Corpus:
    corpus = reader.corpus(settings.corpus)
    reader.sources.update(u.source for u in corpus.utterances)
    _refuse_results_in_corpus(corpus, results)
    if fold:
        corpus = corpus._replace(utterances=fold_splits(corpus.utterances, *fold))
    return corpus


def _wants_letters(settings: Settings) -> bool | None:
    """None leaves it to the corpus."""
    units = settings.auto.units if settings.recipe == "auto" else None
    return None if units == "best" else units == "letters"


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


def read_lm_text(path: Path, encoding: str) -> list[str]:
    try:
        return read_unpacked(path, LM_TEXT_LIMIT).decode(encoding).splitlines()
    except UnicodeError:
        remedy = "save it as UTF-8, or name its encoding in the setting corpus.encoding"
        raise InputError(f"is not {encoding} text; {remedy}", path) from None


def _read_questions(path: Path) -> Sequence[tuple[str, tuple[str, ...]]]:
    from asrkit.formats.htk.model_edits import read_questions

    if not (questions := read_questions(path)):
        raise InputError("holds no QS lines; add questions, or leave tying.questions out", path)
    return questions


def _recipe_problems(intake: Intake, settings: Settings) -> list[Problem]:
    lexicon = intake.pronunciations({word for u in intake.training for word in u.words})
    spoken = {word for word, entries in lexicon.items() if is_speech(entries[0])}
    units = {unit for entries in lexicon.values() for each in entries for unit in each.units}
    problems = [
        Problem(f"models.states names {unit}, which is no unit of the training transcripts")
        for unit in settings.models.states
        if unit not in units | {SILENCE}
    ]
    if intake.lm_words and not spoken.intersection(intake.lm_words):
        message = "has none of the training words; give a model of the same language"
        problems.append(Problem(message, settings.lm))
    if settings.lm_text and not intake.pronunciations({*chain(*intake.wording.lm_text)}):
        message = "has no word that can be pronounced; give text in the language of the corpus"
        problems.append(Problem(message, settings.lm_text))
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
            if is_speech(entries[0])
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


def shares_stress(intake: Intake, settings: Settings, lexicon: Lexicon) -> bool:
    """Only `auto` pools stressed phones, and only if no setting of the user's names them."""
    if settings.recipe != "auto" or intake.questions or not has_phones(lexicon):
        return False
    units = units_of(each for entries in lexicon.values() for each in entries)
    stressed = {unit for unit in units if split_stress(unit)[1]}
    return bool(stressed) and stressed.isdisjoint(settings.models.states)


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
