import io
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from asrkit import parallel
from asrkit.parallel import ordered_map, taking_turns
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


@pytest.mark.parametrize(
    ("seconds", "order"), [(600, ["first", "second"]), (0, ["second", "first"])]
)
def test_a_turn_is_waited_for_until_it_is_overdue(monkeypatch, seconds, order):
    monkeypatch.setattr(parallel, "_SECONDS_AN_ITEM", seconds)
    done = []

    def second():
        with taking_turns(1):
            done.append("second")

    other = threading.Thread(target=second)
    with taking_turns(1):
        other.start()
        other.join(0.2 if seconds else 60)
        done.append("first")
    other.join()
    assert done == order


def test_a_pause_lets_another_thread_have_the_turn_and_then_takes_it_back(monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_AN_ITEM", 600)

    @taking_turns(1)
    def turn():
        return "had"

    with ThreadPoolExecutor(1) as other:
        with taking_turns(1):
            assert turn() == "had"  # within its own
            with taking_turns.pause():
                assert other.submit(turn).result(60) == "had"
            later = other.submit(turn)
            assert not wait([later], 0.2).done
        assert later.result(60) == "had"


def test_a_failure_in_a_pause_leaves_the_turn_free(monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_AN_ITEM", 600)
    with pytest.raises(KeyError), taking_turns(1), taking_turns.pause():
        raise KeyError
    with ThreadPoolExecutor(1) as other:
        assert other.submit(taking_turns(1)(int)).result(60) == 0


def test_the_lines_of_two_jobs_do_not_run_together(monkeypatch):
    class Interrupted(io.StringIO):
        def write(self, text):
            super().write(text)
            if text.startswith("first"):
                say("second")

    monkeypatch.setattr(sys, "stderr", Interrupted())
    say("first")
    assert sys.stderr.getvalue() == "first\nsecond\n"
