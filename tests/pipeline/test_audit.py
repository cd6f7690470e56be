import itertools
import shutil

import numpy as np
import pytest
import soundfile
from projects import Project
from trained_models import DEMO, SYLLABLES

import asrkit
from asrkit.bundled import ROOT
from asrkit.formats.files import read_json
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.formats.model_set import ModelSet
from asrkit.recognizer.audit.free_loop import free_loop_network
from asrkit.training.unlearning import leaving_out, merged_mixtures


def one_state(*clusters):
    """A component for each cluster of frames."""
    own, sizes = np.arange(len(clusters)), np.array([*map(len, clusters)])
    means, variances = (np.array([of(x, axis=0) for x in clusters]) for of in (np.mean, np.var))
    starts = np.array([0, len(own)])
    return ModelSet(
        "USER", means, variances, own, own, own, sizes / sizes.sum(), starts, (), (), {}
    )


def without(clusters, taken):
    moments = (np.array([(x**power).sum(axis=0) for x in taken]) for power in (1, 2))
    trained, counts = (np.array([*map(len, each)], float) for each in (clusters, taken))
    return leaving_out(one_state(*clusters), trained, counts, *moments)


def assert_alike(models, expected):
    for name in "means", "variances", "component_weight":
        assert getattr(models, name) == pytest.approx(getattr(expected, name))


def test_merging_and_leaving_out_equal_estimating_anew():
    random = np.random.default_rng(0)
    a, b = random.normal(0, 1, (60, 3)), random.normal(4, 2, (30, 3))
    assert_alike(merged_mixtures(one_state(a, b)), one_state(np.concatenate([a, b])))
    assert_alike(without([a, b], [a[:5], b[:9]]), one_state(a[5:], b[9:]))
    assert without([a, b], [a[:0], b]).component_weight == pytest.approx([1, 0])
    assert_alike(without([a, b], [a, b]), one_state(a, b))


def swap(project, one, other):
    texts = {row["id"]: row["text"] for row in project.rows()}
    project.retranscribe({one: texts[other], other: texts[one]})


def test_every_train_and_dev_row_is_examined(tmp_path):
    project = Project(tmp_path).create(m2="dev")
    swap(project, "voice-m1-0", "voice-f1-3")
    swap(project, "voice-andy-7", "voice-m2-5")
    project.retranscribe({"voice-m2-1": "五 cat"})
    output = project.train("--cores", "1").output
    doubts = read_json(project.results / "summary.json")["doubtful_transcripts"]
    assert {*doubts} == {"voice-m1-0", "voice-f1-3", "voice-andy-7", "voice-m2-5"}
    assert "4 of 39 transcripts look wrong; 1 more, in dev, cannot be examined" in output


def test_one_wrong_mark_among_five_examples_of_each_word_is_named(tmp_path):
    corpus = tmp_path / "corpus"
    shutil.copytree(ROOT / "data" / "demo-isolated" / "train", corpus)
    for name, right, wrong in ("yes_02", "yes", "no"), ("no_04", "no", "yes"):
        labels = corpus / f"{name}.lab"
        labels.write_text(labels.read_text().replace(right, wrong))
    project = Project(tmp_path)
    project.run(["asrkit", "train", "corpus", "--recipe", "isolated", "--cores", "1"])
    assert {*read_json(project.results / "audit" / "doubts.json")} == {"yes_02", "no_04"}


def test_copies_at_other_speeds_are_not_counted_as_utterances(tmp_path):
    project = Project(tmp_path).create()
    samples, rate = soundfile.read(path := project.corpus / "audio" / "voice-m1-0.flac")
    soundfile.write(path, samples[rate // 2 :][: rate // 2], rate)
    project.retranscribe({"voice-m1-0": "五 七 九 零 一 二 三 四 六 八"})
    project.configure(
        recipe="auto",
        held_back=0,
        auto={"adapt": False, "combine": False},
        training={"max_skipped": 0.03},
    )
    project.train("--cores", "1")
    summary = read_json(project.results / "summary.json")
    assert (summary["utterances_skipped"], [*summary["skipped"]]) == (1, ["voice-m1-0"])
    last = summary["passes"][-1]
    assert (last["utterances_used"], last["utterances_skipped"]) == (39, 1)


def test_the_rivals_of_an_alphabetical_lexicon_begin_with_every_phone():
    spellings = [
        units for size in (2, 3) for units in itertools.product("abcdefghijkl", repeat=size)
    ]
    lexicon = {"".join(units): [Pronunciation(units)] for units in sorted(spellings)}
    loop = free_loop_network(lexicon)
    rivals = loop.lexicon
    assert len(rivals) == 299
    assert not loop.is_large
    assert {word for word in lexicon if len(word) == 2} <= rivals.keys()


def test_an_htk_model_with_a_large_lexicon_doubts_a_swapped_word(phone_model, tmp_path):
    long = itertools.islice(itertools.product(["a r", "y i", "w u"], repeat=6), 400)
    entries = {f"a{n:03}": " sp ".join(parts) for n, parts in enumerate(long)} | SYLLABLES
    lexicon = tmp_path / "dict"
    lexicon.write_text("".join(f"{w} {units} sp\n" for w, units in entries.items()), "utf-8")
    audio = DEMO / "audio" / "voice-m1-0.flac"
    model = asrkit.load_htk_model(
        phone_model / "hmmdefs",
        config=phone_model / "features.cfg",
        model_list=phone_model / "hmmlist",
        lexicon=lexicon,
        rate=soundfile.info(audio).samplerate,
    )
    assert len(model.words) == 410
    assert model.align(audio, "五 七 九 零").doubt is None
    assert "九" in model.align(audio, "五 七 二 零").doubt
