"""The top of the first page. It needs Streamlit alone, so it can be drawn while the rest loads."""

import streamlit as st

_FORMATS = "CSV or other text, Excel, ods, Parquet, JSON, ARFF, MATLAB, or a saved Layerbook model"


def welcome() -> tuple[str, bytes] | None:
    """Gives the name and content of what was uploaded or pasted."""
    st.title("Layerbook", anchor=False)
    st.markdown(
        "From a table or a time series to a trained neural network, with a score that you can "
        "trust."
    )
    with st.container(border=True):
        st.subheader("Start with your data", anchor=False)
        upload = st.file_uploader(_FORMATS)
        with (
            st.expander("Or paste cells from a spreadsheet", type="compact"),
            st.form("paste", border=False),
        ):
            pasted = st.text_area("Cells, with their header row")
            if st.form_submit_button("Use these cells") and pasted.strip():
                return "pasted.txt", pasted.encode()
    return (upload.name, upload.getvalue()) if upload else None
