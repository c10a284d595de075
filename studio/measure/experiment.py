"""Two settings, or two versions of the shaders, compared in interleaved runs."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from device.errors import UserError
from device.interface import Device
from device.plan import FRAME, READ
from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.files import SHADERS
from studio.measure.bench import mean_by_name, middle_frames, spread, time_view, wake
from studio.measure.conditions import clocks
from studio.measure.metrics import psnr
from studio.measure.noise import Change
from studio.measure.paths import Size, views_to_time
from studio.measure.standard import Subject, quality
from studio.project.model import Project
from studio.project.settings_json import settings_from_json
from studio.render import shaders
from studio.render.renderer import Renderer
from studio.render.settings import Settings

ROUNDS = 8
_VIEWS = 8
_FRAMES, _WARM_UPS = 5, 2


@dataclass(frozen=True)
class Side:
    name: str
    settings: Settings
    shaders: Path | None = None
    """A folder of edited shader sources, which stand in for the product's of the same name."""


@dataclass(frozen=True)
class Outcome:
    device: str
    clocks: str
    sides: tuple[Side, Side]
    changes: dict[str, Change]
    """Milliseconds: of the whole frame under "frame", and of each stage."""
    gpu_bytes: tuple[int, int]
    psnr: tuple[float, float] | None
    """Against the test photos, if there are any and both sides draw in colour."""
    psnr_between: float
    """Of B's pictures against A's; 100 when they are the same."""

    def sentence(self) -> str:
        frame = self.changes["frame"]
        speed = "is as fast as A within the noise"
        if frame.real:
            speed = f"is {'slower' if frame.difference > 0 else 'faster'} than A"
        speed += f" ({frame.difference:+.3f} ms, {frame.percent:+.1f}%)"
        looks = f"B's pictures are {self.psnr_between:.1f} dB from A's."
        if self.psnr:
            before, after = self.psnr
            looks = f"Against the test photos it scores {after - before:+.2f} dB ({after:.2f}). {looks}"
        memory = " to ".join(f"{size / 1e6:.1f}" for size in self.gpu_bytes)
        return f"On {self.device}, B {speed}. {looks} GPU memory goes from {memory} MB."

    def as_json(self) -> dict[str, Any]:
        sides = {
            key: {
                "name": side.name,
                "settings": asdict(side.settings),
                "shaders": str(side.shaders) if side.shaders else None,
                "gpu_bytes": self.gpu_bytes[i],
                "psnr": self.psnr[i] if self.psnr else None,
            }
            for i, (key, side) in enumerate(zip("ab", self.sides, strict=True))
        }
        return {
            "device": self.device,
            "clocks": self.clocks,
            **sides,
            "ms": {name: change.as_json() for name, change in self.changes.items()},
            "psnr_change": self.psnr[1] - self.psnr[0] if self.psnr else None,
            "psnr_between": self.psnr_between,
        }


def parse_settings(text: str, project: Project) -> Settings:
    """A name saved in the project, `current`, or changes to the current ones: `scale=0.5,sh_degree=1`."""
    if text in project.named_settings:
        return project.named_settings[text]
    if text == "current":
        return project.settings
    if "=" not in text:
        names = ", ".join(["current", *project.named_settings])
        raise UserError(f"No settings are named {text!r}. Give one of {names}, or changes such as scale=0.5.")
    fields = asdict(project.settings)
    for key, _, value in (part.partition("=") for part in text.split(",") if part.strip()):
        try:
            parsed = json.loads(value.lower())
        except ValueError:
            parsed = value.strip().lower()
        fields[key.strip().lower().replace("-", "_")] = parsed
    try:
        return settings_from_json(fields)
    except ValueError as error:
        raise UserError(f"In {text!r}, {error}. The settings are {', '.join(asdict(Settings()))}.") from error


def differences(settings: Settings) -> str:
    """How they differ from the defaults, in words that `parse_settings` reads."""
    defaults = asdict(Settings())
    changed = {key: value for key, value in asdict(settings).items() if value != defaults[key]}
    return (
        ", ".join(f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}" for k, v in changed.items())
        or "defaults"
    )


def compare(
    device: Device,
    subject: Subject,
    a: Side,
    b: Side,
    size: Size | None = None,
    rounds: int = ROUNDS,
    progress: Progress = silent,
) -> Outcome:
    """Time the sides in the order A B B A A B..., so that heat and clock drift fall on both alike."""
    photos = subject.test_views()
    cameras = views_to_time(subject.scene, spread(photos or subject.project.cameras, _VIEWS), size)
    renderers = [
        Renderer(device, subject.scene, side.settings, subject.limits, progress, _spirv(side))
        for side in (a, b)
    ]
    samples: tuple[list[dict[str, float]], ...] = ([], [])
    memory, loaded = [0, 0], 1
    with clocks(device, fixed=True) as label:
        for turn in range(2 * rounds):
            progress("Timing in turns", turn / (2 * rounds))
            if loaded != (which := (turn + 1) // 2 % 2):
                device.load(renderers[loaded := which].plan)
            samples[which].append(_round(renderers[which], cameras))
            memory[which] = memory[which] or device.memory().gpu_bytes

    pictures, scores = [], []
    for renderer in renderers:
        device.load(renderer.plan)
        pictures.append([renderer.render(camera).pixels for camera in cameras])
        scores.append(quality(subject, renderer, photos, progress)["psnr"])
    names = dict.fromkeys(name for side in samples for sample in side for name in sample)
    changes = {
        name: Change.paired(*([sample.get(name, 0.0) for sample in side] for side in samples))
        for name in names
    }
    between = float(np.mean([psnr(*pair) for pair in zip(*pictures, strict=True)]))
    against_photos = (scores[0], scores[1]) if None not in scores else None
    return Outcome(device.name, label, (a, b), changes, (memory[0], memory[1]), against_photos, between)


def buffer_sizes(renderer: Renderer, camera: Camera) -> dict[str, int]:
    """Draw a frame, and list the buffers that it leaves on the device."""
    renderer.device.run(renderer.block(camera), (FRAME, READ))
    held = renderer.device.memory().resources
    return {buffer.name: held[buffer.name] for buffer in renderer.plan.buffers if buffer.name in held}


def read_buffer(renderer: Renderer, camera: Camera, name: str) -> bytes:
    """Any buffer's bytes after a frame of that view."""
    sizes = buffer_sizes(renderer, camera)
    if name not in sizes:
        raise UserError(f"A frame uses no buffer named {name!r}. It uses: {', '.join(sizes)}.")
    return renderer.device.read(name)


def _spirv(side: Side) -> shaders.Spirv:
    if side.shaders is None:
        return shaders.spirv
    compiler = shaders.compiler(side.shaders)
    if not any((SHADERS / path.name).is_file() for path in side.shaders.iterdir()):
        raise UserError(f"{side.shaders} holds none of the shaders' sources. Copy the ones to edit there.")
    return compiler


def _round(renderer: Renderer, cameras: Sequence[Camera]) -> dict[str, float]:
    views = []
    wake(renderer, cameras[0])
    for camera in cameras:
        times, timings = zip(*time_view(renderer, camera, True, _FRAMES, _WARM_UPS), strict=True)
        stages = mean_by_name(timing.stages for timing in middle_frames(timings))
        views.append({"frame": float(np.median(times)), **stages})
    return mean_by_name(views)
