"""The tools that line a view's pose up with its photo by hand."""

from PySide6.QtCore import QPointF, Qt

from studio.cameras.edit import DragMode, dragged
from studio.cameras.model import Camera
from studio.ui.poses.editor import PoseEditor
from studio.ui.poses.pairs import PointPairs
from studio.ui.stage.comparison import LOCAL, PHOTO, SIDE_BY_SIDE, Comparison
from studio.ui.stage.geometry import fraction_of
from studio.ui.stage.navigator import Navigator
from studio.ui.stage.tools import Button, Drag, Hit, Modifier, Orbit, Tool

Key = Qt.Key
_ARROWS = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, -1), Key.Key_Down: (0, 1)}
_ROLLS = {Key.Key_Q: -1, Key.Key_E: 1}
_DOLLIES = {Key.Key_W: -2, Key.Key_S: 2}
BIG_NUDGE = 10


class Align(Tool):
    name = "Drag the render"
    icon = "mdi6.cursor-move"
    shortcut = "M"
    hint = "Drag turns the camera; with Shift it slides, with Ctrl it orbits; right-drag rolls. Arrows nudge."
    cursor = Qt.CursorShape.SizeAllCursor

    def __init__(self, comparison: Comparison, navigator: Navigator, editor: PoseEditor) -> None:
        super().__init__(comparison)
        self._navigator, self._editor = navigator, editor

    def take_up(self) -> None:
        if self.workspace.view and self.workspace.view.photo:
            self.workspace.look_through(self.workspace.view.name)
            self.comparison.set_pair(PHOTO, LOCAL)
            if self.comparison.mode == SIDE_BY_SIDE:
                self.comparison.set_mode("Blend")

    def begin(self, hit: Hit, button: Button, modifiers: Modifier) -> Drag | None:
        if button == Button.MiddleButton or hit.source == PHOTO:
            return super().begin(hit, button, modifiers)
        view = self._view()
        if view is None:
            return None
        shift, control = modifiers & Modifier.ShiftModifier, modifiers & Modifier.ControlModifier
        mode: DragMode = "slide" if shift else "orbit" if control else "turn"
        if button == Button.RightButton:
            mode = "dolly" if shift else "roll"

        def pixel(point: QPointF) -> tuple[float, float]:
            x, y = fraction_of(hit.placed, point)
            return x * view.width, y * view.height

        start = pixel(hit.position)
        depth, gesture = self._navigator.depth_at(view, *start), self._editor.new_gesture()
        return lambda to: self._editor.move("Drag", dragged(view, start, pixel(to), mode, depth), gesture)

    def key(self, key: int, modifiers: Modifier, down: bool, repeated: bool) -> bool:
        """A nudge moves the picture by one of the photo's pixels: at its middle, or else at its edge."""
        if key not in _ARROWS | _ROLLS | _DOLLIES:
            return False
        photo = self.comparison.photo.picture
        if down and (view := self._view()) and photo:
            step = view.width / photo.camera.width * (BIG_NUDGE if modifiers & Modifier.ShiftModifier else 1)
            mode: DragMode = "slide" if modifiers & Modifier.ControlModifier else "turn"
            start, (x, y) = (view.cx, view.cy), _ARROWS.get(Key(key), (0, 0))
            if key in _ROLLS:
                mode, start, y = "roll", (view.width, view.cy), _ROLLS[Key(key)]
            elif key in _DOLLIES:
                mode, y = "dolly", _DOLLIES[Key(key)]
            end = (start[0] + x * step, start[1] + y * step)
            self._editor.move("Nudge", dragged(view, start, end, mode, self._navigator.distance), "keys")
        return True

    def _view(self) -> Camera | None:
        if self.comparison.on_photo:
            return self.workspace.view
        self.workspace.tell("To drag the render over a photo, choose a view that has one, and show it.")
        return None


class MatchPoints(Orbit):
    name = "Match points"
    icon = "mdi6.map-marker-multiple-outline"
    shortcut = "P"
    hint = "Click a point in the photo and the same in the render, four times or more. Enter solves."
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, comparison: Comparison, navigator: Navigator, pairs: PointPairs) -> None:
        super().__init__(comparison, navigator)
        self.pairs = pairs

    def take_up(self) -> None:
        self.comparison.hidden -= {PHOTO, LOCAL}
        self.comparison.set_mode(SIDE_BY_SIDE)

    def click(self, hit: Hit) -> bool:
        if self.comparison.mode != SIDE_BY_SIDE or self.comparison.photo.picture is None:
            self.workspace.tell("To match points, show a view's photo side by side with the render.")
        elif hit.source == PHOTO:
            self.pairs.mark_photo(*hit.fraction)
        elif hit.source == LOCAL:
            self.pairs.mark_render(hit.camera, *hit.pixel)
        return True

    def key(self, key: int, modifiers: Modifier, down: bool, repeated: bool) -> bool:
        commands = {
            **dict.fromkeys((Key.Key_Return, Key.Key_Enter), self.pairs.solve),
            Key.Key_Backspace: self.pairs.take_back,
            Key.Key_Escape: self.pairs.clear,
        }
        if key not in commands:
            return super().key(key, modifiers, down, repeated)
        if down:
            commands[Key(key)]()
        return True
