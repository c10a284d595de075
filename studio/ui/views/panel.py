"""The Views panel."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QStackedWidget, QTableView, QVBoxLayout, QWidget

from studio.cameras.model import Camera
from studio.measure.score_results import Scores
from studio.ui.poses.aligner import Aligner
from studio.ui.station import Station
from studio.ui.views.scores import ScoreBook
from studio.ui.views.table import NAME, PSNR, SSIM, THUMBNAIL, Cell, ViewTable
from studio.ui.views.thumbnails import Thumbnails
from studio.ui.widgets import Choice, Empty, button, label, row
from studio.ui.workspace import Workspace

_NO_CAMERAS = "This scene has no cameras. Drop a camera file here, or use File › Open cameras."


class ViewsPanel(QWidget):
    def __init__(
        self, workspace: Workspace, book: ScoreBook, aligner: Aligner, station: Callable[[], Station]
    ) -> None:
        """`station` gives the device that is chosen for scoring."""
        super().__init__()
        self._workspace, self._aligner = workspace, aligner
        self._following = False
        self.table = ViewTable(workspace, book)
        thumbnails = Thumbnails(workspace.jobs)
        self.list = self._make_list(thumbnails)
        self.split = Choice({"all": "All views", "test": "Test views", "train": "Training views"})
        self.split.chosen.connect(self.table.set_split)
        tip = "PSNR and SSIM of the views listed, on the chosen device. Click a column to sort by it."
        self.score = button(
            "Score", lambda: book.score(self.split.value(), station()), tip, "mdi6.chart-box-outline"
        )
        self.summary = label(muted=True, wrap=True)
        self.summary.setContentsMargins(8, 4, 8, 4)
        self.empty = Empty("mdi6.image-multiple-outline", "")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self.list)
        top = row(self.split, self.score)
        top.setStretch(0, 1)
        top.setContentsMargins(6, 2, 6, 6)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(top)
        layout.addWidget(self._pages, 1)
        layout.addWidget(self.summary)
        for signal in (thumbnails.arrived, book.marked):
            signal.connect(self.list.viewport().update)
        book.finished.connect(self._show_scores)
        workspace.opened.connect(thumbnails.clear)
        workspace.project_changed.connect(self._show)
        workspace.camera_changed.connect(self._select_view)
        self.table.modelReset.connect(self._select_view)
        self._show()

    def step(self, by: int) -> None:
        """Look through the next or the previous view in the list."""
        if self.table.rows:
            self.list.selectRow((max(self.list.currentIndex().row(), -by, -1) + by) % len(self.table.rows))

    def _make_list(self, thumbnails: Thumbnails) -> QTableView:
        view = QTableView(showGrid=False, wordWrap=False)
        view.setTabKeyNavigation(False)
        view.setModel(self.table)
        view.setItemDelegate(Cell(self.table, thumbnails))
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(THUMBNAIL.height() + 4)
        header = view.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        for column in (PSNR, SSIM):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Fixed)
            header.resizeSection(column, self.fontMetrics().horizontalAdvance("PSNR") + 26)
        header.setSortIndicator(NAME, Qt.SortOrder.AscendingOrder)
        view.setSortingEnabled(True)
        header.sortIndicatorChanged.connect(view.scrollToTop)
        view.selectionModel().currentRowChanged.connect(self._choose)
        view.clicked.connect(self._choose)
        view.doubleClicked.connect(self._place)
        return view

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            chosen = self.table.rows[index.row()]
            if not isinstance(chosen, Camera):
                self._workspace.tell(f"{chosen.name} has no pose. Double-click it to find one.")
            elif chosen is not self._workspace.camera:
                self._workspace.look_through(chosen.name)

    def _place(self, index: QModelIndex) -> None:
        if not isinstance(chosen := self.table.rows[index.row()], Camera):
            self._aligner.align([], [chosen])

    def _select_view(self) -> None:
        view, rows, current = self._workspace.view, self.table.rows, self.list.currentIndex().row()
        if current >= 0 and rows[current] is view:
            return
        self._following = True
        if view in rows:
            self.list.selectRow(rows.index(view))
        else:
            self.list.selectionModel().clear()
        self._following = False

    def _show_scores(self, scores: Scores) -> None:
        self.table.rebuild()
        lines = [
            f"{split.capitalize()} ({mean.count:,}): {mean.psnr:.2f} dB, SSIM {mean.ssim:.3f}"
            for split, mean in scores.by_split().items()
        ]
        self.summary.setText(
            "\n".join([*lines, f"on {scores.device}{', with fitted poses' * scores.fitted}"])
        )

    def _show(self) -> None:
        project = self._workspace.project
        cameras = project.cameras if project else ()
        self.empty.text.setText(_NO_CAMERAS if project else "A project's cameras and photos are listed here.")
        self._pages.setCurrentWidget(self.list if cameras else self.empty)
        photos = sum(camera.photo is not None for camera in cameras)
        self.split.setEnabled(bool(cameras))
        self.score.setEnabled(photos > 0)
        advice = "" if photos else " Use File › Open photos."
        self.summary.setText(f"{len(cameras):,} cameras, {photos:,} with photos.{advice}")
        self.summary.setVisible(bool(cameras))
