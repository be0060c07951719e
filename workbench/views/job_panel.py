"""A background job on a page: its progress, the time left, cancelling, and how it ended."""

import streamlit as st

from shapewright.db.jobs import ACTIVE, Job
from shapewright.db.project import Project
from shapewright.workbench.tasks import jobs
from shapewright.workbench.tasks.wording import duration
from shapewright.workbench.views import kit


def job_panel(project: Project, kind: str, title: str) -> Job | None:
    """Show the latest job of this kind, and rerun the page when it ends."""
    job = jobs.latest_job(project, kind)
    if job is None:
        return None
    if job.state in ACTIVE:
        _progress(project, kind, title)
    elif job.state != "done":
        _ending(project, job, title)
    return job


@st.fragment(run_every=1.0)
def _progress(project: Project, kind: str, title: str) -> None:
    job = jobs.latest_job(project, kind)
    if job is None or job.state not in ACTIVE:
        st.rerun()
    left = jobs.seconds_left(job)
    words = [title, "Cancelling" if job.cancel_requested else kit.text(job.step or "Starting")]
    words += [] if left is None else [f"about {duration(left)} left"]
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(min(max(job.progress, 0.0), 1.0), " · ".join(words))
        st.button(
            "Cancel",
            key=f"cancel {kind}",
            disabled=job.cancel_requested,
            on_click=jobs.cancel_job,
            args=(project, job.id),
        )


def _ending(project: Project, job: Job, title: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.state == "failed":
            st.error(f"{title} failed. {kit.text(job.error)}", icon=":material/error:")
        elif job.state == "interrupted":
            st.warning(f"{title} was interrupted before it finished.", icon=":material/warning:")
        else:
            st.info(f"{title} was cancelled.", icon=":material/info:")
        if st.button("Run again", key=f"rerun {job.kind}"):
            jobs.rerun_job(project, job)
            st.rerun()
