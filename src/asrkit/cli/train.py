"""`asrkit train`: the workflow, run on the command line's corpus."""

import sys
from pathlib import Path
from typing import get_args

import click

from asrkit.pipeline.config.reading import ConfigFile, overridden, validate
from asrkit.pipeline.config.settings import Recipe, Settings

_FILE = click.Path(path_type=Path)
_OPTIONS = "snakemake_options"


class _Train(click.Command):
    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        """What follows `--` is Snakemake's, even with no CORPUS before it."""
        end = arguments.index("--") if "--" in arguments else len(arguments)
        context.meta[_OPTIONS] = arguments[end + 1 :]
        return super().parse_args(context, arguments[:end])

    def collect_usage_pieces(self, context: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(context), "[-- SNAKEMAKE OPTIONS]"]


@click.command(cls=_Train)
@click.argument("corpus", required=False)
@click.option("--recipe", type=click.Choice(get_args(Recipe)), help="Default: auto.")
@click.option("--lexicon", metavar="FILE", help="Pronunciations. Default: whole words, or letters.")
@click.option(
    "--extra-lexicon",
    metavar="FILE",
    help="More pronunciations, such as corrected guesses. They win over the lexicon's.",
)
@click.option(
    "--grammar", metavar="FILE", help="An HTK grammar or SLF network. Default: a word loop."
)
@click.option(
    "--lm", metavar="bigram|trigram|FILE.arpa", help="A language model in place of a grammar."
)
@click.option(
    "--lm-text",
    metavar="FILE",
    help="More text for the bigram or trigram, a sentence a line. Alone, it means a trigram.",
)
@click.option(
    "--marks", metavar="DIR", help="Marked or corrected boundaries, for the aligner to learn from."
)
@click.option(
    "--encoder",
    metavar="NAME|FOLDER",
    help="A pretrained encoder, for far fewer errors: whisper-tiny, whisper-base, whisper-small.",
)
@click.option(
    "--from",
    metavar="MODEL",
    help="A finished model, to adapt to the speaker of CORPUS and to teach its new words.",
)
@click.option("--config", type=_FILE, help="Further settings, in YAML. Options here win.")
@click.option("--results", metavar="DIR", help="Default: results.")
@click.option("--cores", type=click.IntRange(1), metavar="N", help="Default: all.")
def command(config: Path | None, cores: int | None, **options: str | None) -> None:
    """Train and score a recogniser on CORPUS, a manifest or a folder.

    CORPUS may be left out if the --config file names one. The same command resumes a run, and
    after a change it redoes only what the change affects. To make a part of the run, name it
    after `--`: features, hmm5 or final.
    """
    from asrkit.pipeline.launch import launch

    files = [ConfigFile(config)] if config else []
    given = {name: value for name, value in options.items() if value is not None}
    settings = validate(overridden(files[0].values if files else {}, given), files)
    snakemake_options = click.get_current_context().meta[_OPTIONS]
    outcome = launch(settings, snakemake_options, cores)
    if outcome.is_whole_run:
        _say_where(settings)
    sys.exit(0 if outcome.succeeded else 1)


def _say_where(settings: Settings) -> None:
    results = Path(settings.results)
    places = f"The model is in {results / 'final'}, and the report is {results / 'report.html'}"
    if settings.variants or settings.folds:
        places += f"; the comparison is {results / 'comparison.txt'}"
    print(places, file=sys.stderr)
