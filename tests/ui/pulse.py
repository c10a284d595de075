"""Measures how long the UI thread is kept from its events.

Run as a module, it starts `splatscope`, and prints the clock and the CPU time at the window's first paint,
then the clock, the longest block and its CPU time once the panels are in.
"""

import os
import time

from PySide6.QtCore import Qt, QTimer


class Pulse:
    """A timer that the UI thread should serve every 2 ms."""

    def __init__(self):
        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.beat)
        self._timer.start()
        self.reset()

    def reset(self):
        self.block = self.busy = 0.0
        self._last = time.perf_counter(), time.thread_time()

    def beat(self):
        (wall, cpu), self._last = self._last, (time.perf_counter(), time.thread_time())
        self.block = max(self.block, 1000 * (self._last[0] - wall))
        self.busy = max(self.busy, 1000 * (self._last[1] - cpu))


def main():
    import splatscope
    from studio.ui import app

    start, pulses = app.start, []

    def painted(window, event):
        if not pulses:
            print(time.time(), time.process_time())
            pulses.append(Pulse())

    def report():
        print(time.time(), pulses[0].block, pulses[0].busy, flush=True)
        os._exit(0)

    app.MainWindow.paintEvent = painted
    app.start = lambda workspace, begin: start(workspace, lambda bench: QTimer.singleShot(50, report))
    splatscope.main()


if __name__ == "__main__":
    main()
