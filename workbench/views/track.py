"""The Track page: follow an object through a video, look through the result, and improve on it."""

from collections.abc import Sequence
from pathlib import PurePath

import streamlit as st

from shapewright.db.project import Project
from shapewright.db.runs import Run, list_runs
from shapewright.engine.records import Image
from shapewright.engine.video import open_video
from shapewright.workbench.figures.track import score_plot
from shapewright.workbench.tasks import jobs, track_runs
from shapewright.workbench.tasks.sample import start_example
from shapewright.workbench.tasks.thumbnails import shrink
from shapewright.workbench.tasks.track import count_fitted
from shapewright.workbench.tasks.track_frames import queue_frames
from shapewright.workbench.tasks.track_runs import Track
from shapewright.workbench.tasks.wording import counted, moment
from shapewright.workbench.views import kit, results
from shapewright.workbench.views.job_panel import job_panel
from shapewright.workbench.views.model_choice import choose_model

_WAYS = ("Upload a video", "Path on this computer")
_POOR_FRAMES = 12
_PICTURE_HEIGHT = 400


def show() -> None:
    project = kit.current_project()
    kit.heading("Track", "Follow landmarks through a video")
    start_example(project, "track")
    runs = list_runs(project, "track")
    # The key changes with each result, so that the form folds away when one arrives.
    with st.expander(
        "Track a video", not runs, key=f"new track {len(runs)}", icon=":material/add:"
    ):
        _new_track(project)
    job_panel(project, "track", "Tracking")
    results.undo_notice(project, "track")
    if runs:
        _result(project, runs)


def _new_track(project: Project) -> None:
    way = st.segmented_control(
        "From", _WAYS, default=_WAYS[0], required=True, label_visibility="collapsed"
    )
    file, typed = None, ""
    if way == _WAYS[0]:
        file = st.file_uploader("A video: MP4, MOV, MKV, WebM, AVI and others")
    else:
        typed = st.text_input("A video, or a folder of frames").strip()
    busy = jobs.running_job(project, "track") is not None
    with st.container(horizontal=True, vertical_alignment="center"):
        own = st.button("Track", type="primary", disabled=busy or not (file or typed))
        clip = st.button("Try a rendered clip", disabled=busy, icon=":material/movie:")
        smoothing = st.toggle(
            "Smooth", True, help="Steadies the landmarks over nearby frames, without lag."
        )
        st.space("stretch")
        if (record := choose_model(project)) is None:
            st.caption("With no model here yet, the built-in face model tracks.", width="content")
    if not (own or clip):
        return
    with kit.messages():
        source, name = None, track_runs.CLIP_NAME
        if own and file:
            source, name = track_runs.keep_video(project, file.getvalue(), file.name), file.name
        elif own:
            path = open_video(kit.typed_path(typed)).path.resolve()
            source, name = str(path), path.name
        model_id = record.id if record else None
        settings = {"source": source, "name": name, "model_id": model_id, "smoothing": smoothing}
        jobs.start_job(project, "track", **settings)
        st.rerun()


def _result(project: Project, runs: Sequence[Run]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        run = results.choose_run(runs, "Tracked video", _describe)
        downloads = st.container(horizontal=True, width="content")
        results.remove_button(project, run, run.name)
    track, stem = track_runs.open_track(run), PurePath(run.name).stem
    for label, path, name in (
        ("Landmarks as CSV", track.table, f"{stem}-model-labelled.csv"),
        ("Overlay video", track.overlay, f"{stem}-overlay.mp4"),
    ):
        downloads.download_button(
            label, path.read_bytes, name, on_click="ignore", icon=":material/download:"
        )
    kit.problem_list(track_runs.problems_of(run), "Skipped")
    poor = track.poorly_fitted(_POOR_FRAMES)
    views = {
        "Frame by frame": lambda: _scrubber(project, run, track),
        "Play": lambda: _player(track),
        f"Poorly fitted frames ({len(poor)})": lambda: _poor_frames(project, run, track, poor),
    }
    kit.open_tab(views, f"track tab {run.id}")


def _player(track: Track) -> None:
    st.video(track.overlay, width=_fitting_width(track.picture(0)))


@st.fragment
def _scrubber(project: Project, run: Run, track: Track) -> None:
    picture, side = st.columns(2, gap="large")
    counts, first, last = track.counts, int(track.frames[0]), int(track.frames[-1])
    with side.container(horizontal=True):
        st.metric("Fitted frames", f"{count_fitted(counts):,}")
        st.metric(
            "Carried",
            f"{counts['carried']:,}",
            help="The fit failed, but the object was followed. Only its place is known.",
        )
        st.metric("Lost", f"{counts['lost']:,}")
    plot = side.container()
    frame = side.slider("Frame", first, last, key=f"frame {run.id}") if last > first else first
    row = int(track.frames.searchsorted(frame))
    with plot:
        kit.chart(score_plot(track.frames, track.scores, track.statuses, frame), "track scores")
    with picture, kit.messages():
        image = track.picture(row)
        st.image(image, width=_fitting_width(image), output_format="JPEG", alt=f"Frame {frame}")
        with st.container(horizontal=True, vertical_alignment="center"):
            meaning = "The number is the fit's score, from 0 to 1. Below 0.5 the fit failed."
            st.caption(_verdict(track, row), width="content", help=meaning)
            if st.button("Annotate this frame", icon=":material/edit:", size="small"):
                if queued := _queue(project, run, [int(track.frames[row])]):
                    kit.open_in_editor(queued[0])
                st.info("This frame is labelled already.")


def _poor_frames(project: Project, run: Run, track: Track, rows: list[int]) -> None:
    if not rows:
        kit.empty_state("The model fits every frame of this video well.")
        return
    actions, grid, chosen = st.container(), st.grid(6, min_column_width=170), []
    for row in sorted(rows):
        with grid.container(gap="xxsmall"):
            picture = shrink(track.picture(row), 320)
            st.image(
                picture, width="stretch", output_format="JPEG", alt=f"Frame {track.frames[row]}"
            )
            # A lost frame may well show nothing to label.
            if st.checkbox(_verdict(track, row), track.statuses[row] != "lost", f"{run.id} {row}"):
                chosen.append(int(track.frames[row]))
    with actions.container(horizontal=True, vertical_alignment="center"):
        label = f"Send {counted(len(chosen), 'frame')} to the annotation queue"
        if st.button(label, type="primary", disabled=not chosen):
            with kit.messages():
                st.session_state[f"queued {run.id}"] = len(_queue(project, run, chosen))
        if (queued := st.session_state.get(f"queued {run.id}")) is None:
            st.caption("Label them and train again, and the model will do better on such frames.")
        else:
            st.markdown(f":material/check_circle: Queued {counted(queued, 'frame')}.")
            if st.button("Go to Annotate", icon=":material/edit:"):
                kit.go_to("annotate")


def _queue(project: Project, run: Run, frames: list[int]) -> list[int]:
    with kit.progress_bar("Adding to the project") as progress:
        return queue_frames(project, run, frames, progress)


def _verdict(track: Track, row: int) -> str:
    return f"Frame {track.frames[row]} · {track.statuses[row]} · {track.scores[row]:.2f}"


def _describe(run: Run) -> str:
    return f"{run.name} · {run.settings['model']} · {moment(run.created_at)}"


def _fitting_width(image: Image) -> int:
    return round(_PICTURE_HEIGHT * image.shape[1] / image.shape[0])
