"""The report: one HTML file that needs no network, drawn by the figures that the pages use."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from string import Template

import numpy as np
import pandas as pd
from plotly.offline import get_plotlyjs

from layerbook.comparison.board import Board
from layerbook.data.split import PART_WORDS
from layerbook.design.analysis import analyze
from layerbook.errors import LayerbookError, counted, listed, quoted
from layerbook.evaluation import breakdown
from layerbook.evaluation.evaluation import Evaluation
from layerbook.explanation.dependence import partial_dependence
from layerbook.explanation.importance import importance, importance_by_lag
from layerbook.model.model import Model
from layerbook.model.origin import Origin
from layerbook.report import figures
from layerbook.report.figures.style import Figure
from layerbook.report.markup import Html, table, tag
from layerbook.report.notebook import repeating_code
from layerbook.report.ranking import ranking, unfinished
from layerbook.report.set_up import set_up_in_words
from layerbook.report.terms import MEANINGS, terms_in, words
from layerbook.report.verdict import ENSEMBLE_CURVES, gains_in_words, threshold_in_words, verdict
from layerbook.training.progress import History

MOST_LISTED, DEPENDENCES, WORST_ROWS = 60, 3, 10


def to_report(
    subject: Evaluation | Model,
    *,
    title: str = "",
    board: Board | None = None,
    notes: Mapping[str, str] | None = None,
    rows: bool = False,
) -> str:
    """A model without its data gives the scores and curves that it holds.

    `notes` go by page and cell, as in 'Data: Split'. Single rows are shown only with `rows`.
    """
    evaluation = subject if isinstance(subject, Evaluation) else None
    model = subject.model if isinstance(subject, Evaluation) else subject
    if model.origin is None:
        raise LayerbookError("This model holds no record of its training. Use a trained one.")
    title = (
        title
        or model.origin.experiment.title
        or Path(model.origin.experiment.data.source.file).stem
    )
    writer = _Writer(model, model.origin, evaluation, notes or {}, rows)
    body = "\n".join(writer.whole(title, board))
    body += "\n".join(_glossary(body))
    page = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    return page.substitute(title=tag("title", title), plotly=get_plotlyjs(), body=body)


def _glossary(body: str) -> Iterator[Html]:
    """Of the terms that the reader meets, which are not those in the code or a chart's script."""
    prose = re.sub(r"(?s)<(figure|pre)>.*?</\1>|<[^>]*>", " ", body)
    meanings = [(term, MEANINGS[term]) for term in terms_in(prose)]
    yield from (tag("h2", "Terms"), table(pd.DataFrame(meanings, columns=["term", "meaning"])))


def _chart(figure: Figure) -> Html:
    grid = {"gridcolor": "#e9ecef"}
    figure.update_layout(width=700, plot_bgcolor="white", font_family="system-ui, sans-serif")
    figure.update_xaxes(grid).update_yaxes(grid)
    config = {"displayModeBar": False}
    return tag("figure", Html(figure.to_html(config, include_plotlyjs=False, full_html=False)))


@dataclass(frozen=True)
class _Writer:
    model: Model
    origin: Origin
    evaluation: Evaluation | None
    notes: Mapping[str, str]
    shows_rows: bool

    def whole(self, title: str, board: Board | None) -> Iterator[Html]:
        evaluation, targets = self.evaluation, quoted(self.model.encoding.target_names)
        yield tag("h1", title)
        yield tag(
            "p", f"A {self.model.title} for {targets} · {date.today():%d %B %Y}", kind="aside"
        )
        if evaluation:
            yield tag("p", verdict(evaluation), kind="verdict")
            yield table(evaluation.table().replace({"part": PART_WORDS}), scores=True)
        else:
            yield from self._stored_scores()
        yield from self._section("The data", "Data", self._data())
        yield from self._section("The model", "Network", self._network())
        yield from self._section("Training", "Train", self._training())
        if evaluation:
            yield from self._section(
                "Where it is right and wrong", "Evaluate", self._results(evaluation)
            )
            yield from self._section("Why", "", self._reasons(evaluation))
        yield from self._section("Other models", "Compare", self._comparison(board))
        yield from self._section("In use", "Use", iter(()))
        yield from self._section("Repeating this", "", self._repeating())

    def _section(self, heading: str, page: str, content: Iterator[Html]) -> Iterator[Html]:
        own = [text for place, text in self.notes.items() if page and place.startswith(f"{page}:")]
        if blocks := [*(tag("p", text, kind="note") for text in own), *content]:
            yield from (tag("h2", heading), *blocks)

    def _stored_scores(self) -> Iterator[Html]:
        said = "These are the scores from training. The data was not at hand, so there is no more."
        yield tag("p", self.origin.earlier_verdict or said, kind="verdict")
        scores = [{"part": PART_WORDS[part], **own} for part, own in self.origin.metrics.items()]
        yield table(pd.DataFrame(scores[::-1]), scores=True)

    def _data(self) -> Iterator[Html]:
        files = quoted(Path(source.file).name for source in self.origin.experiment.data.sources())
        inputs = self.model.encoding.inputs
        yield tag("p", f"From {files}, with {counted(len(inputs), 'input')}.")
        split = self.origin.experiment.data.split
        if self.evaluation:
            split = self.evaluation.dataset.profile.review.split
            sizes = self.evaluation.dataset.sizes().items()
            yield tag("p", f"{listed(f'{n:,} {PART_WORDS[part]}' for part, n in sizes if n)} rows.")
        yield tag("p", " ".join(set_up_in_words(self.model.encoding, split)))
        kinds = [(x.reader.name, x.kind, words(x.encoding)) for x in inputs[:MOST_LISTED]]
        if kinds and not self.origin.experiment.data.has_a_sequence_a_row:
            yield table(pd.DataFrame(kinds, columns=["input", "kind", "encoding"]))
        yield tag("h3", "Checks and remarks")
        yield tag("ul", *(tag("li", note) for note in self.origin.notes or ["Nothing was found."]))

    def _network(self) -> Iterator[Html]:
        network, program = self.origin.experiment.network, self.model.program
        if self.model.baseline or network is None:
            yield tag("p", f"A baseline, and no network: the {self.model.title}.")
            return
        ensemble = f"An ensemble of {program.members} of these, with " * (program.members > 1)
        yield tag("p", f"{ensemble}{program.parameters():,} trainable parameters in all.")
        analysis = analyze(network, self.model.encoding.signature())
        yield _chart(figures.diagram(analysis))

    def _training(self) -> Iterator[Html]:
        if not self.origin.curve:
            return
        training, curve = self.origin.experiment.training, np.array(self.origin.curve, float)
        yield tag(
            "p",
            f"{counted(int(curve[-1, 0]), 'epoch')} of the optimiser {words(training.optimizer)}, "
            f"in batches of {training.batch_size}, "
            f"from a learning rate of {training.learning_rate:g}.",
        )
        epochs = np.arange(1, curve[-1, 0] + 1)
        values = np.column_stack([np.interp(epochs, curve[:, 0], own) for own in curve.T[1:]])
        metric = "accuracy" if self.model.encoding.classes else "rmse"
        yield _chart(figures.curves(History(metric, 1, values.astype(np.float32))))  # type: ignore[arg-type]
        if self.model.program.members > 1:
            yield tag("p", ENSEMBLE_CURVES, kind="aside")

    def _results(self, evaluation: Evaluation) -> Iterator[Html]:
        part, encoding = evaluation.headline_part, self.model.encoding
        yield tag("p", f"On the {PART_WORDS[part]} rows.", kind="aside")
        if encoding.classes:
            label = evaluation.class_of_interest()
            if said := threshold_in_words(self.model):
                yield tag("p", said)
            yield _chart(figures.confusion(evaluation, part))
            yield table(
                breakdown.per_class(evaluation, part).reset_index()[:MOST_LISTED], scores=True
            )
            yield from (
                tag("h3", f"Finding '{label}'"),
                tag("p", gains_in_words(evaluation, part, label)),
            )
            for draw in (figures.gains, figures.roc, figures.precision_recall, figures.calibration):
                yield _chart(draw(evaluation, part, label))
        else:
            if (coverage := evaluation.coverage(part)) is not None:
                yield tag("p", f"The 90% intervals hold {coverage:.1%} of the true values.")
            if encoding.targets[1:]:
                yield table(evaluation.by_target(part).reset_index(), scores=True)
            if encoding.signature().forecast:
                yield _chart(figures.steps_ahead(evaluation, part))
            yield _chart(figures.error_counts(evaluation, part))
        if self.shows_rows:
            yield from self._rows(evaluation)
        elif not encoding.classes:
            said = "The predictions are drawn beside the truth only in a report with single rows."
            yield tag("p", said, kind="aside")

    def _rows(self, evaluation: Evaluation) -> Iterator[Html]:
        part, signature = evaluation.headline_part, self.model.encoding.signature()
        if signature.per_step or signature.forecast:
            yield _chart(figures.over_time(evaluation, part))
        if signature.task == "regression":
            yield _chart(figures.predicted_against_true(evaluation, part))
        worst = (
            breakdown.worst_rows(evaluation, part, WORST_ROWS)
            .iloc[:, :9]
            .reset_index(allow_duplicates=True)
        )
        yield from (tag("h3", "The worst rows"), tag("div", table(worst), kind="wide"))

    def _reasons(self, evaluation: Evaluation) -> Iterator[Html]:
        model, found = self.model, importance(evaluation)
        yield tag(
            "p", "This shows what the model leans on, and not what causes what.", kind="aside"
        )
        yield _chart(figures.importance_bars(model, found))
        if model.encoding.clock:
            yield _chart(figures.lag_map(importance_by_lag(evaluation)))
            return
        output = (
            evaluation.class_of_interest()
            if model.encoding.classes
            else model.encoding.target_names[0]
        )
        for column in found.index[found["importance"] > 0][:DEPENDENCES]:
            yield _chart(
                figures.dependence(model, partial_dependence(evaluation, column, output), output)
            )

    def _comparison(self, board: Board | None) -> Iterator[Html]:
        if board and len(board.entries) > 1:
            yield from (
                tag("p", f"{ranking(board)} {unfinished(board)}"),
                _chart(figures.score_intervals(board)),
            )
            shown = board.table().filter(regex="^(model|seconds|(validation|test) (?!low|high))")
            if board.folds > 1:
                shown.columns = shown.columns.str.replace("validation", "cross_validated")
            yield table(shown[:MOST_LISTED], scores=True)
            if self.model.decision.threshold:
                yield tag("p", "Here every model predicts the likeliest class.", kind="aside")

    def _repeating(self) -> Iterator[Html]:
        versions = listed(
            f"{name} {version(name)}" for name in ("layerbook", "jax", "flax", "optax")
        )
        yield tag("p", f"Run this beside the data, with {versions}.")
        yield tag("pre", "\n\n".join(repeating_code(self.model).values()))
        for source in self.origin.experiment.data.sources():
            if source.sha256:
                yield tag("p", f"SHA-256 of {source.file}: {source.sha256}", kind="aside")
