"""The names that `import splatscope` offers, and the module that defines each. docs/api.md describes them."""

import functools
import inspect
import re
from annotationlib import Format
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

_NAMES = {
    "device.android.adb": "Server",
    "device.errors": "Cancelled DeviceError UserError",
    "device.limits": "ONEPLUS_12R Limits",
    "studio.cameras.align.run": "align",
    "studio.cameras.model": "Camera Pose",
    "studio.cameras.read": "read_cameras",
    "studio.cameras.write": "write_cameras",
    "studio.cli.main": "main",
    "studio.deploy": "Deployment open_device",
    "studio.measure.bench": "bench",
    "studio.measure.experiment": "Side compare read_buffer",
    "studio.measure.fit.export": "export_fit",
    "studio.measure.fit.fitter": "Effort Fitter",
    "studio.measure.fit.search": "Budget",
    "studio.measure.metrics": "psnr ssim",
    "studio.measure.recording": "compare_recordings",
    "studio.measure.recording_files": "read_recording",
    "studio.measure.score": "score",
    "studio.measure.score_files": "write_image",
    "studio.measure.standard": "Subject",
    "studio.project.file": "save_project",
    "studio.project.model": "Project",
    "studio.project.open": "open_project",
    "studio.render.reference": "render_reference",
    "studio.render.renderer": "Renderer",
    "studio.render.settings": "Settings",
    "studio.scene.edits": "Crop SceneEdits",
    "studio.scene.framing": "opening_camera",
    "studio.scene.model": "Scene",
    "studio.scene.read": "read_scene",
    "studio.scene.write": "write_scene",
}

HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}


@functools.cache
def public(name: str) -> Any:
    found = getattr(import_module(HOMES[name]), name)
    return _taking_text_paths(found) if inspect.isfunction(found) else found


def _taking_text_paths(function: Callable[..., Any]) -> Callable[..., Any]:
    """Inside the program a path is a `Path`, but a script will pass "scene.ply"."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    paths = {name for name, each in signature.parameters.items() if re.search(r"\bPath\b", str(each))}

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        given = signature.bind(*arguments, **keywords)
        for name in paths & given.arguments.keys():
            if isinstance(given.arguments[name], str):
                given.arguments[name] = Path(given.arguments[name])
        return function(*given.args, **given.kwargs)

    return call if paths else function
