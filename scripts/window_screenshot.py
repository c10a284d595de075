"""Takes docs/screenshot.png: the sample project, scored and profiled on this computer.

python -m scripts.window_screenshot
"""

import os
import tempfile
from pathlib import Path

from studio.ui.preferences import SAMPLE
from studio.ui.workspace import Workspace
from tests.ui.driver import Driver, own_user_folders, wait

OUTPUT = Path(__file__).parents[1] / "docs" / "screenshot.png"
SIZE = (1600, 900)
PROFILED_S = 21
"""Enough to fill the plots."""


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as folder:
        own_user_folders(Path(folder))
        window = Driver(Workspace(), SIZE)
        window.open(SAMPLE.scene)
        window.trigger("Score the listed views")
        window.settle(patience=900)
        window.bench.banners.clear()
        window.bench.profile.record.click()
        wait(PROFILED_S)
        window.window.grab().save(str(OUTPUT))
        window.close()


if __name__ == "__main__":
    main()
