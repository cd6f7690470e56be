"""`asrkit label`: record and mark speech in the browser."""

import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from asrkit.errors import InputError
from asrkit.formats.audio import audio_info
from asrkit.labeller.actions import Labeller
from asrkit.labeller.folder import Folder
from asrkit.labeller.listed import has_lists
from asrkit.labeller.prompts import PROMPTS_NAME, read_prompts
from asrkit.labeller.proposals import Listener
from asrkit.labeller.server import Server

DEFAULT_RATE = 16000
_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("directory", metavar="DIR", type=_PATH)
@click.option(
    "--prompts", type=_PATH, metavar="FILE", help="One on each line. Default: DIR/prompts.txt."
)
@click.option("--model", type=_PATH, metavar="DIR", help="Proposes boundaries, and recognises.")
@click.option(
    "--rate",
    type=click.IntRange(8000, 48000),
    metavar="HZ",
    help=f"Of new takes. Default: that of the recordings in DIR, or {DEFAULT_RATE}.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def command(
    directory: Path,
    prompts: Path | None,
    model: Path | None,
    rate: int | None,
    port: int,
    no_browser: bool,
) -> None:
    """Record and mark speech in the browser. `asrkit train DIR` takes the result as it is."""
    texts = read_prompts(prompts) if prompts else []
    listener = Listener(model) if model else None
    folder = Folder(directory)
    if not prompts and (own_prompts := folder.root / PROMPTS_NAME).exists():
        texts = read_prompts(folder.inside(own_prompts))
    recordings = folder.recordings()
    _warn_of_lists(folder.root)
    labeller = Labeller(folder, texts, rate or _usual_rate(folder, recordings), listener)
    with Server(labeller, port) as server, suppress(KeyboardInterrupt):
        print(f"Labelling {directory} at\n\n    {server.url}\n\nPress Ctrl+C to stop.", flush=True)
        if not no_browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()


def _usual_rate(folder: Folder, recordings: list[Path]) -> int:
    for path in recordings:
        with suppress(InputError):
            return round(audio_info(folder.recording(folder.name(path))).rate)
    return DEFAULT_RATE


def _warn_of_lists(root: Path) -> None:
    if has_lists(root):
        print(
            f"warning: {root}: training reads this folder's manifest or lists;"
            " add new takes to them, or record into another folder",
            file=sys.stderr,
        )
