import io
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from asrkit.parallel import ordered_map
from asrkit.progress import say


def test_callers_share_their_threads_and_get_their_own_results_in_order():
    def square_all(first):
        items = range(first, first + 200)
        return list(ordered_map(lambda n: (n * n, threading.get_ident()), items, 3))

    with ThreadPoolExecutor(4) as callers:
        results = [each for own in callers.map(square_all, range(0, 800, 200)) for each in own]
    assert [square for square, _ in results] == [n * n for n in range(800)]
    assert len({thread for _, thread in results}) <= 3


def test_after_a_failure_no_work_is_left_running():
    begun, ended = set(), set()

    def work(n):
        begun.add(n)
        if n == 5:
            raise ValueError("five")
        threading.Event().wait(0.01 * (n > 5))
        ended.add(n)

    with pytest.raises(ValueError, match="five"):
        list(ordered_map(work, range(1000), 2))
    assert begun - ended == {5}
    assert max(begun) < 12


def test_the_lines_of_two_jobs_do_not_run_together(monkeypatch):
    class Interrupted(io.StringIO):
        def write(self, text):
            super().write(text)
            if text.startswith("first"):
                say("second")

    monkeypatch.setattr(sys, "stderr", Interrupted())
    say("first")
    assert sys.stderr.getvalue() == "first\nsecond\n"
