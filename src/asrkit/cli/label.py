"""`asrkit label`: record and mark speech in the browser."""

import sys
import threading
import warnings
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from asrkit.corpus.folders import is_audio
from asrkit.errors import InputError
from asrkit.formats.audio import audio_info
from asrkit.labeller.actions import Labeller
from asrkit.labeller.aligned import AlignedCorpus
from asrkit.labeller.folder import WRITERS, Folder, labels_apart
from asrkit.labeller.listed import has_lists
from asrkit.labeller.prompts import PROMPTS_NAME, read_prompts, words_in_name
from asrkit.labeller.proposals import TakeModel
from asrkit.labeller.server import Server

DEFAULT_RATE = 16000
_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("path", metavar="DIR|FILE", type=_PATH)
@click.option(
    "--alignments", type=_PATH, metavar="DIR", help="Correct what asrkit align wrote there."
)
@click.option(
    "--prompts", type=_PATH, metavar="FILE", help="One on each line. Default: DIR/prompts.txt."
)
@click.option("--model", type=_PATH, metavar="DIR", help="Proposes boundaries, and recognises.")
@click.option("--lexicon", type=_PATH, metavar="FILE", help="Pronunciations for the model.")
@click.option("--encoding", default="utf-8", metavar="NAME", help="Of manifests and transcripts.")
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
    path: Path,
    alignments: Path | None,
    prompts: Path | None,
    model: Path | None,
    lexicon: Path | None,
    encoding: str,
    rate: int | None,
    port: int,
    no_browser: bool,
) -> None:
    """Record and mark speech in the browser. `asrkit train DIR` takes the result as it is.

    FILE is a recording to open, or to make. With --alignments, name the corpus that was aligned.
    """
    if lexicon and not model:
        raise InputError("--lexicon gives pronunciations to a model; name that with --model")
    texts = read_prompts(prompts) if prompts else []
    with warnings.catch_warnings(action="ignore"):  # of words that it aligns but cannot recognise
        trained = TakeModel(model, lexicon) if model else None
    first = None
    if alignments:
        folder: Folder = AlignedCorpus(path, alignments, encoding)
    elif is_audio(path) and not path.is_dir():
        folder, first = _folder_of(path, encoding)
    else:
        folder = Folder(path, encoding)
    if not prompts and (own_prompts := folder.root / PROMPTS_NAME).exists():
        texts = read_prompts(folder.inside(own_prompts))
    if first and not first.exists():
        texts = [*dict.fromkeys([" ".join(words_in_name(first.stem, texts)), *texts])]
    if folder.holds_audio:
        _warn_of_lists(folder.root)
    labeller = Labeller(folder, texts, rate or _usual_rate(folder), trained, first)
    with Server(labeller, port) as server, suppress(KeyboardInterrupt):
        print(
            f"Labelling {alignments or path} at\n\n    {server.url}\n\nPress Ctrl+C to stop.",
            flush=True,
        )
        if not no_browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()


def _folder_of(file: Path, encoding: str) -> tuple[Folder, Path]:
    """Return the folder that holds a recording and its labels, and the recording's path in it."""
    if not file.exists() and file.suffix.lower() not in WRITERS:
        raise InputError(f"does not exist, and a new take must end in {' or '.join(WRITERS)}", file)
    file.parent.mkdir(parents=True, exist_ok=True)
    parent = file.parent.resolve()
    folder = Folder(parent.parent if labels_apart(parent) else parent, encoding)
    return folder, folder.inside(parent / file.name)


def _usual_rate(folder: Folder) -> int:
    for path in folder.recordings():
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
