"""Draws clpool-bench's CSV as PNG files, and prints their paths.

A sweep gives summary.png, and plots of time against the window, stride, type and size, where it
varies them. Other rows give each peer's time over clpool's.
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from plot_results import FLOOR, OURS, OURS_BY_INDICES, Timing, product, read_timings

try:
    from matplotlib import rcParams, ticker
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError as missing:
    sys.exit(f"plot.py: {missing}. Install matplotlib for {sys.executable}")

Key = TypeVar("Key", bound=Hashable)
Timings = Sequence[Timing]

# Colours that stay apart for colour-blind readers, and markers for print.
STYLES: dict[str, dict[str, Any]] = {
    OURS: {"color": "#0072b2", "marker": "o", "linewidth": 2.2, "zorder": 4},
    OURS_BY_INDICES["plane"]: {"color": "#56b4e9", "marker": "o", "zorder": 3},
    OURS_BY_INDICES["none"]: {"color": "#56b4e9", "marker": "x", "linestyle": ":", "zorder": 3},
    "onednn": {"color": "#009e73", "marker": "s", "label": "oneDNN"},
    "pytorch": {"color": "#d55e00", "marker": "^", "label": "PyTorch"},
    "torch.compile": {"color": "#cc79a7", "marker": "v"},
    "cudnn": {"color": "#009e73", "marker": "D", "label": "cuDNN"},
    FLOOR: {"color": "#777777", "linestyle": "--", "linewidth": 1},
}
SETTINGS: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "lines.markersize": 3,
    "savefig.dpi": 130,
}
# The window at which the other quantities are compared, or the nearest to it.
USUAL_WINDOW = 3
LONGEST_NAME = 40
CLOSEST_TICKS = 1.45


def grouped(timings: Iterable[Timing], key: Callable[[Timing], Key]) -> dict[Key, list[Timing]]:
    groups = defaultdict(list)
    for timing in timings:
        groups[key(timing)].append(timing)
    return groups


def style_of(contender: str) -> dict[str, Any]:
    return {"label": contender, **STYLES.get(contender, {"color": "black", "marker": "*"})}


def number_log_axis(axis: Any) -> None:
    """Plain numbers, at 1, 2 and 5 where the range is short."""
    low, high = axis.get_view_interval()
    steps = [1] if high > 200 * low else [1, 2, 5] if high > 4 * low else range(1, 10)
    axis.set_major_locator(ticker.LogLocator(subs=list(steps), numticks=30))
    axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axis.set_minor_formatter(ticker.NullFormatter())


def finish(figure: Figure, title: str) -> Figure:
    lines = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    order = [style_of(contender)["label"] for contender in STYLES]
    shown = [lines[label] for label in dict.fromkeys([*order, *lines]) if label in lines]
    width, height = figure.get_size_inches()
    figure.legend(handles=shown, loc="lower center", ncol=int(width / 1.4), frameon=False)
    figure.suptitle(title)
    figure.tight_layout(rect=(0, 0.3 / height, 1, 1))
    return figure


def positions(timings: Timings, quantity: str) -> dict[str, float]:
    """Where each value of a quantity lies on a log axis."""
    values = list(grouped(timings, lambda timing: getattr(timing, quantity)))
    if quantity == "dtype":
        return {value: 2**i for i, value in enumerate(values)}
    if quantity == "shape":
        return {value: product(value) / 1e6 for value in values}
    return {value: int(value.split("x")[0]) for value in values}


def draw_curves(axes: Axes, timings: Timings, quantity: str, places: dict[str, float]) -> None:
    for contender, own in grouped(timings, lambda timing: timing.contender).items():
        # Rows that differ only in clpool's indices repeat the peers.
        points = {places[getattr(timing, quantity)]: timing.ms for timing in reversed(own)}
        axes.loglog(*zip(*sorted(points.items()), strict=True), **style_of(contender))
    if quantity == "shape":
        number_log_axis(axes.xaxis)
        return
    *others, last = sorted((place, value) for value, place in places.items())
    ticks = dict([last])
    for place, value in others:
        if all(max(place / taken, taken / place) > CLOSEST_TICKS for taken in ticks):
            ticks[place] = value
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xticks([], minor=True)
    axes.margins(x=0.15 if quantity == "dtype" else 0.05)


def small_multiples(timings: Timings, quantity: str, title: str, inches: float = 2.8) -> Figure:
    """A row for each layout, and a column for each operation and pass."""
    layouts = grouped(timings, lambda timing: timing.layout)
    columns = list(grouped(timings, lambda timing: (timing.op, timing.pass_name)))
    size = max(6, inches * len(columns)), 0.7 * inches * len(layouts) + 1.1
    figure = Figure(figsize=size)
    grid = figure.subplots(len(layouts), len(columns), sharex=True, sharey=True, squeeze=False)
    places = positions(timings, quantity)
    for row, (layout, in_layout) in zip(grid, layouts.items(), strict=True):
        panels = grouped(in_layout, lambda timing: (timing.op, timing.pass_name))
        row[0].set_ylabel(f"{layout.upper()}, ms")
        for axes, column in zip(row, columns, strict=True):
            draw_curves(axes, panels[column], quantity, places)
    for top, bottom, column in zip(grid[0], grid[-1], columns, strict=True):
        top.set_title(" ".join(column))
        bottom.set_xlabel({"shape": "million elements", "dtype": "type"}.get(quantity, quantity))
    number_log_axis(grid[0][0].yaxis)
    return finish(figure, f"{title} (lower is faster)")


def sweep_figures(timings: Timings) -> Iterator[tuple[str, Figure]]:
    by_window = grouped(timings, lambda t: (t.dtype, t.shape, t.stride_rule))
    for (dtype, shape, stride), group in by_window.items():
        title = f"{shape} {dtype}, stride {'= window' if stride == 'window' else stride}"
        yield f"window-{dtype}-{shape}-s{stride}", small_multiples(group, "window", title)
        if timings[0] in group:
            plain = [t for t in group if t.contender not in OURS_BY_INDICES.values()]
            yield "summary", small_multiples(plain or group, "window", title, inches=2.2)

    windows = positions(timings, "window")
    window = min(windows, key=lambda value: abs(windows[value] - USUAL_WINDOW))
    at_window = [timing for timing in timings if timing.window == window]
    views: list[tuple[str, str, Callable[[Timing], str]]] = [
        ("stride", "stride", lambda t: f"{t.shape} {t.dtype}"),
        ("type", "dtype", lambda t: f"{t.shape}, stride {t.stride}"),
        ("size", "shape", lambda t: f"{t.dtype}, stride {t.stride}"),
    ]
    for name, quantity, held in views:
        title, group = max(
            grouped(at_window, held).items(), key=lambda item: len(positions(item[1], quantity))
        )
        if len(positions(group, quantity)) > 1:
            yield name, small_multiples(group, quantity, f"{title}, window {window}")


def rows_figure(timings: Timings, title: str) -> Figure:
    """A line for each row and pass, and a column for each layout."""
    lines = list(grouped(timings, lambda timing: (timing.workload, timing.pass_name)))
    layouts = grouped(timings, lambda timing: timing.layout)
    figure = Figure(figsize=(10, min(200, 1.8 + 0.18 * len(lines))))
    (grid,) = figure.subplots(1, len(layouts), sharex=True, sharey=True, squeeze=False)
    for axes, (layout, in_layout) in zip(grid, layouts.items(), strict=True):
        for line, row in grouped(in_layout, lambda t: (t.workload, t.pass_name)).items():
            times = {timing.contender: timing.ms for timing in reversed(row)}
            ours = times.pop(OURS, row[0].ms)
            for contender, ms in times.items():
                style = {"marker": "|", **style_of(contender), "linestyle": "", "markersize": 5}
                axes.semilogx(ms / ours, lines.index(line), **style)
        axes.axvline(1, color=STYLES[OURS]["color"], label=OURS)
        axes.set(title=layout.upper(), xlabel="time over clpool's")
    labels = [f"{name[:LONGEST_NAME]} {pass_name}" for name, pass_name in lines]
    grid[0].set_yticks(range(len(lines)), labels)
    grid[0].set_ylim(len(lines), -1)
    number_log_axis(grid[0].xaxis)
    return finish(figure, f"{title} (right of the line, clpool is faster)")


def figures(timings: Timings) -> Iterator[tuple[str, Figure]]:
    if all(timing.stride_rule for timing in timings):
        yield from sweep_figures(timings)
        return
    for dtype, group in grouped(timings, lambda timing: timing.dtype).items():
        yield f"rows-{dtype}", rows_figure(group, dtype)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("csv", type=Path, help="written by clpool-bench --csv")
    parser.add_argument("--out", type=Path, required=True, help="a folder, made if need be")
    args = parser.parse_args()
    rcParams.update(SETTINGS)
    try:
        timings = read_timings(args.csv)
        args.out.mkdir(parents=True, exist_ok=True)
        for name, figure in figures(timings):
            path = args.out / (re.sub(r"[^\w-]", "_", name) + ".png")
            figure.savefig(path)
            print(path)
    except OSError as error:
        sys.exit(f"plot.py: {error.filename}: {error.strerror}")
    except ValueError as error:
        sys.exit(f"plot.py: {args.csv}: {error}")


if __name__ == "__main__":
    main()
