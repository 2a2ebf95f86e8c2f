"""The entry script, which Streamlit runs on every interaction."""

import streamlit as st

from layerbook_dashboard import navigation, screen, services

services.load_pages().join()

from layerbook_dashboard import cells, session  # noqa: E402

st.set_page_config(page_title="Layerbook", page_icon=str(navigation.ICON), layout="wide")
st.logo(str(navigation.ICON))
page = st.navigation(navigation.pages(), position="top")
services.collect_garbage()
session.follow_address()
screen.begin(page.title)
with cells.errors_shown():
    page.run()
screen.end()
services.first_page.set()
