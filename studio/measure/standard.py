"""The standard benchmarks of one scene on one device: a moving camera, and the sweeps of TR 26.958."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from device.interface import Device
from device.limits import Limits
from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.measure.bench import spread
from studio.measure.conditions import Conditions, clocks
from studio.measure.lap import Method, lap_figures, run_lap, warm_up
from studio.measure.paths import CameraPath, along_views, orbit, recorded
from studio.measure.pictures import comparisons
from studio.measure.recording import Recording
from studio.measure.score import score
from studio.project.model import Project
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.scene.model import Scene

Run = dict[str, Any]
"""What one device did, as JSON."""

SWEEPS = ("splats", "sh")
_FIRST_STEP, _STEP, _LARGE_STEPS = 5_000, 50_000, 10
_SCORED_VIEWS = 8


@dataclass(frozen=True, eq=False)
class Subject:
    """What is measured: a project's scene, drawn with some settings."""

    project: Project
    scene: Scene
    settings: Settings
    limits: Limits | None = None

    @property
    def name(self) -> str:
        path = self.project.path or self.project.scene_path
        trained = path.parent.parent.name == "point_cloud"  # MODEL/point_cloud/iteration_N/point_cloud.ply
        return path.parents[2].name if trained else path.stem

    def renderer(self, device: Device, progress: Progress = silent) -> Renderer:
        return Renderer(device, self.scene, self.settings, self.limits, progress)

    def test_views(self) -> tuple[Camera, ...]:
        """Those that have a photo."""
        return tuple(c for c in self.project.cameras if c.split == "test" and c.photo)

    def facts(self, device: Device) -> Run:
        return {
            "device": device.name,
            "scene": self.name,
            "splats": len(self.scene),
            "settings": asdict(self.settings),
            "limits": "a phone's" if self.limits else "the device's own",
        }


def quality(subject: Subject, renderer: Renderer, views: Sequence[Camera], progress: Progress) -> Run:
    """PSNR and SSIM against the views' photos; None without any, or for a picture that is not in colour."""
    if not views or renderer.settings.shading != "colour":
        return {"psnr": None, "ssim": None, "scored_views": 0, "fitted_poses": False}
    scores = score(renderer, subject.project, views, progress)
    return {
        "psnr": scores.psnr,
        "ssim": scores.ssim,
        "scored_views": len(scores.views),
        "fitted_poses": bool(scores.fitted),
    }


def tour(
    device: Device,
    subject: Subject,
    route: str | Recording | None = None,
    method: Method = Method(),  # noqa: B008
    progress: Progress = silent,
) -> tuple[Run, Recording]:
    """One lap after a warm-up. `route` is "views", "orbit", or a recording whose camera to follow.

    By default it is the views, or the orbit in a scene that has none.
    """
    if route is None:
        route = "views" if subject.project.cameras else "orbit"
    path = _path(subject, route, method)
    conditions = Conditions(device, method.cool_down_s)
    renderer = subject.renderer(device, progress)
    with clocks(device, method.fixed_clocks) as label:
        rest = conditions.cool_down(progress)
        warm_up(renderer, path, method.warm_up_s, progress)
        recording = run_lap(renderer, path, method.seconds, conditions, progress)
    run = subject.facts(device) | {
        "clocks": label,
        "path": route if isinstance(route, str) else "recorded",
        "lap": lap_figures(recording) | dict(rest),
        **quality(subject, renderer, subject.test_views(), progress),
        "pictures": comparisons(subject.project, renderer, subject.test_views()),
    }
    return run, recording


def splat_steps(count: int) -> list[int]:
    """5,000, then every 50,000, then all. Where that is more than ten further steps, ten even ones."""
    if count > _LARGE_STEPS * _STEP:
        later = [count * (i + 1) // _LARGE_STEPS for i in range(_LARGE_STEPS)]
    else:
        later = [*range(_STEP, count, _STEP), count]
    return [_FIRST_STEP, *later] if count > _FIRST_STEP else later


def sweep(
    device: Device,
    subject: Subject,
    over: Sequence[str] = SWEEPS,
    method: Method = Method(fixed_clocks=True),  # noqa: B008
    progress: Progress = silent,
) -> Run:
    """A lap of the orbit for each number of the file's first splats, and for each SH degree."""
    scene, settings = subject.scene, subject.settings
    steps = [("splats", n, settings.sh_degree) for n in splat_steps(len(scene))]
    steps += [("sh", len(scene), degree) for degree in range(scene.sh_degree + 1)]
    steps = [step for step in steps if step[0] in over]
    path, views = _path(subject, "orbit", method), spread(subject.test_views(), _SCORED_VIEWS)
    conditions, results = Conditions(device, method.cool_down_s), []
    pictures: list[Run] = []
    with clocks(device, method.fixed_clocks) as label:
        for i, (kind, splats, degree) in enumerate(steps):
            inner = within(progress, f"Step {i + 1} of {len(steps)}")
            part = scene if splats == len(scene) else scene.take(slice(splats))
            renderer = Renderer(device, part, replace(settings, sh_degree=degree), subject.limits, inner)
            rest = conditions.cool_down(inner)
            warm_up(renderer, path, method.warm_up_s, inner)
            lap = lap_figures(run_lap(renderer, path, method.seconds, conditions, inner))
            step = {"sweep": kind, "splats": splats, "sh_degree": min(degree, scene.sh_degree)}
            results.append(step | lap | dict(rest) | quality(subject, renderer, views, inner))
            caption = f"{splats:,} splats, SH degree {step['sh_degree']}"
            if kind == "sh" or i == 0 or splats == len(scene):
                pictures += comparisons(subject.project, renderer, views[:1], caption)
    return subject.facts(device) | {"clocks": label, "steps": results, "pictures": pictures}


def within(progress: Progress, heading: str) -> Progress:
    return lambda step, fraction: progress(f"{heading}: {step}", fraction)


def _path(subject: Subject, route: str | Recording, method: Method) -> CameraPath:
    if isinstance(route, Recording):
        return recorded(route, method.size)
    if route == "views":
        return along_views(subject.project.cameras, method.size)
    return orbit(subject.scene, subject.project.cameras, method.size)
