import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_factories import HEADER, assert_same_models, hmm_text, mixture

from asrkit.acoustic.gmm.mixtures import split_mixtures
from asrkit.acoustic.prototypes import left_to_right, prototype_set
from asrkit.acoustic.tying import tie
from asrkit.errors import InputError
from asrkit.formats.arrays import read_arrays, write_arrays
from asrkit.formats.htk.hmmdefs import reading
from asrkit.formats.htk.hmmdefs.numbers import format_rows, parse_rows
from asrkit.formats.htk.hmmdefs.reading import read_models
from asrkit.formats.htk.hmmdefs.writing import write_models
from asrkit.formats.htk.item_lists import ItemSet
from asrkit.formats.htk.model_edits import Growth, Question, read_edits, read_questions
from asrkit.formats.htk.names import quote_name
from asrkit.formats.htk.occupancies import Occupancy, read_occupancies, write_occupancies
from asrkit.formats.htk.prototype_config import read_prototype_config
from asrkit.formats.htk.trees import Node, Trees, read_trees, write_trees
from asrkit.formats.model_archive import pack_models, unpack_models
from asrkit.formats.model_set import use_counts

CLEAN = """~o <VecSize> 2 <MFCC_E>
~h "yes"
<BeginHMM>
<NumStates> 3
<State> 2
<Mean> 2
10.0 -0.5
<Variance> 2
1.0 2.0
<TransP> 3
0 1 0
0 0.6 0.4
0 0 0
<EndHMM>
"""
NAMES = st.sampled_from(
    ["5", "'em", "3:", "#a", "一", "<s>", "a b", "\udcb6\udcfe", "-1"]
) | st.text("ab'\"\\~<{},.é", min_size=1, max_size=4)


@pytest.fixture
def file(tmp_path):
    def make(text, name="file"):
        (tmp_path / name).write_bytes(text.encode("utf-8", "surrogateescape"))
        return tmp_path / name

    return make


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \t\r\n\r\n").rstrip(),
        CLEAN.replace("\n<", "<").replace("Mean", "MEAN").replace("BeginHMM", "beginhmm"),
        CLEAN.replace("10.0 ", "1.0e+001\n"),
        CLEAN.replace('"yes"', "yes"),
        CLEAN.replace('"yes"', r'"\171es"'),
        CLEAN.replace('~h "yes"', ""),
        "<BeginHMM> <VecSize> 2 <MFCC_E> <nullD>" + CLEAN.partition("<BeginHMM>")[2],
        "# <note>: ~h\n" + CLEAN.replace("\n", " # \udcd2\udcbb <Mean> 3: ~s\n"),
        CLEAN.replace("<Mean>", "<NumMixes> 3 <SWeights> 1 1.0 <Stream> 1 <Mixture> 2 1.0 <Mean>"),
        CLEAN.replace("<MFCC_E>", "<HMMSetId> x <StreamInfo> 1 2<MFCC_E_K><DIAGC>"),
    ],
)
def test_spellings_of_one_prototype(file, text):
    models = read_models([file(text, "yes")])
    assert (models.kind, models.names) == ("MFCC_E", {"yes": 0})
    assert mixture(models, "yes").tolist() == [[1, 10, -0.5, 1, 2]]
    assert models.transitions[0].tolist() == [[0, 1, 0], [0, 0.6, 0.4], [0, 0, 0]]


def save_models(path, models):
    write_arrays(path, pack_models(models, path))


def load_models(path):
    return unpack_models(read_arrays(path), path)


def test_binary_as_htk_writes_it_and_mixed_with_text(tmp_path):
    (tmp_path / "m").write_bytes(
        b'~o\n:\x05\0\1\0\1:\x06\0\1:\x07<USER><DIAGC>~h "a":\0:\x04\0\3:\x0f\0\2'
        b":\x14\0\1\x40\0\0\0:\x15\0\1\x40\x80\0\0:\x18\0\0\0\0<TransP> 3 0 1 0 0 .5 .5 0 0 0:\x02"
    )
    assert mixture(read_models([tmp_path / "m"]), "a").tolist() == [[1, 2, 4]]


def test_files_in_any_order_with_forward_references_and_logical_names(file):
    paths = [
        file("~v varFloor1 <Variance> 1 0.25", "vFloors"),
        file("~h 'em <BeginHMM> <NumStates> 3 <State> 2 ~s s ~t t <EndHMM>", "defs"),
        file(HEADER + "~s s ~m m ~m m ~u u ~v v ~u u <Mean> 1 3 ~v v <Variance> 1 4", "macros"),
        file("~t t <TransP> 3 0 1 0 0 .5 .5 0 0 0" + hmm_text("unlisted", [1]), "more"),
    ]
    for order in (paths, paths[::-1]):
        models = read_models(order, {"'em": "'em", "them": "'em"})
        assert mixture(models, "them").tolist() == [[1, 3, 4]]
        assert models.variance_floor.tolist() == [0.25]
        assert (len(models.hmms), models.state_count) == (1, 1)
        assert sorted(models.macros.values()) == list("mstuv")


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("1.0 2.0", "1.0 0.0", 8, "variances are positive"),
        ("1.0 2.0", "-1.0 2", 8, "variances are positive"),
        ("10.0", "nan", 6, "NaN"),
        ("10.0", "1e99", 6, "infinite"),
        ("10.0", "", 6, "needs 2 numbers, but has 1"),
        ("10.0", "10,0", 6, "not a number"),
        ("<Mean> 2", "<Mean> 3", 6, "vector size is 2"),
        ("0.6 0.4", "0.6 0.6", 10, "row 2 sums to 1.2"),
        ("0.6 0.4", "1.4 -0.4", 10, "not between 0 and 1"),
        ("0 0.6 0.4", "0.6 0 0.4", 10, "entry state"),
        ("<NumStates> 3", "<NumStates> 4", 10, "expected <STATE> 3"),
        ("<NumStates> 3", "<NumStates> 99999999999", 4, "from 3 to 1000"),
        ("<EndHMM>", "", 13, "the end of the file"),
        ("<Mean>", "<Mixture> 1 0.5 <Mean>", 6, "sum to 0.5"),
        ("<Mean> 2\n10.0 -0.5", "~u gone", 6, "never defined"),
        ("<EndHMM>", "<EndHMM>" + " ~u u <Mean> 1 0" * 2, 14, "defined already"),
        ("<BeginHMM>", "<BeginHMM> <PLP>", 3, "must agree"),
        ("<MFCC_E>", "<MFCC_E> <StreamInfo> 2 1 1", 1, "several streams"),
        ("<MFCC_E>", "<DISCRETE>", 1, "discrete models"),
        ("<MFCC_E>", "<MFCC_E> <InputXform>", 1, "transforms"),
        ("<Variance>", "<InvCovar>", 8, "full covariances"),
        ("<Mean>", "<TMix>", 6, "tied-mixture"),
        ("<MFCC_E>", "", None, "no parameter kind"),
        (CLEAN, "yes y eh s", 1, "is this a model file"),
        (CLEAN, "", None, "defines no model"),
    ],
)
def test_bad_models_are_named(file, old, new, line, message):
    with pytest.raises(InputError, match=message) as caught:
        read_models([file(CLEAN.replace(old, new))])
    assert caught.value.problems[0].line == line


def test_every_bad_variance_is_reported_and_size_is_limited(file, monkeypatch):
    path = file(HEADER + hmm_text("a", [1, 2, 3], [0, 1, -1]))
    with pytest.raises(InputError) as caught:
        read_models([path])
    assert [problem.line for problem in caught.value.problems] == [8, 18]
    monkeypatch.setattr(reading, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        read_models([path])


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1))
def test_bulk_formatting_keeps_seven_digits(values):
    (line,) = format_rows(np.array([values]))
    np.testing.assert_allclose([float(x) for x in line.split()], values, 5.1e-7, 1e-44)


def test_bulk_formatting_is_that_of_c():
    values = [0, 1, -1, 9.9999999, 0.00099999999, 1e-5, -123456.78, 1e30]
    assert format_rows(np.array([values])) == ["".join(f" {x:e}" for x in values).encode() + b"\n"]


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1))
def test_bulk_reading_is_that_of_float(values):
    line = "".join(f" {x:e}" for x in values) + "\r\n"
    expected = [float(x) for x in line.split()]
    np.testing.assert_allclose(parse_rows([line, line], len(values)), [expected] * 2, 1e-15)


@pytest.mark.parametrize(
    "second",
    ["12.000000e+00", "+2.000000e+00", "2.0000000e+00", "2.00000e+00", "2,000000e+00", "2.0 e",
     "2.000000e+001", "2.000000e+00 3", "2.00x000e+00", "--2.000000e+00", "2.000000e*00", "",
     "2.000000e+00-3.000000e+00"],
)  # fmt: skip
def test_bulk_reading_leaves_other_forms_alone(second):
    assert parse_rows(["1.000000e+00 2.000000e+00"], 2).tolist() == [[1, 2]]
    assert parse_rows([f"1.000000e+00 {second}"], 2) is None


def models_with_every_tie(names, seed):
    """Mixtures of several sizes, with a tie of each kind that has no macro name."""
    random = np.random.default_rng(seed)
    models = prototype_set("PLP_0", 3, dict.fromkeys(names, left_to_right(2, skips=True)))
    models = split_mixtures(models, random.integers(1, 4, models.state_count))
    shape = models.means.shape
    models = replace(models, means=random.normal(size=shape), variances=random.gamma(2, 1, shape))
    for letter in "uvmt":
        models = tie(models, letter, [0, 1], "x")
    models = tie(models, "s", [(0, 1), (1, 1)], "x")
    return replace(models, macros={}, variance_floor=np.full(3, 0.5))


@given(st.lists(NAMES, min_size=2, max_size=4, unique=True), st.integers(0, 99), st.booleans())
def test_models_round_trip(tmp_path_factory, names, seed, binary):
    path = tmp_path_factory.getbasetemp() / "round_trip"
    models = models_with_every_tie(names, seed)
    write_models(path, models, binary)
    back = read_models([path])
    assert_same_models(back, models)
    for letter, counts in use_counts(models).items():
        assert sorted(counts[counts > 0]) == sorted(use_counts(back)[letter])
    assert back.variance_floor.tolist() == [0.5] * 3
    save_models(path, back)
    loaded = load_models(path)
    assert_same_models(loaded, back, rtol=0)
    assert (loaded.macros, loaded.hmms) == (back.macros, back.hmms)


@pytest.mark.parametrize("write", [write_models, save_models])
def test_nan_is_never_written(tmp_path, write):
    models = models_with_every_tie("ab", 0)
    with pytest.raises(InputError, match="NaN"):
        write(tmp_path / "m", replace(models, means=models.means * np.nan))
    assert not (tmp_path / "m").exists()


def test_archive_with_an_index_out_of_range_is_refused(tmp_path):
    models = models_with_every_tie("ab", 0)
    save_models(tmp_path / "m", replace(models, gaussian_mean=models.gaussian_mean + 99))
    with pytest.raises(InputError, match="damaged"):
        load_models(tmp_path / "m")


def test_arrays_are_reproducible_and_checked(tmp_path):
    path, arrays = tmp_path / "a.npz", {"b": np.eye(3)[:, :2].T, "a": np.int32(4), "e": np.ones(0)}
    write_arrays(path, arrays)
    data = path.read_bytes()
    with np.load(path) as by_numpy, zipfile.ZipFile(path) as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}
        for name, array in read_arrays(path).items():
            np.testing.assert_array_equal(array, arrays[name], strict=True)
            np.testing.assert_array_equal(array, by_numpy[name])
    for broken in (b"", data[:-30], data.replace(b"\xf0\x3f", b"\xf0\x40")):
        path.write_bytes(broken)
        with pytest.raises(InputError, match="damaged"):
            read_arrays(path)
    np.savez(path, a=np.array([{}]))
    with pytest.raises(InputError, match="damaged"):
        read_arrays(path)


def test_script_syntax(file):
    text = '\ufeffMU +2 { (a, "b.c",\'em) .State[2,4-9]\r\n .stream[1].mix }\r\nRO 5\r\nRO 1e2 d\\s'
    split, plain, with_file = read_edits(file(text))
    items = (ItemSet("p", ("a", "b.c", "'em"), ((2, 2), (4, 9))),)
    assert split == ("MU", (Growth(2, True), items), 1)
    assert plain == ("RO", (5, None), 3)
    assert with_file.arguments[1].parts == ("d", "s")


def test_every_bad_script_line_is_reported(file):
    lines = {
        "JO 1 2": "JO is not supported",
        "MU 2 {*.state[2]}": "list mixtures",
        "TI x {*.state[2].dur}": "durations",
        "TI x {*.state[2].stream[2].mix[1]}": "several streams",
        "TI x {a.transP,a.state[2]}": "mixes",
        "AT 1 x": "whole number",
        "ZZ": "no command",
        "UT {a.state[2}": "expected ']'",
    }
    with pytest.raises(InputError) as caught:
        read_edits(file("\n".join(lines)))
    assert [problem.line for problem in caught.value.problems] == list(range(1, 9))
    for problem, message in zip(caught.value.problems, lines.values(), strict=True):
        assert message in problem.message


@given(NAMES, st.lists(NAMES, min_size=1, max_size=3), st.integers(1, 99))
def test_scripts_round_trip(tmp_path_factory, name, patterns, state):
    path = tmp_path_factory.getbasetemp() / "edit.hed"
    listed = ",".join(quote_name(pattern, always=True) for pattern in patterns)
    text = f"TI {quote_name(name, always=True)} {{({listed}).state[{state}].mix[1-2].cov}}"
    path.write_bytes(text.encode("utf-8", "surrogateescape"))
    items = (ItemSet("v", tuple(patterns), ((state, state),), ((1, 2),)),)
    assert read_edits(path) == [("TI", (name, items), 1)]


def test_questions_are_taken_from_any_script(file):
    text = "RO 100 stats\nQS 'L_3:' { 3:-*,\n #a-* }\nTC 1 x {*.state[2]}\n"
    assert read_questions(file(text)) == [Question("L_3:", ("3:-*", "#a-*"))]
    with pytest.raises(InputError, match="two different questions"):
        read_questions(file("QS a {x-*}\nQS a {y-*}"))
    with pytest.raises(InputError, match="no question"):
        read_questions(file("TR 1"))


@given(NAMES, NAMES, NAMES)
def test_trees_round_trip(tmp_path_factory, phone, question, leaf):
    path = tmp_path_factory.getbasetemp() / "trees"
    nodes = (Node(question, leaf, 1), Node(question, "b", leaf))
    asked = {question: Question(question, (f"{phone}-*", "*+a"))}
    trees = Trees(asked, {(phone, 2): nodes, (phone, 3): leaf})
    write_trees(path, trees)
    assert read_trees(path) == trees


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ('a[2] { 0 q 0 "x" }', "form no tree"),
        ('a[2] { 0 q -1 "x" }', "form no tree"),
        ('a[2] { 0 other "x" "y" }', "no QS line"),
        ('a "x"', "whole models"),
        ('a[2] "x" a[2] "y"', "two trees"),
    ],
)
def test_bad_trees(file, tree, message):
    with pytest.raises(InputError, match=message):
        read_trees(file(f"QS 'q' {{ \"b-*\" }}\n{tree}"))


@given(st.dictionaries(NAMES, st.lists(st.integers(0, 10**9), min_size=1), min_size=1))
def test_occupancies_round_trip(tmp_path_factory, frames):
    path = tmp_path_factory.getbasetemp() / "stats"
    rows = {name: Occupancy(len(xs), tuple(x / 4 for x in xs)) for name, xs in frames.items()}
    write_occupancies(path, rows)
    assert read_occupancies(path) == rows


@pytest.mark.parametrize("text", ["", '1 "a" 3', '1 "a" 3 nan', '1 "a" 3 -1', "1 a 3 1\n2 a 3 1"])
def test_bad_occupancies(file, text):
    with pytest.raises(InputError):
        read_occupancies(file(text))


PCF = """<BEGINproto_config_file>
<COMMENT>
  Any text: even nStates: 9
<BEGINsys_setup>
hsKind: P
covKind: D
nStates: 3  # emitting
nStreams: 1
mixes: 1
parmKind: MFCC_D_A_E
vecSize: 39
outDir: my protos
hmmList: lists\\words
<ENDsys_setup>
<ENDproto_config_file>"""


@given(st.integers(1, 50), st.integers(1, 64), st.sampled_from(["\n", " \r\n\r\n"]))
def test_prototype_configs_round_trip(tmp_path_factory, states, mixes, newline):
    path = tmp_path_factory.getbasetemp() / "a.pcf"
    text = PCF.replace("nStates: 3", f"nStates:{states}").replace("mixes: 1", f"mixes:\t{mixes}")
    path.write_bytes(text.replace("\n", newline).encode())
    config = read_prototype_config(path)
    assert config[:4] == (states, mixes, "MFCC_E_D_A", 39)
    assert (config.folder.name, config.model_list.parts) == ("my protos", ("lists", "words"))


def test_every_bad_prototype_setting_is_reported(file):
    text = PCF.replace(": D", ": F").replace("ms: 1", "ms: 3").replace("vecSize", "vecSise")
    with pytest.raises(InputError) as caught:
        read_prototype_config(file(text.replace("nStates: 3", "nStates: 99999")))
    for message in ("full covariances", "several streams", "vecSise", "lacks vecSize", "to 998"):
        assert message in str(caught.value)
