"""The encoder that a user names: one of OpenAI's on the Hugging Face Hub, or a folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from asrkit.acoustic.encoder.network import Encoder
from asrkit.acoustic.encoder.sources import CONFIG, REVISIONS, WEIGHTS, pinned_encoder
from asrkit.acoustic.encoder.whisper_folder import read_whisper_folder
from asrkit.errors import InputError
from asrkit.formats.files import file_sha256

# Their weights, by SHA-256. The Hub's folders hold no licence file, so neither does a copy of one.
_DIGESTS = {
    "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
    "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
    "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
}
_LICENCE = Path(__file__).with_name("whisper-licence.txt")


def pretrained_encoder(source: str | Path, chosen: Sequence[int] | None = None) -> Encoder:
    """Take a name in `REVISIONS` or a folder. The last three layers are chosen by default."""
    if isinstance(source, str) and source in REVISIONS:
        encoder = read_whisper_folder(download(source), chosen)
        return replace(encoder, name=source, licence=_LICENCE.read_text("utf-8"))
    if not Path(source).is_dir():
        pinned_encoder(str(source))  # which says what to give in its place
    encoder, weights = read_whisper_folder(Path(source), chosen), Path(source, WEIGHTS)
    if not encoder.licence and weights.is_file() and file_sha256(weights) in _DIGESTS:
        return replace(encoder, licence=_LICENCE.read_text("utf-8"))
    return encoder


def download(name: str) -> Path:
    """Return the model's folder in the Hub's cache. Once it is there, no network is used."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repository, revision = f"openai/{name}", REVISIONS[name]
    cached = [try_to_load_from_cache(repository, x, revision=revision) for x in (CONFIG, WEIGHTS)]
    if all(isinstance(path, str) for path in cached):  # a download would still call the Hub
        return Path(str(cached[0])).parent
    try:
        paths = [hf_hub_download(repository, file, revision=revision) for file in (CONFIG, WEIGHTS)]
    except Exception as error:  # the Hub's transports raise errors with no common base
        cause = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"{name} could not be downloaded ({cause}). On a machine with a network, run"
            f" `hf download {repository} {CONFIG} {WEIGHTS} --revision {revision} --local-dir"
            f" {name}`, copy that folder here, and give --encoder ./{name}"
        ) from None
    return Path(paths[0]).parent
