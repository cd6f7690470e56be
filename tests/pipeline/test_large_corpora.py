"""What `auto` plans for hours of speech. The demo stands in, with its length overstated."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from projects import DEMO
from trained_models import SYLLABLES

from asrkit.pipeline.config.reading import validate
from asrkit.pipeline.forecast import expected_seconds, forecast
from asrkit.pipeline.runs import prepare_run
from asrkit.pipeline.stages.archives import Chunk

HOUR = 3600


def planned(folder, seconds, **config):
    lexicon = folder / "lexicon.txt"
    lexicon.write_text("".join(f"{word} {units}\n" for word, units in SYLLABLES.items()), "utf-8")
    run = prepare_run(validate({"corpus": str(DEMO), "lexicon": str(lexicon), **config}), folder)
    snapshot = run.snapshots["."]
    scale = seconds / snapshot.training_seconds
    shards = {
        split: {name: length * scale for name, length in own.items()}
        for split, own in snapshot.shards.items()
    }
    run.snapshots = {".": replace(snapshot, training_seconds=seconds, shards=shards, folds=1)}
    return [*run.plan().jobs.values()]


@pytest.mark.parametrize(
    ("share", "rows"), [(0.01, [3]), (0.3, [1, 3]), (0.31, [1, 2, 3]), (1, [0, 1, 2, 3])]
)
def test_a_share_of_a_chunk_is_its_shortest_utterances_in_their_order(share, rows):
    archive = SimpleNamespace(starts=np.cumsum([0, 40, 20, 30, 10]))
    assert Chunk(archive, np.arange(4)).shortest(share).rows.tolist() == rows


def test_monophones_read_a_part_of_a_large_corpus_and_all_later_passes_read_the_whole(tmp_path):
    jobs = [job for job in planned(tmp_path, 10 * HOUR) if hasattr(job.settings, "share")]
    tied = [job.stage for job in jobs].index("tie")
    assert [job.settings.share for job in jobs[1:tied]] == [0.05] * 4 + [0.1] * 2 + [0.2] * 2
    assert {job.settings.share for job in jobs[tied:]} == {1}


@pytest.mark.parametrize(("seconds", "has_two"), [(HOUR, True), (2 * HOUR, False)])
def test_only_a_small_corpus_gets_a_second_system(tmp_path, seconds, has_two):
    (final,) = (job for job in planned(tmp_path, seconds) if job.stage == "final")
    assert ("secondary" in final.inputs) == has_two


def test_a_large_corpus_has_no_copies_and_tries_its_two_largest_sizes(tmp_path):
    jobs = planned(tmp_path, 2 * HOUR)
    assert {job.settings.speed for job in jobs if job.stage == "features"} == {1}
    (size,) = (job for job in jobs if job.folder == "decisions/size")
    assert len(size.inputs["scores"].schedule) == 2


def test_the_forecast_grows_with_the_audio_and_an_n_gram_and_falls_with_the_cores(tmp_path):
    jobs, more = (planned(tmp_path, hours * HOUR) for hours in (5, 50))
    plain, with_lm = (validate({"corpus": str(DEMO)} | lm) for lm in ({}, {"lm": "trigram"}))
    seconds = expected_seconds(jobs, plain, 1)
    assert 5 * seconds < expected_seconds(more, plain, 1) < 10 * seconds
    assert expected_seconds(jobs, with_lm, 1) > seconds > 2 * expected_seconds(jobs, plain, 4)


@pytest.mark.parametrize(
    ("seconds", "cores", "ending"),
    [
        (9, 1, "a minute on 1 core"),
        (61, 2, "2 minutes on 2 cores"),
        (9000, 8, "3 hours on 8 cores"),
    ],
)
def test_the_forecast_is_in_whole_minutes_or_hours(seconds, cores, ending):
    assert forecast(seconds, cores).endswith(f"about {ending}")
