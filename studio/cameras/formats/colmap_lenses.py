"""COLMAP's camera models, to and from ours. Its pixel centres are at halves, as ours are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from device.errors import UserError
from studio.cameras.formats import fields
from studio.cameras.model import Camera, Pose


@dataclass(frozen=True)
class Model:
    name: str
    focals: int  # the parameters are the focal lengths, cx, cy, then the coefficients
    coefficients: int
    family: str | None = None  # of `Distortion`, whose first coefficients these are

    @property
    def parameters(self) -> int:
        return self.focals + 2 + self.coefficients


MODELS = (  # by their ids
    Model("SIMPLE_PINHOLE", 1, 0, "opencv"),
    Model("PINHOLE", 2, 0, "opencv"),
    Model("SIMPLE_RADIAL", 1, 1, "opencv"),
    Model("RADIAL", 1, 2, "opencv"),
    Model("OPENCV", 2, 4, "opencv"),
    Model("OPENCV_FISHEYE", 2, 4, "fisheye"),
    Model("FULL_OPENCV", 2, 8, "opencv"),
    Model("FOV", 2, 1),
    Model("SIMPLE_RADIAL_FISHEYE", 1, 1, "fisheye"),
    Model("RADIAL_FISHEYE", 1, 2, "fisheye"),
    Model("THIN_PRISM_FISHEYE", 2, 8),
    Model("RAD_TAN_THIN_PRISM_FISHEYE", 2, 12),
    Model("SIMPLE_DIVISION", 1, 1),
    Model("DIVISION", 2, 1),
    Model("SIMPLE_FISHEYE", 1, 0, "fisheye"),
    Model("FISHEYE", 2, 0, "fisheye"),
    Model("EUCM", 2, 2),
)
_BY_NAME = {model.name: model for model in MODELS}


def model_of(key: int | str) -> Model:
    if isinstance(key, int) and 0 <= key < len(MODELS):
        return MODELS[key]
    if isinstance(key, str) and key.upper() in _BY_NAME:
        return _BY_NAME[key.upper()]
    raise ValueError(f"the camera model {str(key)[:40]} is unknown, or has no pinhole view")


def to_camera(model: Model, width: Any, height: Any, parameters: Sequence[Any]) -> Camera:
    """The lens, as a camera with no name at the origin."""
    if len(parameters) != model.parameters:
        raise ValueError(f"{model.name} has {model.parameters} parameters, not {len(parameters)}")
    cx, cy, *coefficients = parameters[model.focals :]
    return Camera(
        name="",
        world_from_camera=Pose(np.eye(3), np.zeros(3)),
        fx=fields.focal(parameters[0], "fx"),
        fy=fields.focal(parameters[model.focals - 1], "fy"),
        cx=fields.number(cx, "cx"),
        cy=fields.number(cy, "cy"),
        width=fields.side(width, "width"),
        height=fields.side(height, "height"),
        distortion=fields.distortion(model.family or model.name.lower(), coefficients),
    )


def from_camera(camera: Camera) -> tuple[Model, int, int, tuple[float, ...]]:
    """The model, width, height and parameters. No distortion is PINHOLE, which all trainers read."""
    lens = camera.distortion
    if lens is None:
        name = "PINHOLE"
    elif lens.model == "opencv":
        name = "FULL_OPENCV" if any(lens.coefficients[4:]) else "OPENCV"
    else:
        name = "OPENCV_FISHEYE" if lens.model == "fisheye" else lens.model.upper()
    model = _BY_NAME.get(name)
    coefficients = lens.coefficients if lens else ()
    if not model or len(coefficients) < model.coefficients:
        raise UserError(f"COLMAP has no model for the lens of {camera.name}. Write cameras.json instead.")
    parameters = (*(camera.fx, camera.fy)[: model.focals], camera.cx, camera.cy, *coefficients)
    return model, int(camera.width), int(camera.height), tuple(map(float, parameters[: model.parameters]))
