"""Drives the stand-in phone of main.c, and looks at its screen."""

import os
import re
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tests.rig.activity.build import built_activity, vulkan_environment
from tests.rig.phone import wait_until

PANEL = (54, 120)
PATIENCE_S = 120
DOWN, UP, MOVE, CANCEL, POINTER_DOWN, POINTER_UP, HOVER = 0, 1, 2, 3, 5, 6, 7


def eventually(condition, what):
    return wait_until(condition, PATIENCE_S, what)


class Activity:
    """`folder` holds its control socket and its log."""

    def __init__(self, folder):
        self.folder, self.turns = folder, 0
        self._socket = socket.socket(socket.AF_UNIX)
        eventually(lambda: self._socket.connect_ex(str(folder / "control")) == 0, "the activity to start")
        self._socket.settimeout(PATIENCE_S)
        self._answers = self._socket.makefile(encoding="utf-8")

    def close(self):
        self._answers.close()
        self._socket.close()

    @property
    def log(self):
        return (self.folder / "app.log").read_text(encoding="utf-8", errors="replace")

    @property
    def complaints(self):
        return re.findall(
            r"^.*(?:Validation|VUID|SYNC-HAZARD|Violation|Sanitizer|runtime error).*$", self.log, re.M
        )

    def do(self, *words):
        """The phone's state afterwards."""
        self._socket.sendall(" ".join(map(str, words)).encode() + b"\n")
        answer = self._answers.readline()
        assert answer, "the activity died"
        numbers, _, toast = answer.rstrip("\n").partition("|")
        return SimpleNamespace(toast=toast, **{k: int(v) for k, v in re.findall(r"(\w+)=(\S+)", numbers)})

    def until(self, condition):
        def met():
            state = self.do("state")
            return state if condition(state) else None

        return eventually(met, "a state of the phone")

    def rotate(self, turns):
        self.turns = turns
        self.do("rotate", turns)

    def touch(self, action, *points):
        return self.do("touch", action, *np.ravel(points))

    def swipe(self, start, end):
        self.touch(DOWN, start)
        for point in np.linspace(start, end, 5)[1:]:
            self.touch(MOVE, point)
        self.touch(UP, end)

    def panel(self):
        """The next frame, as it lies on the panel."""
        for _ in range(2):  # The first may be of a frame that was under way.
            self.do("shot", self.folder / "shot")
            self.do("redraw")
            self.until(lambda state: not state.shooting)
        data = (self.folder / "shot").read_bytes()
        width, height = np.frombuffer(data, np.uint32, 2)
        pixels = np.frombuffer(data, np.uint8, offset=8).reshape(height, width, 4)
        assert (pixels[..., 3] == 255).all(), "the wallpaper would show through"
        return pixels[..., :3]

    def seen(self):
        """The next frame, to someone who has turned the phone anticlockwise by `turns`."""
        return np.rot90(self.panel(), self.turns)


@contextmanager
def launched(apk, data):
    """The app in a process of its own, with `data` as its private folder. Any complaint fails the test."""
    data.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as short:  # A socket's path has room for about 100 bytes.
        folder = Path(short)
        command = [built_activity(), apk, data, folder / "control", *map(str, PANEL)]
        with (folder / "app.log").open("wb") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | vulkan_environment())
        try:
            activity = Activity(folder)
            yield activity
            activity.close()
            assert activity.complaints == []
        finally:
            print(
                (folder / "app.log").read_text(encoding="utf-8", errors="replace")[:5000]
            )  # shown if the test fails
            process.kill()
            process.wait()


def allow_app(rig):
    """Allows the install, and has `am start` run the activity. `Activity(rig.state)` drives it."""
    rig.screen(*PANEL)
    arguments = ("/data/app/base.apk", "/data/data", rig.state / "control", *PANEL)
    rig.app(built_activity(), *arguments, **vulkan_environment())
