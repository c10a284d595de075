"""Render settings, checked as they come out of a project file."""

from dataclasses import fields
from typing import Any

from studio.render.settings import Settings


def settings_from_json(value: Any) -> Settings:
    """A setting that is left out has its default. Raises `ValueError`."""
    if not isinstance(value, dict):
        raise ValueError("settings must be a JSON object")
    if unknown := value.keys() - {field.name for field in fields(Settings)}:
        raise ValueError(f"there is no setting `{min(unknown)}`")
    return Settings(**value)
