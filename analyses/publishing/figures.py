"""The figures that earlytok does not draw itself, as SVG that is the same on every run."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, NullLocator, StrMethodFormatter

from .verdicts import Interval

# Okabe and Ito's palette, as in earlytok's own figures.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MARKERS = "os^Dv<"
STYLE: Any = {
    "svg.hashsalt": "earlytok",
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}
INCHES_WIDE = 8.5
MOST_MARKERS = 12


@dataclass(frozen=True)
class Line:
    label: str
    points: Sequence[tuple[float, float]]
    colour: int  # an index into COLOURS
    dashed: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    y_label: str
    lines: Sequence[Line]
    log_y: bool = False
    floor: float | None = None
    ceiling: float | None = None  # lines that pass it leave the panel


@matplotlib.rc_context(STYLE)
def line_chart(x_label: str, x_ticks: Sequence[int], panels: Sequence[Panel]) -> str:
    """Panels side by side on a logarithmic x axis, with one legend."""
    figure = Figure((INCHES_WIDE, 4), layout="constrained")
    legend = {}
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for line in panel.lines:
            (legend[line.label],) = axes.plot(
                *zip(*line.points, strict=True),
                color=COLOURS[line.colour],
                marker=MARKERS[line.colour],
                markersize=5,
                markevery=0.12 if len(line.points) > MOST_MARKERS else None,
                markerfacecolor="white" if line.dashed else None,
                linestyle="--" if line.dashed else "-",
            )
        axes.set(title=panel.title, xlabel=x_label, ylabel=panel.y_label, xscale="log")
        axes.set_xticks(x_ticks, map(str, x_ticks))
        axes.xaxis.set_minor_locator(NullLocator())
        _scale_y(axes, panel)
    _add_legend(figure, legend)
    return _svg(figure)


def _scale_y(axes: Any, panel: Panel) -> None:
    if panel.log_y:
        axes.set_yscale("log", base=2)
        axes.yaxis.set_major_locator(LogLocator(2, (1, 1.5), numticks=20))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set_ylim(panel.floor, panel.ceiling)


@matplotlib.rc_context(STYLE)
def interval_chart(x_label: str, rows: Mapping[str, Mapping[str, Interval]]) -> str:
    """A row for each label, with a marker and whiskers for each of its series."""
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    figure = Figure((INCHES_WIDE, 1.2 + 0.24 * len(rows) * len(names)), layout="constrained")
    axes = figure.subplots()
    legend = {}
    for place, row in enumerate(rows.values()):
        for name, interval in row.items():
            index = names.index(name)
            height = place + 0.6 * ((index + 0.5) / len(names) - 0.5)
            axes.hlines(height, interval.low, interval.high, color=COLOURS[index])
            (legend[name],) = axes.plot(interval.value, height, MARKERS[index], color=COLOURS[index], ms=5)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.xaxis.set_major_formatter(StrMethodFormatter(f"{{x:{interval.style}}}"))
    axes.set_yticks(range(len(rows)), rows.keys())
    axes.set(xlabel=x_label, ylim=(len(rows) - 0.5, -0.5))
    _add_legend(figure, legend)
    return _svg(figure)


def _add_legend(figure: Figure, handles: Mapping[str, Any]) -> None:
    if len(handles) > 1:
        columns = len(handles) if len(handles) <= 4 else 3
        figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=columns)


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
