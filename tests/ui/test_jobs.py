import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from device.errors import UserError
from studio.ui.jobs import Jobs, Lane
from tests.ui.driver import wait_until


@pytest.fixture
def jobs(qapp):
    made = Jobs()
    yield made
    made.close()


def forever(progress):
    while True:
        progress("turning", 0.5)
        threading.Event().wait(0.001)


def test_work_runs_elsewhere_and_its_result_arrives_on_the_ui_thread(jobs):
    seen = []
    jobs.start(
        "", lambda _: threading.get_ident(), lambda worker: seen.extend([worker, threading.get_ident()])
    )
    wait_until(lambda: seen)
    assert seen[0] != seen[1] == threading.get_ident()


def test_a_cancelled_job_stops_and_reports_only_its_end(jobs):
    calls = []
    job = jobs.start("", forever, calls.append, calls.append, ended=lambda: calls.append("ended"))
    wait_until(lambda: job.fraction == 0.5)
    job.cancel()
    wait_until(lambda: not jobs.running)
    assert calls == ["ended"]


def test_a_job_replaces_the_earlier_one_with_its_key(jobs):
    results = []
    jobs.start("", forever, results.append, key="k")
    jobs.start("", lambda _: "newer", results.append, key="k")
    wait_until(lambda: not jobs.running)
    assert results == ["newer"]


@pytest.mark.parametrize(
    ("error", "words"),
    [(UserError("Mend it"), "Mend it"), (OSError(28, "No space left", "a.png"), "a.png: No space left")],
)
def test_what_a_user_can_mend_becomes_a_message(jobs, error, words):
    def fail(progress):
        raise error

    messages = []
    jobs.failed.connect(messages.append)
    jobs.start("", fail)
    wait_until(lambda: messages)
    assert words in messages[0]


def test_a_fault_is_raised_on_the_ui_thread(jobs, qtbot):
    with qtbot.captureExceptions() as raised:
        jobs.start("", lambda _: 1 / 0)
        wait_until(lambda: not jobs.running)
    assert [kind for kind, *_ in raised] == [ZeroDivisionError]


@pytest.mark.parametrize(("in_place", "order"), [("plan", ["call", "job"]), ("another", ["job", "call"])])
def test_a_lane_passes_a_job_only_where_it_finds_what_it_needs(in_place, order):
    ran, queued = [], threading.Event()
    with ThreadPoolExecutor(1) as thread:
        lane = Lane(thread)
        thread.submit(lambda: (queued.wait(), lane.run_waiting(in_place), ran.append("job")))
        lane.needs = "plan"
        lane.submit(ran.append, "call")
        queued.set()
    assert ran == order


def test_a_held_job_begins_only_after_the_event_loop_has_turned(jobs, monkeypatch):
    monkeypatch.setattr("studio.ui.jobs.LONGEST_HOLD_S", 60)
    began = threading.Event()
    with jobs.held():
        jobs.start("", lambda _: began.set())
    assert not began.wait(0.1)
    wait_until(began.is_set, patience=30)


def test_a_held_job_does_not_hang_a_ui_thread_that_waits_for_it(jobs):
    began = threading.Event()
    with jobs.held():
        jobs.start("", lambda _: began.set())
    assert began.wait(30)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a niceness for each thread")
def test_work_gives_way_to_the_ui_thread(jobs):
    before, seen = os.nice(0), []
    jobs.start("", lambda _: os.nice(0), seen.append)
    wait_until(lambda: seen)
    assert os.nice(0) == before and seen == [min(before + 5, 19)]
