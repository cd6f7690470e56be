"""Sentences with an open vocabulary: asrkit beside Kaldi on Mini LibriSpeech, one core each.

    python -m benchmarks.open_vocabulary MANIFEST --work DIR [--only kaldi | --only asrkit.auto]

Finished measures are kept in DIR and not made again. The table shows all that DIR holds.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from .sentences import decoder, kaldi, recipes
from .sentences.work import Figures, Measure, Row, Work
from .speed.bench import Bench, ProcessError

SIDES: dict[str, dict[str, Measure]] = {
    "kaldi": kaldi.MEASURES,
    "asrkit": recipes.MEASURES | decoder.MEASURES,
}
_PASS = "{pass[seconds]:,.1f} CPU s for {pass[audio]:,.0f} s; {pass[errors]:.2f}% errors"
ROWS = [
    Row(
        "Word errors, speakers named",
        "{scoring[errors]:.2f}%",
        "{auto[errors]:.2f}%",
        "≤ 22%",
        lambda _, ours: ours["auto"]["errors"] <= 22,
    ),
    Row(
        "With `--encoder whisper-tiny`, no speaker named",
        "",
        "{encoder[errors]:.2f}%; {encoder[seconds]:,.0f} CPU s, {encoder[megabytes]:,.0f} MB",
        "≤ 11.5%",
        lambda _, ours: ours["encoder"]["errors"] <= 11.5,
    ),
    Row(
        "One decoding pass with lattices, no speaker named",
        _PASS,
        _PASS,
        "10 times as fast, with no more errors",
        lambda peer, ours: (
            10 * ours["pass"]["seconds"] <= peer["pass"]["seconds"]
            and ours["pass"]["errors"] <= peer["pass"]["errors"]
        ),
    ),
    Row(
        "The fewest errors of any path in those lattices",
        "",
        "{pass[oracle]:.2f}%",
        "≤ 60% of the best path's",
        lambda _, ours: ours["pass"]["oracle"] <= 0.6 * ours["pass"]["errors"],
    ),
    Row(
        "Compiling the graph",
        "{graph[seconds]:,.0f} CPU s, {graph[megabytes]:,.0f} MB",
        "{graph[seconds]:,.1f} CPU s, {graph[megabytes]:,.0f} MB",
        "≤ 20 s",
        lambda _, ours: ours["graph"]["seconds"] <= 20,
    ),
    Row(
        "Memory in decoding",
        "{pass[megabytes]:,.0f} MB",
        "{pass[megabytes]:,.0f} MB; ready in {pass[ready]:.1f} s",
        "≤ 400 MB, and ready in 2 s",
        lambda _, ours: ours["pass"]["megabytes"] <= 400 and ours["pass"]["ready"] <= 2,
    ),
    Row(
        "130,000 words and 10 million synthetic n-grams",
        "",
        "{huge[megabytes]:,.0f} MB; {huge[seconds]:,.0f} CPU s with reading and compiling",
        "Decodes in 2 GB",
        lambda _, ours: ours["huge"]["megabytes"] <= 2000,
    ),
    Row(
        "Training one adapted system",
        "{training[seconds]:,.0f} CPU s; {training[size]}",
        "{training[seconds]:,.0f} CPU s; {training[size]}",
        "10 times as fast",
        lambda peer, ours: 10 * ours["training"]["seconds"] <= peer["training"]["seconds"],
    ),
    Row(
        "Audio to score, with all of `auto`'s search",
        "{whole[seconds]:,.0f} CPU s, with none",
        "{auto[seconds]:,.0f} CPU s, {auto[megabytes]:,.0f} MB",
        "Half of Kaldi's time, in 2 GB",
        lambda peer, ours: (
            2 * ours["auto"]["seconds"] <= peer["whole"]["seconds"]
            and ours["auto"]["megabytes"] <= 2000
        ),
    ),
]


def main() -> None:
    names = [f"{side}.{name}" for side, measures in SIDES.items() for name in measures]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the manifest of Mini LibriSpeech")
    parser.add_argument("--work", type=Path, required=True, help="keeps models and figures")
    parser.add_argument("--only", action="append", choices=[*SIDES, *names, "table"])
    parser.add_argument("--lm", type=Path, help="a gzipped ARPA file; default: trigram.arpa.gz")
    arguments = parser.parse_args()
    shared, root = Path(os.environ["ASRKIT_SHARED"]).resolve(), arguments.work.resolve()
    english = shared / "corpora" / "english"
    lm = (arguments.lm or english / "trigram.arpa.gz").resolve()
    for side, measures in SIDES.items():
        bench = Bench(root / side, shared, repeats=1)
        bench.work.mkdir(parents=True, exist_ok=True)
        work = Work(bench, arguments.corpus.resolve(), english / "cmudict.dict", lm)
        for name, measure in measures.items():
            path, both = bench.work / f"{name}.figures", f"{side}.{name}"
            if {side, both} & set(arguments.only or SIDES) and not path.exists():
                print(f"measuring {both}", file=sys.stderr)
                path.write_text(json.dumps(measure(work)))
    print(_table(*(_kept(root / side) for side in SIDES)))


def _kept(folder: Path) -> dict[str, Figures]:
    return {path.stem: json.loads(path.read_text()) for path in folder.glob("*.figures")}


def _table(peer: dict[str, Figures], ours: dict[str, Figures]) -> str:
    if peer.keys() >= set(stages := ("training", "graph", "scoring")):
        peer["whole"] = {"seconds": sum(peer[name]["seconds"] for name in stages)}
    lines = ["| | Kaldi | asrkit | Target | Met |", "|---|---|---|---|---|"]
    for row in ROWS:
        cells = (
            row.title,
            _if_measured(row.kaldi.format_map, peer),
            _if_measured(row.asrkit.format_map, ours),
            row.target,
            {True: "yes", False: "**no**", "": ""}[_if_measured(row.is_met, peer, ours)],
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _if_measured(read: Callable, *figures: dict[str, Figures]) -> str | bool:
    try:
        return read(*figures)
    except KeyError:
        return ""


if __name__ == "__main__":
    try:
        main()
    except ProcessError as error:
        sys.exit(str(error))
