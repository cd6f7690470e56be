"""What `asrkit align` tells of the words of its transcripts before it starts."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from asrkit.corpus.utterances import Utterance
from asrkit.errors import Problem
from asrkit.formats.htk.dictionary import format_entry
from asrkit.formats.output_folder import OutputFolder
from asrkit.recognizer.guessing import GUESSES, describe_guesses, describe_unsayable

if TYPE_CHECKING:
    from asrkit.recognizer.engine import Engine


def alignable(
    engine: "Engine", utterances: Sequence[Utterance], output: Path
) -> tuple[list[Utterance], list[Problem]]:
    """The utterances that can be aligned, and a problem for each of the others.

    It warns of guesses, which it lists in the `output` folder, and of words that take garbage.
    """
    transcripts = [u.words for u in utterances]
    refusals = engine.refusals(transcripts)
    model = engine.recognizer.for_alignment.acoustic_model
    guesses, lost = engine.vocabulary.stand_ins(model, transcripts)
    if lost:
        print(f"warning: {describe_unsayable(lost)}", file=sys.stderr)
    if guesses:
        folder = OutputFolder(output)
        with folder.writing(GUESSES) as write:
            write("".join(format_entry(word, own[0]) for word, own in guesses.items()))
        remedy = f"correct them in {output / GUESSES}, and give that file with --lexicon"
        if folder.spared:
            remedy = f"{output / GUESSES} was edited and is kept; move it to get a new list"
        print(f"warning: {describe_guesses(guesses, remedy)}", file=sys.stderr)
    counts = Counter(word for faults in refusals for word in faults)
    problems = [
        Problem(
            f"{u.id}: the word {word} (in {counts[word]:,} of the transcripts) {why}",
            u.source or u.audio,
            u.line,
        )
        for u, faults in zip(utterances, refusals, strict=True)
        for word, why in faults.items()
    ]
    return [u for u, faults in zip(utterances, refusals, strict=True) if not faults], problems
