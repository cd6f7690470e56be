"""A G2P model for each lexicon, kept in the user's cache so that it is trained once."""

import marshal
from contextlib import suppress
from pathlib import Path

import platformdirs
from xxhash import xxh3_128_hexdigest

from asrkit import __version__
from asrkit.corpus.roles import is_speech
from asrkit.errors import InputError
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.g2p.model import G2p, train_g2p
from asrkit.lexicon.lookup import normalised

_PLAIN_MARSHAL = 2  # in later versions equal values may differ


def cached_g2p(lexicon: Lexicon) -> G2p | None:
    """None if the lexicon cannot be learnt from. A damaged or unwritable cache only costs time."""
    entries = [(word, each.units) for word, own in lexicon.items() for each in own]
    digest = xxh3_128_hexdigest(marshal.dumps([__version__, entries], _PLAIN_MARSHAL))
    path = Path(platformdirs.user_cache_dir("asrkit"), "g2p", f"{digest}.npz")
    with suppress(InputError):
        return G2p.load(path)
    spoken = {word: own for word, own in normalised(lexicon).items() if is_speech(own[0])}
    if model := train_g2p(spoken):
        with suppress(InputError):
            model.save(path)
    return model
