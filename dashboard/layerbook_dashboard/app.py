"""The entry script, which Streamlit runs on every interaction."""

from pathlib import Path

import streamlit as st

from layerbook_dashboard import navigation, screen, services
from layerbook_dashboard.welcome import welcome

st.set_page_config(page_title="Layerbook", page_icon=str(navigation.ICON), layout="wide")
st.logo(str(navigation.ICON))
page = st.navigation(navigation.pages(), position="top")
if services.load_pages().is_alive():
    if page.title == "Projects":
        welcome()
    services.load_pages().join()
    st.rerun()

from layerbook_dashboard import cells, session  # noqa: E402

st.html(Path(__file__).with_name("page.css"))
services.collect_garbage()
session.follow_address()
screen.begin(page.title)
with cells.errors_shown():
    page.run()
screen.end()
services.first_page.set()
