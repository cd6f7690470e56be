"""Command lines over Kaldi's programs, with the counts and beams of its standard recipes.

A system is a folder with `mdl`, `tree` and `ali`, and maybe the transforms `mat` and `trans`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .kaldi_language import SILENCE

SYSTEMS = ("mono", "tri", "lda", "sat")
MONOPHONE_GAUSSIANS = 1000
ACOUSTIC_SCALE = 0.083333
SEARCH = f"--beam=13 --max-active=7000 --acoustic-scale={ACOUSTIC_SCALE} --allow-partial=true"
_MONOPHONE_REALIGNMENTS = (*range(1, 10), *range(10, 20, 2), *range(20, 40, 3))
_REALIGNMENTS, _TRANSFORM_PASSES = (10, 20, 30), (2, 4, 6, 12)
_SCALES = "--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"


class Size(NamedTuple):
    leaves: int = 500
    gaussians: int = 2500


SMALL = Size()


def features(split: str, system: str, trans: str = "sat/trans") -> str:
    """The pipe that each program reads its features from. `spliced` is what LDA takes."""
    steps = [f"apply-cmvn --utt2spk=ark:{split}/utt2spk ark:{split}/cmvn ark:{split}/mfcc"]
    steps.append("add-deltas ark:-" if system in ("mono", "tri") else "splice-feats ark:-")
    if system in ("lda", "sat"):
        steps.append("transform-feats lda/mat ark:-")
    if system == "sat":
        steps.append(f"transform-feats --utt2spk=ark:{split}/utt2spk ark:{trans} ark:-")
    return '"ark,s,cs:' + " ".join(f"{step} ark:- |" for step in steps) + '"'


def analysis(split: str) -> Iterator[str]:
    yield (
        f"compute-mfcc-feats --use-energy=false scp:{split}/wav.scp ark:- |"
        f" copy-feats --compress=true ark:- ark,scp:{split}/mfcc,{split}/mfcc.scp"
    )
    yield f"compute-cmvn-stats --spk2utt=ark:{split}/spk2utt scp:{split}/mfcc.scp ark:{split}/cmvn"


def training(first: Size = SMALL, later: Size = SMALL, start: str = "train") -> Iterator[str]:
    """From the training audio to the speaker-adapted model. Monophones learn from `start`."""
    yield f"mkdir {' '.join(SYSTEMS)}"
    yield "fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst"
    yield from analysis("train")
    if start != "train":
        yield f"subset-feats --include={start}/utt2spk ark:train/mfcc ark:{start}/mfcc"
        yield f"cp train/cmvn {start}/cmvn"
    yield from _monophones(start)
    yield from _tied("tri", "mono", first)
    yield from lda("tri", "lda")
    yield from _tied("lda", "tri", later)
    yield from fmllr("lda", "lda", "sat/trans")
    yield from _tied("sat", "lda", later)
    # The first pass of decoding needs the same model in the space of unadapted features.
    both = f"{features('train', 'sat')} {features('train', 'lda')}"
    yield f"ali-to-post ark:sat/ali ark:- | gmm-acc-stats-twofeats sat/mdl {both} ark,s,cs:- acc"
    yield "gmm-est --remove-low-count-gaussians=false sat/mdl acc sat/alimdl"


def _monophones(split: str) -> Iterator[str]:
    first_ten = features(split, "mono")[:-1] + ' subset-feats --n=10 ark:- ark:- |"'
    yield f"gmm-init-mono --shared-phones=sets --train-feats={first_ten} topo 39 mono/mdl mono/tree"
    yield training_graphs("mono", "mono/graphs", split)
    yield f"align-equal-compiled ark:mono/graphs {features(split, 'mono')} ark:mono/ali"
    yield from _update("mono", "--min-gaussian-occupancy=3", split)
    for number in range(1, 40):
        if number in _MONOPHONE_REALIGNMENTS:
            yield _align("mono", 6 if number == 1 else 10, split)
        size = _growing(100, MONOPHONE_GAUSSIANS, number - 1, 30)
        yield from _update("mono", f"--mix-up={size} --power=0.25", split)
    if split != "train":
        yield training_graphs("mono", "mono/graphs")
    yield _align("mono")


def _tied(system: str, source: str, final: Size) -> Iterator[str]:
    yield from tree(source, system, system, final.leaves)
    yield f"convert-ali {source}/mdl {system}/mdl {system}/tree ark:{source}/ali ark:{system}/ali"
    yield training_graphs(system, f"{system}/graphs")
    for number in range(1, 35):
        if number in _REALIGNMENTS:
            yield _align(system)
        if number in _TRANSFORM_PASSES and system == "lda":
            yield from mllt("lda")
        if number in _TRANSFORM_PASSES and system == "sat":
            yield from fmllr("sat", "sat", "change")
            yield "compose-transforms --b-is-affine=true ark:change ark:sat/trans ark:both"
            yield "mv both sat/trans"
        size = _growing(final.leaves, final.gaussians, number, 25)
        yield from _update(system, f"--mix-up={size} --power={0.2 if system == 'sat' else 0.25}")
    if system != SYSTEMS[-1]:
        yield _align(system)


def _growing(first: int, last: int, number: int, steps: int) -> int:
    return first + (last - first) * min(number, steps) // steps


def _align(system: str, beam: int = 10, split: str = "train") -> str:
    return (
        f"gmm-align-compiled {_SCALES} --beam={beam} --retry-beam=40 {system}/mdl"
        f" ark:{system}/graphs {features(split, system)} ark:{system}/ali"
    )


def _update(system: str, options: str, split: str = "train") -> Iterator[str]:
    yield f"gmm-acc-stats-ali {system}/mdl {features(split, system)} ark,s,cs:{system}/ali acc"
    yield f"gmm-est {options} {system}/mdl acc {system}/mdl"


def _speech_posteriors(system: str) -> str:
    return (
        f"ali-to-post ark:{system}/ali ark:- |"
        f" weight-silence-post 0 {SILENCE} {system}/mdl ark:- ark:-"
    )


def training_graphs(system: str, target: str, split: str = "train") -> str:
    return f"compile-train-graphs {system}/tree {system}/mdl L.fst ark:{split}/text ark:{target}"


def tree(source: str, space: str, out: str, leaves: int = SMALL.leaves) -> Iterator[str]:
    yield (
        f"acc-tree-stats --ci-phones={SILENCE} {source}/mdl {features('train', space)}"
        f" ark:{source}/ali {out}/stats"
    )
    yield f"cluster-phones {out}/stats sets {out}/clusters"
    yield f"cat place_questions >> {out}/clusters"
    yield f"compile-questions topo {out}/clusters {out}/questions"
    yield (
        f"build-tree --max-leaves={leaves} --cluster-thresh=-1 {out}/stats roots {out}/questions"
        f" topo {out}/tree"
    )
    yield f"gmm-init-model {out}/tree {out}/stats topo {out}/mdl"


def lda(source: str, out: str) -> Iterator[str]:
    yield (
        f"{_speech_posteriors(source)} | acc-lda --rand-prune=4 {source}/mdl"
        f" {features('train', 'spliced')} ark,s,cs:- {out}/acc"
    )
    yield f"est-lda --dim=40 {out}/mat {out}/acc"


def mllt(out: str) -> Iterator[str]:
    yield (
        f"{_speech_posteriors('lda')} | gmm-acc-mllt --rand-prune=4 lda/mdl"
        f" {features('train', 'lda')} ark,s,cs:- {out}/acc"
    )
    yield f"est-mllt {out}/rotation {out}/acc"
    yield f"gmm-transform-means {out}/rotation lda/mdl {out}/mdl"
    yield f"compose-transforms {out}/rotation lda/mat {out}/mat"


def fmllr(system: str, space: str, target: str) -> Iterator[str]:
    yield (
        f"{_speech_posteriors(system)} | gmm-est-fmllr --spk2utt=ark:train/spk2utt {system}/mdl"
        f" {features('train', space)} ark,s,cs:- ark:{target}"
    )


def decoding_graph(system: str, out: str, grammar: str = "fstcompile G.txt") -> Iterator[str]:
    determinise = "fstdeterminizestar --use-log=true"
    yield f"fstcompile L_disambig.txt | fstarcsort --sort_type=olabel > {out}/L.fst"
    yield f"{grammar} | fstarcsort > {out}/G.fst"
    yield (
        f"fsttablecompose {out}/L.fst {out}/G.fst | {determinise} | fstminimizeencoded |"
        f" fstpushspecial | fstcomposecontext --context-size={1 if system == 'mono' else 3}"
        f" --central-position={int(system != 'mono')} --read-disambig-syms=disambig"
        f" {out}/contexts | fstarcsort > {out}/CLG.fst"
    )
    yield (
        f"make-h-transducer --disambig-syms-out={out}/marks --transition-scale=1.0 {out}/contexts"
        f" {system}/tree {system}/mdl > {out}/H.fst"
    )
    yield (
        f"fsttablecompose {out}/H.fst {out}/CLG.fst | {determinise} | fstrmsymbols {out}/marks |"
        " fstrmepslocal | fstminimizeencoded |"
        f" add-self-loops --self-loop-scale=0.1 --reorder=true {system}/mdl |"
        f" fstconvert --fst_type=const > {out}/HCLG.fst"
    )


def decoding(system: str) -> Iterator[str]:
    """The test set's words go to `heard`. The adapted system decodes three times."""
    graph, model, frames = f"{system}/HCLG.fst", f"{system}/mdl", features("test", system)
    if system == "sat":
        unadapted, frames = features("test", "lda"), features("test", "sat", "test/trans")
        for first, seen in ("sat/alimdl", unadapted), (model, frames):
            yield f"gmm-latgen-faster {SEARCH} --lattice-beam=6 {first} {graph} {seen} ark:lattices"
            yield (
                f"lattice-to-post --acoustic-scale={ACOUSTIC_SCALE} ark:lattices ark:- |"
                f" weight-silence-post 0.01 {SILENCE} {first} ark:- ark:- |"
                f" gmm-post-to-gpost {first} {seen} ark:- ark:gpost"
            )
            yield (
                f"gmm-est-fmllr-gpost --spk2utt=ark:test/spk2utt {model} {unadapted}"
                " ark,s,cs:gpost ark:test/trans"
            )
    yield f"gmm-decode-faster {SEARCH} {model} {graph} {frames} ark,t:{system}/heard"
