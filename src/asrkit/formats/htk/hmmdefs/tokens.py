"""The words of a model file. Text and binary may be mixed, so both give the same tokens."""

import re
import struct
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.htk.names import field_name

FLOOR_MACRO = "varFloor1"

# In binary, a tag is a colon and this code, followed by big-endian numbers in this layout.
BINARY_TAGS = {
    "BEGINHMM": (0, ""), "ENDHMM": (2, ""), "NUMMIXES": (3, "h"), "NUMSTATES": (4, "h"),
    "STREAMINFO": (5, "hh"), "VECSIZE": (6, "h"), "NULLD": (7, ""), "POISSOND": (8, ""),
    "GAMMAD": (9, ""), "GEND": (11, ""), "DIAGC": (12, ""), "FULLC": (13, ""), "STATE": (15, "h"),
    "TMIX": (16, ""), "MIXTURE": (17, "hf"), "STREAM": (18, "h"), "SWEIGHTS": (19, "hf"),
    "MEAN": (20, "h"), "VARIANCE": (21, "h"), "INVCOVAR": (22, ""), "XFORM": (23, ""),
    "GCONST": (24, "f"), "DURATION": (25, ""), "TRANSP": (27, "h"), "DPROB": (28, ""),
    "HMMSETID": (119, ""),
}  # fmt: skip
_BY_CODE = {code: (tag, struct.Struct(f">{layout}")) for tag, (code, layout) in BINARY_TAGS.items()}
_ARRAY_RANK = {"MEAN": 1, "VARIANCE": 1, "TRANSP": 2}

_LACKING = {
    "full covariances": "FULLC INVCOVAR LLTC LLTCOVAR ~i ~c",
    "inverse variances": "INVDIAGC",
    "discrete models": "DISCRETE DPROB",
    "tied-mixture systems": "TMIX",
    "duration models": "POISSOND GAMMAD RELD GEND DURATION ~d",
    "stream weights": "~w",
    "transforms": "XFORMC XFORM INPUTXFORM PARENTXFORM PROJSIZE LINXFORM ~x ~a ~j ~f ~g ~y",
    "regression classes": "RCLASS REGTREE ~r ~b",
    "multi-space distributions": "MSDINFO",
    "the macro files of HTK 1": "USE",
}
_FEATURE_OF = {tag: feature for feature, tags in _LACKING.items() for tag in tags.split()}

_NOTE = re.compile(rb"#[^\r\n]*+")
_GAP = rb"(?:\s++|#[^\r\n]*+)*+"
_NAME = rb"""\s*+("(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\s]|\\.)++'(?!\w)|\S[^\s<]*+)"""
_TOKEN = re.compile(
    _GAP + rb"(?:(?:(?i:<HMMSETID>)|:w)" + _NAME + rb"|<([^<>]{1,60}+)>"
    rb"|~([oO])|~([a-zA-Z])" + _NAME + rb"|:(.)|(\Z)|(\S++))",
    re.DOTALL,
)
_SET_ID, _TEXT_TAG, _OPTIONS, _LETTER, _MACRO, _BINARY_TAG, _END, _STRAY = range(1, 9)
_NUMBERS = re.compile(rb"[^<~:#]*+(?:#[^\r\n]*+[^<~:#]*+)*+")


@dataclass(slots=True)  # quicker to make and to read than a named tuple
class Token:
    tag: str  # MEAN, ~h, or the empty string at the end of the file
    text: str  # the numbers after a tag, or the name of a macro
    offset: int
    values: np.ndarray | None = None  # a binary array, whose size is in `text`

    def __str__(self) -> str:
        if not self.tag:
            return "the end of the file"
        return f"{self.tag} {self.text}".strip() if self.tag[0] == "~" else f"<{self.tag}>"


class Source(NamedTuple):
    path: Path
    data: bytes

    def line(self, offset: int) -> int:
        return self.data.count(b"\n", 0, offset) + 1

    def error(self, message: str, offset: int) -> InputError:
        return InputError(message, self.path, self.line(offset))


def lacking(feature: str, evidence: object) -> str:
    return (
        f"{evidence}: asrkit does not support {feature}; its models have one stream of"
        " Gaussian mixtures with diagonal covariances"
    )


def scan(source: Source) -> list[Token]:
    data = source.data
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError("is UTF-16; save it as UTF-8 text", source.path)
    position = 3 if data.startswith(b"\xef\xbb\xbf") else 0
    tokens = []
    while match := _TOKEN.match(data, position):
        position, found = match.end(), match.lastindex
        if found == _TEXT_TAG:
            text, end = _numbers(data, position)
            token, position = Token(_tag(match[_TEXT_TAG]), text, position), end
        elif found == _MACRO:
            tag = f"~{match[_LETTER].decode().lower()}"
            token = Token(tag, _name(source, match), match.start(_LETTER))
        elif found == _BINARY_TAG:
            token, position = _binary_token(source, position)
        elif found == _END:
            break
        elif found in (_OPTIONS, _SET_ID):
            continue  # Options are known by their tags, and nothing reads the set's name.
        else:
            word = match[_STRAY][:30].decode("utf-8", "replace")
            message = f"found {word!r} where a tag such as <MEAN> or a macro such as ~h belongs"
            raise source.error(f"{message}; is this a model file?", match.start(_STRAY))
        if token.tag in _FEATURE_OF:
            raise source.error(lacking(_FEATURE_OF[token.tag], token), token.offset)
        tokens.append(token)
    return [*tokens, Token("", "", len(data.rstrip()))]


@lru_cache
def _tag(written: bytes) -> str:
    return written.strip().upper().decode("latin-1")


def _numbers(data: bytes, start: int) -> tuple[str, int]:
    """The text up to the next tag or macro, without notes, and where it ends."""
    end = data.find(b"<", start)
    text = data[start:end].decode("latin-1")
    # Most of a file is vectors, over which `find` is many times faster than the pattern.
    if (end < 0 or "~" in text or "#" in text or ":" in text) and (
        match := _NUMBERS.match(data, start)
    ):
        return _NOTE.sub(b"", match[0]).decode("latin-1"), match.end()
    return text, end


def _name(source: Source, match: re.Match[bytes]) -> str:
    if not (name := field_name(match[_MACRO].decode("utf-8", "surrogateescape"))):
        raise source.error('a macro needs a name, such as ~h "yes"', match.start(_MACRO))
    return name


def _binary_token(source: Source, position: int) -> tuple[Token, int]:
    """The token whose code ends at `position`, and where the next one starts."""
    data = source.data
    if data[position - 1] not in _BY_CODE:
        message = f"binary tag {data[position - 1]} is damage, or a feature that asrkit lacks"
        raise source.error(message, position)
    tag, layout = _BY_CODE[data[position - 1]]
    end, values = position + layout.size, None
    try:
        numbers = layout.unpack_from(data, position)
        if tag in _ARRAY_RANK:
            values = np.frombuffer(data, ">f4", max(numbers[0], 0) ** _ARRAY_RANK[tag], end)
            end += values.nbytes
    except (struct.error, ValueError):
        raise InputError(f"is cut short inside a binary <{tag}>", source.path) from None
    if tag == "STREAMINFO" and numbers[0] != 1:
        raise source.error(lacking("several streams", f"<{tag}> {numbers[0]}"), position)
    return Token(tag, " ".join(map(repr, numbers)), position, values), end
