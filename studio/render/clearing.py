"""Small buffers that every frame starts at zero."""

from device.plan import Buffer, ComputePipeline, Dispatch
from studio.render.context import Context
from studio.render.parts import Parts, storage

_GROUP_BYTES = 4096


def zeroed_parts(context: Context, list_name: str, name: str, size: int) -> Parts:
    """The buffer, and a pass that clears it. A barrier must follow before it is used."""
    clear = ComputePipeline("clear", context.spirv("clear.comp"), ())
    groups = (min(size // _GROUP_BYTES + 1, context.limits.groups), 1, 1)
    return Parts(
        buffers=(Buffer(name, size),),
        pipelines=(clear,),
        lists={list_name: (Dispatch(clear.name, (storage(1, name),), groups, (size // 4,)),)},
    )
