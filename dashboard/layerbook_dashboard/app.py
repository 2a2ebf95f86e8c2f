"""The entry script, which Streamlit runs on every interaction."""

import streamlit as st

from layerbook_dashboard import navigation, services, session
from layerbook_dashboard.cells import errors_shown

st.set_page_config(page_title="Layerbook", page_icon=str(navigation.ICON), layout="wide")
st.logo(str(navigation.ICON))
page = st.navigation(navigation.pages(), position="top")
session.follow_address()
with errors_shown():
    page.run()
services.load_predictor()
