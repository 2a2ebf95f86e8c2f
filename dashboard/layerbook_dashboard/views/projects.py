"""The first screen: upload, examples and recent projects."""

from functools import partial

import streamlit as st

import layerbook as lb
from layerbook.design.experiment import FIRST_EXAMPLE, example_names
from layerbook.errors import LayerbookError, counted
from layerbook.model.file import SUFFIX
from layerbook.workspace.project import Project
from layerbook.workspace.workspace import Workspace
from layerbook_dashboard import session
from layerbook_dashboard.cells import errors_shown
from layerbook_dashboard.controls.forms import bound
from layerbook_dashboard.text import literal
from layerbook_dashboard.welcome import welcome

RECENT, ACROSS = 4, 3

workspace = Workspace()


def start_from(name: str, content: bytes) -> None:
    with errors_shown():
        if name.endswith(SUFFIX):
            session.open_project(workspace.create_from_model(name, content), "Use")
        session.open_project(workspace.create_from_file(name, content), "Data")


def rename(project: Project, name: str) -> None:
    with session.refusals_shown():
        project.rename(name)


def delete(project: Project) -> None:
    with session.refusals_shown():
        workspace.delete(project)
        if st.session_state["project"] == project.id:
            session.close_project()


def project_row(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        try:
            record = project.record()
        except LayerbookError as error:
            st.markdown(literal(error), width="stretch")
        else:
            holds = counted(len(project.runs()), "run") if record.draft else "a model file"
            when = f"{record.created.astimezone():%d %b %Y, %H:%M}"
            st.markdown(
                f"**{literal(record.name)}** &ensp; :gray[{holds} · {when}]", width="stretch"
            )
            if any(project.folder.glob(f"runs/*/*{SUFFIX}")):
                if st.button("Score a new file", f"score {project.id}", type="tertiary"):
                    session.open_project(project, "Use", first="Score a new file")
                if st.button("Retrain on newer data", f"retrain {project.id}", type="tertiary"):
                    session.open_project(project, "Use", first="Keep it up to date")
            with st.popover("Rename", key=f"rename {project.id}"):
                name = bound(f"name {project.id}", record.name, partial(rename, project))
                st.text_input("Name", **name)
            if st.button("Open", f"open {project.id}"):
                session.open_project(project, "Data" if record.draft else "Use")
        with st.popover("Delete", key=f"ask {project.id}"):
            st.text("Its data, runs and models go for good.")
            st.button(
                "Delete this project",
                f"delete {project.id}",
                type="primary",
                on_click=delete,
                args=(project,),
            )


if given := welcome():
    start_from(*given)

if projects := workspace.projects():
    st.subheader("Recent projects", anchor=False)
    show_all = len(projects) > RECENT and st.toggle(f"Show all {len(projects)}")
    for project in projects if show_all else projects[:RECENT]:
        project_row(project)

st.subheader("Or try an example", anchor=False)
names = sorted(example_names(), key=lambda name: name != FIRST_EXAMPLE)
places = [place for _ in names[::ACROSS] for place in st.columns(ACROSS, border=True)]
for place, name in zip(places, names, strict=False):
    example = lb.example(name)
    with place.container(height="stretch", vertical_alignment="distribute"):
        st.markdown(f"**{example.title}**  \n:gray[{example.description}]")
        with st.container(horizontal=True, gap="xsmall"):
            runs = st.button("Run", f"run {name}", icon=":material/play_arrow:", width="stretch")
            opens = st.button("See the data", f"open {name}", width="stretch")
        if runs or opens:
            project = workspace.create_from_experiment(example)
            session.open_project(project, "Train" if runs else "Data", train=runs)

# The browser fetches the charts' code with the first chart, which takes it a second.
st.plotly_chart(lb.figures.nothing(), config={"staticPlot": True}, alt="Nothing")
