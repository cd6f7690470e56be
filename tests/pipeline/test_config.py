"""The config as users write and save it, through `asrkit train` and through `snakemake`."""

import json

import pytest
import yaml
from projects import Project
from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from asrkit.bundled import ROOT
from asrkit.cli.dispatch import run
from asrkit.errors import InputError
from asrkit.pipeline import launch
from asrkit.pipeline.config.reading import ConfigFile, as_written, validate


def by_asrkit(path):
    file = ConfigFile(path)
    return validate(file.values, [file])


def by_snakemake(path, **options):
    config, files = load_configfile(path), [ConfigFile(path)]
    update_config(config, options)
    return validate(as_written(config, files), files)


@pytest.fixture(params=[by_asrkit, by_snakemake])
def read(request, tmp_path):
    def read(text, **encoding):
        (tmp_path / "c.yaml").write_text(text, **({"encoding": "utf-8"} | encoding))
        return request.param(tmp_path / "c.yaml")

    return read


def faults(read, text):
    with pytest.raises(InputError) as raised:
        read(text)
    return {problem.line: problem.message for problem in raised.value.problems}


WORDS = """\
corpus: 007
lexicon: no
results: 1e3
models:
  states: {yes: 2, on: 3, no: 4, 007: 5, 7: 6, 一: 7}
  skips: yes
variants:
  off: {grammar: 2024-01-01}
"""


def test_words_stay_words(read):
    settings = read(WORDS)
    assert (settings.corpus.path, settings.lexicon, settings.results) == ("007", "no", "1e3")
    assert settings.models.states == {"yes": 2, "on": 3, "no": 4, "007": 5, "7": 6, "一": 7}
    assert settings.models.skips is True
    assert settings.variants["off"].grammar == "2024-01-01"


def test_words_stay_words_beside_an_override(tmp_path):
    (path := tmp_path / "c.yaml").write_text(WORDS, "utf-8")
    settings = by_snakemake(path, shards=9, models={"states": {"on": 9}})
    assert settings.models.states == by_asrkit(path).models.states | {"on": 9}
    assert (settings.shards, settings.lexicon) == (9, "no")


def test_as_windows_saves_it(read):
    assert read(WORDS.rstrip(), encoding="utf-8-sig", newline="\r\n") == read(WORDS)


def test_empty_sections_and_settings_are_defaults(read):
    plain = "corpus: x\nrecipe: isolated\n"
    assert read(plain + "features:\nvariants:\nmodels:\n  states:\n  skips:\n") == read(plain)


def test_every_fault_at_once_with_its_line(read):
    found = faults(
        read,
        "corpus: {path: x, encoding: klingon}\nlexikon:\nfeatures:\n  chanels: 3\n  cepstra: 30\n"
        "training:\n  mixtures:\n  - 2\n  - two\ndecoding: 5\n",
    )
    assert sorted(found) == [1, 2, 4, 5, 9, 10]
    assert found[2] == "there is no setting lexikon; the nearest is lexicon"
    assert found[4] == "there is no setting features.chanels; the nearest is channels"
    assert "decoding is '5': it should be a section" in found[10]


def test_a_key_set_twice(read):
    assert faults(read, "corpus: x\ncorpus: y\n") == {2: "corpus is set twice; keep one"}


def test_faults_of_variants(read):
    found = faults(
        read,
        "corpus: x\nshards: 0\nvariants:\n  a:\n    modls: {}\n    folds: 2\n"
        "    training: {passes: 0}\n  ../b: {shards: 1}\n  base: {shards: 1}\n  c:\n",
    )
    assert sorted(found) == [2, 5, 6, 7, 8, 9, 10]
    assert found[5] == "in the variant a, there is no setting modls; the nearest is models"
    assert found[6] == "folds holds for all variants; move it to the top level"


def test_a_variant_takes_its_own_recipes_defaults_and_task(read):
    settings = read(
        "corpus: x\ngrammar: g\nrecipe: connected\nmodels: {phone_states: 2}\n"
        "variants: {a: {recipe: isolated, lm: bigram}}"
    )
    variant = settings.variants["a"]
    assert (variant.models.skips, variant.models.phone_states) == (True, 2)
    assert (variant.grammar, variant.lm, settings.grammar) == (None, "bigram", "g")


def test_lm_text_means_a_trigram_and_gives_way_to_a_grammar(read):
    settings = read("corpus: c\nlm_text: t\nvariants: {a: {lm: bigram}, b: {grammar: g}}\n")
    assert [each.lm_order for each in (settings, *settings.variants.values())] == [3, 2, None]
    with pytest.raises(InputError, match="cannot be added to an ARPA file"):
        read("corpus: c\nlm_text: t\nlm: my.arpa\n")


def test_bad_configs_through_both_commands(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "config.yaml").write_text("corpus: x\nmodels:\n\tskips: true\n")
    assert "config.yaml:3: is not valid YAML" in project.train(status=1).output
    assert "not valid JSON or YAML" in project.snakemake(status=1).output
    (tmp_path / "config.yaml").write_text("corpus: x\nrecipee: auto\n")
    assert project.snakemake(status=1).output.endswith("recipee; the nearest is recipe\n")
    assert not project.results.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no corpus is named"),
        (["x", "--", "--configfile", "c"], "name the file by --config"),
        (["x", "--", "--no-such"], "after the --: unrecognized arguments: --no-such"),
    ],
)
def test_refused_command_lines(capsys, arguments, message):
    assert run(["train", *arguments]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "retries"),
    [
        (["--profile", "mine"], 7),
        (["--profile", "slurm"], None),
        (["--profile=slurm"], None),
        (["--workflow-profile", "slurm"], None),
    ],
)
def test_profiles_are_found_from_the_users_folder(tmp_path, monkeypatch, options, retries):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/config.yaml").write_text(json.dumps({"retries": 7}))
    if retries is None:
        pytest.importorskip("snakemake_executor_plugin_slurm")
        bundled = ROOT / "workflow/profiles/slurm/config.yaml"
        retries = yaml.safe_load(bundled.read_text())["retries"]
    assert launch.parse_options(options, tmp_path / "results", None)[1].retries == retries
