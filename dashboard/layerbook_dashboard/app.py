"""The entry script, which Streamlit runs on every interaction."""

import streamlit as st

from layerbook_dashboard import navigation, services

services.load_pages().join()

from layerbook_dashboard import cells, session  # noqa: E402

st.set_page_config(page_title="Layerbook", page_icon=str(navigation.ICON), layout="wide")
st.logo(str(navigation.ICON))
page = st.navigation(navigation.pages(), position="top")
services.collect_garbage()
session.follow_address(page.title)
with cells.errors_shown():
    page.run()
services.first_page.set()
