"""HTK's conventions for names: quotes, backslash escapes and wildcards."""

import fnmatch
import re

# Only ASCII white space parts fields: other scripts' spaces may be bytes of a GBK or Big5 word.
BLANKS = " \t\n\r\f\v"

# A quote that is never closed, as in 'em, is a letter of the word.
_IN_QUOTES = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
_FIELD = re.compile(rf"(?:{_IN_QUOTES})(?!\S)|(?:\\.|\S)++", re.ASCII | re.DOTALL)
_QUOTED = re.compile(_IN_QUOTES, re.DOTALL)
_NOT_PLAIN = re.compile(r"""[^\t\n !#-&(-\[\]-~]""")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)
_NEEDS_QUOTES = re.compile(r"""^["']| |^\Z""")
_NEEDS_ESCAPE = re.compile(r"[\\\x00-\x1f\x7f\ufeff]")
_PATH_ESCAPE = re.compile(r"""(?:\\[23][0-7]{2}){2,}|\\["' \\]?""")


def split_fields(line: str) -> list[str]:
    """The names on a line, without their quotes and escapes."""
    if not _NOT_PLAIN.search(line):
        return line.split()
    return [unescape(strip_quotes(field)) for field in _FIELD.findall(line)]


def raw_fields(line: str) -> list[str]:
    """The fields as they were written, for formats in which a quoted number is a name."""
    return _FIELD.findall(line) if _NOT_PLAIN.search(line) else line.split()


def strip_quotes(field: str) -> str:
    return field[1:-1] if field[:1] in "\"'" and _QUOTED.fullmatch(field) else field


def field_name(field: str) -> str:
    """The name that one of `raw_fields` spells."""
    return unescape(strip_quotes(field))


def unescape(text: str) -> str:
    """Octal escapes stand for bytes, so those of a UTF-8 character give that character."""
    if "\\" not in text:
        return text
    data = _ESCAPE.sub(
        lambda escape: bytes([int(escape[1], 8)]) if len(escape[1]) == 3 else escape[1],
        text.encode("utf-8", "surrogateescape"),
    )
    return data.decode("utf-8", "surrogateescape")


def quote_name(name: str, always: bool = False) -> str:
    """Spell a name so that HTK reads it back."""
    text = _NEEDS_ESCAPE.sub(_escaped, name)
    if always or _NEEDS_QUOTES.search(name):
        return '"' + text.replace('"', '\\"') + '"'
    return text


def _escaped(match: re.Match[str]) -> str:
    return "\\\\" if match[0] == "\\" else "".join(f"\\{byte:03o}" for byte in match[0].encode())


def field_path(field: str) -> str:
    """The path that one of `raw_fields` spells. Windows' backslashes become slashes."""
    text = strip_quotes(field)
    return _PATH_ESCAPE.sub(_path_characters, text) if "\\" in text else text


def _path_characters(match: re.Match[str]) -> str:
    text = match[0]
    if len(text) <= 2:
        return text[1:].strip("\\") or "/"
    characters = unescape(text)
    # Digits that spell no UTF-8 are numbered folders, as in data\301\302.wav.
    return text.replace("\\", "/") if re.search("[\udc80-\udcff]", characters) else characters


def pattern_regex(pattern: str) -> re.Pattern[str]:
    """Use `.match` or `.fullmatch`: `*` is any text, and `?` any one character."""
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]")))
