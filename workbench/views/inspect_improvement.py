"""One model against another, object by object."""

import streamlit as st

from shapewright.db.models import ModelRecord, list_models
from shapewright.db.project import Project
from shapewright.workbench.figures import curves
from shapewright.workbench.tasks.improvement import Improvement, improvement
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit
from shapewright.workbench.views.model_choice import MENU_WIDTH, describe


def show(project: Project, record: ModelRecord) -> None:
    others = {other.id: other for other in list_models(project) if other.id != record.id}
    if not others:
        kit.empty_state("Train a second model, and see here whether it is better.", "train")
        return
    earlier = next((index for index, other in enumerate(others) if other < record.id), 0)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        other = others[
            st.selectbox(
                "Against", others, earlier, lambda id: describe(others[id]), width=MENU_WIDTH
            )
        ]
        with st.spinner("Comparing"):
            change = improvement(project, other, record)
        before, after = change.before.mean(), change.after.mean()
        st.metric(kit.text(other.name), f"{before:.2f}%", width="content")
        st.metric(kit.text(record.name), f"{after:.2f}%", width="content")
        st.markdown(_verdict(change, kit.text(record.name)), width="stretch")
    if other.summary["held_out_by"] != record.summary["held_out_by"]:
        st.warning("One was tested on unseen people and the other only on unseen images.")
    pairs, shares = st.columns(2, gap="large")
    with pairs:
        titles = other.name, record.name
        kit.chart(curves.paired_errors(change.before, change.after, change.names, titles))
    with shares:
        errors = {f"{record.name} ": change.after, other.name: change.before}
        kit.chart(curves.cumulative_error(errors))
    st.caption(
        f"Held-out fits of both to the same {counted(len(change.names), 'object')}, against the "
        "labels as they are now, so correcting a label does not count as a better model."
    )


def _verdict(change: Improvement, name: str) -> str:
    (low, high), mean = change.interval, change.mean
    direction = "better" if mean < 0 else "worse"
    verdict = f"{name} is {direction}" if change.is_clear else "No clear difference"
    return (
        f"**{verdict}.**  \n"
        f"The error changes by {mean:+.3f} (95% interval {low:+.3f} to {high:+.3f})."
    )
