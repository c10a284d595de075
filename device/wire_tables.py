"""The records of a stored plan: a header, then flat tables whose rows refer to each other by index.

The player checks every index once, and then uses the tables where they lie.
"""

from enum import IntEnum
from typing import Annotated

from device.wire import MAGIC, NONE, U32, U64, VERSION, Digest, Flag, Name, Record
from device.wire_messages import BlobName, Look, Navigate


class Span(Record):
    first: U32 = 0
    count: U32 = 0


class NodeType(IntEnum):
    CONSTANT = 0  # a and b are its low and high words
    VARIABLE = 1  # a indexes the built-in variables, and then the plan's
    OPERATION = 2  # a and b are earlier nodes


class Node(Record):
    type: Annotated[NodeType, "I"]
    a: U32
    b: U32 = 0
    operator: U32 = 0


class VariableRow(Record):
    name: Name
    initial: U64
    limit: U64


class ResourceType(IntEnum):
    FRAME_BLOCK = 0  # the first three rows are always these three
    STATUS = 1
    SURFACE = 2
    BUFFER = 3
    IMAGE = 4


class ResourceRow(Record):
    name: Name
    type: Annotated[ResourceType, "I"]
    width: U32 = NONE  # a node; a buffer's size
    height: U32 = NONE
    format: U32 = 0
    host: Flag = False
    contents: BlobName = BlobName(b"", 0)


class PipelineRow(Record):
    name: Name
    code: Span  # words; the compute or vertex shader
    fragment_code: Span  # empty for a compute pipeline
    constants: Span
    blend: Flag


class BindingRow(Record):
    number: U32
    kind: U32
    resources: Span  # words


class PassType(IntEnum):
    DISPATCH = 0
    DRAW = 1
    FILL = 2
    COPY = 3
    BARRIER = 4
    STAGE = 5
    SPLIT = 6
    HOST_SORT = 7
    REPEAT = 8


class PassRow(Record):
    type: Annotated[PassType, "I"]
    value: U32 = 0  # the pipeline, the fill word, the stage, or how many of the next rows are repeated
    source: U32 = NONE  # a resource: what is copied or sorted, or where indirect counts are
    offset: U32 = 0  # of the indirect counts
    target: U32 = NONE
    counts: Span = Span()  # words, each a node: the groups, the vertices or the repeats
    bindings: Span = Span()
    push: Span = Span()  # words, each a node


class ListRow(Record):
    name: Name
    passes: Span
    stage: U32  # of the passes before its first Stage


class PlanHeader(Record):
    """Followed by the tables, in the order of their counts."""

    magic: U32
    version: U32
    digest: Digest  # of the tables; by it the player remembers a plan that failed
    features: U32
    binding_bytes: U64
    groups: U32
    nodes: U32
    variables: U32
    resources: U32
    pipelines: U32
    bindings: U32
    passes: U32
    lists: U32
    words: U32


class FileHeader(Record):
    """Opens each file in the player's store but the blobs."""

    magic: U32 = MAGIC
    version: U32 = VERSION


class StoredView(Record):
    header: FileHeader
    look: Look
    navigate: Navigate
