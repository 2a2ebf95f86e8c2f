"""The training settings, and what a run says about them."""

import pandas as pd
import streamlit as st

import layerbook as lb
from layerbook.data.windows import planned
from layerbook.design.remedies import with_dropout
from layerbook.design.training import LOSSES
from layerbook.errors import LayerbookError, listed
from layerbook.jobs.candidates import USUAL_BUDGET
from layerbook.jobs.recipe import with_recipe
from layerbook.jobs.result import Summary
from layerbook.report.terms import scores_explained, words
from layerbook.workspace.run import RunRecord
from layerbook_dashboard import session
from layerbook_dashboard.cells import show_table
from layerbook_dashboard.controls.forms import field, form
from layerbook_dashboard.text import literal

_FIRST = ("epochs", "batch_size", "learning_rate", "optimizer")
_PLANNED = ("epochs", "batch_size", "loss", "patience", "clip_norm", "window", "stride")


def training_settings(experiment: lb.Experiment, dataset: lb.Dataset) -> None:
    training, task = experiment.training, dataset.encoding.task
    is_automatic, signature = not experiment.network, dataset.encoding.signature()
    set_field = session.setter("training")
    budget = (USUAL_BUDGET if signature.series else "automatic") if is_automatic else "none"
    hints = {"budget": budget} | _planned(experiment, dataset)
    first = list(_FIRST)
    if is_automatic:
        first = ["budget"] if signature.series else ["epochs", "batch_size", "budget"]
    form(training, first, set_field, "training", placeholders=hints)
    if not is_automatic and (unusual := _unusual(training)):
        st.caption(literal(f"Also set, under More settings: {listed(unusual)}."))
    more = st.expander("More settings", key="more settings", type="compact", on_change="rerun")
    if not more.open:
        return
    optional = {
        "weight_decay": training.optimizer in ("adamw", "muon") and not is_automatic,
        "momentum": training.optimizer == "momentum",
        "class_weights": task == "classification",
        "window": signature.per_step,
        "stride": signature.per_step or signature.forecast,
        "members": not (is_automatic or signature.per_step or signature.forecast),
        "budget": not is_automatic,
    }
    fields = [
        "loss",
        "schedule",
        "patience",
        "clip_norm",
        "device",
        *filter(optional.get, optional),
    ]
    with more:
        losses = {"loss": LOSSES[task]}
        form(training, fields, set_field, "training", choices=losses, placeholders=hints)
        seed, *places = st.columns(4, vertical_alignment="bottom")
        with seed:
            field(experiment, "seed", session.setter(), "experiment")
        switches = ["keep_best", "shuffle"] + ["refit"] * (not is_automatic)
        for place, name in zip(places, switches, strict=False):
            with place:
                field(training, name, set_field, "training")


def _unusual(training: lb.Training) -> list[str]:
    """Settings outlast a change of network, and the fold would hide them."""
    changed = training.model_dump(exclude_defaults=True, exclude=set(_FIRST))
    shown = {name: ("off", "on")[x] if isinstance(x, bool) else x for name, x in changed.items()}
    return [f"{name.replace('_', ' ')} {words(value)}" for name, value in shown.items()]


def _planned(experiment: lb.Experiment, dataset: lb.Dataset) -> dict[str, object]:
    """What the empty fields come to."""
    if not (experiment.network or experiment.data.series):
        experiment = with_recipe(experiment, dataset)
    if (network := experiment.network) is None:
        return {}
    training = experiment.training.suited_to(dataset.encoding.task)
    try:
        plan = planned(training, lb.analyze(network, dataset).program(), dataset.parts["train"])
    except LayerbookError as error:
        st.error(literal(error), icon=":material/error:")  # the settings below may mend it
        return {}
    values = {name: getattr(plan, name) for name in _PLANNED}
    return {name: f"automatic: {words(x)}" if x else "off" for name, x in values.items()}


def overfitting(record: RunRecord, *, editing: bool) -> None:
    summary, network = record.summary, record.experiment.network
    if not (summary and network and (explanation := summary.overfitting_in_words())):
        return

    def remedy() -> None:
        session.edit(lambda draft: draft.but(network=with_dropout(network)))
        session.start_training()

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":orange[:material/warning:] {explanation}", width="stretch")
        if (
            editing
            and with_dropout(network) != network
            and record.experiment.data == session.draft().data
        ):
            st.button("Add dropout and train again", on_click=remedy)


def trials(summary: Summary) -> None:
    st.caption(
        "Each gets a short training, and the better ones longer ones. Lower is better. This loss "
        "is of the whole held-out series, and for a short one also of stretches held out of the "
        "training rows. The curves' loss is of sampled windows, so it differs. "
        + scores_explained(["ARX"])
    )
    formats = {
        "validation_loss": st.column_config.NumberColumn("validation loss", format="%.4g"),
        "seconds": st.column_config.NumberColumn(format="%.1f"),
    }
    table = pd.DataFrame([dict(trial) for trial in summary.trials])
    show_table(table, hide_index=True, height="content", column_config=formats, alt="The trials")
