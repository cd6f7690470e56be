"""HLStats: counts, durations and bigrams of transcriptions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from asrkit.errors import InputError
from asrkit.formats.arpa import write_arpa
from asrkit.formats.htk.bigram_matrix import write_bigram_matrix
from asrkit.formats.htk.labels import TIME_UNITS_PER_SECOND, Label
from asrkit.formats.htk.lists import read_model_list, write_model_list
from asrkit.htk.arguments import (
    FORMAT_FLAGS,
    LABEL_FLAGS,
    Arguments,
    Flag,
    at_least,
    command,
    pick,
    warn,
)
from asrkit.htk.transcriptions import Transcriptions
from asrkit.lm.counted_bigrams import bigram_matrix, count_words, discounted_bigram


@command(
    "HLStats",
    "hmmList labFiles...",
    Flag("b", "Write a bigram", Path),
    Flag("c", "List the logical models with at most this many examples", at_least(0)),
    Flag("d", "Print durations"),
    Flag("f", "Lowest probability of a matrix bigram", at_least(0, float), default=0.0),
    Flag("h", "Size of HTK's hash table, which changes no result", int),
    Flag("l", "Write a list of the labels that occur", Path),
    Flag("o", "Make a back-off bigram, not a matrix"),
    Flag("p", "List the physical models with at most this many examples", at_least(0)),
    Flag("s", "Sentence start and end", (str, str), default=("!ENTER", "!EXIT")),
    Flag("t", "Back off from pairs with at most this count", at_least(0), default=0),
    Flag("u", "Lowest unigram count", at_least(0, float), default=1.0),
    *pick(LABEL_FLAGS, "I"),
    *pick(FORMAT_FLAGS, "G"),
)
def main(arguments: Arguments) -> None:
    model_list, *files = arguments.positional
    models, (start, end) = read_model_list(Path(model_list)), arguments["s"]
    if start == end:
        raise InputError("-s needs two different labels, such as -s '<s>' '</s>'")
    names = [start, *sorted(models.keys() - {start, end}), end]
    transcriptions = [labels for _, labels in Transcriptions(arguments).expand(files) if labels]
    sentences = [_with_marks([x.name for x in labels], start, end) for labels in transcriptions]
    counts = Counter(name for sentence in sentences for name in sentence)
    if unlisted := sorted(counts.keys() - set(names)):
        warn(f"{model_list} lacks these labels, so they are not counted: {' '.join(unlisted)}")
    if arguments["d"]:
        _print_durations(names, counts, (label for labels in transcriptions for label in labels))
    _print_counts(arguments, names, models, counts)
    if "l" in arguments:
        write_model_list(arguments["l"], {name: name for name in names if counts[name]})
    if "b" in arguments:
        _write_bigram(arguments, sentences, names)


def _with_marks(names: list[str], start: str, end: str) -> list[str]:
    return [start] * (names[0] != start) + names + [end] * (names[-1] != end)


def _print_durations(names: list[str], counts: Counter[str], labels: Iterable[Label]) -> None:
    milliseconds = defaultdict(list)
    for name, start, end, *_ in labels:
        span = 0 if start is None or end is None else end - start
        milliseconds[name].append(1000 * span / TIME_UNITS_PER_SECOND)
    print(f"\nDuration Statistics:\n{'Label':>12}   Count  AveDur  MinDur  MaxDur")
    for name in names:
        spans = milliseconds[name]
        figures = [sum(spans) / len(spans), min(spans), max(spans)] if spans else []
        print(f"{name:>12} {counts[name]:7}", *(f"{figure:7.1f}" for figure in figures))
    print()


def _print_counts(
    arguments: Arguments, names: list[str], models: dict[str, str], counts: Counter[str]
) -> None:
    physical = {models.get(name, name): 0 for name in names}
    for logical, model in models.items():
        physical[model] += counts[logical]
    if "c" in arguments:
        print(f"\nLogical Model Counts:\n{'Label':>12}   LCount   PCount")
        for name in sorted(names, key=counts.__getitem__):
            if counts[name] <= arguments["c"]:
                print(f"{name:>12} {counts[name]:8} {physical[models.get(name, name)]:8}")
    if "p" in arguments:
        print(f"\nPhysical Model Counts:\n{'Label':>12}   PCount")
        for name, count in sorted(physical.items(), key=lambda item: item[1]):
            if count <= arguments["p"]:
                print(f"{name:>12} {count:8}")


def _write_bigram(arguments: Arguments, sentences: list[list[str]], names: Sequence[str]) -> None:
    counted = count_words(sentences, names)
    if arguments["o"]:
        if not 0 <= (discount := arguments.config.number("DISCOUNT", 0.5)) <= arguments["t"] + 1:
            raise arguments.config.error("DISCOUNT", "must be from 0 to one more than -t")
        model = discounted_bigram(
            counted, threshold=arguments["t"], floor=arguments["u"], discount=discount
        )
        write_arpa(arguments["b"], model)
    elif arguments["f"] * (len(names) - 1) < 1:
        write_bigram_matrix(arguments["b"], bigram_matrix(counted, arguments["f"]))
    else:
        raise InputError(f"-f must be below 1/{len(names) - 1}, or a row cannot sum to 1")
