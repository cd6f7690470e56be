"""From a user's dictionary, or none, to the pronunciations that a recipe uses."""

from collections.abc import Iterable, Sequence

from asrkit.corpus.roles import GARBAGE, PAUSE, SILENCE, is_speech
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation

LARGE_LEXICON = 1000  # words; a smaller one was written for the task, and should lack none
OPEN_VOCABULARY = 300  # words

# Silence wherever the lexicon does not say otherwise.
SILENCE_WORDS = frozenset({
    "SILENCE", "sil", "<s>", "</s>", "!ENTER", "!EXIT", "SENT-START", "SENT-END", "START_SIL",
    "END_SIL",
})  # fmt: skip


def known_pronunciations(
    lexicon: Lexicon | None, words: Iterable[str], transcripts: Iterable[Sequence[str]] = ()
) -> Lexicon:
    """Look up the words that the lexicon has, sorted by word and with no trailing pause.

    With no lexicon each word is its own unit, and so is SILENCE if the training `transcripts`
    use it in the middle of speech.
    """
    wanted = set(words)
    if lexicon is None:
        spoken = wanted - SILENCE_WORDS
        if "SILENCE" in wanted and any(map(_speaks_of_silence, transcripts)):
            spoken.add("SILENCE")
        found = {word: [Pronunciation((word,))] for word in spoken}
    else:
        found = {word: lexicon[word] for word in wanted if word in lexicon}
        if missing := wanted - SILENCE_WORDS - {GARBAGE} - found.keys():
            found |= {word: own for word, own in _by_output(lexicon).items() if word in missing}
    if GARBAGE in wanted:
        found[GARBAGE] = [Pronunciation((GARBAGE,))]
    for word in (wanted & SILENCE_WORDS) - found.keys():
        found[word] = [Pronunciation((SILENCE,), "")]
    return {word: _merged(found[word]) for word in sorted(found)}


def normalised(lexicon: Lexicon) -> Lexicon:
    """All its words, in the form that `known_pronunciations` gives."""
    return {word: _merged(lexicon[word]) for word in sorted(lexicon)}


def _speaks_of_silence(words: Sequence[str]) -> bool:
    if "SILENCE" not in words:
        return False
    speech = [index for index, word in enumerate(words) if word not in SILENCE_WORDS]
    return bool(speech) and "SILENCE" in words[speech[0] : speech[-1]]


def with_outputs(lexicon: Lexicon) -> Lexicon:
    """A copy in which the words that the recogniser prints are entries too."""
    printed = _by_output(lexicon).items()
    return lexicon | {w: own for w, own in printed if w not in lexicon and w not in SILENCE_WORDS}


def _by_output(lexicon: Lexicon) -> Lexicon:
    """Transcripts may spell a word as the recogniser prints it: `yes` for `YES [yes] yes`."""
    found: Lexicon = {}
    for pronunciations in lexicon.values():
        for pronunciation in pronunciations:
            if pronunciation.output:
                found.setdefault(pronunciation.output, []).append(pronunciation)
    return found


def _merged(pronunciations: list[Pronunciation]) -> list[Pronunciation]:
    if len(pronunciations) == 1 and pronunciations[0].units[-1:] not in ((), (PAUSE,)):
        return pronunciations
    probabilities: dict[tuple[tuple[str, ...], str | None], float] = {}
    for units, output, probability in pronunciations:
        while units[-1:] == (PAUSE,):
            units = units[:-1]
        key = (units or (SILENCE,), output)
        probabilities[key] = min(1.0, probabilities.get(key, 0.0) + probability)
    return [Pronunciation(*key, probability) for key, probability in probabilities.items()]


def units_of(pronunciations: Iterable[Pronunciation]) -> set[str]:
    return {unit for pronunciation in pronunciations for unit in pronunciation.units}


def printed_words(words: Sequence[str], lexicon: Lexicon) -> list[str]:
    """A transcript as a recogniser that heard it right would print it."""
    printed = (_printed(word, lexicon[word][0]) if word in lexicon else word for word in words)
    return [word for word in printed if word]


def _printed(word: str, pronunciation: Pronunciation) -> str:
    if not is_speech(pronunciation):
        return ""
    return word if pronunciation.output is None else pronunciation.output


def lexicon_from_json(entries: dict[str, list[list]]) -> Lexicon:
    return {
        word: [Pronunciation(tuple(units), *rest) for units, *rest in pronunciations]
        for word, pronunciations in entries.items()
    }
