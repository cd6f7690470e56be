import shlex
from pathlib import Path

import numpy as np
import pytest
from model_factories import HEADER, hmm_text, mixture, transitions

from asrkit.cli.dispatch import run
from asrkit.errors import InputError
from asrkit.formats.htk.hmmdefs.reading import read_definitions, read_models
from asrkit.formats.htk.lists import read_model_list
from asrkit.htk.arguments import MODEL_FLAGS, command
from asrkit.htk.model_files import load_one_model, save_model_files

FILES = "-H macros -H defs -H more"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("macros").write_text(HEADER + "~v varFloor1 <Variance> 1 0.1")
    Path("defs").write_text(hmm_text("a", [1, 2], stay=0.1) + hmm_text("b", [3, 4], [1, 2], 0.3))
    Path("more").write_text(hmm_text("c", [5, 6], [1, 3], 0.5))
    Path("list").write_text("a\nb\nc")
    Path("own").mkdir()
    Path("own/e.hmm").write_text(HEADER + hmm_text("e", [7]))


def hhed(script, flags=f"{FILES} -w out", model_list="list"):
    Path("edit.hed").write_text(script)
    return run(["HHEd", *flags.split(), "edit.hed", model_list])


def edited(script, *rest):
    assert hhed(script, *rest) == 0
    return read_models([Path("out")])


def test_adding_and_removing_transitions():
    models = edited("AT 2 4 0.2 {a.transP}\nAT 2 4 0.3 {a.transP}\nRT 2 2 {b.transP}")
    np.testing.assert_allclose(transitions(models, "a")[1], [0, 0.07, 0.63, 0.3])
    np.testing.assert_allclose(transitions(models, "b")[1], [0, 0, 1, 0])


def test_a_tied_matrix_is_edited_once():
    models = edited("TI t {(a,b,c).transP}\nAT 2 4 0.2 {*.transP}")
    assert len(models.transitions) == 1
    np.testing.assert_allclose(transitions(models, "c")[1], [0, 0.08, 0.72, 0.2])


@pytest.mark.parametrize(
    ("items", "position", "expected"),
    [
        ("(a,b,c).state[2]", 0, [1, 1, 1]),
        ("(c,a,b).state[2]", 0, [1, 5, 1]),
        ("a.state[2],b.state[2],c.state[2]", 0, [1, 5, 1]),
        ("?.state[3-100]", 1, [1, 6, 3]),
        ("(b,a).state[2].mix[1]", 0, [1, 3, 1]),
        ("(a,b).state[2].stream[1].mix[1-9].mean", 0, [1, 2, 1]),
        ("*.state[3].mix[1].cov", 1, [1, 2, 3]),
        ("(a,b)", 1, [1, 4, 2]),
    ],
)
def test_what_a_tie_keeps(items, position, expected):
    assert hhed(f"TI x {{{items}}}\nCO tied") == 0
    models = read_models([Path("out")], read_model_list(Path("tied")))
    assert mixture(models, "a", position).tolist() == [expected]
    assert "x" in [*models.macros.values(), models.hmm("a").name]


@pytest.mark.parametrize("item", ["transP", "state[2]", "state[2].mix[1]", "state[2].mix[1].cov"])
def test_untying(item):
    partly = edited(f"TI x {{*.{item}}}\nUT {{a.{item}}}")
    assert list(partly.macros.values()) == ["x"]
    assert Path("out").read_text().count('"x"') == 3
    models = edited(f"TI x {{*.{item}}}\nUT {{*.{item}}}")
    assert (models.macros, len(models.variances), len(models.transitions)) == ({}, 6, 3)


def test_mixtures_up_and_down():
    models = edited("MU 2 {a.state[1-100].mix}\nMU +2 {(a,b).state[2].mix}")
    assert np.diff(models.state_start).tolist() == [4, 2, 3, 1, 1, 1]
    models = edited("MU 2 {a.state[2].mix}\nMD 1 {*.state[2].mix}")
    np.testing.assert_allclose(mixture(models, "a"), [[1, 1, 1.04]])
    models = edited("MU 4 {a.state[2].mix}\nMD 3 {a.state[2].mix}")
    np.testing.assert_allclose(mixture(models, "a"), [[0.25, 1.4, 1], [0.5, 1, 1], [0.25, 0.6, 1]])


def test_compacting_and_forgetting_aliases():
    ties = "TI m {(a,b).state[2].mix[1]}\nTI s {(a,b).state[3]}\nTI t {*.transP}\n"
    assert list(edited(ties + "CO tied").names) == ["a", "c"]
    assert Path("tied").read_text() == "a\nb a\nc\n"
    assert hhed("CO plain", "-z -H out -w out", "tied") == 0
    assert Path("plain").read_text() == "a\nc\n"


TREES = """RO 5
LS stats
QS "L_x" {x-*}
QS "absent" {q-*,*+q}
TB 10 "a2_" {*-a.state[2]}
TB 10 "a3_" {*-a.state[3]}
"""


@pytest.fixture
def triphones():
    Path("tri").write_text(
        HEADER + hmm_text("x-a", [0, 1]) + hmm_text("y-a", [8, 1]) + hmm_text("z-a", [9, 1])
    )
    Path("seen").write_text("x-a\ny-a\nz-a\n")
    Path("wanted").write_text("x-a+b\nw-a\n")
    Path("stats").write_text('1 "x-a" 5 10 10\n2 "y-a" 5 30 10\n3 "z-a" 5 10 10\n')
    return "-H tri -w out", "seen"


def test_trees_are_grown_saved_and_used(triphones):
    models = edited(TREES + "ST trees", *triphones)
    np.testing.assert_allclose(mixture(models, "z-a"), [[1, 8.25, 1.1875]])
    assert sorted(models.macros.values()) == ["a2_1", "a2_2", "a3_1"]
    models = edited("LT trees\nAU wanted", "-H out -w out", "seen")
    assert {name: mixture(models, name)[0, 1] for name in models.names} == {"x-a+b": 0, "w-a": 8.25}
    assert edited(TREES.replace("RO 5", "RO 11"), *triphones).state_count == 2


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("TB 1 x {*.state[2]}", "RO or LS"),
        ("TB 1 x {*.state[2-3]}", "one state of one phone"),
        ("MU 2 {*.state[2].mix}\n" + TREES, "one Gaussian"),
        (TREES.rpartition("TB")[0] + "AU wanted", "no tree for state 3 of a"),
        ("AU wanted", "no trees for a"),
        ("CL list", "no model to clone for a, b, c"),
        ("AT 2 9 0.1 {x-a.transP}", "edit.hed:1: AT: in x-a, a model of 4 states"),
        ("RT 1 2 {x-a.transP}", "leads only to 2"),
        ("TI s {*.state[2]}\nTI s {*.state[3]}", 'edit.hed:2: TI: the macro ~s "s" exists'),
        ("MU 999999 {*.state[2].mix}", "1 to 32767"),
        ("JO 1 1", "JO is not supported"),
    ],
)
def test_a_failing_script_writes_no_models(triphones, capsys, script, message):
    assert hhed(script, *triphones) == 1
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_an_empty_item_list_warns_and_tracing_prints(capsys):
    assert hhed("TI s {zz.state[2]}\nTR 1\nTI t {a.transP}\nSH") == 0
    printed = capsys.readouterr()
    assert "edit.hed:1: TI does nothing" in printed.err
    assert "TI at line 3" in printed.out
    assert "1.Name: a\n  TransP: ~t t\n2.Name: b" in printed.out


def definitions(folder):
    """The names that each file defines."""
    return {
        path.name: sorted(name for _, name in read_definitions([path]).defined)
        for path in Path(folder).iterdir()
    }


def test_definitions_return_to_their_files_with_macros_ahead_of_uses():
    assert hhed("TI s {(c,b).state[2]}\nTI t {c.transP}", f"{FILES} -B -M new/dir") == 0
    expected = {"macros": ["varFloor1"], "defs": ["a", "b", "s"], "more": ["c", "t"]}
    assert definitions("new/dir") == expected
    assert b"<MEAN>" not in Path("new/dir/defs").read_bytes()
    Path("clones").write_text("x-a\nc\n")
    assert hhed("CL clones", f"{FILES} -M cloned") == 0
    assert definitions("cloned") == {"macros": ["varFloor1"], "defs": [], "more": ["c", "x-a"]}
    assert hhed("", "-H cloned/macros -H cloned/defs -H cloned/more -w out", "clones") == 0


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {"newMacros": ["e"]}),
        ("-H macros", {"macros": ["e", "varFloor1"]}),
        ("-C distinct", {"e": ["e"]}),
        ("-C distinct -o new", {"e.new": ["e"]}),
        ("-w elsewhere/all", {"all": ["e"]}),
    ],
)
def test_models_from_files_of_their_own(flags, expected):
    Path("list").write_text("e")
    Path("distinct").write_text("KEEPDISTINCT = T")
    assert hhed("", f"-d own -x hmm -M new {flags}") == 0
    assert definitions("new") == expected


def test_missing_and_dropped_models_are_named(capsys):
    assert hhed("", "-H macros -H more") == 1
    assert "no model for a, b" in capsys.readouterr().err
    Path("list").write_text("a")
    assert hhed("", "-H macros -H defs") == 0
    assert "no longer holds them: b" in capsys.readouterr().err


@command("Copy", "model", *MODEL_FLAGS)
def copy_one_model(arguments):
    loaded = load_one_model(arguments, arguments.positional[0])
    save_model_files(arguments, loaded, loaded.models)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("own/e.hmm", {"e": ["e"]}),
        ("-o z own/e.hmm", {"z": ["z"]}),
        ("-H macros own/e.hmm", {"e": ["e"], "macros": ["varFloor1"]}),
        ("-H more -H macros -o z c", {"more": ["z"], "macros": ["varFloor1"]}),
    ],
)
def test_one_model_is_saved_where_htk_saves_it(words, expected):
    copy_one_model(["-M", "new", *words.split()])
    assert definitions("new") == expected


def test_one_model_that_is_not_defined():
    with pytest.raises(InputError, match="the -H files define a, b"):
        copy_one_model(["-H", "defs", "q"])


def test_prototypes(capsys):
    settings = "nStates: 2\nmixes: 2\nparmKind: USER\nvecSize: 1\noutDir: proto\nhmmList: list"
    Path("a.pcf").write_text(f"<BEGINsys_setup>\n{settings}\n<ENDsys_setup>")
    assert run(["MakeProtoHMMSet", "a.pcf"]) == 0
    models = read_models([Path("proto/c")])
    assert mixture(models, "c", 1).tolist() == [[0.5, 0, 1]] * 2
    assert transitions(models, "c")[2].tolist() == [0, 0, 0.6, 0.4]
    Path("list").write_text("../defs")
    assert run(["MakeProtoHMMSet", "a.pcf"]) == 1
    assert "cannot name files" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "steps"), [("connected-digits", 8), ("tied-triphones", 10)])
def test_recorded_prototypes_tying_and_splitting(shared, replay, name, steps):
    case, here, checked = shared / "htk-reference" / name, Path(), 0
    replay.copy(case / "inputs", here, replay.files(case / "inputs"))
    lines = (case / "commands.txt").read_text().splitlines()
    commands = [shlex.split(line) for line in lines if line[:1].isupper()]
    for number, words in enumerate(commands, 1):
        step = case / "expected" / f"{number:02}"
        written = replay.files(step).keys() - {Path("stdout")}
        if words[0] in ("HHEd", "MakeProtoHMMSet"):
            assert run(words) == 0
            for file in written:
                replay.compare_file(file, step / file, words[0])
            checked += 1
        replay.copy(step, here, written)
    assert checked == steps
