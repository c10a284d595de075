"""Recordings with known contents, a stage that is slowed on purpose, and trainers' folders."""

import shutil
from dataclasses import replace

import numpy as np

from device.interface import Memory, Timing
from device.plan import FRAME, Barrier, Buffer, Dispatch, Stage
from studio.measure.recording import Recording
from tests.plans import kernel, storage
from tests.scenes import front_camera


def timing(**stages):
    """With a millisecond of CPU time."""
    gpu_ms = sum(stages.values())
    return Timing(gpu_ms + 1, gpu_ms, stages, {"visible": 412_000, "pairs": 900_000})


def steady_recording(frames=600, seed=0, device="GPU", **stages):
    """100 frames a second, each stage within about 2% of its time."""
    random, recording, camera = np.random.default_rng(seed), Recording(device), front_camera()
    for i in range(frames):
        noisy = {
            name: ms * random.normal(1, 0.02) for name, ms in (stages or {"sort": 2, "blend": 5}).items()
        }
        recording.add_frame(timing(**noisy), camera, at=i / 100)
        if i % 100 == 0:
            recording.add_memory(Memory({"scene": 96_000_000, "keys": 4_000_000}, 110_000_000, None), i / 100)
            recording.add_telemetry({"gpu_load": 80.0, "watts": "the phone is charging"}, i / 100)
    return recording


def slow_down(renderer, stage, groups=400):
    """Adds a pass of useless arithmetic to a stage of the renderer's real plan."""
    waste = kernel("waste", "uint x = i; for (uint n = 0; n < 50000; n++) x = x * x + n; b0[i] = x;")
    plan = renderer.plan
    passes = list(plan.lists[FRAME])
    at = passes.index(Stage(stage)) + 1
    passes[at:at] = [Barrier(), Dispatch(waste.name, storage("waste"), (groups, 1, 1)), Barrier()]
    renderer.plan = replace(
        plan,
        buffers=(*plan.buffers, Buffer("waste", 4 * groups)),
        pipelines=(*plan.pipelines, waste),
        lists={**plan.lists, FRAME: tuple(passes)},
    )
    renderer.device.load(renderer.plan)


def lay_out_as_trained(root, name, scene, cameras, images, place=shutil.copy):
    """ROOT/models/NAME as the 3DGS trainer leaves it, and ROOT/datasets/NAME as Mip-NeRF 360 comes."""
    model, dataset = root / "models" / name, root / "datasets" / name
    (model / "point_cloud/iteration_30000").mkdir(parents=True)
    place(scene, model / "point_cloud/iteration_30000/point_cloud.ply")
    shutil.copy(cameras, model / "cameras.json")
    arguments = f"eval=True, images='images_4', resolution=1, source_path='f:/elsewhere/{name}'"
    (model / "cfg_args").write_text(f"Namespace({arguments})", encoding="utf-8")
    shutil.copytree(images, dataset / "images_4")
    (dataset / "images").mkdir()
    return model
