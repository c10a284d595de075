"""Encodes plans and deployments in the records of `wire_tables`."""

import hashlib
import struct
from collections.abc import Iterable, Sequence

from device import plan as p
from device.errors import DeviceError
from device.formula import Formula, Operation, Var
from device.frame_block import FrameBlock
from device.navigation import Navigation
from device.wire import MAGIC, NONE, VERSION, Record
from device.wire_messages import MAX_MESSAGE_BYTES, MAX_STAGES, BlobName, Look, Navigate
from device.wire_tables import (
    BindingRow,
    FileHeader,
    ListRow,
    Node,
    NodeType,
    PassRow,
    PassType,
    PipelineRow,
    PlanHeader,
    ResourceRow,
    ResourceType,
    Span,
    StoredView,
    VariableRow,
)

HOST_SORT_STAGE = "host sort"
BUILT_IN_RESOURCES = (p.FRAME_BLOCK, p.STATUS, p.SURFACE)
DEPLOYMENT_FILE = "deployment"
VIEW_FILE = "view"


class EncodedPlan:
    """`data`, with the names behind the indices in the player's answers."""

    def __init__(self, plan: p.Plan) -> None:
        self.plan = plan
        self.resources = [
            *BUILT_IN_RESOURCES,
            *(r.name for r in plan.buffers),
            *(r.name for r in plan.images),
        ]
        self.lists = list(plan.lists)
        self.stages: list[str] = []
        self.stages_of: dict[str, list[str]] = {}
        """Each list's stages, in its own order."""
        self._of_this_list: list[str] = []
        self._variables = [v.name for v in p.BUILT_IN_VARIABLES] + [v.name for v in plan.variables]
        self._nodes: dict[Node, int] = {}
        self._bindings: list[BindingRow] = []
        self._passes: list[PassRow] = []
        self._words = bytearray()
        self._code: dict[bytes, Span] = {}

        pipelines = [self._pipeline(pipeline) for pipeline in plan.pipelines]
        resources = [ResourceRow(name, ResourceType(i)) for i, name in enumerate(BUILT_IN_RESOURCES)]
        resources += [*map(self._buffer, plan.buffers), *map(self._image, plan.images)]
        lists = [self._list(name, passes) for name, passes in plan.lists.items()]
        variables = [VariableRow(v.name, v.initial, v.limit) for v in plan.variables]
        tables: list[Sequence[Record]] = [
            *(list(self._nodes), variables, resources, pipelines, self._bindings, self._passes, lists)
        ]
        body = b"".join([*(row.pack() for table in tables for row in table), self._words])
        digest, limits = hashlib.sha256(body).digest(), plan.limits
        header = PlanHeader.layout.pack(
            *(MAGIC, VERSION, digest, limits.features, limits.binding_bytes, limits.groups),
            *(*map(len, tables), len(self._words) // 4),
        )
        self.data = header + body
        if len(self.stages) > MAX_STAGES or len(self.data) > MAX_MESSAGE_BYTES:
            raise DeviceError(
                f"The plan has {len(self.stages)} stages and {len(self.data)} bytes besides its buffers. "
                f"A phone takes at most {MAX_STAGES} and {MAX_MESSAGE_BYTES}."
            )

    def _node(self, formula: Formula) -> int:
        if isinstance(formula, Var):
            node = Node(NodeType.VARIABLE, self._variables.index(formula.name))
        elif isinstance(formula, Operation):
            left, right = self._node(formula.left), self._node(formula.right)
            node = Node(NodeType.OPERATION, left, right, formula.operator)
        else:
            node = Node(NodeType.CONSTANT, formula & NONE, formula >> 32)
        return self._nodes.setdefault(node, len(self._nodes))

    def _add_bytes(self, data: bytes) -> Span:
        self._words += data
        return Span((len(self._words) - len(data)) // 4, len(data) // 4)

    def _add_words(self, words: Iterable[int]) -> Span:
        return self._add_bytes(b"".join(struct.pack("<I", word & NONE) for word in words))

    def _add_code(self, spirv: bytes) -> Span:
        if spirv not in self._code:
            self._code[spirv] = self._add_bytes(spirv)
        return self._code[spirv]

    def _pipeline(self, it: p.ComputePipeline | p.GraphicsPipeline) -> PipelineRow:
        constants = self._add_words(it.constants)
        if isinstance(it, p.ComputePipeline):
            return PipelineRow(it.name, self._add_code(it.spirv), Span(), constants, False)
        vertex, fragment = self._add_code(it.vertex_spirv), self._add_code(it.fragment_spirv)
        return PipelineRow(it.name, vertex, fragment, constants, it.blend)

    def _buffer(self, it: p.Buffer) -> ResourceRow:
        contents = name_of(it.contents) if it.contents else BlobName(b"", 0)
        return ResourceRow(it.name, ResourceType.BUFFER, self._node(it.size), NONE, 0, it.host, contents)

    def _image(self, it: p.Image) -> ResourceRow:
        return ResourceRow(
            it.name, ResourceType.IMAGE, self._node(it.width), self._node(it.height), it.format
        )

    def _stage(self, name: str) -> int:
        self._of_this_list.append(name)
        if name not in self.stages:
            self.stages.append(name)
        return self.stages.index(name)

    def _list(self, name: str, passes: Sequence[p.Pass]) -> ListRow:
        self.stages_of[name] = self._of_this_list = []
        stage = NONE if passes and isinstance(passes[0], p.Stage) else self._stage(name)
        return ListRow(name, self._add_passes(passes), stage)

    def _add_passes(self, passes: Sequence[p.Pass]) -> Span:
        first = len(self._passes)
        for it in passes:
            self._passes.append(self._pass(it))
            if isinstance(it, p.Repeat):
                self._add_passes(it.passes)
        return Span(first, len(self._passes) - first)

    def _pass(self, it: p.Pass) -> PassRow:
        resource = self.resources.index
        match it:
            case p.Dispatch():
                return self._shader_pass(PassType.DISPATCH, it, it.groups, NONE)
            case p.Draw():
                counts = it.vertices if isinstance(it.vertices, p.Indirect) else (it.vertices,)
                return self._shader_pass(PassType.DRAW, it, counts, resource(it.target))
            case p.Fill():
                return PassRow(PassType.FILL, it.value & NONE, target=resource(it.buffer))
            case p.Copy():
                return PassRow(PassType.COPY, source=resource(it.source), target=resource(it.target))
            case p.Barrier():
                return PassRow(PassType.BARRIER)
            case p.Stage():
                return PassRow(PassType.STAGE, self._stage(it.name))
            case p.Split():
                return PassRow(PassType.SPLIT)
            case p.HostSort():
                stage = self._stage(HOST_SORT_STAGE)
                return PassRow(PassType.HOST_SORT, stage, resource(it.keys), target=resource(it.indices))
            case p.Repeat():
                return PassRow(
                    PassType.REPEAT, len(it.passes), counts=self._add_words([self._node(it.count)])
                )

    def _shader_pass(
        self, kind: PassType, it: p.Dispatch | p.Draw, counts: Sequence[Formula] | p.Indirect, target: int
    ) -> PassRow:
        pipeline = [pipeline.name for pipeline in self.plan.pipelines].index(it.pipeline)
        bindings = Span(len(self._bindings), len(it.bindings))
        for binding in it.bindings:
            resources = self._add_words(map(self.resources.index, binding.resources))
            self._bindings.append(BindingRow(binding.number, binding.kind, resources))
        push = self._add_words(map(self._node, it.push))
        if isinstance(counts, p.Indirect):
            source = self.resources.index(counts.buffer)
            return PassRow(kind, pipeline, source, counts.offset, target, Span(), bindings, push)
        return PassRow(
            kind, pipeline, NONE, 0, target, self._add_words(map(self._node, counts)), bindings, push
        )


def name_of(blob: p.Blob) -> BlobName:
    return BlobName(blob.digest, blob.data.nbytes)


def blobs_of(plans: Iterable[p.Plan]) -> list[p.Blob]:
    """The buffers' contents, each once."""
    blobs = (buffer.contents for plan in plans for buffer in plan.buffers if buffer.contents)
    return list({blob.digest: blob for blob in blobs if blob.data.nbytes}.values())


def encode_deployment(plans: Sequence[p.Plan]) -> bytes:
    """Plans for one scene, each after its length. A player shows the first whose shaders work there."""
    encoded = [EncodedPlan(plan).data for plan in plans]
    return FileHeader().pack() + b"".join(struct.pack("<I", len(data)) + data for data in encoded)


def store_files(
    plans: Sequence[p.Plan], block: FrameBlock, navigation: Navigation
) -> dict[str, bytes | memoryview]:
    """The files of a store that holds this deployment, by name. An exported app has them as its assets."""
    return {
        DEPLOYMENT_FILE: encode_deployment(plans),
        VIEW_FILE: StoredView(FileHeader(), Look(block.pack(), 0), Navigate(navigation.pack())).pack(),
        **{blob.digest.hex(): blob.data for blob in blobs_of(plans)},
    }
