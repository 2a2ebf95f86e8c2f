"""Live learning curves. Plotly draws a changed chart anew, which slows the training beside it."""

from typing import Any

import numpy as np
import streamlit as st

from layerbook.report.figures.style import MARGINS, Figure


def show_curves(figure: Figure, alt: str) -> None:
    """Draws the panels of `lb.figures.curves` with ECharts, which only moves their lines."""
    layout, panels = figure.layout, ("", "2")
    spec = {
        "animation": False,
        "tooltip": {"show": False},
        "legend": {"left": MARGINS["l"], "top": 16, "selectedMode": False, "itemHeight": 0},
        "grid": [
            {"top": MARGINS["t"], "bottom": MARGINS["b"], "outerBoundsMode": "none"} | sides
            for sides in (
                {"left": MARGINS["l"], "right": "52%"},
                {"left": "58%", "right": MARGINS["r"]},
            )
        ],
        "xAxis": [_across(layout[f"xaxis{x}"], place) for place, x in enumerate(panels)],
        "yAxis": [_up(layout[f"yaxis{x}"], place) for place, x in enumerate(panels)],
        "series": [_line(trace, layout[f"yaxis{trace.yaxis[1:]}"]) for trace in figure.data],
    }
    st.echarts_chart(spec, height=layout.height, key="live curves", alt=alt)


def show_nothing(height: int) -> None:
    """The browser fetches ECharts with its first chart, and can do so before the first point."""
    st.echarts_chart({"series": []}, height=height, alt="No curves yet")


def _titled(axis: Any, place: int, gap: int) -> dict[str, Any]:
    title = {"name": axis.title.text, "nameLocation": "middle", "nameGap": gap}
    return {"gridIndex": place} | title


def _across(axis: Any, place: int) -> dict[str, Any]:
    looks = {"splitLine": {"show": False}, "axisLabel": {"showMaxLabel": False}}
    return _titled(axis, place, 36) | {"type": "value", "max": "dataMax"} | looks


def _up(axis: Any, place: int) -> dict[str, Any]:
    scale: dict[str, Any] = {"type": "log" if axis.type == "log" else "value"}
    if axis.tickformat:
        scale |= {"scale": True, "max": 1, "axisLabel": {"formatter": "percent"}}
    return _titled(axis, place, 52) | scale


def _line(trace: Any, axis: Any) -> dict[str, Any]:
    points = np.column_stack([trace.x, trace.y])
    drawn = np.isfinite(points[:, 1]) & ((points[:, 1] > 0) | (axis.type != "log"))
    place = int(trace.xaxis != "x")
    return {
        "type": "line",
        "name": trace.name,
        "data": points[drawn].tolist(),
        "xAxisIndex": place,
        "yAxisIndex": place,
        "color": trace.line.color,
        "lineStyle": {"width": trace.line.width},
        "symbol": "circle",
        "showSymbol": "markers" in trace.mode,
        "silent": True,
    }
