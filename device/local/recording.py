"""Pass lists as command buffers, recorded once and replayed for every frame."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import takewhile

from device.check import check_groups
from device.local.api import Handle
from device.local.barriers import COMPUTE, HOST, TRANSFER, Scope, record_barrier, scope_of
from device.local.commands import Encoder
from device.local.context import Place, Submission
from device.local.host_sort import host_sort
from device.local.resources import GpuBuffer
from device.local.store import Store
from device.local.timestamps import Stopwatch
from device.plan import Barrier, Dispatch, HostSort, Indirect, Pass, Plan, Split, Stage
from device.walk import unroll

HOST_SORT_STAGE = "host sort"
_GROUPS = struct.Struct("<3I")

_Step = tuple[Pass, Mapping[str, int]]


class Recording:
    """One submission, and one more after each `HostSort`.

    With `audit`, the counts of indirect dispatches are copied out and held to the plan's limits, which
    neither the checker nor the validation layers can do.
    """

    def __init__(self, store: Store, plan: Plan, lists: Sequence[str], profile: bool, audit: bool) -> None:
        self._store, self._limits, self._audit = store, plan.limits, audit
        self._submissions: list[tuple[Submission, HostSort | None]] = []
        self._audited: list[tuple[str, GpuBuffer]] = []
        steps = list(_steps(plan, lists, store.values))
        with ExitStack() as owner:
            marks = 1 + sum(isinstance(step, Stage) + 2 * isinstance(step, HostSort) for step, _ in steps)
            timed = profile and store.context.gpu.timestamp_bits
            self.stopwatch = Stopwatch(store.context, owner, marks) if timed else None
            self._record(owner, steps)
            self.close = owner.pop_all().close

    def play(self) -> float:
        """Returns the `perf_counter` time of the last fence."""
        if self.stopwatch:
            self.stopwatch.rewind()
        for submission, sort in self._submissions:
            submission.submit()
            done = submission.wait()
            if sort:
                host_sort(self._store.buffer(sort.keys).mapped, self._store.buffer(sort.indices).mapped)
        for pipeline, counts in self._audited:
            check_groups(pipeline, _GROUPS.unpack(counts.mapped), self._limits)
        return done

    def _record(self, owner: ExitStack, steps: list[_Step]) -> None:
        encoder = Encoder(self._store, owner)
        submission = Submission(self._store.context, owner)
        commands, stage = submission.begin(), ""
        unfenced = Scope()  # of the passes since the last barrier
        for index, (step, values) in enumerate(steps):
            if isinstance(step, Stage):
                stage = step.name
                self._start(commands, stage)
            elif isinstance(step, Barrier):
                following = self._scope_up_to_barrier(steps[index + 1 :])
                if unfenced.stages and following.stages:
                    record_barrier(commands, unfenced, following)
                    unfenced = Scope()
            elif isinstance(step, HostSort):
                self._start(commands, HOST_SORT_STAGE)
                self._finish(submission, commands, unfenced, step)
                submission = Submission(self._store.context, owner)
                commands, unfenced = submission.begin(), Scope()
                self._start(commands, stage)
            else:
                if self._audit and isinstance(step, Dispatch) and isinstance(step.groups, Indirect):
                    self._record_audit(owner, commands, step.pipeline, step.groups)
                encoder.record(commands, step, values)
                unfenced |= self._scope(step)
        if self.stopwatch:
            self.stopwatch.record_stop(commands)
        self._finish(submission, commands, unfenced, None)

    def _start(self, commands: Handle, stage: str) -> None:
        if self.stopwatch:
            self.stopwatch.record_start(commands, stage)

    def _finish(
        self, submission: Submission, commands: Handle, unfenced: Scope, sort: HostSort | None
    ) -> None:
        if unfenced.stages:
            record_barrier(commands, unfenced, HOST)
        submission.end()
        self._submissions.append((submission, sort))

    def _scope(self, step: Pass) -> Scope:
        audited = self._audit and isinstance(step, Dispatch) and isinstance(step.groups, Indirect)
        return scope_of(step) | TRANSFER if audited else scope_of(step)

    def _scope_up_to_barrier(self, steps: list[_Step]) -> Scope:
        scope = Scope()
        for step, _ in takewhile(lambda each: not isinstance(each[0], Barrier | HostSort), steps):
            scope |= self._scope(step)
        return scope

    def _record_audit(self, owner: ExitStack, commands: Handle, pipeline: str, groups: Indirect) -> None:
        counts = GpuBuffer(self._store.context, _GROUPS.size, Place.HOST)
        owner.callback(counts.close)
        self._audited.append((pipeline, counts))
        self._store.buffer(groups.buffer).record_copy(commands, counts, _GROUPS.size, groups.offset)
        # Orders execution alone, so it cannot stand in for a barrier that the plan forgot.
        record_barrier(commands, Scope(TRANSFER.stages), Scope(COMPUTE.stages))


def _steps(plan: Plan, lists: Sequence[str], values: Mapping[str, int]) -> Iterator[_Step]:
    """The lists in a row. Work before a list's first stage is timed under the list's name."""
    for name in lists:
        yield Barrier(), values
        staged = False
        for step, seen in unroll(plan.lists[name], values):
            if not staged and not isinstance(step, Barrier | Split):
                staged = True
                if not isinstance(step, Stage):
                    yield Stage(name), values
            yield step, seen
