"""The cache of compiled kernels, in processes that start as the jobs of a cluster do."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numba
import pytest
from projects import DEMO

import asrkit
from asrkit.kernels.cache_folder import cache_folder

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
        package = Path(asrkit.__file__).parent
        for name in "compiler.py", "cache_folder.py", "numba_internals.py":
            shutil.copy(package / "kernels" / name, self.kernels)
        shutil.copy(package / "errors.py", self.kernels.parent)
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


def test_a_cached_kernel_runs_without_importing_the_compiler(install):
    code = "import sys; twice(1); print('numba.np.linalg' in sys.modules)"
    runs = [finish(install.python(code, {})) for _ in range(2)]
    assert runs == [("True", True), ("False", False)]


def test_disabling_compilation_gives_a_message():
    model, audio = Path(__file__).parents[1] / "fixtures/model-format-1", min(DEMO.glob("audio/*"))
    ran = subprocess.run(
        [sys.executable, "-m", "asrkit", "recognize", model, audio],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (ran.returncode, ran.stderr.count("NUMBA_DISABLE_JIT is set")) == (1, 1)
    assert "Traceback" not in ran.stderr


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
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    usual = cache_folder()
    assert usual.parent == tmp_path / "cache"
    expose(usual)
    other = cache_folder()
    assert other.parent == tmp_path
    expose(other)
    assert cache_folder() not in (usual, other)
