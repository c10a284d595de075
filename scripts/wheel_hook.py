"""Puts the shaders, the assets and the built player into a wheel."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CarryData(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":  # a checkout finds its own files, and builds its own player
            return
        sys.path.insert(0, self.root)
        from device.player.build import build_for_wheel

        carried = {str(Path(self.root, name)): f"studio/{name}" for name in ("shaders", "assets")}
        build_data["force_include"].update(carried | build_for_wheel(Path(self._scratch.name)))

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
