"""Training on recordings that are too long for a flat start, or for a whole trellis."""

import json
import math
import re
from collections import defaultdict

import numpy as np
import pytest
import soundfile
from factories import random_models, sample
from projects import DEMO, Project, read_rows

from asrkit.acoustic.prototypes import left_to_right, prototype_set
from asrkit.features.frames import Frames
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.graph.networks import expand_transcripts
from asrkit.search import posteriors
from asrkit.training.flat_start import with_quiet_silence
from asrkit.training.long_recordings import excerpt_network
from asrkit.training.statistics import Accumulator


def sentences(network):
    following = defaultdict(list)
    for source, target in zip(network.source, network.target, strict=True):
        following[source].append(target)

    def onwards(node):
        if node == network.end:
            return {""}
        word = "" if node == network.start else network.vocabulary[network.node_word[node]]
        return {word + rest for target in following[node] for rest in onwards(target)}

    return onwards(network.start)


def test_an_excerpt_is_fixed_at_one_end_and_free_at_the_other():
    words = list("abcdefgh")
    assert sentences(excerpt_network(words, 0.25, 1, at_head=True)) == {"ab"}
    assert sentences(excerpt_network(words, 0.25, 2, at_head=True)) == {"a", "ab", "abc", "abcd"}
    assert sentences(excerpt_network(words, 0.25, 2, at_head=False)) == {"h", "gh", "fgh", "efgh"}
    assert sentences(excerpt_network(["a"], 0.01, 2, at_head=False)) == {"a"}


def test_a_band_stands_in_for_a_trellis_that_is_too_large(monkeypatch):
    rng = np.random.default_rng(0)
    models = random_models(rng, dict.fromkeys("abc", left_to_right(1)), spread=0.1)
    lexicon = {unit: [Pronunciation((unit,)), Pronunciation(("c",))] for unit in "ab"}
    words = rng.choice(["a", "b"], 600).tolist()
    frames = Frames.join([sample(rng, models, words)])
    units = expand_transcripts([words], lexicon)

    def log_likelihood():
        return Accumulator(models).posteriors(units, frames, [math.inf])[1].log_likelihoods[0]

    whole, bands, band = log_likelihood(), [], posteriors._Runner._band
    monkeypatch.setattr(posteriors, "MAX_TRELLIS_BLOCKS", 12 * len(frames.values))
    monkeypatch.setattr(posteriors._Runner, "_band", lambda *a: bands.append(a) or band(*a))
    # The band holds some of the paths, and among them those that matter.
    assert whole - 5 < log_likelihood() < whole
    assert bands


def test_a_corpus_of_long_recordings_trains_as_well_as_when_it_is_cut(tmp_path):
    project = Project(tmp_path / "project").create()
    rows = [row | {"audio": str(DEMO / row["audio"])} for row in read_rows(DEMO)]
    training, test = ([row for row in rows if row["split"] == s] for s in ("train", "test"))
    joined = []
    for name, part in ("first", training[:80]), ("second", training[80:]):
        audio, rates = zip(*(soundfile.read(row["audio"]) for row in part), strict=True)
        soundfile.write(project.corpus / f"{name}.wav", np.concatenate(audio), rates[0])
        text = " ".join(row["text"] for row in part[:30] + part[36:])
        joined.append(part[0] | {"id": name, "audio": f"{name}.wav", "text": text})
    project.configure(held_back=0, training={"passes": 4, "mixtures": [2]})

    def train(rows):
        project.write_rows(rows + test)
        stages = project.train().stages()
        return stages, json.loads((project.results / "test/scores.json").read_text())["errors"]

    (cut_stages, cut_errors), (long_stages, long_errors) = train(training), train(joined)
    assert long_stages - cut_stages == {"bootstrap", "cut"}
    assert long_errors <= cut_errors + 3

    # The pieces leave out the speech that the text lacks, and the audit tells where it is.
    seconds = np.cumsum([soundfile.info(row["audio"]).duration for row in training])
    pieces = json.loads((project.results / "cut2/pieces/times.json").read_text())["first"]
    assert all(end < seconds[29] + 0.3 or start > seconds[35] - 0.3 for _, start, end in pieces)
    doubt = json.loads((project.results / "audit/doubts.json").read_text())["first"]
    (told,) = re.findall(r"from (\S+) to (\S+) s, the transcript lacks", doubt)
    assert [*map(float, told)] == pytest.approx(seconds[[29, 35]], abs=0.6)


def test_silence_starts_from_the_quiet_frames_however_many_they_are():
    rng = np.random.default_rng(0)
    models = prototype_set("USER", 1, {"a": left_to_right(1), "sil": left_to_right(1)})
    for quiet in 200, 900:
        frames = rng.normal(np.where(np.arange(1000) < quiet, -5, 5))[:, None]
        started = with_quiet_silence(models, "sil", frames, frames[:, 0])
        assert started.means[:, 0] == pytest.approx([5, -5], abs=0.3)
