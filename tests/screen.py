"""Looks at the window from outside, as a user does: through the pixels of a virtual X screen."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import cv2
import numpy as np
from PIL import ImageGrab
from scipy import ndimage

from tests.needs import missing


@contextmanager
def virtual_screen():
    """Yields its DISPLAY."""
    if not shutil.which("Xvfb"):
        missing("Xvfb is not installed")
    reader, writer = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(writer),
        "-screen",
        "0",
        "1366x768x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        try:
            with os.fdopen(reader) as numbers:
                yield f":{numbers.readline().strip()}"
        finally:
            server.terminate()


def likeness(display):
    """The PSNR between the sample's sunflowers in the photo and in the pane beside it; 0 until both show."""
    screen = np.asarray(ImageGrab.grab(xdisplay=display), np.float32)
    red, green, blue = np.moveaxis(screen, -1, 0)
    petals = (red > 170) & (green > 0.7 * red) & (green < 0.9 * red) & (blue < 0.25 * red)
    patches, _ = ndimage.label(ndimage.maximum_filter(petals, 15))
    bouquets = [box for box in ndimage.find_objects(patches) if petals[box].sum() > 600]  # not thumbnails
    if len(bouquets) < 2:
        return 0.0
    rows, columns = min(bouquets, key=lambda box: box[1].start)
    photo = screen[rows, columns]
    squares = cv2.matchTemplate(screen[rows, columns.stop :], photo, cv2.TM_SQDIFF).min()
    return float(10 * np.log10(255**2 * photo.size / max(squares, 1)))


def wait_for_the_sample(command, environment, display, patience=120, cwd=None):
    """Runs the command until its window shows the sample twice: the photo, and the render beside it."""
    # The window follows adb from the start. This keeps it from any real server, and from starting one.
    no_adb = "localfilesystem:/nonexistent/adb"
    environment = {**environment, "DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "ADB_SERVER_SOCKET": no_adb}
    with subprocess.Popen(command, env=environment, cwd=cwd) as window:
        try:
            deadline = time.monotonic() + patience
            while likeness(display) < 23:  # a frame has 27 dB, and the sketch before it 18
                assert window.poll() is None, f"{command} ended with status {window.returncode}"
                assert time.monotonic() < deadline, f"{command} did not draw the sample"
                time.sleep(0.7)
        finally:
            window.kill()
