"""Measures, in the rig, what deploying a scene sends and what the player needs beyond Vulkan's memory.

    python -m scripts.bench_deploy SCENE.ply

The player's own memory is its peak resident size less its Vulkan allocations, on the rig's null driver,
which has no memory of its own. It exits with 1 past 64 MB, past 1 MB for a second deployment, or if the
player's pixels differ from this computer's.
"""

import argparse
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from device.android.remote import LOADING, UPLOADING, PhoneDevice
from device.limits import ONEPLUS_12R
from device.local.executor import LocalDevice
from device.wire_messages import Stream
from studio.cameras.model import Camera
from studio.deploy import Deployment
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.scene.framing import opening_camera
from studio.scene.model import Scene
from studio.scene.read import read_scene
from tests.rig.host import driver, host_player
from tests.rig.phone import Rig

SETTINGS = Settings(variant="baseline")


def own_memory(rig: Rig, scene: Scene, camera: Camera) -> int:
    rig.player(host_player(), **driver("null"))
    began: dict[str, float] = {}
    with PhoneDevice(rig.adb()) as phone:
        renderer = Renderer(
            phone, scene, SETTINGS, progress=lambda step, _: began.setdefault(step, time.monotonic())
        )
        seconds = began[LOADING] - began[UPLOADING]
        print(f"Upload: {phone.bytes_sent / 1e6:.1f} MB at {phone.bytes_sent / 1e6 / seconds:.0f} MB/s")
        renderer.render(camera.fitted_to(1080, 2376))
        phone.stream(Stream())
        phone.look(renderer.block(camera.fitted_to(1080, 2376)))
        while not phone.poll().mirror:
            pass
        peak = int(rig.sh(f"grep VmHWM /proc/{phone.pid}/status").split()[1]) << 10
        # The null driver never touches an image's memory, so only the buffers are resident.
        held = phone.memory().resources
        return peak - sum(held.get(buffer.name, 0) for buffer in renderer.plan.buffers)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scene", type=Path)
    scene = read_scene(parser.parse_args().scene)
    camera = opening_camera(scene, 108, 240)
    # A long lens sees few splats, which a software driver needs. The whole scene is sent all the same.
    camera = replace(camera, fx=64 * camera.fx, fy=64 * camera.fy)
    with closing(Rig()) as rig:
        own = own_memory(rig, scene, camera)
        print(f"The player's own memory: {own / 1e6:.1f} MB")
        rig.reset()
        for which in ("First", "Second"):
            with Deployment(rig.adb(), app=False, limits=ONEPLUS_12R) as deployment:
                deployment.stream(continuous=False)
                deployment.show(scene, camera, SETTINGS, pinned=("pipeline", "sort"))
                while deployment.poll().mirror is None:
                    pass
                sent = deployment.phone.bytes_sent
                print(f"{which} deployment, to its first mirror frame: {sent:,} bytes sent")
                pixels = deployment.renderer.render(camera).pixels
    with LocalDevice() as local:
        same = np.array_equal(pixels, Renderer(local, scene, SETTINGS, ONEPLUS_12R).render(camera).pixels)
    print(f"Its pixels (mean {pixels.mean():.0f}) {'equal' if same else 'differ from'} the local executor's.")
    return int(own > 64e6 or sent > 1e6 or not same)


if __name__ == "__main__":
    sys.exit(main())
