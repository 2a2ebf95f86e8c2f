"""A whole table, and its split."""

import numpy as np
import pandas as pd

from layerbook.data import exploring
from layerbook.data.dataset import Dataset
from layerbook.data.kinds.categories import categorical
from layerbook.data.profile import Profile
from layerbook.data.split import PART_WORDS
from layerbook.report.figures import style
from layerbook.report.figures.style import Figure, figure


def correlations(profile: Profile) -> Figure:
    matrix = exploring.correlations(profile)
    names = style.literals(matrix.columns)
    heat = {
        "type": "heatmap",
        "z": matrix.to_numpy(),
        "x": names,
        "y": names,
        "zmin": -1,
        "zmax": 1,
    } | {
        "colorscale": style.DIVERGING,
        "colorbar": style.colour_bar("correlation"),
        "texttemplate": "%{z:.2f}" if len(names) <= 15 else "",
        "hovertemplate": "%{y}<br>%{x}<br>%{z:.2f}<extra></extra>",
    }
    axes = {"xaxis": {"type": "category"}, "yaxis": {"type": "category", "autorange": "reversed"}}
    return figure([heat], height=int(np.clip(160 + 30 * len(names), 300, 700)), **axes)


def missing(profile: Profile) -> Figure:
    """The share of missing values along the file, for the columns that have most."""
    gappy = [name for name, column in profile.columns.items() if column.missing]
    gappy = sorted(gappy, key=lambda name: -profile.columns[name].missing)[: style.MOST_LEVELS]
    rows = len(next(iter(profile.columns.values())).values)
    starts = np.unique(np.arange(120) * rows // 120)
    sizes = np.diff(starts, append=rows)
    gaps = [profile.columns[name].values.isna().to_numpy(int) for name in gappy]
    heat = {"type": "heatmap", "zmin": 0, "zmax": 1, "colorscale": style.SEQUENTIAL} | {
        "z": [np.add.reduceat(gap, starts) / sizes for gap in gaps],
        "x": starts + 1,
        "y": style.literals(f"{name} ({profile.columns[name].missing:,})" for name in gappy),
        "ygap": 2,
        "colorbar": style.colour_bar("missing") | {"tickformat": ".0%"},
    }
    yaxis = {"type": "category", "autorange": "reversed"}
    return figure(
        [heat], "row", "column (missing cells)", yaxis=yaxis, height=max(240, 140 + 24 * len(gappy))
    )


def projection(dataset: Dataset) -> Figure:
    """A sample of the encoded training rows, on their two directions of greatest spread."""
    train, encoding = dataset.parts["train"], dataset.encoding
    rows = train.rows[
        :: len(train) // min(exploring.POINTS, 4_000_000 // len(encoding.feature_names())) + 1
    ]
    features = encoding.features(train.columns, rows)
    # An embedding's code is a name, not a size.
    features[:, [position for position, _ in encoding.signature().embeddings]] = 0
    places, shares = exploring.projection(features)
    name = encoding.target_names[0]
    traces = style.coloured_by(
        places[:, 0], places[:, 1], train.columns[name].values.iloc[rows], name
    )
    titles = (
        f"principal component {n} ({share:.0%} of the variance)"
        for n, share in enumerate(shares, 1)
    )
    return figure(traces, *titles, height=420)


def balance(dataset: Dataset) -> Figure:
    """Each part's classes, or the spread of its first target."""
    parts = {f"{PART_WORDS[name]} ({part.size:,})": part for name, part in dataset.parts.items()}
    look = {"height": 240, "margin": style.FOR_NAMED_BARS, "yaxis": {"autorange": "reversed"}}
    if classes := dataset.encoding.classes:
        split = [
            style.by_class(categorical(x.truth.astype(np.intp), classes)) for x in parts.values()
        ]
        bars = [
            {
                "type": "bar",
                "orientation": "h",
                "name": in_parts[0][0],
                "marker": {"color": in_parts[0][1]},
                "y": list(parts),
                "x": [rows.mean() for _, _, rows in in_parts],
                "text": [f"{rows.sum():,}" for _, _, rows in in_parts],
            }
            for in_parts in zip(*split, strict=True)
        ]
        xaxis = {"tickformat": ".0%"}
        return figure(bars, "share of the part's rows", barmode="stack", xaxis=xaxis, **look)
    boxes = []
    for name, (label, part) in zip(dataset.parts, parts.items(), strict=True):
        marks = pd.Series(part.truth[:, 0]).quantile([0, 0.25, 0.5, 0.75, 1])
        keys = ("lowerfence", "q1", "median", "q3", "upperfence")
        box = {
            "type": "box",
            "orientation": "h",
            "y": [label],
            "line": {"color": style.PART_COLOURS[name]},
        }
        boxes.append(box | {key: [mark] for key, mark in zip(keys, marks, strict=True)})
    return figure(boxes, dataset.encoding.target_names[0], showlegend=False, **look)
