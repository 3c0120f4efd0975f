"""Draws the engine's plot of a sweep with matplotlib."""

from typing import Any

import numpy as np

from ._engine import Message

_MOST_COLUMNS = 3


def draw(figure: Message, ax: Any) -> Any:
    """Draw each panel into its own axes, or all into one. Return the axes."""
    panels = figure["panels"] or []
    if ax is None:
        ax = _subplots(max(len(panels), 1))
    axes = list(np.ravel(ax))
    share_one = len(axes) == 1 and len(panels) > 1 and figure["z"] is None
    if len(axes) < len(panels) and not share_one:
        raise ValueError(f"the plot has {len(panels)} panels, so it needs as many axes")
    colours: dict[str, Any] = {}
    for panel, target in zip(panels, axes * len(panels) if share_one else axes, strict=False):
        if figure["z"] is None:
            _draw_series(target, panel, colours, panel["title"] if share_one else "")
        else:
            _draw_tiles(target, panel["tiles"], figure)
        _set_axis(target, "x", figure["x"])
        _set_axis(target, "y", figure["y"])
        title = figure["title"] if share_one or not panel["title"] else panel["title"]
        target.set_title(title, parse_math=False)
    return ax


def _subplots(count: int) -> Any:
    from matplotlib import pyplot

    columns = min(count, _MOST_COLUMNS)
    rows = -(-count // columns)
    figure = pyplot.figure(figsize=(4.5 * columns, 3.5 * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    return axes[0] if count == 1 else axes


def _draw_series(ax: Any, panel: Message, colours: dict[str, Any], suffix: str) -> None:
    for series in panel["series"] or []:
        label = ", ".join(filter(None, [series["name"], suffix]))
        colour = colours.setdefault(label, f"C{len(colours)}")
        x, y, errors = series["points"].T
        style = ":" if series["dotted"] else "-"
        if len(x) == 0:
            ax.plot(*series["line"].T[:2], style, color=colour, label=label)
            continue
        ax.errorbar(x, y, np.nan_to_num(errors), fmt="o", ms=4, color=colour, label=label)
        extent = ax.dataLim.frozen()
        ax.plot(*series["line"].T[:2], style, color=colour)
        ax.dataLim.set(extent)  # a limit would stretch it near a pole
    for rule in panel["rules"] or []:
        ax.axvline(rule["X"], color="grey", linewidth=0.8, linestyle="--")
    if panel["series"]:
        for text in ax.legend().get_texts():
            text.set_parse_math(False)


def _draw_tiles(ax: Any, tiles: Any, figure: Message) -> None:
    from matplotlib import collections, colors

    everywhere = np.concatenate([panel["tiles"][:, 4] for panel in figure["panels"]])
    scale = colors.LogNorm if figure["z"]["Log"] else colors.Normalize
    norm = scale(figure["z"]["Low"], figure["z"]["High"])
    norm.autoscale_None(np.ma.masked_invalid(everywhere))
    corners = tiles[:, [[0, 2], [1, 2], [1, 3], [0, 3]]]
    mesh = collections.PolyCollection(corners, array=tiles[:, 4], norm=norm, edgecolors="face")
    ax.add_collection(mesh)
    ax.margins(0)
    ax.figure.colorbar(mesh, ax=ax).set_label(figure["z"]["Label"], parse_math=False)


def _set_axis(ax: Any, name: str, axis: Message) -> None:
    getattr(ax, f"set_{name}label")(axis["Label"], parse_math=False)
    if axis["Names"]:
        getattr(ax, f"set_{name}ticks")(range(len(axis["Names"])), axis["Names"], parse_math=False)
    elif axis["Zero"]:
        scale = {"linthresh": axis["Zero"]["Least"], "linscale": axis["Zero"]["Gap"]}
        getattr(ax, f"set_{name}scale")("symlog", **scale)
    elif axis["Log"]:
        getattr(ax, f"set_{name}scale")("log")
    ax.autoscale(axis=name)
    high = axis["High"]
    if high is None and axis["Ceiling"]:
        high = min(axis["Ceiling"], getattr(ax, f"get_{name}lim")()[1])
    getattr(ax, f"set_{name}lim")(axis["Low"], high)
