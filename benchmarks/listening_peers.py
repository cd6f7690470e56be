"""PocketSphinx, with its own English model, on the stretches that asrkit's detector finds."""

import math
from pathlib import Path

import numpy as np
from listening_stream import RATE, Line

from asrkit.features.speech_detection import find_speech
from asrkit.formats.audio import Audio

GRAMMAR, KEYWORDS = PEERS = "PocketSphinx, grammar", "PocketSphinx, keyword search"
MARGIN_SECONDS = 0.2


def hear_with_pocketsphinx(peer: str, samples: np.ndarray, words: list[str], work: Path) -> list:
    """Each stretch gives its best word, and a score that a threshold can be put on.

    That is the keyword's own score; or under the grammar, the word's acoustic score for each frame
    against the best of all senones.
    """
    from pocketsphinx import Decoder

    if peer == GRAMMAR:
        text = f"#JSGF V1.0; grammar commands; public <command> = {' | '.join(words)};"
        (path := work / "commands.jsgf").write_text(text)
        decoder = Decoder(jsgf=str(path), compallsen=True, bestpath=False, loglevel="FATAL")
    else:
        (path := work / "commands.kws").write_text("".join(f"{word} /1e-15/\n" for word in words))
        decoder = Decoder(kws=str(path), loglevel="FATAL")

    def score(found) -> float:
        if peer == KEYWORDS:
            return math.log(max(found.prob, 1e-150))
        return math.log(max(found.ascore, 1e-150)) / (found.end_frame - found.start_frame + 1)

    lines = []
    for start, end, _ in find_speech(Audio(samples, RATE)):
        first = max(0, round((start - MARGIN_SECONDS) * RATE))
        decoder.start_utt()
        stretch = samples[first : round((end + MARGIN_SECONDS) * RATE)]
        decoder.process_raw(stretch.tobytes(), full_utt=True)
        decoder.end_utt()
        named = ((each.word.split("(")[0].strip(), each) for each in decoder.seg() or ())
        if scored := [(score(each), word) for word, each in named if word in words]:
            best, word = max(scored)
            lines.append(Line(start, end, word, best))
    return lines
