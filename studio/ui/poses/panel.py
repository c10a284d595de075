"""The Pose panel: the camera's numbers, and the ways to line it up with its photo."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QVBoxLayout, QWidget

from studio.cameras.edit import angles, with_angles
from studio.cameras.model import Camera
from studio.ui.poses.aligner import Aligner
from studio.ui.poses.editor import PoseEditor
from studio.ui.poses.pairs import FEWEST, PointPairs
from studio.ui.stage.pose_tools import Align, MatchPoints
from studio.ui.widgets import Elided, NumberBox, Section, button, label, plain_tip, row
from studio.ui.workspace import Workspace

_FAR = 1e9


class PosePanel(QWidget):
    """Through a view, the fields edit the project's camera. Otherwise they move the viewport."""

    def __init__(
        self,
        workspace: Workspace,
        editor: PoseEditor,
        aligner: Aligner,
        pairs: PointPairs,
        tools: Mapping[str, QAction],
    ) -> None:
        super().__init__()
        self._workspace, self._editor, self._aligner, self._pairs = workspace, editor, aligner, pairs
        self.name, self.about = Elided(), label(muted=True, wrap=True)
        self.position = [NumberBox(-_FAR, _FAR, 0.01, 3) for _ in "xyz"]
        self.rotation = [NumberBox(-360, 360, 0.1, 2, "°") for _ in "xyz"]
        self.lens = {
            name: NumberBox(1 if "f" in name else -1e6, 1e6, 1, 2) for name in ("fx", "fy", "cx", "cy")
        }
        for axis, (place, turn) in enumerate(zip(self.position, self.rotation, strict=True)):
            place.edited.connect(partial(self._type_position, axis))
            turn.edited.connect(partial(self._type_rotation, axis))
            place.setToolTip(f"The camera's {'xyz'[axis]} in the scene's world")
            turn.setToolTip(f"Its turn about {'xyz'[axis]}. At zero it looks along +z, with y down")
        for name, box in self.lens.items():
            box.edited.connect(partial(self._type_lens, name))
            box.setToolTip(f"{name}, in pixels of the camera's size")
        layout = QVBoxLayout(self)
        for section in (self._numbers(), self._automatic(), self._by_hand(tools)):
            layout.addWidget(section)
        layout.addStretch()
        for signal in (workspace.camera_changed, workspace.project_changed, pairs.changed):
            signal.connect(self._show)
        self._show()

    def _numbers(self) -> Section:
        section, lens = Section("Camera"), self.lens
        section.form.addRow(self.name)
        section.form.addRow(self.about)
        section.form.addRow("Position", row(*self.position))
        section.form.addRow("Rotation", row(*self.rotation))
        section.form.addRow("Focal", row(lens["fx"], lens["fy"]))
        section.form.addRow("Centre", row(lens["cx"], lens["cy"]))
        return section

    def _automatic(self) -> Section:
        tip = "Finds a wrong convention or world, then fits poses to their photos. It never makes one worse."
        self.align_view = button("This view", self._aligner.align_view, tip, "mdi6.auto-fix")
        self.align_all = button("All views", self._aligner.align, tip, "mdi6.auto-fix")
        section = Section("Auto-align")
        section.form.addRow(row(self.align_view, self.align_all))
        return section

    def _by_hand(self, tools: Mapping[str, QAction]) -> Section:
        self.drag = button("Drag", tools[Align.name].trigger, Align.hint, Align.icon)
        self.match = button(
            "Match points", tools[MatchPoints.name].trigger, MatchPoints.hint, MatchPoints.icon
        )
        self.solve = button("", self._pairs.solve, "Find the pose at which the pairs of points meet")
        self.clear = button("Clear", self._pairs.clear, "Forget the points")
        self.reset = button("Reset", self._editor.reset, "Go back to the pose and lens in the camera file")
        self.apply = QPushButton("Apply to all")
        self.apply.setToolTip(plain_tip("Give every camera the correction that you just made to this one"))
        ways = QMenu(self.apply)
        ways.addAction("Move them together, as one rig", lambda: self._editor.apply_to_all("world"))
        ways.addAction("Move each in its own axes", lambda: self._editor.apply_to_all("camera"))
        self.apply.setMenu(ways)
        section = Section("By hand")
        section.form.addRow(row(self.drag, self.match))
        section.form.addRow(row(self.solve, self.clear))
        section.form.addRow(row(self.apply, self.reset))
        return section

    def _type_position(self, axis: int, value: float) -> None:
        pose = self._camera.world_from_camera
        position = pose.translation.copy()
        position[axis] = value
        self._put(
            replace(self._camera, world_from_camera=replace(pose, translation=position)), f"position{axis}"
        )

    def _type_rotation(self, axis: int, value: float) -> None:
        degrees = np.array(angles(self._camera))
        degrees[axis] = value
        self._put(with_angles(self._camera, tuple(degrees)), f"rotation{axis}")

    def _type_lens(self, name: str, value: float) -> None:
        self._put(replace(self._camera, **{name: value}), name)  # type: ignore[arg-type]

    def _put(self, camera: Camera, field: str) -> None:
        if self._workspace.at_view:
            self._editor.move("Edit", replace(camera, fitted=camera.photo is not None), field)
        else:
            self._workspace.look(camera)

    @property
    def _camera(self) -> Camera:
        assert self._workspace.camera is not None
        return self._workspace.camera

    def _show(self) -> None:
        project, camera, view = self._workspace.project, self._workspace.camera, self._workspace.view
        self.setEnabled(camera is not None)
        count = self._pairs.count
        self.solve.setText(
            f"Solve from {count} pairs" if count >= FEWEST else f"Solve ({count} of {FEWEST} pairs)"
        )
        if project is None or camera is None:
            self.about.setText("Open a scene to see its camera.")
            return
        at_view = self._workspace.at_view
        self.name.setText(camera.name if at_view else "Free camera")
        facts = [f"{camera.width} × {camera.height}"]
        if at_view:
            facts += ["fitted to its photo"] * camera.fitted + ["lens distortion"] * bool(camera.distortion)
        self.about.setText("  ·  ".join(facts))
        values = (
            *camera.world_from_camera.translation,
            *angles(camera),
            camera.fx,
            camera.fy,
            camera.cx,
            camera.cy,
        )
        for box, value in zip((*self.position, *self.rotation, *self.lens.values()), values, strict=True):
            box.show_value(float(value) + 0.0)
        for needs_photo in (self.align_view, self.drag, self.match):
            needs_photo.setEnabled(bool(view and view.photo))
        self.align_all.setEnabled(any(each.photo for each in project.cameras))
        self.solve.setEnabled(count >= FEWEST)
        self.clear.setEnabled(bool(self._pairs.on_photo or self._pairs.in_world))
        self.apply.setEnabled(view is not None)
        self.reset.setEnabled(view is not None)
