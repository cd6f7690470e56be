"""The cache of compiled kernels, in processes that start as the jobs of a cluster do."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import asrkit
from asrkit.kernels import compiler

KERNEL = """
from asrkit.kernels.compiler import kernel
from asrkit.kernels.callee import step

@kernel
def twice(x):
    return step(step(x))
"""
CALLEE = """
from asrkit.kernels.compiler import inlined

@inlined
def step(x):
    return x + {}
"""


class Install:
    """A package that has the compiler and one small kernel."""

    def __init__(self, folder):
        self.folder, self.cache = folder / "site", folder / "cache"
        self.kernels = self.folder / "asrkit" / "kernels"
        self.kernels.mkdir(parents=True)
        shutil.copy(Path(asrkit.__file__).parent / "kernels" / "compiler.py", self.kernels)
        (self.kernels.parent / "__init__.py").touch()
        (self.kernels / "small.py").write_text(KERNEL)
        (self.kernels / "callee.py").write_text(CALLEE.format(1))

    def start(self, value="1", **environment):
        return self.python(f"print(twice({value}))", environment)

    def python(self, code, environment):
        code = f"from asrkit.kernels.small import twice; {code}"
        return subprocess.Popen(
            [sys.executable, "-B", "-c", code],
            cwd=self.folder,
            env=os.environ | {"NUMBA_CACHE_DIR": str(self.cache)} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, value="1", **environment):
        return finish(self.start(value, **environment))


def finish(process):
    """What it printed, and whether it said that it compiles."""
    printed, said = process.communicate()
    assert process.returncode == 0, said
    return printed.strip(), "compiling kernels" in said


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_jobs_on_two_kinds_of_cpu_fill_a_cold_cache_at_once(install):
    # Each type of argument is another entry in the kernel's one index.
    jobs = [("1", {}), ("1.5", {}), ("1j", {}), ("1", {"NUMBA_CPU_NAME": "generic"})]
    expected = ["3", "3.5", "(2+1j)", "3"]
    for compiles in True, False:
        started = [install.start(value, **environment) for value, environment in jobs]
        assert [finish(job) for job in started] == [(each, compiles) for each in expected]
    assert len(list(install.cache.iterdir())) == 2


def test_an_edited_callee_is_compiled_afresh(install):
    assert install.run() == ("3", True)
    (install.kernels / "callee.py").write_text(CALLEE.format(2))
    assert install.run() == ("5", True)


def test_loading_ahead_takes_what_is_cached_and_compiles_nothing(install):
    code = "from asrkit.kernels import compiler; compiler.load_compiled_kernels()"

    def loaded():
        return finish(install.python(f"{code}; print(len(twice.signatures))", {}))

    assert loaded() == ("0", False)
    for value in "1", "1.5":
        install.run(value)
    assert loaded() == ("2", False)
    for path in install.cache.rglob("*.nbi"):
        path.write_bytes(path.read_bytes()[:20])
    assert loaded() == ("0", False)


def test_a_damaged_cache_is_mended(install):
    install.run()
    for path in install.cache.rglob("*.nb[ic]"):
        path.write_bytes(path.read_bytes()[:20])
    assert [install.run(), install.run()] == [("3", True), ("3", False)]


def test_neither_the_install_nor_the_home_folder_need_be_writable(install, tmp_path):
    # Not even root can make a folder inside a file.
    home = str(install.kernels / "small.py")
    places = {"NUMBA_CACHE_DIR": "", "HOME": home, "XDG_CACHE_HOME": home, "TMPDIR": str(tmp_path)}
    before = sorted(install.folder.rglob("*"))
    assert [install.run(**places), install.run(**places)] == [("3", True), ("3", False)]
    assert sorted(install.folder.rglob("*")) == before


def _give_away(folder):
    if os.geteuid():
        pytest.skip("only root can make a folder for another user")
    os.chown(folder, 12345, 12345)


def _link(folder):
    folder.symlink_to(folder.rename(folder.with_name("elsewhere")))


@pytest.mark.parametrize(
    "expose",
    [
        _give_away,
        _link,
        lambda folder: folder.chmod(0o770),
        lambda folder: folder.parent.chmod(0o777),
        lambda folder: _give_away(folder.parent),
    ],
)
def test_a_folder_that_another_user_could_fill_is_passed_over(expose, tmp_path, monkeypatch):
    monkeypatch.setattr(compiler.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    usual = compiler._cache_folder()
    assert usual.parent == tmp_path / "cache"
    expose(usual)
    other = compiler._cache_folder()
    assert other.parent == tmp_path
    expose(other)
    assert compiler._cache_folder() not in (usual, other)
