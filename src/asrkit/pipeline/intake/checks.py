"""Everything that stands in the way of training, found at once and before it starts."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from asrkit.corpus.rates import choose_rate
from asrkit.corpus.recordings import Progress, Recording, RecordingCache
from asrkit.corpus.utterances import TRAINING_SPLITS, Corpus, Utterance, one_for_each_cause
from asrkit.errors import Problem
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.word_network import WordNetwork
from asrkit.pipeline.intake.unusable_audio import screen_audio
from asrkit.pipeline.intake.vocabulary_checks import check_vocabulary
from asrkit.pipeline.intake.wording import Sources, Wording, put_in_words

END_TOLERANCE = 0.03  # seconds; times on a frame grid may pass the last sample by a window
OVERLAP_TOLERANCE = 1e-6  # seconds; rounding
CLIPPED_SHARE = 0.01


class Checked(NamedTuple):
    problems: list[Problem]  # these stop training
    warnings: list[Problem]
    recordings: dict[str, Recording]  # by `Utterance.audio`; only the files that can be read
    utterances: list[Utterance]  # those that a run uses
    rate: float  # to train at
    wording: Wording


def check_corpus(
    corpus: Corpus,
    lexicon: Lexicon | None,
    *,
    network: WordNetwork | None = None,
    sources: Sources = Sources(),  # noqa: B008
    sample_rate: float | None = None,
    cache: RecordingCache | None = None,
    threads: int = 1,
    progress: Progress | None = None,
) -> Checked:
    """`cache` spares later runs the reading of audio that has not changed."""
    grammar = network.vocabulary if network else ()
    wording = put_in_words(corpus.utterances, lexicon, sources._replace(grammar=grammar))
    utterances = wording.utterances
    paths = list(dict.fromkeys([u.audio for u in utterances]))
    recordings, faults = (cache or RecordingCache(None)).inspect(paths, threads, progress)
    word_problems, word_warnings = check_vocabulary(wording, lexicon, grammar, sources)
    screened = screen_audio(utterances, recordings, wording.lexicon)
    rate = choose_rate(utterances, recordings, sample_rate)
    leaked = _shared_audio(utterances, recordings, "test", {*TRAINING_SPLITS, "dev"})
    problems = [
        *corpus.problems,
        *one_for_each_cause(id_problems(utterances)),
        *one_for_each_cause(_audio_problems(utterances, faults)),
        *one_for_each_cause(_time_problems(utterances, recordings)),
        *screened.problems,
        *rate.problems,
        *one_for_each_cause(leaked),
        *word_problems,
    ]
    if not corpus.problems:  # rows that could not be imported may be the training rows
        problems += _training_problems(utterances)
    warnings = [
        *screened.warnings,
        *corpus.warnings,
        *word_warnings,
        *one_for_each_cause(_empty_transcripts(utterances)),
        *one_for_each_cause(_shared_audio(utterances, recordings, "dev", TRAINING_SPLITS)),
        *rate.warnings,
        *one_for_each_cause(_recording_warnings(recordings)),
    ]
    return Checked(problems, warnings, recordings, screened.kept, rate.rate, wording)


def _at(utterance: Utterance, message: str) -> Problem:
    return Problem(message, utterance.source or utterance.audio, utterance.line)


def _place(utterance: Utterance) -> str:
    return f"{utterance.source}:{utterance.line}" if utterance.line else utterance.audio


def id_problems(utterances: Sequence[Utterance]) -> Iterator[Problem]:
    """Ids name output files, so each is unique and holds no folder."""
    first: dict[str, Utterance] = {}
    for utterance in utterances:
        name = utterance.id
        if name in first:
            yield _at(
                utterance,
                f"the id {name} is used twice, first at {_place(first[name])}; delete one, or"
                " give each its own id (with no id column, the id is the audio file's name)",
            )
        else:
            first[name] = utterance
        if "/" in name or "\\" in name or "\n" in name:
            yield _at(utterance, f"the id {name!r} cannot name a file; remove slashes and breaks")


def _audio_problems(utterances: Sequence[Utterance], faults: dict[str, str]) -> Iterator[Problem]:
    users = {u.audio: u for u in reversed(utterances)} if faults else {}
    for path, fault in faults.items():
        yield _at(users[path], f"{path}: {fault}") if users[path].line else Problem(fault, path)


def _time_problems(
    utterances: Sequence[Utterance], recordings: dict[str, Recording]
) -> Iterator[Problem]:
    for utterance in utterances:
        if utterance.start is None and utterance.end is None and not utterance.segments:
            continue
        recording = recordings.get(utterance.audio)
        length = recording.seconds if recording else float("inf")
        for fault in (*_span_faults(utterance, length), *_segment_faults(utterance, length)):
            yield _at(utterance, f"{utterance.id}: {fault}")


def _span_faults(utterance: Utterance, length: float) -> Iterator[str]:
    start, end = utterance.start or 0.0, utterance.end
    if end is not None and end <= start:
        yield f"end ({end:g} s) is not after start ({start:g} s); correct the times"
    elif not 0 <= start < length or (end or 0.0) > length + END_TOLERANCE:
        span = f"start {start:g}" + ("" if end is None else f" to end {end:g}")
        yield f"{span} lies outside the audio, which lasts {length:g} s; give times in seconds"


def _segment_faults(utterance: Utterance, length: float) -> Iterator[str]:
    reached, previous = 0.0, "the start of the audio"
    for start, end, name in utterance.segments:
        segment = f"the segment {name} ({start:g} to {end:g} s)"
        if not start <= end:
            yield f"{segment} ends before it starts; correct its times"
            continue
        if start < reached - OVERLAP_TOLERANCE:
            yield f"{segment} overlaps {previous}; move the boundary"
        if end > length + END_TOLERANCE:
            yield f"{segment} passes the end of the audio at {length:g} s; correct its times"
        if end > reached:
            reached, previous = end, segment


def _shared_audio(
    utterances: Sequence[Utterance],
    recordings: dict[str, Recording],
    split: str,
    others: Collection[str | None],
) -> Iterator[Problem]:
    """Rows of `split` whose audio is also in one of the `others`, under whatever file name."""
    scored = [u for u in utterances if u.split == split and u.audio in recordings]
    if not scored:
        return
    # Silent files are all alike, and are reported as silent.
    digests = {each.digest for u in scored if not (each := recordings[u.audio]).is_silent}
    suspects = {path for path, recording in recordings.items() if recording.digest in digests}
    elsewhere = defaultdict(list)
    for u in utterances:
        if u.audio in suspects and u.split in others:
            elsewhere[recordings[u.audio].digest].append(u)
    for utterance in scored:
        recording = recordings[utterance.audio]
        for other in elsewhere.get(recording.digest, ()):
            if _overlap(utterance, other, recording.seconds):
                where = "dev" if other.split == "dev" else "train"
                yield _at(
                    utterance,
                    f"{utterance.id} in {split} is the same audio as {other.id} in {where}"
                    f" ({_place(other)}), which flatters the score; remove one of them",
                )
                break


def _overlap(first: Utterance, second: Utterance, length: float) -> bool:
    """Neighbouring parts of a recording may share a margin, but not half of the shorter one."""
    starts = first.start or 0.0, second.start or 0.0
    ends = first.end or length, second.end or length
    return 2 * (min(ends) - max(starts)) > min(ends[0] - starts[0], ends[1] - starts[1])


def _training_problems(utterances: Sequence[Utterance]) -> Iterator[Problem]:
    if not any(u.split in TRAINING_SPLITS for u in utterances):
        source = utterances[0].source if utterances and utterances[0].line else None
        yield Problem("there are no training utterances; put some in the split train", source)
    elif not any(u.words and u.split in TRAINING_SPLITS for u in utterances):
        yield _at(utterances[0], "every training transcript is empty; write the words spoken")


def _empty_transcripts(utterances: Sequence[Utterance]) -> Iterator[Problem]:
    for utterance in utterances:
        if not utterance.words:
            yield _at(utterance, f"{utterance.id} has an empty transcript, so it counts as silence")


def _recording_warnings(recordings: dict[str, Recording]) -> Iterator[Problem]:
    for path, recording in recordings.items():
        if recording.clipped > CLIPPED_SHARE:
            yield Problem(f"{recording.clipped:.1%} of the samples are clipped", path)
