"""`splatscope bench`"""

from pathlib import Path
from time import perf_counter
from typing import Any

import click

from studio.cli import options, terminal
from studio.cli.measuring import print_table
lazy from studio.measure.baseline import against_baseline, read_baseline
lazy from studio.measure.bench import bench
lazy from studio.measure.paths import views_to_time
lazy from studio.measure.peers import bench_peers, import_gsplat


@click.command()
@options.source
@options.drawing
@options.size
@click.option(
    "--frames", type=click.IntRange(1, 100_000), default=12, show_default=True, help="Timed a view."
)
@options.split("all", "Which views to time.")
@options.views("Time these views instead of a split.")
@click.option("--peer", type=click.Choice(["gsplat"]), help="Also time an installed gsplat, and its HiGS.")
@click.option("--baseline", type=options.PATH, help="An earlier --json result. Exit 1 on a real regression.")
@click.option(
    "--tolerance",
    type=options.Between(0, 1000),
    default=5.0,
    help="Percent that --baseline allows. Default: 5.",
)
@options.as_json
def command(
    source: options.Source,
    drawing: options.Drawing,
    size: tuple[int, int] | None,
    frames: int,
    split: str,
    views: list[str] | None,
    peer: str | None,
    baseline: Path | None,
    tolerance: float,
    as_json: bool,
) -> None:
    """Time off-screen frames at each view, stage by stage."""
    earlier = read_baseline(baseline) if baseline else None
    if peer:
        import_gsplat()
    start = perf_counter()
    project = source.open()
    chosen = project.views(split, views) if project.cameras or views or split != "all" else ()
    extra: dict[str, Any] = {}
    with drawing.for_measuring().renderer(project) as renderer, terminal.progress_bar() as progress:
        cameras = views_to_time(renderer.scene, chosen, size)
        renderer.time(cameras[0], profile=False)
        extra["load_s"] = perf_counter() - start
        if earlier:
            earlier.check_comparable(renderer.device.name, cameras, frames)
            result, verdict = against_baseline(
                earlier, lambda: bench(renderer, cameras, frames, progress), tolerance
            )
            extra["baseline"] = verdict.as_json()
        else:
            result = bench(renderer, cameras, frames, progress)
        if peer:
            extra["peers"] = bench_peers(renderer, cameras, frames, progress)

    figures = result.as_json() | extra
    if as_json:
        terminal.print_json(figures)
    else:
        _print(figures)
    if earlier and verdict.regressions:
        terminal.note("\n".join(f"Regression against {baseline}: {text}" for text in verdict.regressions))
        raise SystemExit(1)


def _print(figures: dict[str, Any]) -> None:
    frame_ms, process = figures["frame_ms"], figures["process_bytes"]
    rows = [
        ["device", figures["device"]],
        ["scene", f"{figures['splats']:,} splats; first frame after {figures['load_s']:.2f} s"],
        [
            "frame",
            f"{frame_ms:.3f} ms ({figures['fps']:.1f} FPS off-screen), over {len(figures['views'])} views",
        ],
        ["95th percentile", f"{figures['p95_ms']:.3f} ms"],
        *([f"  {name}", f"{ms:.3f} ms"] for name, ms in figures["stages"].items()),
        ["cost of profiling", f"{figures['profiling_cost_percent']:+.1f}%"],
        *(
            [name.replace("_", " "), f"{count:,.{int(count < 1000)}f}"]
            for name, count in figures["work"].items()
        ),
        ["GPU memory", f"{figures['gpu_bytes'] / 1e6:.1f} MB"],
        ["process memory", f"{process / 1e6:.1f} MB" if process else "unavailable"],
    ]
    for name, peer in figures.get("peers", {}).items():
        if "unavailable" in peer:
            rows.append([name, f"unavailable: {peer['unavailable']}"])
        else:
            ratio = peer["frame_ms"] / frame_ms
            rows.append([name, f"{peer['frame_ms']:.3f} ms on {peer['device']}, {ratio:.2f} times ours"])
    if change := figures.get("baseline", {}).get("frame_ms"):
        rows.append(["against the baseline", f"{change['difference']:+.3f} ms, noise ±{change['noise']:.3f}"])
    print_table(rows)
    click.echo(figures["bottleneck"])
