"""The Python API beside HVite. Both load the same HMMs, and start from audio."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import soundfile

from . import api_inputs, htk, internals, runs
from .bench import Bench, Measurement, write_lines
from .corpora import error_rate, mlf_error_rate, recordings, write_transcripts
from .internals import Recording
from .rows import HTK, OURS, Row, Side

_TRIPHONES = "-C features.cfg -H hmm22/hmmdefs"
_MAX_MEGABYTES = 2048
_LINEAR_WITHIN = 1.2
Said = Callable[[Bench], list[Recording]]
# Recordings, and for each of their words in turn the seconds that it must lie between.
Bounded = Callable[[Bench], tuple[list[Recording], np.ndarray]]
Aligned = Sequence[tuple[str, float, float]]  # words, with their starts and ends


def _through_api(bench: Bench, task: str, model: Path, said: list[Recording]) -> Measurement:
    folder = bench.scratch()
    rows = [(each.id, str(each.audio), " ".join(each.words)) for each in said]
    (folder / "said.json").write_text(json.dumps(rows))
    return bench.task(task, folder, model=model, listing="said.json")


def _through_hvite(
    bench: Bench, source: Path, options: str, said: list[Recording]
) -> tuple[Measurement, Path]:
    folder = bench.scratch(source)
    write_lines(folder / "said.scp", (each.audio for each in said))
    write_transcripts(folder / "said.mlf", said)
    write_lines(folder / "wav.cfg", ["SOURCEFORMAT = WAV"])
    line = f"HVite -C wav.cfg -S said.scp -l * -i out/labels.mlf {options}"
    return bench.run(line.split(), folder), folder / "out" / "labels.mlf"


def _recognition(
    said: Said,
    model: Callable[[Bench], Path] = runs.htk_model,
    source: Callable[[Bench], Path] = htk.triphones,
    options: str = f"{_TRIPHONES} -p -40 -w net dict tiedlist",
) -> tuple[Side, Side]:
    def ours(bench: Bench) -> Measurement:
        measured = _through_api(bench, "recognition", model(bench), said(bench))
        return measured.judged(error_rate(said(bench), measured.value))

    def peer(bench: Bench) -> Measurement:
        line = f"{htk.DECODING_BEAM} {options}"
        measured, labels = _through_hvite(bench, source(bench), line, said(bench))
        return measured.judged(mlf_error_rate(said(bench), labels))

    return Side(OURS, "recognize", ours), Side(HTK, "HVite", peer)


def _placed(said: list[Recording], bounds: np.ndarray, aligned: Mapping[str, Aligned]) -> str:
    """A word that an alignment leaves out is not in its utterance."""
    middles = []
    for each in said:
        words = aligned.get(each.id, ())
        placed = ((start + end) / 2 for _, start, end in words)
        pairs = internals.align_words(each.words, [word for word, *_ in words])
        middles += [np.nan if found is None else next(placed) for _, found in pairs]
    inside = np.mean((bounds[:, 0] <= middles) & (middles <= bounds[:, 1]))
    return f"{inside:.2%} of words in their utterance"


def _alignment(bounded: Bounded) -> tuple[Side, Side]:
    def ours(bench: Bench) -> Measurement:
        measured = _through_api(bench, "alignment", runs.htk_model(bench), bounded(bench)[0])
        return measured.judged(_placed(*bounded(bench), measured.value))

    def peer(bench: Bench) -> Measurement:
        line = f"{htk.TRAINING_BEAM} {_TRIPHONES} -a -m -b SILENCE -I said.mlf dict tiedlist"
        measured, path = _through_hvite(bench, htk.triphones(bench), line, bounded(bench)[0])
        times = {name: _word_times(own) for name, own in internals.read_labels(path).items()}
        return measured.judged(_placed(*bounded(bench), times))

    return Side(OURS, "align", ours), Side(HTK, "HVite", peer)


def _align_command(*options: str) -> Side:
    def run(bench: Bench) -> Measurement:
        (said, bounds), folder = _training_set(bench), bench.scratch()
        rows = (f"{each.id},{each.audio},{' '.join(each.words)}" for each in said)
        manifest = write_lines(folder / "said.csv", ["id,audio,text", *rows])
        words = [OURS, "align", runs.htk_model(bench), manifest, "--output", "out"]
        measured = bench.run([*words, "--format", "ctm", *options], folder)
        times = defaultdict(list)
        for line in (folder / "out" / "words.ctm").read_text().splitlines():
            name, _, start, seconds, word = line.split()[:5]
            times[name].append((word, float(start), float(start) + float(seconds)))
        return measured.judged(_placed(said, bounds, times))

    return Side(OURS, "asrkit align", run)


def _word_times(phones: Sequence[internals.Label]) -> Aligned:
    words: list[tuple[str, float, float]] = []
    for phone in phones:
        if phone.name in ("sil", "sp"):
            continue
        word, start = (phone.more[0][0], phone.start / 1e7) if phone.more else words.pop()[:2]
        words.append((word, start, phone.end / 1e7))
    return words


def _training_set(bench: Bench) -> tuple[list[Recording], np.ndarray]:
    said = recordings(bench, split="train")
    bounds = np.array([(0, soundfile.info(each.audio).duration) for each in said])
    return said, np.repeat(bounds, [len(each.words) for each in said], axis=0)


def _long(minutes: int) -> Bounded:
    def bounded(bench: Bench) -> tuple[list[Recording], np.ndarray]:
        recording, bounds = api_inputs.long_recording(bench, minutes)
        return [recording], bounds

    return bounded


def _ten_times(side: Side) -> Side:
    def run(bench: Bench) -> Measurement:
        measured = side.run(bench)
        return measured._replace(samples=[10 * seconds for seconds in measured.samples])

    return Side(OURS, "ten times 6 min", run)


_LARGE = _recognition(
    lambda bench: recordings(bench, split="test")[::10],
    api_inputs.large_vocabulary,
    api_inputs.large_vocabulary,
    f"-C features.cfg -H hmmdefs -p {api_inputs.INSERTION_PENALTY} -s {api_inputs.LM_WEIGHT}"
    " -w net.slf dict hmmlist",
)
_MANY_FILES = _alignment(_training_set)
_SIX_MINUTES, _AN_HOUR = _alignment(_long(6)), _alignment(_long(60))

ROWS = [
    Row(
        "api-recognize",
        "Recognition of 130 files, 6 min",
        *_recognition(lambda bench: recordings(bench, split="test")),
    ),
    Row("api-align", "Alignment of 948 files, 42 min", *_MANY_FILES),
    Row("cli-align", "The same by the command", _align_command("--no-check"), _MANY_FILES[1]),
    Row("cli-align-check", "The same, checking the transcripts", _align_command(), _MANY_FILES[1]),
    Row("vocabulary", "Recognition of 13 files with a bigram over 5,000 words", *_LARGE),
    Row(
        "long-recognize",
        "Recognition of one recording of 6 min",
        *_recognition(
            lambda bench: _long(6)(bench)[0],
            lambda bench: runs.htk_model(bench, "net_pauses"),
            options=f"{_TRIPHONES} -p -40 -w net_pauses dict tiedlist",
        ),
    ),
    Row("long6", "Alignment of one recording of 6 min", *_SIX_MINUTES),
    Row("long60", "Alignment of one recording of 60 min", *_AN_HOUR, max_megabytes=_MAX_MEGABYTES),
    Row(
        "long-linear",
        "Alignment of 60 min, against ten times that of 6 min",
        _AN_HOUR[0],
        _ten_times(_SIX_MINUTES[0]),
        round(1 / _LINEAR_WITHIN, 2),
    ),
]
