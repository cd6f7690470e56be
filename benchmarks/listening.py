"""Commands missed and false accepts of `asrkit listen`, beside PocketSphinx; latency and cost.

ASRKIT_SHARED=... python benchmarks/listening.py --work DIR [--librispeech MANIFEST] [--only ROW]

One stream holds the test takes of `commands`, with `other-words` and `sounds` between them. DIR
keeps the models and all that was heard, so delete it to measure afresh. `peers` and `talk-peers`
need `pip install pocketsphinx`. `cost` and `day` take times, and need an idle machine.
"""

import argparse
import json
import resource
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import tasks
from listening_chart import chart
from listening_peers import PEERS, hear_with_pocketsphinx
from listening_stream import RATE, Line, Stream, command_stream, curve, rates

import asrkit
from asrkit.formats.audio import as_int16, read_audio
from asrkit.formats.manifest import read_manifest

MODELS = {"With the encoder": "whisper-tiny", "Without it": None}
BLOCK = RATE // 20  # as the microphone gives them
HOUR = 3600


def blocks(samples: np.ndarray, size: int = BLOCK) -> Iterator[np.ndarray]:
    return (samples[first : first + size] for first in range(0, len(samples), size))


def table(*rows: list[object]) -> None:
    lines = [[f"{x:.1f}" if isinstance(x, float) else str(x) for x in row] for row in rows]
    lines.insert(1, ["---"] * len(rows[0]))
    print("".join(f"| {' | '.join(line)} |\n" for line in lines), flush=True)


class Bench:
    def __init__(self, work: Path, librispeech: Path | None) -> None:
        self.work, self.librispeech = work, librispeech

    @cached_property
    def stream(self) -> Stream:
        return command_stream()

    @cached_property
    def talk(self) -> np.ndarray:
        """An hour of sentences, taken evenly from the whole manifest."""
        if not self.librispeech:
            raise SystemExit("this row needs --librispeech MANIFEST")
        rows = read_manifest(self.librispeech)[0]
        audio = [as_int16(read_audio(Path(row.audio)).samples) for row in rows[::4]]
        return np.concatenate(audio)[: HOUR * RATE]

    def model(self, title: str) -> asrkit.Model:
        folder = self.work / (MODELS[title] or "gaussians")
        if not (folder / "results" / "final").exists():
            corpus = tasks.manifest(self.work / "commands.csv", tasks.commands())
            tasks.train(folder, corpus=corpus, encoder=MODELS[title])
        return asrkit.load_model(folder / "results" / "final")

    def kept(self, name: str, hear: Callable[[], list[Line]]) -> list[Line]:
        if not (path := self.work / f"{name}.json").exists():
            path.write_text(json.dumps(hear()))
        return [Line(*row) for row in json.loads(path.read_text())]

    def heard(self, title: str) -> list[Line]:
        """With a threshold of 0, so that one run gives the whole curve."""

        def hear() -> list[Line]:
            listener = self.model(title).listener(RATE, threshold=0)
            return [
                Line(each.start, each.end, each.text, each.confidence, count * BLOCK / RATE)
                for count, block in enumerate(blocks(self.stream.samples), 1)
                for each in listener.add(block)
            ]

        return self.kept(f"stream, {title}", hear)

    def heard_by_peer(self, title: str, name: str = "stream") -> list[Line]:
        samples = self.stream.samples if name == "stream" else self.talk
        words = sorted({item.word for item in self.stream.items if item.kind == "command"})
        return self.kept(
            f"{name}, {title}", lambda: hear_with_pocketsphinx(title, samples, words, self.work)
        )


def accuracy(bench: Bench) -> None:
    rows = []
    for title in MODELS:
        threshold, lines = bench.model(title).threshold, bench.heard(title)
        rows.append([title, f"{threshold:g}", *rates(bench.stream, lines, threshold)[:3]])
    names = ["Commands missed or wrong", "Other words accepted", "Sounds accepted"]
    table(["In %", "Threshold", *names], *rows)


def latency(bench: Bench) -> None:
    """From the end of the word, by forced alignment of its take, to the block that gives a line."""
    aligner, ends = bench.model("Without it"), {}
    for number, item in enumerate(bench.stream.items):
        if item.kind == "command":
            try:
                words = aligner.align(bench.stream.of(item), item.word, RATE, check=False).words
            except asrkit.InputError:  # a take with no word in it
                continue
            ends[number] = item.start + words[-1].end
    rows = []
    for title in MODELS:
        threshold, stream = bench.model(title).threshold, bench.stream
        delays = [
            line.printed - ends[number]
            for line in bench.heard(title)
            if line.score >= threshold and (number := stream.item_of(line)) in ends
            if line.text == stream.items[number].word
        ]
        within = 100 * np.mean(np.array(delays) <= 0.5)
        rows.append([title, *(f"{x:.2f}" for x in np.percentile(delays, [50, 95])), within])
    table(["Seconds of audio to a line", "Median", "95th percentile", "Within 0.5 s, %"], *rows)


def confidences(bench: Bench) -> None:
    """`recognize` on each take and each sound by itself."""
    edges, rows = [0.3, 0.5, 0.7, 0.85, 0.95], []
    for title in MODELS:
        model, items = bench.model(title), bench.stream.items
        results = [model.recognize(bench.stream.of(item), RATE) for item in items]
        pairs = list(zip(items, results, strict=True))
        chance, right = np.array(
            [(w.confidence, w.text == item.word) for item, result in pairs for w in result.words]
        ).T
        bins = np.digitize(chance, edges)
        cells = [f"{100 * right[bins == k].mean():.0f} of {(bins == k).sum()}" for k in range(6)]
        silent = np.mean([not result.words for item, result in pairs if item.kind == "sound"])
        rows.append([title, *cells, 100 * silent])
    ranges = [f"{low} to {high}" for low, high in zip([0, *edges], [*edges, 1], strict=True)]
    table(["% right, at a confidence of", *ranges, "Sounds with no word, %"], *rows)


def peers(bench: Bench) -> None:
    """False accepts are among the other words and the sounds together."""
    curves = {
        f"asrkit, {title.lower()}": curve(bench.stream, bench.heard(title)) for title in MODELS
    }
    curves |= {title: curve(bench.stream, bench.heard_by_peer(title)) for title in PEERS}
    limits = [7, 10, 12, 15, 20, 25, 30, 40, 50]

    def least(points: np.ndarray, missed: float) -> object:
        reached = points[points[:, 0] <= missed]
        return float(reached[:, 1].min()) if len(reached) else "never"

    table(
        ["False accepts in %, with commands missed at most", *(f"{x}%" for x in limits)],
        *([title, *(least(points, x) for x in limits)] for title, points in curves.items()),
    )
    (bench.work / "listening.svg").write_text(chart(curves))


def talk(bench: Bench) -> None:
    rows = []
    for title in MODELS:

        def hear(title: str = title) -> list[Line]:
            results = bench.model(title).listen(bench.talk, RATE)
            return [Line(each.start, each.end, each.text, each.confidence) for each in results]

        rows.append([title, len(bench.kept(f"talk, {title}", hear))])
    table(["LibriSpeech", "Lines in an hour"], *rows)


def talk_peers(bench: Bench) -> None:
    """At the threshold that misses a fifth of the commands, or else as few as it can."""
    rows = []
    for title in PEERS:
        points = curve(bench.stream, bench.heard_by_peer(title))
        missed, _, threshold = points[points[:, 0] <= max(20, points[:, 0].min())][-1]
        count = sum(line.score >= threshold for line in bench.heard_by_peer(title, "talk"))
        rows.append([title, float(missed), count])
    table(["LibriSpeech", "Commands missed, %", "Lines in an hour"], *rows)


def cost(bench: Bench) -> None:
    quiet = np.random.default_rng(0).normal(0, 30, 300 * RATE).astype(np.int16)
    kinds = {"Quiet": quiet, "Commands": bench.stream.samples, "Talk": bench.talk}
    rows = []
    for title in MODELS:
        model, shares = bench.model(title), []
        list(model.listen(bench.stream.samples[: 10 * RATE], RATE))  # loads the kernels
        for samples in kinds.values():
            started = time.process_time()
            list(model.listen(blocks(samples[: len(quiet)]), RATE))
            shares.append(100 * (time.process_time() - started) * RATE / len(quiet))
        rows.append([title, *shares])
    table(["% of a core", *kinds], *rows)


def day(bench: Bench) -> None:
    """A minute of the stream in every ten; and a `Stream` whose `partial` is read each second."""
    model, minute = bench.model("With the encoder"), 60 * RATE
    quiet = np.random.default_rng(0).normal(0, 30, 9 * minute).astype(np.int16)
    hour = np.tile(np.concatenate([bench.stream.samples[:minute], quiet]), 6)
    listener, rows = model.listener(RATE), []
    for number in range(1, 25):
        started = time.process_time()
        lines = sum(len(listener.add(block)) for block in blocks(hour, RATE))
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        megabytes = pages * resource.getpagesize() / 1e6
        rows.append([number, lines, time.process_time() - started, megabytes])
    table(["Hour", "Lines", "CPU s", "Resident MB"], *(rows[at] for at in (0, 1, 11, 23)))
    stream, spent = bench.model("Without it").stream(RATE), []
    for block in blocks(np.resize(bench.stream.samples, 2 * HOUR * RATE), RATE):
        stream.add(block)
        started = time.process_time()
        stream.partial()
        spent.append(1000 * (time.process_time() - started))
    medians = (float(np.median(each)) for each in (spent[:600], spent[-600:]))
    table(["", "First ten minutes", "After two hours"], ["`partial()`, ms", *medians])


def main() -> None:
    functions = accuracy, latency, confidences, peers, talk, talk_peers, cost, day
    rows = {function.__name__.replace("_", "-"): function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="keeps models and results")
    parser.add_argument("--librispeech", type=Path, metavar="MANIFEST")
    parser.add_argument("--only", nargs="+", choices=list(rows), default=list(rows))
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.work.resolve(), arguments.librispeech)
    for name in arguments.only:
        rows[name](bench)


if __name__ == "__main__":
    main()
