"""`splatscope eval`"""

from pathlib import Path
lazy from dataclasses import replace

import click

from studio.cli import options, terminal
lazy from studio.cameras.names import printable
lazy from studio.measure.score import score, with_photos
lazy from studio.measure.score_files import write_csv
lazy from studio.measure.score_results import Scores


@click.command()
@options.source
@options.split("test", "Which views to score.")
@options.views("Score these views instead of a split.")
@click.option("--worst-first", is_flag=True, help="List the views from the lowest PSNR up.")
@click.option("--csv", type=options.PATH, metavar="FILE", help="Also write each view's scores here.")
@click.option(
    "--save", type=options.PATH, metavar="DIR", help="Save renders and photos for the paper's metrics.py."
)
@options.drawing
@options.as_json
def command(
    source: options.Source,
    split: str,
    views: list[str] | None,
    worst_first: bool,
    csv: Path | None,
    save: Path | None,
    drawing: options.Drawing,
    as_json: bool,
) -> None:
    """Score renders against their photos: PSNR and SSIM."""
    project = source.open()
    cameras = project.views(split, views)
    with_photos(project, cameras)  # refuse before the scene is loaded
    if csv:
        options.check_output(csv, project.inputs)
    with drawing.for_measuring().renderer(project) as renderer, terminal.progress_bar() as progress:
        scores = score(renderer, project, cameras, progress, save)
    if worst_first:
        scores = replace(scores, views=tuple(sorted(scores.views, key=lambda view: view.psnr)))
    if csv:
        write_csv(scores.as_csv(), csv)
    if as_json:
        terminal.print_json(scores.as_json())
    else:
        _print_table(scores)
    for warning in scores.warnings:
        terminal.warn(warning)


def _print_table(scores: Scores) -> None:
    rows = [(v.name, v.split, v.psnr, v.ssim, "  fitted" if v.fitted else "") for v in scores.views]
    means = scores.by_split()
    rows += [(f"mean of {m.count}", split, m.psnr, m.ssim, "") for split, m in means.items()]
    if len(means) > 1:
        rows.append((f"mean of {len(scores.views)}", "all", scores.psnr, scores.ssim, ""))
    width = max(len(row[0]) for row in rows)
    click.echo(f"{'view':{width}}  {'split':7}  PSNR dB    SSIM")
    for name, split, psnr, ssim, mark in rows:
        click.echo(f"{printable(name):{width}}  {split:7}  {psnr:7.2f}  {ssim:6.4f}{mark}")
    sizes = sorted({f"{view.size[0]}×{view.size[1]}" for view in scores.views})
    size = sizes[0] if len(sizes) == 1 else f"{len(sizes)} sizes"
    click.echo(f"Drawn on {scores.device} at {size}, against {scores.views[0].photo.parent}")
