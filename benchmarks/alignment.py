"""Boundaries and speed of alignment, beside the Montreal Forced Aligner (MFA) and HVite.

    python -m benchmarks.alignment --work DIR [--librispeech MANIFEST] [--only asrkit.timit]

MFA_BIN names the folder of `mfa`, and HTK_BIN that of HVite. Each side has one core. Finished
measures are kept in DIR and not made again, and the tables show all that DIR holds.
"""

import argparse
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import soundfile

from asrkit.corpus.loading import load_corpus
from asrkit.corpus.marks import find_marks
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.utterances import Segment, Utterance
from asrkit.lexicon.files import read_lexicon
from asrkit.scoring.boundaries import Tiers, phone_boundaries, summarise, word_boundaries

from .speed import api_rows
from .speed.bench import Bench, ProcessError, write_lines
from .speed.measuring import Measurer

SHARED = Path(os.environ["ASRKIT_SHARED"]).resolve()
TIMIT, MARKS = SHARED / "corpora" / "timit", SHARED / "corpora" / "timit-marks"
CMUDICT = SHARED / "corpora" / "english" / "cmudict.dict"
SPEAKERS = sorted(path.name for path in MARKS.iterdir() if path.is_dir())
# Designs were chosen on these: a woman or a man from each dialect region, in turn.
CHOSEN_ON = [name for at, name in enumerate(SPEAKERS) if at % 4 in (0, 3)]
MARKED = CHOSEN_ON[:4]
GROUPS = {
    "all 16": SPEAKERS,
    "the 8 that designs were chosen on": CHOSEN_ON,
    "the other 8": [name for name in SPEAKERS if name not in CHOSEN_ON],
    "the 12 outside the marked 4": [name for name in SPEAKERS if name not in MARKED],
}
_PAUSES = ("h#", "pau", "epi")
_AS_IN_CMUDICT = {
    "ax": "ah", "ax-h": "ah", "axr": "er", "ix": "ih", "ux": "uw", "hv": "hh", "dx": "t",
    "el": "l", "em": "m", "en": "n", "nx": "n", "eng": "ng",
}  # fmt: skip
_RELEASES = {"tcl": ("t", "ch"), "dcl": ("d", "jh")}
HOUR = 3600


def in_cmudicts_phones(phones: Sequence[Segment]) -> list[Segment]:
    """Join each closure to its release, drop the pauses, and rename TIMIT's extra phones."""
    joined: list[Segment] = []
    for start, end, name in phones:
        last = joined[-1].name if joined else ""
        if last.endswith("cl") and name in _RELEASES.get(last, last[0]):
            start = joined.pop().start
        joined.append(Segment(start, end, name))
    return [
        Segment(start, end, _AS_IN_CMUDICT.get(name, name.removesuffix("cl")).upper())
        for start, end, name in joined
        if name not in _PAUSES
    ]


def boundary_errors(folder: Path) -> dict[str, dict]:
    utterances = load_corpus(CorpusSettings(str(TIMIT), speaker_folders=True)).utterances
    marked, aligned = find_marks(utterances, MARKS), find_marks(utterances, folder)
    errors = {}
    for title, speakers in GROUPS.items():
        pairs = [
            (
                Tiers(marked[u.id].words, in_cmudicts_phones(marked[u.id].phones)),
                Tiers(aligned[u.id].words, aligned[u.id].phones),
            )
            for u in utterances
            if u.speaker in speakers and u.id in aligned
        ]
        errors[title] = {
            level: summarise([each for pair in pairs for each in boundaries_of(*pair)])
            for level, boundaries_of in (("phones", phone_boundaries), ("words", word_boundaries))
        }
    return errors


def an_hour(bench: Bench, manifest: Path | None) -> Path:
    """Every fourth training utterance up to an hour, in a folder for each speaker."""

    def copy(folder: Path) -> None:
        if not manifest:
            sys.exit("give the manifest of Mini LibriSpeech with --librispeech")
        rows, seconds = load_corpus(CorpusSettings(str(manifest))).utterances, 0.0
        for u in [u for u in rows if u.split == "train"][::4]:
            if (seconds := seconds + soundfile.info(u.audio).duration) > HOUR:
                break
            (folder / str(u.speaker)).mkdir(exist_ok=True)
            audio = Path(shutil.copy(u.audio, folder / str(u.speaker)))
            write_lines(audio.with_suffix(".txt"), [" ".join(u.words)])

    return bench.prepared("librispeech", copy)


def ours(bench: Bench, name: str, corpus: Path, *options: object) -> tuple[float, Path]:
    """The two commands as a user types them, once the kernels and the G2P model are cached."""
    bench.run(["asrkit", "check", corpus, "--lexicon", CMUDICT], bench.work)
    bench.compiled = True
    while bench.compiled:
        bench.compiled, folder = False, bench.fresh(name)
        train = ["asrkit", "train", corpus, "--lexicon", CMUDICT, *options]
        align = ["asrkit", "align", "results/final", corpus, "--output", "aligned"]
        seconds = sum(bench.run(words, folder).seconds for words in (train, align))
    return seconds, folder / "aligned"


def mfa(bench: Bench, name: str, corpus: Path) -> tuple[float, Path]:
    """It gets CMUdict's entries for the corpus's words alone, without their stress marks."""
    if not (programs := os.environ.get("MFA_BIN")):
        sys.exit("set MFA_BIN to the folder that holds mfa, or leave it out with --only asrkit")
    utterances: list[Utterance] = load_corpus(CorpusSettings(str(corpus))).utterances
    text = " ".join(word for u in utterances for word in u.words).lower()
    said, folder = set(re.findall(r"[\w']+", text)), bench.fresh(name)
    entries = (
        f"{word}\t{' '.join(unit.rstrip('012') for unit in each.units)}"
        for word, own in read_lexicon(CMUDICT).items()
        if word in said
        for each in own
    )
    lexicon = write_lines(folder / "lexicon.dict", dict.fromkeys(entries))
    words = ["mfa", "train", corpus, lexicon, "model.zip", "--output_directory", "aligned"]
    path = os.pathsep.join([str(Path(programs).resolve()), os.environ["PATH"]])
    words += ["--num_jobs", "1", "--clean"]
    measured = bench.run(words, folder, PATH=path, MFA_ROOT_DIR=str(folder / "root"))
    return measured.seconds, folder / "aligned"


def marked_folder(bench: Bench) -> Path:
    def copy(folder: Path) -> None:
        for speaker in MARKED:
            shutil.copytree(MARKS / speaker, folder / speaker, copy_function=shutil.copyfile)
            (folder / speaker).chmod(0o755)

    return bench.prepared("marks", copy)


def beside_hvite(bench: Bench) -> dict:
    (row,) = (row for row in api_rows.ROWS if row.name == "cli-align-check")
    result = Measurer(bench, skip_peers=False).row(row, "native")
    if result["ratio"] is None:  # so that it is not kept
        sys.exit("asrkit or HVite did not run; is HTK_BIN set?")
    return result


def measures(bench: Bench, manifest: Path | None) -> dict[str, Callable[[], dict]]:
    def scored(seconds: float, folder: Path) -> dict:
        return {"seconds": seconds, "errors": boundary_errors(folder)}

    def marked() -> dict:
        return scored(*ours(bench, "marked", TIMIT, "--marks", marked_folder(bench)))

    return {
        "asrkit.timit": lambda: scored(*ours(bench, "timit", TIMIT)),
        "asrkit.marked": marked,
        "asrkit.librispeech": lambda: {"seconds": ours(bench, "hour", an_hour(bench, manifest))[0]},
        "mfa.timit": lambda: scored(*mfa(bench, "mfa-timit", TIMIT)),
        "mfa.librispeech": lambda: {"seconds": mfa(bench, "mfa-hour", an_hour(bench, manifest))[0]},
        "hvite.an4": lambda: beside_hvite(bench),
    }


def tables(kept: dict[str, dict]) -> str:
    lines = [
        "| TIMIT | Speakers | Phones, ms | Within 20 ms | Words, ms | Within 20 ms | Counted |"
    ]
    lines.append("|---" * 7 + "|")
    titles = {"mfa.timit": "MFA", "asrkit.timit": "asrkit", "asrkit.marked": "asrkit, 4 marked"}
    for name, title in titles.items():
        groups = [*GROUPS][:1:-1] if name == "asrkit.marked" else [*GROUPS][:3]
        for group in groups if name in kept else ():
            levels = kept[name]["errors"][group].values()
            cells = [f"{mean:.1f} | {close:.0%}" for _, mean, close in levels]
            counts = " and ".join(f"{count:,}" for count, *_ in levels)
            lines.append(f"| {title} | {group} | {' | '.join(cells)} | {counts} |")

    speeds = {
        f"Train and align {title}, beside MFA; target 8": [
            kept.get(f"{side}.{corpus}", {}) for side in ("mfa", "asrkit")
        ]
        for corpus, title in (("timit", "TIMIT"), ("librispeech", "an hour of LibriSpeech"))
    }
    speeds["Align and check AN4's 42 min, beside HVite; target 4"] = [
        kept.get("hvite.an4", {}).get(side, {}) for side in ("peer", "asrkit")
    ]
    lines += ["", "| Work | Peer, s | asrkit, s | Times as fast |", "|---" * 4 + "|"]
    for work, sides in speeds.items():
        peer, own = (side.get("seconds") for side in sides)
        figures = peer, own, peer and own and peer / own
        lines.append(f"| {work} | {' | '.join(f'{x:.1f}' if x else '' for x in figures)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--work", type=Path, required=True, help="keeps models and figures")
    parser.add_argument("--librispeech", type=Path, help="the manifest of Mini LibriSpeech")
    parser.add_argument(
        "--only", action="append", metavar="SIDE|WORK|SIDE.WORK",
        help="sides: asrkit, mfa, hvite; work: timit, marked, librispeech, an4; or table",
    )  # fmt: skip
    arguments = parser.parse_args()
    bench = Bench(arguments.work.resolve(), SHARED, repeats=3)
    bench.work.mkdir(parents=True, exist_ok=True)
    for name, measure in measures(bench, arguments.librispeech).items():
        path = bench.work / f"{name}.figures"
        if {name, *name.split(".")} & set(arguments.only or [name]) and not path.exists():
            print(f"measuring {name}", file=sys.stderr)
            path.write_text(json.dumps(measure()))
    print(
        tables({path.stem: json.loads(path.read_text()) for path in bench.work.glob("*.figures")})
    )


if __name__ == "__main__":
    try:
        main()
    except ProcessError as error:
        sys.exit(str(error))
