import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from text_helpers import (
    fail,
    in_scratch_folder,
    put,
)

from asrkit.cli import dispatch, launchers
from asrkit.errors import InputError
from asrkit.htk.arguments import FORMAT_FLAGS, LABEL_FLAGS, Flag, at_least, command, letters

pytestmark = pytest.mark.usefixtures(in_scratch_folder.__name__)


def parse(line):
    found = []
    command(
        "HVite",
        "list [files...]",
        Flag("a", "A switch"),
        Flag("e", "A pair", (str, str), repeat=True),
        Flag("m", "A count", at_least(1), default=3),
        Flag("p", "A penalty", float),
        Flag("t", "A beam", float, optional=(float, float)),
        Flag("u", "Updates", letters("tm")),
        Flag("X", "Its own", str, default="net"),
        *LABEL_FLAGS,
        *FORMAT_FLAGS,
        lacks={"J": "transforms"},
    )(found.append)(line.split())
    return found[0] if found else None


def test_values():
    put("more", "c\nd\n")
    arguments = parse("-S more -t 250 150 1000 -p -40 -e a b -e c d -T 010 -a list b")
    assert [arguments[x] for x in "tpamX"] == [(250, 150, 1000), -40, True, 3, "net"]
    assert arguments["e"] == [("a", "b"), ("c", "d")]
    assert (arguments.positional, arguments.trace) == (["list", "b", "c", "d"], 8)
    assert "m" not in arguments
    assert parse("-t 250 list")["t"] == (250,)


def test_an_empty_script_is_named(capsys):
    put("none", "\n")
    assert parse("-S none list").positional == ["list"]
    assert "warning: none: is empty" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-J x -q list", r"(?s)HVite -J \(transforms\) is not supported.*HVite -q is not"),
        ("-p list", "-p cannot take 'list': it needs a number"),
        ("-p nan list", "finite"),
        ("-m 0 list", "at least 1"),
        ("-u tx list", "x is not supported"),
        ("-G ESPS list", "ESPS.*not supported"),
        ("list -p", "-p lacks a value"),
        ("-a", "list is missing"),
    ],
)
def test_refusals(line, message):
    with pytest.raises(InputError, match=message):
        parse(line)


def test_one_argument_too_many(capsys):
    assert "'c' is one argument too many" in fail("HParse a b c", capsys)


def test_help_and_version(capsys):
    assert parse("") is parse("-V") is None
    printed = capsys.readouterr().out
    for part in ("USAGE: HVite [options] list", "-t f [f] [f]", "A count [3]", "HVite of asrkit"):
        assert part in printed


def test_configs(monkeypatch, capsys):
    monkeypatch.setenv("HCONFIG", str(put("base", "NUMCHANS=20\nNUMCEPS=8\nTRACE=2\n")))
    put("cfg", "NUMCHANS = 26\nNUMCHAINS = 1\n")
    arguments = parse("-A -D -C cfg list")
    assert [arguments.config.integer(key) for key in ("NUMCHANS", "NUMCEPS")] == [26, 8]
    assert arguments.trace == 2
    printed = capsys.readouterr()
    assert printed.out.startswith("HVite -A -D -C cfg list\n\nHTK Configuration Parameters[3]")
    assert "warning: cfg:2: NUMCHAINS" in printed.err


def test_text_commands_do_not_import_numba():
    names = ("hled", "hparse", "hresults", "hbuild", "hlstats", "hdman", "hsgen")
    code = (
        "".join(f"import asrkit.htk.commands.{name}; " for name in names)
        + "import sys; print(*sys.modules)"
    )
    assert "numba" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_launchers_run_from_paths_with_spaces(monkeypatch):
    python = put("it's python", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n').resolve()
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    put("my grammar", "( a )")
    put("click.py", "raise SystemExit('a file of the user was imported')")
    for _ in range(2):
        assert CliRunner().invoke(launchers.command, ["my bin"]).exit_code == 0
    subprocess.run(["my bin/Hparse", "my grammar", "my net"], check=True)
    assert "W=a" in Path("my net").read_text()
    assert subprocess.run(["my bin/HParse", "no", "net"], capture_output=True).returncode == 1
    assert {"HERest", "Hinit", "MakeProtoHMMSet"} <= {x.name for x in Path("my bin").iterdir()}


@pytest.mark.skipif(not shutil.which("perl"), reason="perl is not installed")
def test_launchers_run_under_perl():
    CliRunner().invoke(launchers.command, ["bin"])
    assert b"of asrkit" in subprocess.check_output(["perl", "bin/HLEd", "-V"])


def test_launchers_replace_nothing_else(capsys):
    put("bin/HVite", "the real one")
    Path("bin/HCopy").symlink_to("elsewhere")
    message = fail("launchers bin", capsys)
    assert "bin/HVite: is no launcher" in message
    assert "bin/HCopy: is no launcher" in message
    assert sorted(x.name for x in Path("bin").iterdir()) == ["HCopy", "HVite"]
    assert Path("bin/HVite").read_text() == "the real one"


@pytest.mark.parametrize(("words", "status"), [(["--help"], 0), (["--version"], 0), (["no"], 2)])
def test_the_status_is_returned(words, status):
    assert dispatch.run(words) == status
