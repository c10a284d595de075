"""Render settings, checked as they come out of a project file."""

from dataclasses import fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

from studio.render.settings import Settings

_RANGES = {"scale": (0.25, 1), "sh_degree": (0, 3), "alpha_cutoff": (1e-9, 1)}


def _fits(value: Any, kind: Any) -> bool:
    if get_origin(kind) is Literal:
        return value in get_args(kind)
    if choices := get_args(kind):
        return any(_fits(value, choice) for choice in choices)
    return type(value) is kind or (kind is float and type(value) is int)


def settings_from_json(value: Any) -> Settings:
    """A setting that is left out has its default. Raises `ValueError`."""
    if not isinstance(value, dict):
        raise ValueError("settings must be a JSON object")
    kinds = get_type_hints(Settings)
    if unknown := value.keys() - {field.name for field in fields(Settings)}:
        raise ValueError(f"there is no setting `{min(unknown)}`")
    for name, item in value.items():
        low, high = _RANGES.get(name, (None, None))
        if not _fits(item, kinds[name]) or (low is not None and not low <= item <= high):
            raise ValueError(f"the setting `{name}` cannot be {str(item)[:40]!r}")
    return Settings(**value)
