"""A small project on disk, and a workspace or a whole window with it open."""

import os

import numpy as np
import pytest
from PIL import Image

from device.local.executor import LocalDevice
from device.progress import silent
from studio.cameras.model import Camera, Pose
from studio.cameras.write import write_cameras
from studio.project.open import open_project
from studio.render.reference import render_reference
from studio.scene.write import write_scene
from studio.ui import widgets
from studio.ui.workspace import Workspace
from studio.ui.world import World
from tests.scenes import random_scene
from tests.ui.driver import Driver

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

PATIENCE_MS = 120_000
WIDTH, HEIGHT = 128, 96


def write_small_project(folder, splats=300, views=9):
    """`scene.ply`, `cameras.json` and `images/view_N.png`, drawn by the reference renderer."""
    scene = random_scene(splats, sh_degree=1)
    (folder / "images").mkdir(parents=True)
    write_scene(scene, folder / "scene.ply")
    cameras = []
    for index in range(views):
        turn = 2 * np.pi * index / views
        eye = np.array([3.5 * np.sin(turn), -0.8, -3.5 * np.cos(turn)])
        pose = Pose.looking_at(eye, np.zeros(3), np.array([0.0, -1.0, 0.0]))
        camera = Camera(f"view_{index}", pose, 130.0, 130.0, WIDTH / 2, HEIGHT / 2, WIDTH, HEIGHT)
        Image.fromarray(render_reference(scene, camera)).save(folder / "images" / f"{camera.name}.png")
        cameras.append(camera)
    write_cameras(cameras, folder / "cameras.json")
    return folder


class ValidatingDevices:
    """Opens a workspace's devices with the validation layers on, and keeps what they say."""

    def __init__(self):
        self._messages = []

    def __call__(self, progress):
        device = LocalDevice(validate=True)
        self._messages.append(device.validation_messages)
        return device

    @property
    def messages(self):
        return [message for each in self._messages for message in each]


@pytest.fixture
def small_project(tmp_path):
    return open_project(write_small_project(tmp_path / "small"))


@pytest.fixture
def workspace(qtbot, small_project):
    devices = ValidatingDevices()
    made = Workspace(devices)
    made.open(small_project, World.of(small_project, silent))
    yield made
    made.close()
    assert not devices.messages, devices.messages[:3]


@pytest.fixture
def empty_window(qapp):
    """The whole window, with nothing open. It looks for no phones until it is told to."""
    devices = ValidatingDevices()
    driver = Driver(Workspace(devices))
    yield driver
    driver.close()
    assert not devices.messages, devices.messages[:3]


@pytest.fixture
def window(empty_window, small_project):
    empty_window.open(small_project.scene_path.parent)
    return empty_window


@pytest.fixture
def answers(monkeypatch):
    """What the user will say to each dialog that asks for a file, a name or a choice, in order."""
    queue = []
    for name in ("ask", "ask_text", "ask_open_path", "ask_save_path", "ask_folder"):
        monkeypatch.setattr(widgets, name, lambda *_: queue.pop(0))
    yield queue
    assert not queue
