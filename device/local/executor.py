"""Runs a plan on this computer's GPU."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import perf_counter

lazy import psutil

from device.check import check_plan, check_sizes
from device.errors import DeviceError
from device.frame_block import FrameBlock
from device.interface import Device, Memory, Timing
from device.local.context import Context
from device.local.instance import Instance
from device.local.recording import Recording
from device.local.store import Store
from device.plan import (
    FIRST_COUNTER,
    FRAME,
    HEIGHT,
    LOAD,
    MIRROR_HEIGHT,
    MIRROR_WIDTH,
    ROUND,
    STATUS_WORDS,
    SURFACE,
    WIDTH,
    Draw,
    Plan,
)
from device.progress import Progress, silent
from device.walk import flatten

_STATUS = struct.Struct(f"<{STATUS_WORDS}I")
_NO_STATUS = bytes(_STATUS.size)
_SIZES = (WIDTH.name, HEIGHT.name, MIRROR_WIDTH.name, MIRROR_HEIGHT.name)
_BLOCK_AT_LOAD = FrameBlock((1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0), (1, 1, 0.5, 0.5), (1, 1), (1, 1))


class LocalDevice(Device):
    """The best GPU, or the best whose name contains `gpu` or the variable SPLATSCOPE_GPU.

    `validate` turns on Vulkan's validation layers, with their synchronisation checks, and collects what
    they say in `validation_messages`.
    """

    def __init__(self, validate: bool = False, gpu: str | None = None) -> None:
        self._instance = Instance(validate)
        try:
            self.gpu = self._instance.choose(gpu)
        except DeviceError:
            self._instance.close()
            raise
        self.name, self.limits, self.driver = self.gpu.name, self.gpu.limits, self.gpu.driver
        self.is_cpu = self.gpu.kind == "cpu"
        self.validation_messages = self._instance.messages
        self.variables: Mapping[str, int] = {}
        """The current values, built-in ones included."""
        self._store: Store | None = None
        self._plan: Plan | None = None
        self._sizes: tuple[int, ...] = ()
        self._recordings: dict[tuple[tuple[str, ...], bool], Recording] = {}
        self._closed = False

    def load(self, plan: Plan, progress: Progress = silent) -> None:
        """A plan that the checker refuses leaves the last one loaded; any other failure leaves none."""
        if self._closed:
            raise DeviceError(f"{self.name} has been closed.")
        plan = replace(plan, limits=self.limits.within(plan.limits))
        check_plan(plan)
        self._plan, self._sizes = None, ()
        self._forget_recordings()
        steps = (step for passes in plan.lists.values() for step in flatten(passes))
        draws = any(isinstance(step, Draw) and step.target != SURFACE for step in steps)
        needs = plan.limits.features, self.gpu.drawing_family if draws else self.gpu.computing_family
        if self._store and ((was := self._store.context).lost or (was.features, was.family) != needs):
            self._close_store()
        store = self._store = self._store or Store(Context(self.gpu, *needs))
        self.variables = {
            ROUND.name: 0,
            **dict.fromkeys(_SIZES, 1),
            **{v.name: v.initial for v in plan.variables},
        }
        store.replace_plan(plan, self.variables)
        store.context.peak_bytes = store.context.allocated_bytes
        first = [name for name in (LOAD, FRAME) if name in plan.lists]
        check_sizes(plan, first, self.variables)
        store.prepare([step for name in first for step in plan.lists[name]], progress)
        self._plan = plan
        if LOAD in plan.lists:
            self.run(_BLOCK_AT_LOAD, [LOAD], profile=False)

    def run(self, block: FrameBlock, lists: Sequence[str], profile: bool = True) -> Timing:
        started = perf_counter()
        plan, store = self._loaded()
        sizes = (*block.output_size, *block.mirror_size)
        if sizes != self._sizes:
            self._set(store, dict(zip(_SIZES, sizes, strict=True)))
            self._sizes = sizes
        store.frame_block.mapped[:] = block.pack()
        key = tuple(lists), profile
        while True:
            recording = self._recordings.get(key) or self._record(plan, store, key)
            store.status.mapped[:] = _NO_STATUS
            done = recording.play()
            status = _STATUS.unpack(store.status.mapped)
            if not (raised := self._requests(plan, status)):
                break
            self._set(store, raised)
        counters = dict(zip(plan.counters, status[FIRST_COUNTER:], strict=False))
        stages = recording.stopwatch.read() if recording.stopwatch else {}
        gpu_ms = sum(stages.values()) if recording.stopwatch else None
        return Timing(1000 * (done - started), gpu_ms, stages, counters)

    def read(self, buffer: str) -> bytes:
        return self._loaded()[1].buffer(buffer).download()

    def memory(self) -> Memory:
        resident = psutil.Process().memory_info().rss
        if not (store := self._store):
            return Memory({}, 0, resident)
        held = {name: each.nbytes for group in (store.buffers, store.images) for name, each in group.items()}
        return Memory(held, store.context.peak_bytes, resident)

    def close(self) -> None:
        self._plan, self._closed = None, True
        self._forget_recordings()
        self._close_store()
        self._instance.close()

    def _loaded(self) -> tuple[Plan, Store]:
        if self._plan is None or self._store is None:
            raise DeviceError(f"No scene is loaded on {self.name}. Open one first.")
        return self._plan, self._store

    def _record(self, plan: Plan, store: Store, key: tuple[tuple[str, ...], bool]) -> Recording:
        lists, profile = key
        check_sizes(plan, lists, self.variables)
        self._recordings[key] = Recording(store, plan, lists, profile, audit=self._instance.validate)
        return self._recordings[key]

    def _requests(self, plan: Plan, status: tuple[int, ...]) -> dict[str, int]:
        raised = {}
        for variable, request in zip(plan.variables, status, strict=False):
            if request > self.variables[variable.name]:
                if request > variable.limit:
                    raise DeviceError(
                        f"This view needs {request:,} for {variable.name}, and {self.name} allows "
                        f"{variable.limit:,}. Lower the image size or the number of splats."
                    )
                raised[variable.name] = request
        return raised

    def _set(self, store: Store, values: Mapping[str, int]) -> None:
        self._forget_recordings()
        self.variables = {**self.variables, **values}
        store.resize(self.variables)

    def _forget_recordings(self) -> None:
        while self._recordings:
            self._recordings.popitem()[1].close()

    def _close_store(self) -> None:
        if self._store:
            self._store.close()
            self._store.context.close()
            self._store = None
