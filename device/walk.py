"""Questions about a plan's passes that the checker and the executors share."""

from collections.abc import Iterable, Iterator, Mapping

from device.formula import evaluate
from device.plan import ROUND, Copy, Dispatch, Draw, Fill, HostSort, Indirect, Pass, Repeat


def flatten(passes: Iterable[Pass]) -> Iterator[Pass]:
    """Every pass once, those inside a `Repeat` included."""
    for step in passes:
        yield from step.passes if isinstance(step, Repeat) else (step,)


def unroll(passes: Iterable[Pass], values: Mapping[str, int]) -> Iterator[tuple[Pass, Mapping[str, int]]]:
    """The passes as they are recorded, each with the values that its formulas see."""
    for step in passes:
        if isinstance(step, Repeat):
            for turn in range(evaluate(step.count, values)):
                inside = {**values, ROUND.name: turn}
                yield from ((inner, inside) for inner in step.passes)
        else:
            yield step, values


def indirect_of(step: Pass) -> Indirect | None:
    counts = step.groups if isinstance(step, Dispatch) else step.vertices if isinstance(step, Draw) else None
    return counts if isinstance(counts, Indirect) else None


def resources_of(step: Pass) -> list[str]:
    """The names of the buffers and images that one pass touches."""
    match step:
        case Dispatch() | Draw():
            names = [name for binding in step.bindings for name in binding.resources]
            if indirect := indirect_of(step):
                names.append(indirect.buffer)
            return [*names, step.target] if isinstance(step, Draw) else names
        case Fill():
            return [step.buffer]
        case Copy():
            return [step.source, step.target]
        case HostSort():
            return [step.keys, step.indices]
    return []
