"""The canvas with its tool bars, and the line that says what the mouse does and what is under it."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSizePolicy, QSlider, QToolBar, QWidget

from studio.ui.commands import action
from studio.ui.poses.editor import PoseEditor
from studio.ui.poses.pairs import PointPairs
from studio.ui.stage.canvas import Canvas
from studio.ui.stage.comparison import MODES, PHOTO, SIDE_BY_SIDE, SOURCES, Comparison
from studio.ui.stage.geometry import Zoom
from studio.ui.stage.navigator import Navigator
from studio.ui.stage.pose_tools import Align, MatchPoints
from studio.ui.stage.tools import Fly, Hit, Orbit, Tool
from studio.ui.widgets import Choice, Elided, label

_MODE_TIPS = (
    "Each picture in a pane of its own",
    "Drag a line across two pictures",
    "One picture through the other",
    "Two pictures in turn: what jumps is out of place",
    "Both pictures' edges, white where they meet",
    "A heat map of where two pictures differ",
)
_MIRROR_HINT = "The mouse is a finger on the phone. Ctrl+drag pinches, and Shift+drag is two fingers."
_MIX_STEPS = 200


class Stage(QWidget):
    def __init__(self, comparison: Comparison, editor: PoseEditor, pairs: PointPairs) -> None:
        super().__init__()
        self._comparison, self._workspace = comparison, comparison.workspace
        self.navigator = navigator = Navigator(self._workspace)
        tools = (
            Orbit(comparison, navigator),
            Fly(comparison, navigator),
            Tool(comparison),
            Align(comparison, navigator, editor),
            MatchPoints(comparison, navigator, pairs),
        )
        self.canvas = Canvas(comparison, pairs, tools[0])
        self.tools = {
            tool.name: self._option(
                tool.name, partial(self._take_up, tool), tool.shortcut, tool.hint, tool.icon
            )
            for tool in tools
        }
        self.modes = {
            mode: self._option(mode, partial(self._choose_mode, mode), str(number), tip)
            for number, (mode, tip) in enumerate(zip(MODES, _MODE_TIPS, strict=True), 1)
        }
        for options in (self.tools, self.modes):
            group = QActionGroup(self)
            for option in options.values():
                group.addAction(option)
        self.tools["Orbit"].setChecked(True)
        self.moves = self._make_moves()
        self.toggles = {
            source: self._option(name, partial(self._toggle, source), "", f"Show or hide: {name.lower()}")
            for source, name in SOURCES.items()
        }
        self.sides = (Choice({}, "The first picture"), Choice({}, "The second picture"))
        for side in self.sides:
            side.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
            side.chosen.connect(lambda: comparison.set_pair(*(each.value() for each in self.sides)))
        self.mix = QSlider(Qt.Orientation.Horizontal)
        self.mix.setMaximum(_MIX_STEPS)
        self.mix.setToolTip("From one picture to the other")
        self.mix.setFixedWidth(120)
        self.mix.valueChanged.connect(lambda value: comparison.set_mix(value / _MIX_STEPS))
        self.hint, self.readout = Elided(muted=True), label()
        self._lay_out()
        comparison.arranged.connect(self._show_arrangement)
        self._workspace.overlay_changed.connect(self._show_prompt)
        self.canvas.hovered.connect(self._show_under_pointer)
        self._show_arrangement()
        self._show_under_pointer(None)

    def _option(self, text: str, chosen: partial[None], keys: str, tip: str, icon: str = "") -> QAction:
        return action(self, text, chosen, keys, tip, icon, checkable=True)

    def _make_moves(self) -> dict[str, QAction]:
        navigator, comparison = self.navigator, self._comparison
        moves = (
            (
                "Back to the view",
                self._go_back,
                "Home",
                "Look through the chosen view again",
                "camera-outline",
            ),
            (
                "Nearest photo",
                navigator.go_to_nearest_photo,
                "N",
                "The view most like this",
                "image-search-outline",
            ),
            ("Whole scene", navigator.frame, "F", "Step back to see all of it", "fit-to-screen-outline"),
            (
                "Whole picture",
                lambda: comparison.set_zoom(Zoom()),
                "0",
                "Undo the zoom",
                "magnify-minus-outline",
            ),
            ("Show cameras", self._toggle_cameras, "C", "Click one to look through it", "video-outline"),
        )
        made = {
            text: action(self, text, run, keys, tip, f"mdi6.{icon}") for text, run, keys, tip, icon in moves
        }
        made["Show cameras"].setCheckable(True)
        made["Show cameras"].setChecked(True)
        return made

    def _lay_out(self) -> None:
        side, top = QToolBar(orientation=Qt.Orientation.Vertical, iconSize=QSize(18, 18)), QToolBar()
        side.addActions(list(self.tools.values()))
        side.addSeparator()
        side.addActions(list(self.moves.values()))
        top.addActions(list(self.modes.values()))
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        top.addWidget(gap)
        top.addActions(list(self.toggles.values()))
        self._side_slots = [top.addWidget(each) for each in self.sides]
        foot = QHBoxLayout()
        foot.setContentsMargins(8, 3, 8, 3)
        foot.setSpacing(10)
        foot.addWidget(self.hint, 1)
        foot.addWidget(self.readout)
        foot.addWidget(self.mix)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(top, 0, 0, 1, 2)
        grid.addWidget(side, 1, 0, 2, 1)
        grid.addWidget(self.canvas, 1, 1)
        grid.addLayout(foot, 2, 1)
        grid.setRowStretch(1, 1)

    def _take_up(self, tool: Tool) -> None:
        self.canvas.tool.put_down()
        self.canvas.tool = tool
        self.canvas.setFocus()
        tool.take_up()
        self._show_under_pointer(None)

    def _choose_mode(self, mode: str) -> None:
        """Orbiting would leave the photo at the first drag, so over a photo the mouse zooms and pans."""
        self._comparison.set_mode(mode)
        tool = self.canvas.tool
        if mode != SIDE_BY_SIDE and isinstance(tool, Orbit) and self._comparison.on_photo:
            self.tools[Tool.name].trigger()
        elif mode == SIDE_BY_SIDE and tool.name == Tool.name:
            self.tools[Orbit.name].trigger()

    def _toggle(self, source: str) -> None:
        self._comparison.set_shown(source, self.toggles[source].isChecked())

    def _toggle_cameras(self) -> None:
        self.canvas.shows_cameras = self.moves["Show cameras"].isChecked()
        self.canvas.update()

    def _go_back(self) -> None:
        if self._workspace.view:
            self._workspace.look_through(self._workspace.view.name)

    def _show_arrangement(self) -> None:
        comparison = self._comparison
        apart, available = comparison.mode == SIDE_BY_SIDE, comparison.available
        self.modes[comparison.mode].setChecked(True)
        for source, toggle in self.toggles.items():
            toggle.setVisible(apart and source in available and len(available) > 1)
            toggle.setChecked(source in comparison.shown)
        for side, slot, source in zip(self.sides, self._side_slots, comparison.pair, strict=True):
            side.offer({each: SOURCES[each] for each in available})
            side.show_value(source)
            slot.setVisible(not apart)
        self.mix.setVisible(comparison.mode == "Blend")
        self.mix.setValue(round(comparison.mix * _MIX_STEPS))

    def _show_prompt(self) -> None:
        if self._workspace.picking:
            self.canvas.setFocus()

    def _show_under_pointer(self, hit: Hit | None) -> None:
        comparison = self._comparison
        mirrored = hit is not None and comparison.mirrors(hit.source)
        self.hint.setText(_MIRROR_HINT if mirrored else self.canvas.tool.hint)
        parts = []
        if hit and hit.inside and not mirrored and (hit.source == PHOTO or not comparison.drafting):
            x, y = hit.fraction
            parts.append("x {}  y {}".format(*map(int, hit.pixel)))
            for source in comparison.shown:
                picture = comparison.photo.picture if source == PHOTO else comparison.renders.get(source)
                if (
                    picture
                    and not picture.draft
                    and (comparison.on_photo or (source == PHOTO) == (hit.source == PHOTO))
                ):
                    rgb = picture.pixels[int(y * picture.camera.height), int(x * picture.camera.width)]
                    parts.append(f"{SOURCES[source]} {rgb[0]} {rgb[1]} {rgb[2]}")
        self.readout.setText("  ·  ".join(parts))
