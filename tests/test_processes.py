"""Work in other processes gives what `map` gives, and leaves nothing running."""

import math
import os
import time
from functools import partial
from operator import call
from unittest.mock import Mock

import pytest

from asrkit.processes import map_in_processes


def test_results_come_in_order_from_each_child_in_turn():
    meanwhile = Mock()
    assert [*map_in_processes(math.isqrt, range(500), 3, 2, meanwhile)] == [
        *map(math.isqrt, range(500))
    ]
    meanwhile.assert_called_once_with()
    first, second, *rest = map_in_processes(call, [os.getpid] * 4, 2, 1, meanwhile)
    assert rest == [first, second]
    assert len({first, second, os.getpid()}) == 3


def test_an_error_in_a_child_is_raised_here(capfd):
    results = map_in_processes(math.sqrt, [4, 9, -1, 16], 2, 1, Mock())
    assert [next(results), next(results)] == [2, 3]
    with pytest.raises(ValueError, match=r"domain|nonnegative"):
        next(results)
    assert capfd.readouterr() == ("", "")


def test_the_work_of_a_child_that_cannot_start_is_done_here(monkeypatch):
    monkeypatch.setenv("PYTHONHOME", os.devnull)
    more_than_a_pipe_holds = [letter * 100_000 for letter in "abcd"]
    results = map_in_processes(str.upper, more_than_a_pipe_holds, 2, 1, Mock())
    assert [*results] == [letter * 100_000 for letter in "ABCD"]


def test_a_module_in_the_working_folder_is_not_run(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    assert os.getpid() not in [*map_in_processes(call, [os.getpid], 1, 1, Mock())]
    assert not (tmp_path / "ran").exists()


def test_children_end_when_their_results_are_no_longer_wanted():
    items = [os.getpid, partial(time.sleep, 3600)]
    results = map_in_processes(call, items, 1, 1, Mock())
    child = next(results)
    results.close()
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)
