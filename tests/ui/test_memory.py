"""What the window is done with is freed."""

import gc
import platform
import subprocess
import sys
import threading
import weakref
from dataclasses import replace

import pytest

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


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left as they are")
def test_pictures_that_threads_have_freed_go_back_to_the_system(pytestconfig):
    kept = subprocess.check_output([sys.executable, "-c", _FREE_ON_THREADS], cwd=pytestconfig.rootpath)
    assert int(kept) < 24 << 20
