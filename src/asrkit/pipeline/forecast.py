"""How long a run's jobs will take, from the audio that they read.

The costs are those of one core of a recent x86 server. Every size and design that the recipe
may try is counted, so most runs end sooner.
"""

import math
from collections.abc import Iterable

from asrkit.pipeline.config.settings import Settings
from asrkit.pipeline.jobs import Job
from asrkit.pipeline.stages.options import PassOptions, TuneOptions

_START_SECONDS, _JOB_SECONDS = 5.0, 0.1
# CPU seconds for an hour of audio.
_COSTS = {
    "features": 3.0,
    "tie": 1.2,
    "mllt": 1.0,
    "adapt": 1.2,
    "audit": 10.0,
    "cut": 10.0,
    "project": 8.0,
    "fit_head": 18.0,
    "align": 0.0,  # it is made only if it is asked for
}
_PASS_COST = 0.6
_ENCODER_COSTS = {"whisper-tiny": 30.0, "whisper-base": 70.0, "whisper-small": 350.0}
_GRAMMAR_COST, _NGRAM_COST = 20.0, 200.0  # of decoding, with its tuning or its adaptation
_PARALLEL_SHARE = 0.8  # of the work


def expected_seconds(jobs: Iterable[Job], settings: Settings, cores: int) -> float:
    work = sum(_JOB_SECONDS + _cost(job, settings) * job.seconds / 3600 for job in jobs)
    return _START_SECONDS + work * (1 - _PARALLEL_SHARE + _PARALLEL_SHARE / cores)


def forecast(seconds: float, cores: int) -> str:
    minutes = math.ceil(seconds / 60)
    if minutes > 120:
        length = f"{math.ceil(minutes / 60)} hours"
    else:
        length = f"{minutes} minutes" if minutes > 1 else "a minute"
    return f"expected to take up to about {length} on {cores} core{'s' * (cores > 1)}"


def _cost(job: Job, settings: Settings) -> float:
    own = job.settings
    if job.work in ("tune", "decode"):
        share = settings.held_back if isinstance(own, TuneOptions) and own.folds else 1
        return share * (_NGRAM_COST if settings.lm or settings.lm_text else _GRAMMAR_COST)
    if job.work == "encode":
        return _ENCODER_COSTS.get(settings.encoder or "", max(_ENCODER_COSTS.values()))
    return _COSTS.get(job.work, _PASS_COST) * (own.share if isinstance(own, PassOptions) else 1)
