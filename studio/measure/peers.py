"""Times an installed gsplat, and HiGS where it has it, by the method of `bench`.

Written against gsplat 1.6.0 (commit 90d7b4b). Each peer gets its scene and cameras on the GPU beforehand.
"""

from collections.abc import Callable, Iterator, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from device.errors import UserError
from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.measure.bench import FRAMES, WAKE_S, WARM_UPS
from studio.measure.metrics import psnr
from studio.measure.noise import mean_of_medians
from studio.render.renderer import Renderer
from studio.scene.model import Scene

Tensor = Any
Draw = Callable[[Camera, Tensor, Tensor], Tensor]
"""From a camera, its view matrix and its intrinsics to a (1, h, w, 3 or 4) image."""


def import_gsplat() -> tuple[Any, Any]:
    """The modules torch and gsplat. Call it early, so that a missing peer costs no benchmark."""
    try:
        import gsplat
        import torch
    except ImportError as error:
        raise UserError(
            f"--peer gsplat needs gsplat and PyTorch in this Python ({error}). Run `pip install gsplat`."
        ) from error
    if not torch.cuda.is_available():
        raise UserError("--peer gsplat needs an NVIDIA GPU and a CUDA build of PyTorch, which sees none.")
    return torch, gsplat


def bench_peers(
    renderer: Renderer, cameras: Sequence[Camera], frames: int = FRAMES, progress: Progress = silent
) -> dict[str, dict[str, Any]]:
    """Each peer's times, and the PSNR between its first view and ours, which shows that they drew alike.

    A peer that cannot run has only the key `unavailable`, with the reason.
    """
    torch, gsplat = import_gsplat()
    ours = renderer.render(cameras[0]).pixels
    results: dict[str, dict[str, Any]] = {}
    with torch.inference_mode():
        for name, draw in _peers(torch, gsplat, renderer):
            if isinstance(draw, str):
                results[name] = {"unavailable": draw}
                continue
            times = []
            _time_view(torch, draw, cameras[0], 1)  # which may compile kernels
            start = perf_counter()
            while perf_counter() - start < WAKE_S:
                _time_view(torch, draw, cameras[0], frames)
            for i, camera in enumerate(cameras):
                progress(f"Timing {name}", i / len(cameras))
                times.append(_time_view(torch, draw, camera, frames))
            image = draw(cameras[0], *_matrices(torch, cameras[0]))[0, ..., :3].float().cpu().numpy()
            frame = mean_of_medians(np.array(times))
            results[name] = {
                "device": torch.cuda.get_device_name(),
                "version": gsplat.__version__,
                "frame_ms": frame.value,
                "noise_ms": frame.noise,
                "p95_ms": float(np.percentile(times, 95)),
                "psnr_against_ours": psnr(np.rint(255 * image.clip(0, 1)).astype(np.uint8), ours),
            }
    return results


def _peers(torch: Any, gsplat: Any, renderer: Renderer) -> Iterator[tuple[str, Draw | str]]:
    settings, scene = renderer.settings, renderer.scene
    degree = min(settings.sh_degree, scene.sh_degree)
    antialiased = scene.antialiased if settings.antialiased is None else settings.antialiased
    splats = [_on_gpu(torch, array) for array in _activated(scene, degree)]

    def rasterization(camera: Camera, view: Tensor, lens: Tensor) -> Tensor:
        return gsplat.rasterization(
            *splats,
            view[None],
            lens[None],
            camera.width,
            camera.height,
            near_plane=camera.near,
            sh_degree=degree,
            packed=False,
            rasterize_mode="antialiased" if antialiased else "classic",
        )[0]

    yield "gsplat", rasterization
    if antialiased:
        yield "HiGS", "HiGS has no antialiased mode"
        return
    try:
        from gsplat.experimental import GaussianInferenceRenderer, GaussianInferenceScene

        packed = GaussianInferenceScene.from_gaussian_tensors(*splats, degree, "none", id="splatscope")
        higs = GaussianInferenceRenderer(packed, tile_size=8)
    except (ImportError, RuntimeError) as error:
        yield "HiGS", f"gsplat {gsplat.__version__} has no working HiGS ({error})"
        return

    def inference(camera: Camera, view: Tensor, lens: Tensor) -> Tensor:
        return higs.render(
            viewmat=view, K=lens, width=camera.width, height=camera.height, near_plane=camera.near
        ).frame

    with higs:
        yield "HiGS", inference


def _activated(scene: Scene, degree: int) -> Iterator[np.ndarray]:
    """Means, unit quaternions, positive scales, opacities and (n, k, 3) SH, in gsplat's order."""
    yield scene.positions
    yield scene.wxyz / np.linalg.norm(scene.wxyz, axis=1, keepdims=True)
    yield np.exp(np.maximum(scene.log_scales, -20))
    yield scene.opacities
    rest = scene.sh_rest[:, :, : (degree + 1) ** 2 - 1].transpose(0, 2, 1)
    yield np.concatenate([scene.sh_dc[:, None], rest], axis=1)


def _on_gpu(torch: Any, array: Any) -> Tensor:
    return torch.from_numpy(np.array(array, dtype=np.float32, order="C")).cuda()


def _matrices(torch: Any, camera: Camera) -> tuple[Tensor, Tensor]:
    camera_from_world = camera.world_from_camera.inverse()
    view = np.eye(4)
    view[:3, :3], view[:3, 3] = camera_from_world.rotation, camera_from_world.translation
    lens = [[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]]
    return _on_gpu(torch, view), _on_gpu(torch, lens)


def _time_view(torch: Any, draw: Draw, camera: Camera, frames: int) -> list[float]:
    view, lens = _matrices(torch, camera)

    def frame_ms() -> float:
        start = perf_counter()
        draw(camera, view, lens)
        torch.cuda.synchronize()
        return 1000 * (perf_counter() - start)

    return [frame_ms() for _ in range(WARM_UPS + frames)][WARM_UPS:]
