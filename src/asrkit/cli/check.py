"""`asrkit check`: the workflow's own checks of a corpus, and an overview of it."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from asrkit.corpus.loading import load_corpus
from asrkit.corpus.recordings import Recording
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.utterances import SPLITS, TRAINING_SPLITS, Corpus, Utterance
from asrkit.errors import Problem, noting, raise_problems
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.word_network import WordNetwork
from asrkit.lexicon.files import read_lexicon
from asrkit.lexicon.lookup import known_pronunciations, normalised
from asrkit.lexicon.resolution import corrected
from asrkit.parallel import available_cores
from asrkit.pipeline.intake.checks import Checked, check_corpus
from asrkit.pipeline.intake.wording import Sources
from asrkit.recognizer.guessing import describe_guesses

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("corpus")
@click.option("--lexicon", type=_FILE, help="Pronunciations. Default: whole words, or letters.")
@click.option("--extra-lexicon", type=_FILE, help="More pronunciations, which win over those.")
@click.option("--grammar", type=_FILE, help="An HTK grammar or SLF network to check as well.")
@click.option("--encoding", default="utf-8", metavar="NAME", help="Of manifests and transcripts.")
@click.option(
    "--sample-rate",
    type=click.IntRange(min=1),
    metavar="HZ",
    help="The setting sample_rate, if training will be given one.",
)
def command(
    corpus: str,
    lexicon: Path | None,
    extra_lexicon: Path | None,
    grammar: Path | None,
    encoding: str,
    sample_rate: int | None,
) -> None:
    """Find what stands in the way of training on CORPUS, a manifest or a folder.

    The exit status is 0 only if nothing does.
    """
    loaded = load_corpus(CorpusSettings(corpus, encoding=encoding))
    pronunciations, network, unreadable = _read_task(
        lexicon or loaded.lexicon, extra_lexicon, grammar
    )
    checked = _check(loaded, pronunciations, network, sample_rate)
    _print_splits(checked.utterances, checked.recordings)
    _print_audio(list(checked.recordings.values()))
    _print_words(checked.utterances, checked.wording.lexicon)
    sys.stdout.flush()
    if guesses := checked.wording.guesses:
        remedy = "training lists the guesses for you to correct"
        print(f"warning: {describe_guesses(guesses, remedy)}", file=sys.stderr)
    for warning in checked.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    raise_problems([*unreadable, *checked.problems])
    print("\nNothing stands in the way of training.")


def _read_task(
    lexicon_path: Path | None, extra_path: Path | None, grammar_path: Path | None
) -> tuple[Lexicon | None, WordNetwork | None, list[Problem]]:
    """A faulty lexicon or grammar is reported with the corpus's faults, not in their place."""
    lexicon = network = None
    problems: list[Problem] = []
    with noting(problems):
        lexicon = read_lexicon(lexicon_path) if lexicon_path else None
    if extra_path:
        with noting(problems):
            lexicon = corrected(lexicon or {}, read_lexicon(extra_path))
    lexicon_is_sound = not problems
    if grammar_path:
        from asrkit.formats.htk.networks import read_network

        with noting(problems):
            network = read_network(grammar_path)
    return lexicon and normalised(lexicon), network if lexicon_is_sound else None, problems


def _check(
    corpus: Corpus, lexicon: Lexicon | None, network: WordNetwork | None, sample_rate: int | None
) -> Checked:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading audio", total=None)
        return check_corpus(
            corpus,
            lexicon,
            network=network,
            sources=Sources(letters=None),
            sample_rate=sample_rate,
            threads=available_cores(),
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )


def _print_splits(utterances: Sequence[Utterance], recordings: dict[str, Recording]) -> None:
    row = "{:<6}{:>12}{:>10}{:>10}{:>10}{:>10}".format
    print(row("split", "utterances", "words", "speakers", "hours", "minutes"))
    for split in (*SPLITS, "all"):
        wanted = TRAINING_SPLITS if split == "train" else {split}
        if rows := [u for u in utterances if split == "all" or u.split in wanted]:
            words = sum(len(u.words) for u in rows)
            speakers = len({u.speaker for u in rows} - {None}) or "unknown"
            seconds = sum(
                u.seconds(recordings[u.audio].seconds) for u in rows if u.audio in recordings
            )
            times = f"{seconds / 3600:.2f}", f"{seconds / 60:.1f}"
            print(row(split, len(rows), words, speakers, *times))


def _print_audio(recordings: list[Recording]) -> None:
    if not recordings:
        return
    rates = sorted(Counter(recording.rate for recording in recordings).items())
    print("\nSample rates:", ", ".join(f"{rate:g} Hz ({count} files)" for rate, count in rates))
    if mixed := sum(recording.channels > 1 for recording in recordings):
        print(f"Channels: {mixed} files have several, which are averaged unless a speaker has one")
    if clipped := [recording.clipped for recording in recordings if recording.clipped]:
        print(f"Clipping: {len(clipped)} files, at worst {max(clipped):.2%} of the samples")
    else:
        print("Clipping: none")


def _print_words(utterances: Sequence[Utterance], lexicon: Lexicon | None) -> None:
    training = [u.words for u in utterances if u.split in TRAINING_SPLITS]
    words = Counter(word for u in utterances for word in u.words)
    known = known_pronunciations(lexicon, words, training)
    spoken = (word for transcript in training for word in transcript if word in known)
    units = Counter(unit for word in spoken for unit in known[word][0].units)
    rarest_first = sorted(units.items(), key=lambda item: item[::-1])
    _print_counts("Training examples of each unit, by first pronunciations", rarest_first)
    _print_counts("Unknown words", (item for item in words.most_common() if item[0] not in known))


def _print_counts(title: str, counts: Iterable[tuple[str, int]]) -> None:
    from rich.cells import cell_len

    cells = [f"{count:>6} {name}" for name, count in counts]
    print(f"\n{title}:" if cells else f"\n{title}: none")
    width = max(map(cell_len, cells), default=0) + 1
    across = max(1, 80 // width)
    for first in range(0, len(cells), across):
        line = (cell + " " * (width - cell_len(cell)) for cell in cells[first : first + across])
        print("".join(line).rstrip())
