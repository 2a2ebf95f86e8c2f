"""One visitor's place: the open project and run. All else is in the workspace on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

import streamlit as st

import layerbook as lb
from layerbook.design.gallery import gallery
from layerbook.errors import LayerbookError, Question
from layerbook.files import disk_errors_explained
from layerbook.workspace.activity import Errand
from layerbook.workspace.project import Project, ProjectRecord
from layerbook.workspace.run import Run
from layerbook.workspace.workspace import Workspace
from layerbook_dashboard import navigation, services
from layerbook_dashboard.text import literal

Change = Callable[[lb.Experiment], lb.Experiment]


@dataclass
class _Seen:
    """Streamlit may stop a run at any use of its session state, when the next click arrives.

    So an edit fetches this first, and cannot be stopped between saving and noting the revision.
    """

    revision: int = 0


def _seen() -> _Seen:
    seen: _Seen = st.session_state.setdefault("seen", _Seen())
    return seen


def follow_address() -> None:
    """A reload starts with the address alone, and a page change with the state alone."""
    for name in ("project", "run"):
        st.session_state.setdefault(name, st.query_params.get(name))
    place = {name: st.session_state[name] for name in ("project", "run") if st.session_state[name]}
    if st.query_params.to_dict() != place:
        st.query_params.from_dict(place)
    for message in st.session_state.pop("refusals", []):
        st.toast(literal(message), icon=":material/error:", duration="long")


def open_project(
    project: Project, page: navigation.PageName, *, train: bool = False, first: str = ""
) -> NoReturn:
    """Nothing chosen for the last project carries over. `first` names a cell to put on top."""
    close_project()
    st.session_state.update(project=project.id, first=first)
    if train:
        start_training()
    st.switch_page(navigation.script(page))


def close_project() -> None:
    st.session_state.clear()
    st.session_state.update(project=None, run=None)


def project() -> Project:
    if not st.session_state["project"]:
        navigation.needs("No project is open. Upload a table or pick an example.", "Projects")
    try:
        return Workspace().project(st.session_state["project"])
    except LayerbookError as error:
        navigation.needs(literal(error), "Projects")


def shown_record() -> ProjectRecord:
    """The project as this page shows it. Edits count as made on this revision."""
    record = project().record()
    st.session_state["revision"] = _seen().revision = record.revision
    return record


def draft() -> lb.Experiment:
    experiment = project().record().draft
    if experiment is None:
        navigation.needs(
            "This project holds only a model file. To train, give it data on Use.", "Use"
        )
    return experiment


def network_of(experiment: lb.Experiment) -> lb.Network:
    """The network that the canvas and the layer list show and edit."""
    return experiment.network or lb.Network.of()


def require_target(data: lb.Data) -> None:
    if not data.targets:
        navigation.needs("Choose the column to predict first.", "Data")


def dataset(data: lb.Data) -> lb.Dataset:
    require_target(data)
    try:
        with st.spinner("Preparing the data"):
            return project().dataset(data)
    except LayerbookError as error:
        navigation.needs(literal(error.message if isinstance(error, Question) else error), "Data")


@contextmanager
def refusals_shown(prefix: str = "") -> Iterator[None]:
    """For callbacks, which run before the page and so cannot draw on it."""
    try:
        with disk_errors_explained():
            yield
    except LayerbookError as error:
        st.session_state.setdefault("refusals", []).append(f"{prefix}{error}")


def edit(change: Change) -> None:
    with refusals_shown("Nothing was changed. "):
        seen, before = _seen(), draft()
        if (after := change(before)) != before:
            seen.revision = project().edit(seen.revision, after)


def edit_data(change: Callable[[lb.Data], lb.Data]) -> None:
    """An edit that leaves the table unreadable is refused, with the reason."""

    def checked(experiment: lb.Experiment) -> lb.Experiment:
        data = change(experiment.data)
        try:
            with st.spinner("Checking the data"):
                data = data.restricted_to(project().main_table(data).names)
                task = project().profile(data).task
        except Question:
            return experiment.but(data=data)
        changed = experiment.but(data=data, training=experiment.training.suited_to(task))
        if gallery(data.series) is gallery(experiment.data.series):
            return changed
        # A network for rows, steps or a look-back fits none of the others.
        return changed.but(network=None, layout={}, training={"window": None, "stride": None})

    edit(checked)


def setter(*path: str) -> Callable[[str, Any], None]:
    """Sets one field of the value that `path` leads to in the draft."""

    def set_field(field: str, value: Any) -> None:
        change = {field: value}
        for name in reversed(path):
            change = {name: change}
        if "data" in change:
            edit_data(lambda data: data.but(**change["data"]))
        else:
            edit(lambda experiment: experiment.but(**change))

    return set_field


def undo() -> None:
    with refusals_shown():
        seen = _seen()
        seen.revision = project().undo(seen.revision)


def redo() -> None:
    with refusals_shown():
        seen = _seen()
        seen.revision = project().redo(seen.revision)


def chosen_run(runs: list[Run]) -> Run | None:
    """The one that the address names, or else the last chosen, or else the latest."""
    number = st.session_state["run"] or str(project().chosen_run())
    named = (run for run in runs if str(run.number) == number)
    return next(named, runs[-1] if runs else None)


def choose_run(run: Run) -> None:
    st.session_state["run"] = str(run.number)
    project().choose_run(run)


def start_training(experiment: lb.Experiment | None = None, continuing: Run | None = None) -> None:
    with refusals_shown():
        choose_run(services.scheduler().train(project(), experiment or draft(), continuing))


def compile_ahead(experiment: lb.Experiment, after: float = 0.3) -> None:
    """Compiling slows the page, so it waits for a pause of `after` seconds in the edits."""
    services.scheduler().compile_ahead(project(), experiment, after)


def stop(activity: Run | Errand) -> None:
    with refusals_shown():
        services.scheduler().stop(project(), activity)
