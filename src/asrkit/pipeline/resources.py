"""The threads, memory and time that a job asks of a cluster, from the audio that it reads.

The figures are several times the measured ones (docs/clusters.md), to cover slow nodes, slow
disks and large models. Each retry doubles memory and time.
"""

import math

from asrkit.pipeline.jobs import Job
from asrkit.pipeline.stages.options import FeatureOptions, TuneOptions

HOUR = 3600
MOST_THREADS = 8  # a wider job waits longer in the queue; more shards spread the work better
SECONDS_FOR_A_THREAD = HOUR

START_MINUTES = 10  # for starting Snakemake and compiling the kernels
STARTING_STAGES = ("features", "tune", "audit")  # others may follow them in a group
# CPU seconds for a second of audio. Tuning decodes many times, and converging makes many passes.
_COST = {
    "features": 0.01,
    "encode": 0.5,  # enough for whisper-small
    "fit_head": 0.1,
    "flat_start": 0.002,
    "decode": 0.2,
    "audit": 0.05,
    "tune": 2.0,
    "calibrate": 0.2,
    "converge": 0.2,
}
_USUAL_COST = 0.03

BASE_MB = 1000
THREAD_MB = 250
TRANSCRIPT_MB_PER_HOUR = 2  # a job holds the transcripts of the whole corpus
FRAME_MB_PER_HOUR = 150
_HOLD_THEIR_FRAMES = frozenset({"initialise", "converge", "fit_head"})
MOST_HELD_BACK_SECONDS = 10 * HOUR


def threads(job: Job) -> int:
    return max(1, min(MOST_THREADS, math.ceil(_seconds_read(job) / SECONDS_FOR_A_THREAD)))


def megabytes(job: Job, corpus_seconds: float, threads: int, attempt: int) -> int:
    held = _seconds_read(job) if job.stage in _HOLD_THEIR_FRAMES else 0
    data = (TRANSCRIPT_MB_PER_HOUR * corpus_seconds + FRAME_MB_PER_HOUR * held) / HOUR
    return math.ceil(BASE_MB + THREAD_MB * threads + data) * 2 ** (attempt - 1)


def minutes(job: Job, threads: int, attempt: int, starts_up: bool = True) -> int:
    cost = _COST.get(job.work, _USUAL_COST)
    start = START_MINUTES if starts_up else 1
    return math.ceil(start + cost * _seconds_read(job) / threads / 60) * 2 ** (attempt - 1)


def corpus_seconds(jobs: list[Job]) -> float:
    return sum(
        j.seconds for j in jobs if type(j.settings) is FeatureOptions and j.settings.speed == 1
    )


def _seconds_read(job: Job) -> float:
    """Of the training archives, tuning reads only the utterances that are held back."""
    if isinstance(job.settings, TuneOptions) and job.settings.folds:
        return min(job.seconds, MOST_HELD_BACK_SECONDS)
    return job.seconds
