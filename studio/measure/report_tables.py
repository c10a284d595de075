"""A report's figures as rows of text, for the page, the terminal and the window alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from studio.measure.conditions import WIRELESS_ADVICE
from studio.measure.recording import TELEMETRY
from studio.measure.standard import Run

Rows = list[list[str]]
UNAVAILABLE = "unavailable"
_VERDICTS = {"missed": "missed", "met": "met", "stretch": "stretch met"}
_LAP_HEADING = ["FPS", "95% ms", "CPU load", "GPU load", "watts", "GPU memory", "PSNR", "flags"]


def headline(report: Mapping[str, Any]) -> Rows:
    """The first row is the heading. It has a column for the device only where there are several."""
    runs = [run for run in report["runs"] if "error" not in run]
    rows = {"tour": _tour, "sweep": _sweep, "suite": _suite, "fit": _fit}[report["kind"]](runs)
    alone = rows[0][0] == "device" and len({run["serial"] for run in runs}) == 1
    return [row[1:] for row in rows] if alone else rows


def caption(report: Mapping[str, Any]) -> str:
    """What goes with the table: where its figures are from."""
    runs = [run for run in report["runs"] if "error" not in run]
    clocks = [f" (clocks: {run['clocks']})" if "clocks" in run else "" for run in runs]
    devices = dict.fromkeys(device_label(run) + held for run, held in zip(runs, clocks, strict=True))
    return f"Off-screen rates, which no display limits, on {'; '.join(devices) or 'no device'}."


def remarks(report: Mapping[str, Any]) -> list[str]:
    """What failed, and why a figure is unavailable."""
    lines = []
    for run in report["runs"]:
        name = device_label(run)
        if "error" in run:
            lines.append(f"{' on '.join(filter(None, (run.get('scene'), name)))} failed: {run['error']}")
        for lap in laps_of(run):
            reasons: dict[str, list[str]] = {}
            for key, reason in lap["unavailable"].items():
                if lap[key] is None:
                    reasons.setdefault(reason, []).append(TELEMETRY[key][0])
            lines += [f"{name}: {', '.join(keys)} {UNAVAILABLE}: {why}." for why, keys in reasons.items()]
            lines += [WIRELESS_ADVICE] if any("plugged" in why for why in reasons) else []
        if run.get("fitted_poses"):
            lines.append(f"{run['scene']}: some poses were fitted to the photos, so PSNR is not a paper's.")
        if run.get("scored_views") == 0:
            in_colour = run["settings"]["shading"] == "colour"
            why = "no test view has a photo" if in_colour else "only colour can be scored"
            lines.append(f"{run['scene']}: PSNR is {UNAVAILABLE}, since {why}.")
    return list(dict.fromkeys(lines))


def laps_of(run: Run) -> list[Run]:
    return [run[key] for key in ("lap", "cold", "sustained") if key in run] + run.get("steps", [])


def device_label(run: Run) -> str:
    """With the serial, where two phones of one model could be mistaken."""
    plain = run["serial"] == "local" or run["serial"] in run["device"]
    return run["device"] if plain else f"{run['device']} [{run['serial']}]"


def figure(value: float | None, layout: str) -> str:
    return UNAVAILABLE if value is None else layout.format(value)


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"


def _flags(*laps: Run) -> str:
    throttled = ["throttled"] if any(lap["throttled"] for lap in laps) else []
    return ", ".join(throttled + (["not cooled"] if laps[0].get("cooled") is False else []))


def _lap(lap: Run, psnr: float | None) -> list[str]:
    return [
        f"{lap['fps']:.1f}",
        f"{lap['p95_ms']:.2f}",
        figure(lap["cpu_load"], "{:.0f}%"),
        figure(lap["gpu_load"], "{:.0f}%"),
        figure(lap["watts"], "{:.2f}"),
        megabytes(lap["gpu_bytes"]),
        figure(psnr, "{:.2f} dB"),
        _flags(lap),
    ]


def _tour(runs: Sequence[Run]) -> Rows:
    return [["device", *_LAP_HEADING], *([device_label(r), *_lap(r["lap"], r["psnr"])] for r in runs)]


def _sweep(runs: Sequence[Run]) -> Rows:
    rows = [["device", "sweep", "splats", "SH", *_LAP_HEADING]]
    for run in runs:
        for step in run["steps"]:
            what = [step["sweep"], f"{step['splats']:,}", str(step["sh_degree"])]
            rows.append([device_label(run), *what, *_lap(step, step["psnr"])])
    return rows


def _suite(runs: Sequence[Run]) -> Rows:
    rows = [["device", "scene", "splats", "cold FPS", "sustained FPS", "peak memory", "PSNR", "flags"]]
    for run in runs:
        figures = {
            "cold_fps": f"{run['cold']['fps']:.1f}",
            "sustained_fps": f"{run['sustained']['fps']:.1f}",
            "memory": megabytes(run["peak_bytes"]),
            "psnr": figure(run["psnr"], "{:.2f} dB"),
        }
        judged = [
            f"{text} ({_VERDICTS[run['verdict'][key]]})" if run["verdict"][key] else text
            for key, text in figures.items()
        ]
        flags = _flags(run["cold"], run["sustained"])
        rows.append([device_label(run), run["scene"], f"{run['splats']:,}", *judged, flags])
    return rows


def _fit(runs: Sequence[Run]) -> Rows:
    rows = [["", "splats", "by SH degree", "scale", "α cut-off", "pipeline", "ms", "GPU memory", "test PSNR"]]
    for run in runs:
        for name in ("full", "fitted"):
            point, settings = run[name], run[name]["settings"]
            rows.append(
                [
                    name,
                    f"{point['splats']:,}",
                    " / ".join(f"{count / point['splats']:.0%}" for count in point["by_degree"]),
                    f"{settings['scale']:.2f}",
                    f"{255 * settings['alpha_cutoff']:.1f}/255",
                    settings["pipeline"],
                    f"{point['frame_ms']:.3f}",
                    megabytes(point["gpu_bytes"]),
                    figure(point["test_psnr"], "{:.2f} dB"),
                ]
            )
    return rows
