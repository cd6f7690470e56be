"""Fitting the parts of recordings to their audio: where they end, and on which channel they are."""

from collections import defaultdict
from pathlib import Path

from asrkit.corpus.speaker_channels import speaker_channels
from asrkit.corpus.utterances import Corpus, Utterance
from asrkit.errors import InputError, Problem
from asrkit.formats.audio import audio_info


def fit_to_audio(corpus: Corpus, late_seconds: float) -> Corpus:
    """A part that ends at most `late_seconds` after its audio is cut to fit."""
    rows = defaultdict(list)
    for row, utterance in enumerate(corpus.utterances):
        if utterance.is_part:
            rows[utterance.audio].append(row)
    fitted: list[Utterance | None] = [*corpus.utterances]
    problems = [*corpus.problems]
    for audio, own in rows.items():
        parts = [corpus.utterances[row] for row in own]
        speakers = corpus.speakers.get(audio) or [*dict.fromkeys(u.speaker or "" for u in parts)]
        is_stated = any(u.channel is not None for u in parts)
        if not (late_seconds or is_stated or speakers[1:]):
            continue
        try:
            info = audio_info(Path(audio))
            channels = {} if is_stated else speaker_channels(Path(audio), info, parts, speakers)
        except InputError:  # reported when it is read
            continue
        length = info.samples / info.rate
        for row, part in zip(own, parts, strict=True):
            is_late = (part.start or 0) < length < (part.end or 0) <= length + late_seconds
            channel = channels.get(part.speaker or "", part.channel)
            fitted[row] = part._replace(end=length if is_late else part.end, channel=channel)
            # A mono file may have been split off already, under the name of its channel.
            if channel is not None and 1 < info.channels <= channel:
                message = f"{part.id} is on a channel that its audio lacks; correct the channel"
                problems.append(Problem(message, part.source, part.line))
                fitted[row] = None
    return corpus._replace(utterances=[*filter(None, fitted)], problems=problems)
