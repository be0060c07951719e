"""Choosing one of the project's models."""

import streamlit as st

from shapewright.db.models import ModelRecord, list_models
from shapewright.db.project import Project

MENU_WIDTH = 420


def choose_model(project: Project) -> ModelRecord | None:
    """A menu that starts at the model in use. None, and no menu, if there are no models."""
    records = {record.id: record for record in list_models(project)}
    if not records:
        return None
    index = next((i for i, record in enumerate(records.values()) if record.current), 0)
    chosen = st.selectbox(
        "Model",
        list(records),
        index,
        format_func=lambda model_id: describe(records[model_id]),
        label_visibility="collapsed",
        width=MENU_WIDTH,
    )
    return records[chosen]


def describe(record: ModelRecord) -> str:
    error = record.summary["held_out_error"]
    parts = [record.name, record.summary["method"], f"{record.summary['n_samples']:,} objects"]
    parts += [] if error is None else [f"error {error:.2f}"]
    return " · ".join([*parts, "in use"] if record.current else parts)
