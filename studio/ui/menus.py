"""The menus and the tool bar, and which of their commands can be used now."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QMenu, QMessageBox, QToolBar

import studio
from studio.cameras.write import WriteFormat
from studio.ui import theme, widgets
from studio.ui.commands import action
from studio.ui.devices.phones import THIS_COMPUTER
from studio.ui.file_dialogs import FileDialogs
from studio.ui.preferences import SAMPLE
from studio.ui.profile.benchmark_dialog import BenchmarkDialog
from studio.ui.profile.experiments_dialog import ExperimentsDialog
from studio.ui.profile.fit_dialog import FitDialog
from studio.ui.profile.host import Host
from studio.ui.window import MainWindow
lazy from studio.ui.workbench import Workbench

Keys = QKeySequence.StandardKey
_CAMERA_FORMATS: dict[WriteFormat, str] = {
    "inria": "cameras.json",
    "transforms": "transforms.json",
    "colmap": "COLMAP",
}


class Menus:
    def __init__(self, bench: Workbench) -> None:
        self.files = FileDialogs(bench)
        self.actions: dict[str, QAction] = {}
        """By their text, without mnemonic or ellipsis."""
        self.dialogs: dict[object, QDialog] = {}
        self._bench, self._workspace, self._window = bench, bench.workspace, bench.window
        self._needs: dict[QAction, str] = {}
        for title, fill in {
            "&File": self._fill_file,
            "&Edit": self._fill_edit,
            "&View": self._fill_view,
            "&Phone": self._fill_phone,
            "&Measure": self._fill_measure,
            "&Help": self._fill_help,
        }.items():
            fill(self._window.menuBar().addMenu(title))
        self._make_tool_bar()
        workspace = self._workspace
        for signal in (workspace.load_changed, workspace.camera_changed, bench.comparison.arranged):
            signal.connect(self._enable)
        bench.deployer.changed.connect(self._enable)
        bench.phones.changed.connect(self._list_devices)
        self._enable()
        self._list_devices()

    def _add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        keys: str | Keys = "",
        needs: str = "",
        tip: str = "",
        icon: str = "",
    ) -> QAction:
        made = action(self._window, text, run, keys, tip, icon and f"mdi6.{icon}")
        menu.addAction(made)
        self.actions[made.iconText().rstrip("…")], self._needs[made] = made, needs
        return made

    def _fill_file(self, menu: QMenu) -> None:
        files, documents, add = self.files, self._bench.documents, partial(self._add, menu)
        add("&Open…", files.open, Keys.Open, tip="A scene or a project", icon="folder-open-outline")
        add("Open &folder…", files.open_folder, "Ctrl+Shift+O")
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        add("Open the sample", lambda: documents.open(SAMPLE))
        menu.addSeparator()
        add("Open &cameras…", files.open_cameras, needs="project")
        add("Open &photos…", files.open_photos, needs="project")
        add("Compare with another scene…", files.open_second_scene, needs="project")
        add("Close the second scene", self._bench.second.close, needs="second")
        menu.addSeparator()
        add(
            "&Save",
            documents.save,
            Keys.Save,
            "project",
            "Keep the edits in a project file",
            "content-save-outline",
        )
        add("Save &as…", documents.save_as, "Ctrl+Shift+S", "project")
        export = menu.addMenu("&Export")
        self._add(export, "Render as PNG…", files.save_render, needs="scene")
        export.addActions(self._bench.scene.actions())
        export.addSeparator()
        for format, name in _CAMERA_FORMATS.items():
            self._add(export, f"Cameras as {name}…", partial(files.export_cameras, format), needs="cameras")
        export.addSeparator()
        for suffix in ("csv", "json"):
            self._add(
                export, f"Scores as {suffix.upper()}…", partial(files.export_scores, suffix), needs="photos"
            )
        self._add(export, "Renders and photos for metrics.py…", files.export_pairs, needs="photos")
        menu.addSeparator()
        add("&Quit", self._window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_edit(self, menu: QMenu) -> None:
        bench, stack, add = self._bench, self._workspace.undo, partial(self._add, menu)
        for name, made, keys in (
            ("Undo", stack.createUndoAction(self._window), Keys.Undo),
            ("Redo", stack.createRedoAction(self._window), Keys.Redo),
        ):
            made.setShortcuts(keys)
            made.setIcon(theme.icon(f"mdi6.{name.lower()}"))
            made.setToolTip(
                name
            )  # Its text names a user's file or camera, which a tooltip could read as markup.
            menu.addAction(made)
            self.actions[name] = made
        menu.addSeparator()
        cameras = [
            add("Add a camera here", bench.editor.add, "Ctrl+K", "project"),
            add("Rename the camera…", self._rename, "F2", "view"),
            add("Delete the camera", bench.editor.delete, Keys.Delete, "view"),
        ]
        menu.addSeparator()
        cameras += [
            add("Auto-align this view", bench.aligner.align_view, "Ctrl+L", "photo"),
            add("Auto-align all views", bench.aligner.align, "Ctrl+Shift+L", "photos"),
            add("Place the photos that have no pose", bench.aligner.place_all, needs="unposed"),
        ]
        bench.views.list.addActions(cameras)

    def _fill_view(self, menu: QMenu) -> None:
        stage, views = self._bench.stage, self._bench.views
        for group in (stage.modes, stage.tools, stage.moves):
            menu.addActions(list(group.values()))
            self._needs |= dict.fromkeys(group.values(), "project")
            self.actions |= group
            menu.addSeparator()
        self._needs[stage.moves["Back to the view"]] = "view"
        self._add(menu, "Next view", lambda: views.step(1), "PgDown", "cameras")
        self._add(menu, "Previous view", lambda: views.step(-1), "PgUp", "cameras")
        menu.addSeparator()
        panels = menu.addMenu("&Panels")
        for number, title in enumerate(self._window.docks, 1):
            self._add(panels, f"{title} panel", partial(self._window.show_dock, title), f"Ctrl+{number}")
        panels.addSeparator()
        self._add(panels, "Reset the layout", self._window.reset_layout)

    def _fill_phone(self, menu: QMenu) -> None:
        deployer, add = self._bench.deployer, partial(self._add, menu)
        tip = "Put the scene on the phone, and mirror its screen here"
        add("&Deploy", deployer.deploy, "F5", "scene", tip).setIcon(theme.icon("mdi6.play", theme.GOOD))
        add("Disconnect", deployer.disconnect_phone, "Shift+F5", "phone", "The phone keeps the scene", "stop")
        add("Save a &screenshot…", self.files.save_screenshot, needs="mirror")
        menu.addSeparator()
        menu.addActions(self._bench.phone.actions())

    def _fill_measure(self, menu: QMenu) -> None:
        add = partial(self._add, menu)
        add("&Score the listed views", self._bench.views.score.click, "Ctrl+E", "photos")
        menu.addSeparator()
        for text, dialog, tip, icon in (
            ("&Benchmark…", BenchmarkDialog, "Standard runs, with a report", "speedometer"),
            ("&Experiments…", ExperimentsDialog, "Compare two settings or shaders", "flask-outline"),
            ("&Fit to phone…", FitDialog, "The best picture that holds a frame rate", "cellphone-cog"),
        ):
            add(text, partial(self._show_dialog, dialog), needs="project", tip=tip, icon=icon)

    def _fill_help(self, menu: QMenu) -> None:
        about = f"Splatscope {studio.VERSION}\nA workstation for putting 3D Gaussian Splatting on phones."
        self._add(menu, "&About Splatscope", lambda: QMessageBox.about(self._window, "Splatscope", about))

    def _make_tool_bar(self) -> None:
        bar = QToolBar("Tool bar", movable=False, iconSize=QSize(18, 18))
        bar.setObjectName("Tool bar")
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.toggleViewAction().setVisible(False)
        self.devices = widgets.Choice({}, "The device that scores, and the phone that Deploy goes to")
        self.devices.setSizeAdjustPolicy(widgets.Choice.SizeAdjustPolicy.AdjustToContents)
        self.devices.setMinimumWidth(170)
        self.devices.chosen.connect(self._choose_device)
        bar.addActions([self.actions[name] for name in ("Open", "Save", "Undo", "Redo")])
        bar.addSeparator()
        bar.addWidget(self.devices)
        bar.addActions([self.actions[name] for name in ("Deploy", "Disconnect")])
        bar.addSeparator()
        bar.addActions([self.actions[name] for name in ("Benchmark", "Experiments", "Fit to phone")])
        for name in ("Undo", "Redo", "Disconnect"):
            bar.widgetForAction(self.actions[name]).setProperty(
                "toolButtonStyle", Qt.ToolButtonStyle.ToolButtonIconOnly
            )
        self._window.addToolBar(bar)
        self.tool_bar = bar

    def _enable(self) -> None:
        workspace, bench = self._workspace, self._bench
        project, view, drawable = workspace.project, workspace.view, workspace.load is not None
        has = {
            "": True,
            "project": project is not None,
            "scene": drawable,
            "cameras": project and project.cameras,
            "photos": drawable and project and any(camera.photo for camera in project.cameras),
            "unposed": drawable and project and project.unposed_photos,
            "view": view,
            "photo": drawable and view and view.photo,
            "second": bench.second.path,
            "phone": bench.deployer.serial,
            "mirror": bench.deployer.station.ready,
        }
        for made, needs in self._needs.items():
            made.setEnabled(bool(has[needs]))

    def _list_devices(self) -> None:
        phones = self._bench.phones
        captions = {THIS_COMPUTER: "This computer"}
        for serial, phone in phones.known.items():
            captions[serial] = (
                phone.name + f" ({serial})" * (len(phones.known) > 1) + f": {phone.state}" * (not phone.ready)
            )
        self.devices.offer(captions)
        self.devices.show_value(phones.chosen)

    def _choose_device(self, serial: str) -> None:
        phones = self._bench.phones
        phones.choose(serial)
        if serial in phones.known and not phones.known[serial].ready:
            self._workspace.warn(phones.known[serial].remedy)

    def _list_recent(self) -> None:
        self.recent.clear()
        for source in self._window.preferences.recent():
            self.recent.addAction(str(source).replace("&", "&&"), partial(self._bench.documents.open, source))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _rename(self) -> None:
        view = self._workspace.view
        assert view is not None
        name = widgets.ask_text(self._window, "Rename the camera", "Its new name:", view.name)
        if name is not None and self._workspace.view:
            self._bench.editor.rename(name)

    def _show_dialog(self, kind: Callable[[Host, MainWindow], QDialog]) -> None:
        if kind not in self.dialogs:
            self.dialogs[kind] = kind(self._bench.host, self._window)
            self._window.closing.connect(self.dialogs[kind].reject)
        self.dialogs[kind].show()
        self.dialogs[kind].raise_()
