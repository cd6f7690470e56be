"""Where an encoder comes from: a name on the Hugging Face Hub, or a folder. It needs no numba."""

from pathlib import Path

from xxhash import xxh3_128_hexdigest

from asrkit.errors import InputError
from asrkit.formats.files import file_digest

CONFIG, WEIGHTS = "config.json", "model.safetensors"
REVISIONS = {
    "whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}


def encoder_files(source: str) -> list[Path]:
    """The files that a folder's encoder is read from. A name has none."""
    patterns = () if source in REVISIONS else (CONFIG, "*.safetensors*")
    return sorted(path for pattern in patterns for path in Path(source).expanduser().glob(pattern))


def pinned_encoder(source: str) -> list[str]:
    """Give the name and its revision, or the folder's whole path and a digest of its files."""
    if source in REVISIONS:
        return [source, REVISIONS[source]]
    if len(files := encoder_files(source)) < 2:
        raise InputError(
            f"is no encoder; name {', '.join(REVISIONS)}, or a folder that holds a Whisper model's"
            f" {CONFIG} and {WEIGHTS}",
            source,
        )
    digests = "".join(map(file_digest, files))
    return [str(files[0].parent.absolute()), xxh3_128_hexdigest(digests.encode())]
