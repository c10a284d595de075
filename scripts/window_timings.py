"""Times the window's actions, and the longest time that each keeps the UI thread from its events.

python -m scripts.window_timings                     the sample
python -m scripts.window_timings SCENE --cameras C --images DIR
python -m scripts.window_timings --photos 2000       the sample, with that many 24-megapixel photos

Exits with 1 if the window takes over 2 s to show, or an action blocks it for over 100 ms.
"busy" is the UI thread's own CPU time in one block, which other programs on the machine do not lengthen.
"stolen" is the share of the action's time that a virtual machine's host took its cores away.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import psutil
from PySide6.QtCore import QPointF, Qt

from scripts.many_photos import write_many_photos
from studio.ui.preferences import SAMPLE
from studio.ui.stage.comparison import LOCAL
from studio.ui.workspace import Workspace
from tests.ui.driver import Driver, own_user_folders, wait, wait_until
from tests.ui.pulse import Pulse

LONGEST_START_S, LONGEST_BLOCK_MS = 2.0, 100.0
PATIENCE_S = 3600


def row(action: str, seconds: float, block: float, busy: float) -> float:
    stolen = getattr(psutil.cpu_times_percent(), "steal", 0)  # since the last call
    print(f"{action:24}{seconds:14.2f}{block:20.0f}{busy:10.0f}{stolen:11.0f}", flush=True)
    return block


def actions(
    window: Driver, source: tuple[Path | None, ...], out: Path
) -> Iterator[tuple[str, Callable[[], object]]]:
    bench, workspace = window.bench, window.workspace

    def drag() -> None:
        start = window.at(LOCAL, 0.5, 0.5)
        window.drag(start, start + QPointF(12, 6), steps=30, pause=0.016)

    def scroll() -> None:
        bar = bench.views.list.verticalScrollBar()
        for step in range(61):
            bar.setValue(bar.maximum() * step // 60)
            wait(0.016)

    def for_a_while(key: str, seconds: float) -> None:
        until = time.monotonic() + seconds
        wait_until(lambda: time.monotonic() > until or not workspace.jobs.is_running(key))
        workspace.jobs.cancel(key)

    def align() -> None:
        window.trigger("Auto-align this view")
        for_a_while("align", 60)

    def score() -> None:
        bench.book.score("test", workspace.local)
        for_a_while("score", 20)

    def shift_scene() -> None:
        project = workspace.project
        workspace.edit("Turn", replace(project, edits=replace(project.edits, turn=(0.0, 0.0, 10.0))))

    yield "open", lambda: window.open(*source, patience=PATIENCE_S)
    yield "orbit", drag
    if workspace.view:
        yield "scroll the views", scroll
        yield "switch views", lambda: window.trigger("Next view")
        yield "nearest photo", lambda: window.trigger("Nearest photo")
    if workspace.view and workspace.view.photo:
        yield "difference", lambda: window.trigger("Difference")
        yield "drag the render", lambda: (window.trigger("Drag the render"), wait(0), drag())
        yield "align (at most 60 s)", align
        yield "score (at most 20 s)", score
        yield "sort by PSNR", lambda: bench.views.list.sortByColumn(1, Qt.SortOrder.AscendingOrder)
        yield "undo", lambda: window.trigger("Undo")
    yield "save", lambda: bench.documents.save(path=out / "timed.splatscope")
    yield "export the render", lambda: bench.menus.files.save_render_to(out / "render.png")
    yield "export the scene", lambda: bench.scene.export.export(out / "scene.ply")
    if workspace.view:
        yield "export the cameras", lambda: bench.scene.export.export_cameras(out / "exported.json")
    yield "open the Scene panel", lambda: window.trigger("Scene panel")
    yield "turn the scene", shift_scene
    yield "change the SH degree", lambda: workspace.change_settings("Degree", sh_degree=1)
    yield "save again", bench.documents.save
    yield "open the sample", lambda: window.open(SAMPLE.scene, patience=PATIENCE_S)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scene", nargs="?", type=Path, default=SAMPLE.scene)
    parser.add_argument("--cameras", type=Path)
    parser.add_argument("--images", type=Path)
    parser.add_argument("--photos", type=int)
    parser.add_argument("--size", type=int, nargs=2, default=(1366, 768), help="of the window")
    parser.add_argument("--first", type=int, default=99, help="stop after this many actions")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        own_user_folders(folder)
        started = time.time()
        said = subprocess.check_output([sys.executable, "-m", "tests.ui.pulse"])
        shown, cpu, built, block, busy = map(float, said.split())
        shown -= started
        print(f"The window shows after {shown:.2f} s ({cpu:.2f} s of CPU)")
        print(f"{'action':24}{'until done, s':>14}{'longest block, ms':>20}{'busy, ms':>10}{'stolen, %':>11}")
        blocks = [row("start, with the panels", built - started, block, busy)]
        source = (arguments.scene, arguments.cameras, arguments.images)
        if arguments.photos:
            source = write_many_photos(folder, arguments.photos)
        window = Driver(Workspace(), arguments.size)
        pulse = Pulse()
        for _, (action, act) in zip(range(arguments.first), actions(window, source, folder), strict=False):
            pulse.reset()
            started = time.perf_counter()
            act()
            window.settle(PATIENCE_S)
            pulse.beat()
            blocks.append(row(action, time.perf_counter() - started, pulse.block, pulse.busy))
        print(f"on {window.workspace.local.name}", *window.banners, sep="\n")
        window.close()
    return int(shown > LONGEST_START_S or max(blocks) > LONGEST_BLOCK_MS)


if __name__ == "__main__":
    sys.exit(main())
