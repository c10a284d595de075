"""A report as one HTML page that needs no other file and runs no script."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from studio.measure import charts
from studio.measure.report_tables import caption, device_label, headline, remarks
from studio.measure.standard import Run

_TITLES = {
    "tour": "Moving camera",
    "sweep": "Sweeps of splat count and SH degree",
    "suite": "Suite",
    "fit": "Fit to phone",
}
_LEGENDS = {
    "sweep": "The steps follow those proposed for 3GPP TR 26.958: the first splats of the file, and each SH "
    "degree, with the model turning every frame. A red ring marks a throttled step.",
    "suite": "The goals are 30 FPS, 6 GB and 22 dB; the stretch goals 90 FPS, 1 GB and 25.6 dB. Cold is the "
    "first lap "
    "after the cool-down, and sustained is the last.",
    "fit": "Candidates were chosen on training views. The test PSNR is of views that the search never saw.",
}


def page(report: Mapping[str, Any]) -> str:
    kind = report["kind"]
    runs = [run for run in report["runs"] if "error" not in run]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["svg"] = lambda svg: "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
    return environment.get_template("report.html").render(
        report=report,
        title=_TITLES[kind],
        legend=_LEGENDS.get(kind, ""),
        table=headline(report),
        table_caption=caption(report),
        remarks=remarks(report),
        charts=_overall_charts(kind, runs),
        sections=[_section(run) for run in runs],
    )


def _overall_charts(kind: str, runs: list[Run]) -> list[bytes]:
    if kind == "suite" and runs:
        return [charts.suite_chart({f"{run['scene']} on {device_label(run)}": run for run in runs})]
    made = []
    for sweep, key, title in (("splats", "splats", "splats"), ("sh", "sh_degree", "SH degree")):
        steps = {device_label(r): [s for s in r.get("steps", ()) if s["sweep"] == sweep] for r in runs}
        if any(steps.values()):
            made.append(charts.sweep_chart(steps, key, title))
    return made


def _section(run: Run) -> dict[str, Any]:
    laps = {key: run[key] for key in ("lap", "cold", "sustained") if key in run}
    plots = [(_caption(name, lap), charts.lap_chart(lap)) for name, lap in laps.items()]
    if "candidates" in run:
        plots.append((run["summary"], charts.fit_chart(run)))
    facts = {
        key: run[key] for key in ("device", "serial", "splats", "limits", "clocks", "path") if key in run
    }
    return {
        "heading": f"{run['scene']} on {device_label(run)}",
        "plots": plots,
        "pictures": run["pictures"],
        "facts": facts | run["settings"],
        "notes": run.get("notes", ()),
    }


def _caption(name: str, lap: Run) -> str:
    return (
        f"{name.capitalize()}: {lap['frames']:,} frames in {lap['seconds']:.1f} s, busy for "
        f"{lap['busy_percent']:.0f}% of it. Median {lap['median_ms']:.2f} ms, 95% {lap['p95_ms']:.2f}, "
        f"99% {lap['p99_ms']:.2f}. {lap['bottleneck']}"
    )
