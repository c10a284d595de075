"""What the window is done with is freed."""

import gc
import mmap
import platform
import subprocess
import sys
import threading
import weakref
from dataclasses import replace

import psutil
import pytest

from device.errors import Cancelled, UserError
from studio.scene import source
from studio.ui.profile.fit_dialog import FitDialog
from studio.ui.stage.comparison import SECOND
from tests.ui.driver import wait_until
from tests.ui.fixtures import write_small_project

_FREE_ON_THREADS = """
import threading, numpy, psutil
from studio.ui import app
app.make_application()
before, together = psutil.Process().memory_info().rss, threading.Barrier(8)
def work():
    for _ in range(2):
        picture = numpy.ones(24 << 20, numpy.uint8)
        together.wait()
        del picture
threads = [threading.Thread(target=work) for _ in range(8)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(psutil.Process().memory_info().rss - before)
"""


@pytest.fixture
def is_freed(window, tmp_path):
    """On opening another project, and with no collection: an idle window makes none."""

    def check(scene):
        window.bench.documents.leave = lambda then: then()
        window.open(write_small_project(tmp_path / "another", views=1))
        window.let_the_phone_finish()
        return scene() is None

    gc.disable()
    yield check
    gc.enable()


@pytest.mark.parametrize("unplugged", [False, True])
def test_a_deployed_scene_is_freed(rig, short_trial, window, is_freed, unplugged):
    window.workspace.change_settings("Quick", pipeline="quads", sort="cpu", variant="baseline")
    window.bench.phones.watch()
    wait_until(lambda: window.bench.phones.ready)
    window.trigger("Deploy")
    wait_until(lambda: window.comparison.mirror)
    if unplugged:
        rig.unplug()
        wait_until(lambda: window.bench.deployer.station.problem)
    scene = weakref.ref(window.workspace.scene)
    assert is_freed(scene)


def test_a_second_scene_is_freed(window, is_freed):
    window.bench.second.open(window.workspace.project.scene_path)
    wait_until(lambda: SECOND in window.comparison.renders)
    second = weakref.ref(window.comparison.renders[SECOND].load.scene)
    assert is_freed(second)


@pytest.mark.parametrize("error", [Cancelled, UserError])
def test_a_job_that_ends_early_keeps_no_scene(window, is_freed, error):
    def work(renderer, progress):
        ending = error()
        raise ending

    window.workspace.local.run("Ending early", work)
    window.settle()
    scene = weakref.ref(window.workspace.scene)
    assert is_freed(scene)


def test_a_search_is_kept_while_its_scene_is_open_and_no_longer(window, is_freed):
    window.trigger("Fit to phone")
    dialog = window.window.findChild(FitDialog)
    dialog.size_fields.show_value((32, 48))
    dialog.quick.setChecked(True)
    dialog.search_button.click()
    wait_until(lambda: dialog.fitter)
    dialog.close()
    wait_until(lambda: not dialog.busy)
    searched = weakref.ref(dialog.fitter.subject.scene)
    assert is_freed(searched)


def test_a_drag_keeps_only_its_last_step(workspace):
    start, steps = workspace.project, []
    for _ in range(20):
        workspace.edit("Drag", replace(workspace.project), "one drag")
        steps.append(weakref.ref(workspace.project))
    gc.collect()
    assert [step() for step in steps if step()] == [workspace.project]
    workspace.undo.undo()
    assert workspace.project is start


def test_a_step_is_not_merged_into_one_that_was_saved(workspace):
    workspace.edit("Drag", saved := replace(workspace.project), "one drag")
    workspace.undo.setClean()
    workspace.edit("Drag", replace(saved), "one drag")
    workspace.undo.undo()
    assert workspace.project is saved


def test_a_closed_scene_is_freed_off_the_ui_thread(window):
    freed_on = []
    weakref.finalize(window.workspace.scene, lambda: freed_on.append(threading.current_thread()))
    window.trigger("Scene panel")
    window.settle()
    window.open(window.workspace.project.scene_path)
    assert len(freed_on) == 1 and freed_on[0] is not threading.current_thread()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a mapping's resident pages")
def test_a_closed_scene_is_paged_out_and_still_whole_for_whoever_uses_it(window, monkeypatch):
    monkeypatch.setattr(source, "MAP_FROM_BYTES", 1)
    monkeypatch.setattr(source, "_PAGE_OUT_BYTES", mmap.PAGESIZE)
    path = window.workspace.project.scene_path
    window.open(path)
    scene = window.workspace.scene
    positions = scene.positions.copy()
    window.open(write_small_project(path.parent.with_name("another"), views=1))
    assert [each.rss for each in psutil.Process().memory_maps() if each.path == str(path)] == [0]
    assert (scene.positions == positions).all()


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left as they are")
def test_pictures_that_threads_have_freed_go_back_to_the_system(pytestconfig):
    kept = subprocess.check_output([sys.executable, "-c", _FREE_ON_THREADS], cwd=pytestconfig.rootpath)
    assert int(kept) < 24 << 20
