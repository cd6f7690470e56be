"""The subcommands that are not HTK's, and the help that lists them all."""

import importlib

import click

from asrkit import __version__, htk

# Each is the click command `command` in the module of its name.
COMMANDS = {
    "train": "Train and score a recogniser on a corpus.",
    "recognize": "Print the words that a model hears in recordings.",
    "listen": "Print each utterance of the microphone or a stream as it ends.",
    "align": "Write the times of words and phones.",
    "score-alignments": "Compare aligned boundaries with marked ones.",
    "check": "Find what stands in the way of training on a corpus.",
    "label": "Record and mark speech in the browser.",
    "init": "Start an experiment with a commented config.",
    "launchers": "Write launchers under HTK's names, for existing scripts.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return importlib.import_module(f"asrkit.cli.{cmd_name.replace('-', '_')}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))
        with formatter.section("HTK's commands, with HTK's arguments"):
            formatter.write_text(", ".join(htk.COMMANDS))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="asrkit")
def asrkit() -> None:
    """GMM-HMM speech recognisers, trained from recordings and transcripts."""
