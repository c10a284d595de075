"""Makes the window's parts and joins them up."""

from collections.abc import Iterator
from typing import Self

from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from studio.ui.banners import Banners
from studio.ui.devices.deployer import Deployer
from studio.ui.devices.host import DialogHost
from studio.ui.devices.phones import THIS_COMPUTER, Phones
from studio.ui.documents import Documents
from studio.ui.inspector.panel import ScenePanel
from studio.ui.menus import Menus
from studio.ui.phone.panel import PhonePanel
from studio.ui.pictures import Measurement
from studio.ui.poses.aligner import Aligner
from studio.ui.poses.editor import PoseEditor
from studio.ui.poses.pairs import PointPairs
from studio.ui.poses.panel import PosePanel
from studio.ui.profile.panel import ProfilePanel
from studio.ui.render_panel import RenderPanel
from studio.ui.second_scene import SecondScene
from studio.ui.stage.comparison import LOCAL, PHONE, Comparison
from studio.ui.stage.stage import Stage
from studio.ui.station import Station
from studio.ui.status import StatusBar
from studio.ui.views.panel import ViewsPanel
from studio.ui.views.scores import ScoreBook
from studio.ui.welcome import Welcome
from studio.ui.window import Area, MainWindow
from studio.ui.workspace import Notice


class Workbench:
    def __init__(self, window: MainWindow) -> None:
        self.window = window
        self.workspace = workspace = window.workspace
        self.documents = Documents(workspace, window.preferences, window)
        self.phones = Phones(workspace.jobs)
        self.comparison = Comparison(workspace)
        self.second = SecondScene(self.comparison)
        self.book = ScoreBook(self.comparison)
        self.editor = PoseEditor(workspace)
        self.pairs = PointPairs(workspace, self.editor)
        self.aligner = Aligner(workspace, self.editor)

    def build(self) -> Iterator[Self | None]:
        """Yields after each step, so that the UI thread can take its events, and at last the workbench."""
        workspace, window = self.workspace, self.window
        self.banners = Banners(workspace)
        yield None
        self.stage = Stage(self.comparison, self.editor, self.pairs)
        yield None
        self.views = ViewsPanel(workspace, self.book, self.aligner, self.chosen_station)
        self.pose = PosePanel(workspace, self.editor, self.aligner, self.pairs, self.stage.tools)
        self.render = RenderPanel(workspace)
        yield None
        self.scene = ScenePanel(workspace)
        yield None
        self.phone = PhonePanel(workspace)
        yield None
        self.profile = ProfilePanel()
        yield None
        self.deployer = Deployer(self.comparison, self.phones, self.phone, self.profile)
        self.host = DialogHost(workspace, self.documents, self.phones, self.deployer)
        self.status = StatusBar(self.comparison)
        yield None
        window.setUpdatesEnabled(False)
        for title, panel, area in (
            ("Views", self.views, Area.LeftDockWidgetArea),
            ("Pose", self.pose, Area.RightDockWidgetArea),
            ("Render", self.render, Area.RightDockWidgetArea),
            ("Scene", self.scene, Area.RightDockWidgetArea),
            ("Phone", self.phone, Area.RightDockWidgetArea),
            ("Profile", self.profile, Area.BottomDockWidgetArea),
        ):
            window.add_dock(title, panel, area, scrolls=area == Area.RightDockWidgetArea)
            yield None
        self.menus = Menus(self)
        yield None
        window.setCentralWidget(self._make_centre())
        window.setStatusBar(self.status)
        self._connect()
        yield None
        window.restore_layout()
        window.setUpdatesEnabled(True)
        yield self

    def chosen_station(self) -> Station:
        """The one that scores. A chosen phone must have been deployed to."""
        return self.workspace.local if self.phones.chosen == THIS_COMPUTER else self.deployer.station

    def _make_centre(self) -> QWidget:
        self.welcome = Welcome(self.workspace, self.documents, self.menus.files.open)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.stage)
        centre = QWidget()
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.banners)
        layout.addWidget(self._pages, 1)
        return centre

    def _connect(self) -> None:
        workspace, window, profile = self.workspace, self.window, self.profile
        window.ask_to_leave = self.documents.leave
        window.dropped.connect(self.documents.open_dropped)
        window.closing.connect(self.documents.close)
        window.closing.connect(self.phones.close)
        self.documents.changed.connect(self._show_title)
        self.documents.cameras_replaced.connect(self.aligner.check_soon)
        self.stage.canvas.touched.connect(self.deployer.touch)
        self.deployer.measured.connect(self.status.note_frame)
        self.phones.changed.connect(self._follow_device)
        workspace.opened.connect(self._show_stage)
        workspace.opened.connect(profile.start_afresh)
        workspace.local.changed.connect(self._explain_local)
        workspace.project_changed.connect(self._follow_shading)
        workspace.measured.connect(self._plot)
        workspace.memory_read.connect(profile.add_memory)
        profile.files.jobs = workspace.jobs
        profile.camera_picked.connect(workspace.look)
        profile.profiling_toggled.connect(workspace.local.set_profiling)
        profile.heat_map_toggled.connect(
            lambda on: workspace.change_settings("Show the heat map", shading="cost" if on else "colour")
        )

    def _show_stage(self) -> None:
        self._pages.setCurrentWidget(self.stage)
        self.stage.canvas.setFocus()

    def _show_title(self) -> None:
        # Qt takes [*] for the mark of unsaved changes, and [*][*] for itself.
        self.window.setWindowTitle(f"{self.documents.title.replace('[*]', '[*][*]')}[*] – Splatscope")
        self.window.setWindowModified(self.documents.modified)

    def _plot(self, measured: Measurement) -> None:
        self.profile.add_frame(measured.device, measured.timing, measured.camera, measured.at)

    def _follow_device(self) -> None:
        self.status.source = LOCAL if self.phones.chosen == THIS_COMPUTER else PHONE
        self.status.refresh()

    def _follow_shading(self) -> None:
        project = self.workspace.project
        self.profile.show_heat_map(project is not None and project.settings.shading == "cost")

    def _explain_local(self) -> None:
        local = self.workspace.local
        if local.problem:
            self.workspace.noticed.emit(Notice(local.problem, "error", "Try again", local.retry, "local"))
        else:
            self.workspace.withdrawn.emit("local")
