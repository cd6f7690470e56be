"""Kaldi's recipe for Mini LibriSpeech as far as `tri3b`, as command lines over its programs."""

import gzip
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

import soundfile

from ..speed import internals
from ..speed import kaldi_steps as steps
from ..speed.bench import write_lines
from ..speed.internals import Recording
from ..speed.kaldi import key_of, size_of, write_split
from ..speed.kaldi_language import SILENCE, allow_backing_off, write_language
from .work import Figures, Measure, Work, cost

_UNKNOWN = "<UNK>"
_SHORTEST = 500  # utterances, on which the monophones are trained
_SIZES = steps.Size(2000, 10_000), steps.Size(2500, 15_000)
_WEIGHTS = [*product(range(7, 18), (0.0, 0.5, 1.0))]  # of the LM, and the insertion penalty
_SCALE = f"--acoustic-scale={steps.ACOUSTIC_SCALE}"
_SEARCH = f"gmm-latgen-faster {steps.SEARCH} --lattice-beam=6"


def training(work: Work) -> Figures:
    folder = work.bench.fresh("system")
    _write_inputs(work, folder)
    figures = _cost(work, steps.training(*_SIZES, start="short"))
    return figures | {"size": size_of(work.bench, folder / "sat" / "mdl")}


def graph(work: Work) -> Figures:
    grammar = (
        f"gunzip -c {shlex.quote(str(work.lm))} |"
        " arpa2fst --disambig-symbol='#0' --read-symbol-table=words.txt -"
    )
    return _cost(work, steps.decoding_graph("sat", "sat", grammar))


def one_pass(work: Work) -> Figures:
    """The unadapted model with the default beams, on a share of the test set."""
    work.bench.script(steps.analysis("share"), _folder(work))
    frames, said = steps.features("share", "lda"), work.timed_share()
    figures = _cost(work, [f"{_SEARCH} sat/alimdl sat/HCLG.fst {frames} ark:share/lattices"])
    work.bench.script(_best_paths("share"), _folder(work))
    audio = sum(soundfile.info(each.audio).duration for each in said)
    return figures | {"errors": _fewest_errors(work, "share", said), "audio": audio}


def scoring(work: Work) -> Figures:
    figures = _cost(work, [*steps.analysis("test"), *_adapted_decoding(), *_best_paths("test")])
    return figures | {"errors": _fewest_errors(work, "test", work.recordings("test"))}


# Each builds on the files of those before it.
MEASURES: dict[str, Measure] = {
    "training": training,
    "graph": graph,
    "pass": one_pass,
    "scoring": scoring,
}


def _folder(work: Work) -> Path:
    return work.bench.work / "system"


def _cost(work: Work, lines: Iterable[str]) -> Figures:
    return cost(lambda: work.bench.script(lines, _folder(work)))


def _write_inputs(work: Work, folder: Path) -> None:
    """Stress marks are dropped, and a training word with no pronunciation is spoken noise."""
    train = work.recordings("train")
    with gzip.open(work.lm, "rt") as file:
        unigrams = file.read().partition("\\1-grams:")[2].partition("\\2-grams:")[0]
    wanted = {*unigrams.split(), *(word for each in train for word in each.words)}
    lines = (re.sub(r"\(\d\)|#.*", "", line) for line in work.lexicon.read_text().splitlines())
    entries = dict.fromkeys(
        (word.upper(), tuple(unit.rstrip("012") for unit in units))
        for word, *units in map(str.split, lines)
        if word.upper() in wanted
    )
    words = write_language(folder, [(_UNKNOWN, ["SPN"]), *((w, [*u]) for w, u in entries)])
    allow_backing_off(folder, words)
    short = sorted(train, key=lambda each: soundfile.info(each.audio).frames)[:_SHORTEST]
    splits = {"train": train, "short": short, "test": work.recordings("test")}
    known = set(words)
    for name, said in (splits | {"share": work.timed_share()}).items():
        mapped = [
            each._replace(words=[word if word in known else _UNKNOWN for word in each.words])
            for each in said
        ]
        write_split(folder / name, mapped, words)
        pipes = (f"{key_of(each)} sox {shlex.quote(str(each.audio))} -t wav - |" for each in said)
        write_lines(folder / name / "wav.scp", sorted(pipes))


def _adapted_decoding() -> Iterator[str]:
    """As `decode_fmllr.sh`: a narrow first pass, a second one, and then its lattices rescored."""
    unadapted, adapted = steps.features("test", "lda"), steps.features("test", "sat", "test/trans")
    posteriors = f"lattice-to-post {_SCALE} ark:- ark:- | weight-silence-post 0.01 {SILENCE}"
    speakers = "--spk2utt=ark:test/spk2utt"
    yield (
        f"{_SEARCH} --beam=10 --max-active=2000 sat/alimdl sat/HCLG.fst {unadapted} ark:- |"
        f" {posteriors} sat/alimdl ark:- ark:- | gmm-post-to-gpost sat/alimdl {unadapted} ark:-"
        f" ark:- | gmm-est-fmllr-gpost {speakers} sat/mdl {unadapted} ark,s,cs:- ark:test/trans"
    )
    yield f"{_SEARCH} --determinize-lattice=false sat/mdl sat/HCLG.fst {adapted} ark:test/raw"
    yield (
        f"lattice-determinize-pruned {_SCALE} --beam=4 ark:test/raw ark:- | {posteriors} sat/mdl"
        f" ark:- ark:- | gmm-est-fmllr {speakers} sat/mdl {adapted} ark,s,cs:- ark:change"
    )
    yield "compose-transforms --b-is-affine=true ark:change ark:test/trans ark:both"
    yield "mv both test/trans"
    yield (
        f"gmm-rescore-lattice sat/mdl ark:test/raw {adapted} ark:- |"
        f" lattice-determinize-pruned {_SCALE} --beam=6 ark:- ark:test/lattices"
    )


def _best_paths(split: str) -> Iterator[str]:
    for weight, penalty in _WEIGHTS:
        yield (
            f"lattice-scale --inv-acoustic-scale={weight} ark:{split}/lattices ark:- |"
            f" lattice-add-penalty --word-ins-penalty={penalty} ark:- ark:- |"
            f" lattice-best-path ark:- ark,t:{split}/heard-{weight}-{penalty}"
        )


def _fewest_errors(work: Work, split: str, said: list[Recording]) -> float:
    """The word error rate at the weights that are best on these very utterances."""
    words = (_folder(work) / "words").read_text().split()

    def rate(path: Path) -> float:
        rows = map(str.split, path.read_text().splitlines())
        heard = {key: [words[int(word)] for word in own] for key, *own in rows}
        return internals.word_error_rate((each.words, heard.get(key_of(each), ())) for each in said)

    return min(map(rate, (_folder(work) / split).glob("heard-*")))
