"""A model's answers against the truth."""

from typing import Any

import numpy as np

from layerbook.data.exploring import POINTS
from layerbook.data.split import PartName
from layerbook.evaluation.evaluation import Evaluation
from layerbook.report.figures import style
from layerbook.report.figures.style import COLOURS, Figure, figure, literal

_SYMBOLS = ["circle", "square", "diamond", "triangle-up", "pentagon", "star", "hexagon", "cross"]


def confusion(evaluation: Evaluation, part: PartName, *, shares: bool = False) -> Figure:
    """`shares` are of each true class."""
    counts = evaluation.confusion(part)
    values = counts.div(counts.sum(axis=1).clip(lower=1), axis=0) if shares else counts
    look = "%{z:.0%}" if shares else "%{z:,}"
    labels = style.literals(counts.columns)
    heat = {
        "type": "heatmap",
        "z": values.to_numpy(),
        "x": labels,
        "y": labels,
        "xgap": 3,
        "ygap": 3,
    } | {
        "colorscale": [[0, "#EEF4F9"], [1, COLOURS[0] if len(labels) > 25 else "#56A5D8"]],
        "zmin": 0,
        "showscale": len(labels) > 25,
        "texttemplate": look if len(labels) <= 25 else "",
        "textfont": {"size": 18 if len(labels) < 8 else 11, "color": "#11161D"},
        "hoverinfo": "skip",
    }
    # A heat map cannot be clicked, so each cell that has rows gets an unseen marker.
    true, predicted = np.nonzero(counts.to_numpy())
    cells = style.markers(np.take(labels, predicted), np.take(labels, true), 0, opacity=0) | {
        "customdata": np.column_stack(
            [true, predicted, counts.to_numpy()[true, predicted]]
        ).tolist(),
        "hovertemplate": "true %{y}<br>predicted %{x}<br>rows: %{customdata[2]:,}<extra></extra>",
        "selected": {"marker": {"opacity": 0}},
        "unselected": {"marker": {"opacity": 0}},
    }
    return figure(
        [heat, cells],
        "predicted class",
        "true class",
        xaxis={"type": "category", "constrain": "domain", "range": [-0.5, len(labels) - 0.5]},
        yaxis={
            "type": "category",
            "range": [len(labels) - 0.5, -0.5],
            "scaleanchor": "x",
            "scaleratio": 0.6,
            "constrain": "domain",
        },
        height=int(np.clip(200 + 45 * len(labels), 320, 720)),
        hoverdistance=int(np.clip(250 / len(labels), 4, 110)),
        showlegend=False,
    )


def predicted_against_true(
    evaluation: Evaluation, part: PartName, target: str | None = None
) -> Figure:
    names = evaluation.model.encoding.target_names
    index = evaluation.model.encoding.target_number(target)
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


def residuals(evaluation: Evaluation, part: PartName, target: str | None = None) -> Figure:
    """True less predicted, against the prediction, with the 90% interval."""
    names, decision = evaluation.model.encoding.target_names, evaluation.model.decision
    index, shown = evaluation.model.encoding.target_number(target), _shown(evaluation, part)
    answers = evaluation.answers[part][shown, index]
    errors = evaluation.dataset.parts[part].truth[shown, index] - answers
    cloud = style.markers(answers, errors, len(errors), color=style.PART_COLOURS[part])
    traces = [cloud | {"name": "rows"}]
    if decision.margins:
        x = np.linspace(np.nanmin(answers), np.nanmax(answers), 200)
        half, look = decision.margins[index].around(x), {"color": style.GREY, "dash": "dash"}
        band = {"x": np.r_[x, np.nan, x], "y": np.r_[half, np.nan, -half], "line": look}
        traces.append({"type": "scatter", "mode": "lines", "name": "90% interval"} | band)
    return figure(
        traces,
        f"predicted {names[index]}",
        "true less predicted",
        yaxis={"zeroline": True},
        height=420,
    )


def error_counts(evaluation: Evaluation, part: PartName, target: str | None = None) -> Figure:
    """A histogram of the residuals, which shows no single row."""
    names = evaluation.model.encoding.target_names
    index = evaluation.model.encoding.target_number(target)
    errors = evaluation.dataset.parts[part].truth[:, index] - evaluation.answers[part][:, index]
    counts, edges = np.histogram(errors[np.isfinite(errors)], int(np.clip(len(errors) // 8, 5, 40)))
    bars = {"type": "bar", "x": (edges[1:] + edges[:-1]) / 2, "y": counts}
    return figure([bars], f"true less predicted {names[index]}", "rows", bargap=0.05)


def points(
    evaluation: Evaluation, part: PartName, x: str, y: str, label: str | None = None
) -> Figure:
    """Rows by two inputs, coloured by the probability or the error of the output `label`."""
    rows, shown = evaluation.dataset.parts[part], _shown(evaluation, part)
    frame, answers, truth = (rows.frame(shown), evaluation.answers[part][shown], rows.truth[shown])
    (across, x_axis), (up, y_axis) = style.plotted(frame[x]), style.plotted(frame[y])
    classes = evaluation.model.encoding.classes
    colouring: dict[str, Any]
    if classes:
        index = classes.index(label) if label else len(classes) - 1
        shades, title = answers[:, index], f"probability of {classes[index]}"
        colouring = {"colorscale": "Viridis", "cmin": 0, "cmax": 1}
    else:
        index = evaluation.model.encoding.target_number(label)
        shades, title = (truth - answers)[:, index], "true less predicted"
        title += f" {evaluation.model.encoding.target_names[index]}"
        colouring = {"colorscale": style.DIVERGING, "cmid": 0}
    colouring["colorbar"] = style.colour_bar(title)
    groups = {"rows": np.ones(len(frame), bool)}
    if 0 < len(classes) <= len(_SYMBOLS):
        groups = {f"truly {literal(name)}": truth == code for code, name in enumerate(classes)}
    traces: list[dict[str, Any]] = [
        style.markers(
            across[members],
            up[members],
            len(frame),
            color=shades[members],
            coloraxis="coloraxis",
            symbol=symbol,
        )
        | {"name": name, "text": [f"{value:.4g}" for value in shades[members]]}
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
        wrong = evaluation.predicted(part)[shown] != truth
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
