"""A model's answers against the truth."""

from typing import Any

import numpy as np

from layerbook.data.exploring import POINTS
from layerbook.data.split import PartName
from layerbook.evaluation.evaluation import Evaluation
from layerbook.report.figures import style
from layerbook.report.figures.style import COLOURS, Figure, figure, literal

_SYMBOLS = ["circle", "square", "diamond", "triangle-up", "pentagon", "star", "hexagon", "cross"]


def confusion(evaluation: Evaluation, part: PartName) -> Figure:
    counts = evaluation.confusion(part)
    labels = style.literals(counts.columns)
    heat = {
        "type": "heatmap",
        "z": counts.to_numpy(),
        "x": labels,
        "y": labels,
        "xgap": 3,
        "ygap": 3,
    } | {
        "colorscale": [[0, "#EEF4F9"], [1, COLOURS[0]]],
        "zmin": 0,
        "showscale": len(labels) > 25,
        "texttemplate": "%{z:,}" if len(labels) <= 25 else "",
        "textfont": {"size": 18 if len(labels) < 8 else 11},
        "hovertemplate": "true %{y}<br>predicted %{x}<br>%{z:,} rows<extra></extra>",
    }
    return figure(
        [heat],
        "predicted class",
        "true class",
        xaxis={"type": "category", "constrain": "domain"},
        yaxis={
            "type": "category",
            "autorange": "reversed",
            "scaleanchor": "x",
            "scaleratio": 0.6,
            "constrain": "domain",
        },
        height=int(np.clip(200 + 45 * len(labels), 320, 720)),
    )


def predicted_against_true(
    evaluation: Evaluation, part: PartName, target: str | None = None
) -> Figure:
    names = evaluation.model.encoding.target_names
    index = names.index(target) if target else 0
    shown = _shown(evaluation, part)
    truth, answers = (
        evaluation.dataset.parts[part].truth[shown, index],
        evaluation.answers[part][shown, index],
    )
    ends = [truth.min(), truth.max()]
    cloud = style.markers(truth, answers, len(truth), color=style.PART_COLOURS[part]) | {
        "name": "rows"
    }
    perfect = {"type": "scatter", "mode": "lines", "name": "perfect", "x": ends, "y": ends}
    traces = [cloud, perfect | {"line": {"color": style.GREY, "dash": "dash"}}]
    return figure(traces, f"true {names[index]}", f"predicted {names[index]}", height=420)


def points(
    evaluation: Evaluation, part: PartName, x: str, y: str, label: str | None = None
) -> Figure:
    """Rows by two inputs, coloured by the probability of class `label`, or by the prediction."""
    rows, shown = evaluation.dataset.parts[part], _shown(evaluation, part)
    frame, answers, truth = (
        rows.frame().iloc[shown],
        evaluation.answers[part][shown],
        rows.truth[shown],
    )
    (across, x_axis), (up, y_axis) = style.plotted(frame[x]), style.plotted(frame[y])
    classes = evaluation.model.encoding.classes
    index = classes.index(label) if label else max(len(classes) - 1, 0)
    title = f"probability of {classes[index]}" if classes else "prediction"
    colouring = {
        "colorscale": "Viridis",
        "colorbar": {"title": {"text": literal(title), "side": "right"}, "thickness": 12},
    }
    groups = {"rows": np.ones(len(frame), bool)}
    if classes:
        colouring |= {"cmin": 0, "cmax": 1}  # type: ignore[dict-item]
        groups = (
            {f"truly {literal(name)}": truth == code for code, name in enumerate(classes)}
            if len(classes) <= len(_SYMBOLS)
            else groups
        )
    traces: list[dict[str, Any]] = [
        style.markers(
            across[members],
            up[members],
            len(frame),
            color=answers[members, index],
            coloraxis="coloraxis",
            symbol=symbol,
        )
        | {"name": name, "text": [f"{value:.4g}" for value in answers[members, index]]}
        for (name, members), symbol in zip(groups.items(), _SYMBOLS, strict=False)
    ]
    if len(groups) > 1:  # a legend draws markers that are coloured by a scale in black
        keys = [
            style.markers([None], [None], 0, color=style.GREY, symbol=x["marker"]["symbol"])
            | {"name": x["name"], "legendgroup": x["name"]}
            for x in traces
        ]
        traces = [x | {"legendgroup": x["name"], "showlegend": False} for x in traces] + keys
    if classes:
        wrong = answers.argmax(axis=1) != truth
        ring = style.markers(
            across[wrong], up[wrong], len(frame), color=COLOURS[5], symbol="circle-open"
        )
        ring["marker"] |= {
            "size": ring["marker"]["size"] * 2,
            "line": {"width": 2 if len(frame) < 300 else 1},
        }
        traces.append(ring | {"name": "predicted wrongly", "hoverinfo": "skip"})
    return figure(traces, x, y, xaxis=x_axis, yaxis=y_axis, coloraxis=colouring, height=420)


def _shown(evaluation: Evaluation, part: PartName) -> slice:
    return slice(None, None, len(evaluation.answers[part]) // POINTS + 1)
