"""A model of format 3, from `auto` on the synthetic demo with phones and a trigram."""

import json
from pathlib import Path

import pytest
from trained_models import DEMO

import asrkit

FIXTURE = Path(__file__).parents[1] / "fixtures" / "model-format-3"


def test_a_model_of_format_3_opens_whole_and_hears_what_it_did():
    model = asrkit.load_model(FIXTURE)
    recognizer = model.engine.recognizer
    assert all([recognizer.boundaries, recognizer.calibration, recognizer.decoding_network.trees])
    for name, (text, ends) in json.loads(FIXTURE.with_suffix(".json").read_text("utf-8")).items():
        assert model.recognize(DEMO / "audio" / name).text == text
        aligned = model.align(DEMO / "audio" / name, text)
        assert [word.end for word in aligned.words] == pytest.approx(ends, abs=0.005)
