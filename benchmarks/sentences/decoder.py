"""asrkit's decoder alone, with the model of Kaldi's size that the measure `training` left."""

import gzip
import shutil
import sys
from pathlib import Path

import numpy as np
import soundfile

from ..speed.bench import write_lines
from ..speed.internals import Recording
from .work import Figures, Measure, Work, cost

_COMPILE = """
import sys, pathlib, asrkit
from asrkit.recognizer.model_folder import save_model
recognizer = asrkit.load_model(sys.argv[1], lm=sys.argv[2]).engine.recognizer
recognizer.compile()
save_model(pathlib.Path(sys.argv[3]), recognizer)
"""
HUGE_WORDS, HUGE_BIGRAMS, HUGE_TRIGRAMS = 130_000, 4_000_000, 6_000_000


def graph(work: Work) -> Figures:
    """From the ARPA file and the lexicon to a model folder with its graph."""
    folder = work.bench.fresh("compiled")
    words = [sys.executable, "-c", _COMPILE, _trained(work), work.lm, folder]
    return cost(lambda: work.bench.run(words, folder))


def one_pass(work: Work) -> Figures:
    """The whole command, from audio to lattices, with no speaker named."""
    folder, said = work.bench.fresh("pass"), work.timed_share()
    model, clip = work.bench.work / "compiled", folder / "clip.wav"
    samples, rate = soundfile.read(said[0].audio)
    soundfile.write(clip, samples[:rate], rate)
    _recognize(work, folder, model, clip, "--format", "slf")  # so that all kernels are compiled
    ready = _recognize(work, folder, model, clip)["seconds"]
    rows = write_lines(folder / "share.tsv", ["id\taudio", *(f"{u.id}\t{u.audio}" for u in said)])
    figures = _recognize(work, folder, model, rows, "--format", "slf", "--output", "lattices")
    errors = [_errors(folder / "lattices" / f"{each.id}.slf", each) for each in said]
    best, oracle = 100 * np.sum(errors, axis=0) / sum(len(each.words) for each in said)
    audio = sum(soundfile.info(each.audio).duration for each in said)
    return figures | {"errors": best, "oracle": oracle, "audio": audio, "ready": ready}


def huge(work: Work) -> Figures:
    """A synthetic trigram over the dictionary's words and compounds of them."""
    folder, rng = work.bench.fresh("huge"), np.random.default_rng(0)
    lines = (_trained(work) / "lexicon.txt").read_text().splitlines()
    plain = {word: units for word, *units in map(str.split, lines) if word.isalpha()}
    listed = list(plain)
    while len(plain) < HUGE_WORDS:
        one, other = (listed[at] for at in rng.integers(len(listed), size=2))
        plain[f"{one}_{other}"] = plain[one] + plain[other]
    write_lines(folder / "lexicon", [f"{word} {' '.join(own)}" for word, own in plain.items()])
    _write_synthetic_trigram(folder / "lm.arpa.gz", ["<s>", "</s>", *plain], rng)
    audio = [each.audio for each in work.timed_share()[:5]]
    options = "--lm", "lm.arpa.gz", "--lexicon", "lexicon"
    figures = _recognize(work, folder, _trained(work), *audio, *options)
    shutil.rmtree(folder)
    return figures


MEASURES: dict[str, Measure] = {"graph": graph, "pass": one_pass, "huge": huge}


def _trained(work: Work) -> Path:
    return work.bench.work / "training" / "results" / "final"


def _recognize(work: Work, folder: Path, *arguments: object) -> Figures:
    words = [sys.executable, "-m", "asrkit", "recognize", *map(str, arguments), "--cores", "1"]
    return cost(lambda: work.bench.run(words, folder))


def _errors(path: Path, said: Recording) -> tuple[int, int]:
    """The errors of the lattice's best path, and of its path with the fewest."""
    rows = [dict(field.split("=", 1) for field in line.split()) for line in path.open()]
    header = {key: value for row in rows[:5] for key, value in row.items()}
    words = [row["W"].replace("\\", "").strip('"').upper() for row in rows if "I" in row]
    reference, steps = np.array(said.words), np.arange(len(said.words) + 1)

    def onward(costs: np.ndarray, word: str) -> np.ndarray:
        if word != "!NULL":
            costs = np.minimum(costs + 1, np.append(np.inf, costs[:-1] + (reference != word)))
        return np.minimum.accumulate(costs - steps) + steps

    fewest, best = {0: steps}, {0: (0.0, steps)}
    for link in (row for row in rows if "J" in row):  # they are sorted by the node they enter
        source, target = int(link["S"]), int(link["E"])
        fewest[target] = np.minimum(
            fewest.get(target, np.inf), onward(fewest[source], words[target])
        )
        score = best[source][0] + float(link["a"]) + float(header["lmscale"]) * float(link["l"])
        score += float(header["wdpenalty"]) * (words[target] != "!NULL")
        if target not in best or score > best[target][0]:
            best[target] = score, onward(best[source][1], words[target])
    return best[len(words) - 1][1][-1], fewest[len(words) - 1][-1]


def _write_synthetic_trigram(path: Path, words: list[str], rng: np.random.Generator) -> None:
    """Words are drawn by Zipf's law, so that some histories list many words and most list few."""
    size = len(words)
    chance = np.append(0, 1 / np.arange(5, size + 4))
    chance /= chance.sum()

    def extended(histories: np.ndarray, count: int) -> np.ndarray:
        keys = np.unique(histories * size + rng.choice(size, len(histories), p=chance))
        return np.sort(rng.choice(keys, count, replace=False))

    firsts = rng.choice(size, 3 * HUGE_BIGRAMS, p=chance)
    pairs = extended(np.where(firsts == 1, 0, firsts), HUGE_BIGRAMS)
    triples = extended(rng.choice(pairs[pairs % size != 1], 2 * HUGE_TRIGRAMS), HUGE_TRIGRAMS)
    orders = np.arange(size), pairs, triples
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.write("\\data\\\n" + "".join(f"ngram {n}={len(x)}\n" for n, x in enumerate(orders, 1)))
        for order, keys in enumerate(orders, 1):
            file.write(f"\n\\{order}-grams:\n")
            scores = np.log10(chance[keys % size].clip(1e-99)) / (1 + (order - 1) / 3)
            names = (
                map(words.__getitem__, (keys // size**n % size).tolist()) for n in range(order)
            )
            line = "%.3f\t" + " ".join(["%s"] * order) + "\t-0.4" * (order < 3) + "\n"
            file.writelines(map(line.__mod__, zip(scores.tolist(), *[*names][::-1], strict=True)))
        file.write("\n\\end\\\n")
