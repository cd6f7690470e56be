"""What can be told of a token of running text without a lexicon."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

HAN_AND_KANA = "\u3005\u3007\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003ffff"
_THAI_TO_KHMER = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
UNSPACED = re.compile(f"[{HAN_AND_KANA}{_THAI_TO_KHMER}]")  # scripts with no spaces between words
LONGEST_NOTE = 12  # tokens between brackets; more are taken for speech

_BRACKETS = {"[": "]", "<": ">", "{": "}", "((": "))", "【": "】"}
_NOTE = re.compile(
    "("
    + "|".join(f"{re.escape(a)}[^{re.escape(a + b)}]*{re.escape(b)}" for a, b in _BRACKETS.items())
    + ")"
)
_SPOKEN_SIGNS = frozenset("&%#@§")
_JOINING = "':\u00b7\u05f3\u05f4"  # within a word; a colon marks length in many spellings
_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'")
    | dict.fromkeys("\u2010\u2011", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u0640", "")
)
_CUT_OFF = re.compile(r"[^-\s]-(?!-)\W*$")


def plain(text: str) -> str:
    """The text in one Unicode form, with straight apostrophes and no invisible characters."""
    if text.isascii():
        return text.replace("`", "'")
    return unicodedata.normalize("NFKC", text.translate(_PLAIN))


def folded(text: str) -> str:
    """Spellings that differ only in case or in Unicode form have the same folded form."""
    return plain(text).casefold().replace("i\u0307", "i")


def is_punctuation(character: str) -> bool:
    category = unicodedata.category(character)
    is_mark = category[0] == "P" or category == "Cf" or character in "<>`\u00b4|~="
    return is_mark and character not in _SPOKEN_SIGNS


def core_bounds(token: str) -> tuple[int, int]:
    """Where the token starts and ends without the punctuation around it."""
    start, end = 0, len(token)
    while start < end and is_punctuation(token[start]):
        start += 1
    while start < end and is_punctuation(token[end - 1]):
        end -= 1
    return start, end


def is_note(token: str) -> bool:
    """Whether it is in brackets, as `[laugh]` and `<unk>` are."""
    return bool(_NOTE.fullmatch(token))


def has_note(token: str) -> bool:
    return bool(_NOTE.search(token) or opens_note(token))


def around_notes(token: str) -> list[str]:
    """The notes in a token, and what lies between them."""
    return [part for part in _NOTE.split(token) if part]


def is_cut_off(token: str) -> bool:
    """A single hyphen at its end marks a word that was broken off."""
    end = core_bounds(token)[1]
    return end > 0 and bool(_CUT_OFF.match(plain(token[end - 1 :])))


def is_spelt_out(word: str) -> bool:
    """Whether its letters tell how it is said, which digits and signs do not."""
    return all(unicodedata.category(c)[0] in "LM" or c in f"{_JOINING}-." for c in plain(word))


def opens_note(token: str) -> str | None:
    """The bracket that would close a note which this token leaves open."""
    return next((b for a, b in _BRACKETS.items() if token.rfind(a) > token.rfind(b)), None)


def with_whole_notes(tokens: Sequence[str], unclosed: dict[str, str]) -> Iterator[str]:
    """Join the tokens of a note such as `[door slams]`. `unclosed` holds what `opens_note` says."""
    at = 0
    while at < len(tokens):
        last = at
        if closing := unclosed.get(tokens[at]):
            ahead = range(at + 1, min(len(tokens), at + LONGEST_NOTE))
            last = next((index for index in ahead if closing in tokens[index]), at)
        yield " ".join(tokens[at : last + 1])
        at = last + 1


def inner_parts(core: str, at_hyphens: bool) -> list[str]:
    """Split at dashes, slashes and the like, but not within a number."""
    parts, start, joining = [], 0, _JOINING + "-" * (not at_hyphens and "--" not in core)
    for at in range(1, len(core) - 1):
        is_break = is_punctuation(core[at]) and core[at].translate(_PLAIN) not in joining
        if is_break and not (core[at - 1].isdigit() and core[at + 1].isdigit()):
            parts.append(core[start:at])
            start = at + 1
    return [*parts, core[start:]]
