import os
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of HTK's recorded output and the public corpora."""
    if "ASRKIT_SHARED" not in os.environ:
        pytest.skip("ASRKIT_SHARED is unset, so HTK's output and the corpora are not at hand")
    return Path(os.environ["ASRKIT_SHARED"]).resolve()


@pytest.fixture(scope="session")
def replay(shared):
    """The script that judges a step against HTK's. An import would leave bytecode beside it."""
    return SimpleNamespace(**runpy.run_path(str(shared / "htk-reference/replay.py")))


@pytest.fixture(scope="session")
def _finished_project(tmp_path_factory):
    from projects import Project

    project = Project(tmp_path_factory.mktemp("finished") / "project").create()
    project.first_run = project.train()
    shutil.copytree(project.folder, project.folder.with_name("saved"))
    return project


@pytest.fixture
def finished(_finished_project):
    """A tiny project after one run. It is put back in one place, since results hold its paths."""
    folder = _finished_project.folder
    shutil.rmtree(folder)
    shutil.copytree(folder.with_name("saved"), folder)
    return _finished_project


@pytest.fixture(scope="session")
def word_model(tmp_path_factory):
    """A model folder with a unit for each of the demo's digits."""
    from trained_models import trained_model

    return trained_model(tmp_path_factory, "connected")


@pytest.fixture(scope="session")
def phone_model(tmp_path_factory):
    """A model folder with word-internal triphones for the demo's digits."""
    from trained_models import trained_model

    return trained_model(tmp_path_factory, "triphone")
