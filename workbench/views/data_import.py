"""Adding images and landmarks: choose, preview, import, and undo."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from shapewright.db.imports import ImportRecord, list_imports, undo_import
from shapewright.db.labels import count_labels
from shapewright.db.project import Project
from shapewright.db.queue import next_waiting
from shapewright.engine.formats import FORMATS
from shapewright.engine.records import Progress
from shapewright.workbench.figures import style
from shapewright.workbench.figures.tiles import import_tile
from shapewright.workbench.tasks.import_plan import ImportPlan, plan_import
from shapewright.workbench.tasks.import_scan import Scan, scan_source
from shapewright.workbench.tasks.importing import apply_import, describe
from shapewright.workbench.tasks.parallel import map_in_threads
from shapewright.workbench.tasks.sources import save_uploads
from shapewright.workbench.tasks.wording import counted, moment
from shapewright.workbench.views import kit

_WAYS = ("Upload files", "Upload a folder", "Path on this computer")
_PREVIEWED = 6
_MOST_IMPORTS_LISTED = 30


@dataclass(frozen=True)
class _Preview:
    source: object
    """What was chosen, to notice when the choice changes."""
    plan: ImportPlan
    uploads: TemporaryDirectory[str]
    """Deleted when the preview is dropped."""


def show(project: Project) -> None:
    way = st.segmented_control(
        "Add from", _WAYS, default=_WAYS[0], required=True, label_visibility="collapsed"
    )
    # A new key empties the widget after each import.
    key = f"{way} {st.session_state.get('imports made', 0)}"
    above = st.container()
    # Drawn first, so that the choice outlives a source that cannot be read.
    with st.expander("Reading options"):
        origin = st.radio(
            "In .pts files, the first pixel is",
            (1, 0),
            format_func=("0, 0", "1, 1, as in iBUG's own").__getitem__,
            horizontal=True,
            key=f"pts origin {key}",
        )
    with above:
        _choose_and_preview(project, way, origin, key)


def _choose_and_preview(project: Project, way: str, origin: int, key: str) -> None:
    if way == _WAYS[2]:
        preview = _from_path(project, origin, key)
    else:
        preview = _from_uploads(project, way, origin, key)
    if preview is None:
        st.session_state.pop("import preview", None)
        titles = ", ".join(format.title for format in FORMATS.values())
        st.caption(
            "Add photos with or without landmarks, or landmarks for photos that are already here. "
            f"Zips work too. You will see a preview first.  \nLandmark formats: {kit.text(titles)}."
        )
    else:
        _show_plan(project, preview.plan, key=preview.uploads.name)


def show_outcome(project: Project) -> bool:
    """Report the import that was just made, if there is one."""
    outcome = st.session_state.pop("import outcome", None)
    if outcome is not None:
        import_id, message, problems = outcome
        with st.container(horizontal=True, vertical_alignment="center"):
            st.success(message, icon=":material/check_circle:")
            if next_waiting(project, None, ()):
                kit.page_link("annotate", "Label them")
            elif count_labels(project):
                kit.page_link("train", "Train a model")
            if import_id is not None:
                st.button("Undo import", on_click=undo_import, args=(project, import_id))
        kit.problem_list(problems, "Skipped")
    return outcome is not None


def show_history(project: Project) -> None:
    records = list_imports(project)[:_MOST_IMPORTS_LISTED]
    if not records:
        kit.empty_state("Nothing has been imported yet. Start under **Add images**.")
        return
    st.caption("Undoing takes back what an import brought. Images that you edited since stay.")
    for record in records:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{kit.text(record.source)}**  \n{_brought(record)}", width="stretch")
            st.button(
                "Undone" if record.undone_at else "Undo",
                key=f"undo import {record.id}",
                disabled=record.undone_at is not None,
                on_click=undo_import,
                args=(project, record.id),
            )


def _brought(record: ImportRecord) -> str:
    nouns = {"images": "image", "objects": "labelled object", "replaced": "replaced label"}
    counts = [counted(n, noun) for key, noun in nouns.items() if (n := record.summary.get(key))]
    return " · ".join([moment(record.created_at), *counts])


def _from_uploads(project: Project, way: str, origin: int, key: str) -> _Preview | None:
    files: list[UploadedFile] = st.file_uploader(
        "Images, landmark files and zips",
        accept_multiple_files="directory" if way == _WAYS[1] else True,
        key=key,
        label_visibility="collapsed",
    )

    def scan(folder: Path, progress: Progress) -> Scan:
        source = save_uploads([(file.name, file) for file in files], folder)
        tops = {file.name.partition("/")[0] for file in files}
        title = tops.pop() if len(tops) == 1 else f"{len(files):,} uploaded files"
        return scan_source(project, source, progress, title=title, pts_origin=origin)

    return _preview(project, [origin, *(file.file_id for file in files)], scan) if files else None


def _from_path(project: Project, origin: int, key: str) -> _Preview | None:
    with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input("A folder, a landmark file, a zip or another project").strip()
        if st.form_submit_button("Preview"):
            st.session_state.pop("import preview", None)

    def scan(_: Path, progress: Progress) -> Scan:
        return scan_source(project, kit.typed_path(typed), progress, pts_origin=origin)

    return _preview(project, (origin, typed), scan) if typed else None


def _preview(project: Project, source: object, scan: Callable[[Path, Progress], Scan]) -> _Preview:
    preview = st.session_state.get("import preview")
    if preview is None or preview.source != source:
        uploads = TemporaryDirectory(prefix="shapewright-")
        with kit.progress_bar("Reading") as progress:
            plan = plan_import(project, scan(Path(uploads.name), progress))
        preview = st.session_state["import preview"] = _Preview(source, plan, uploads)
    return preview


def _show_plan(project: Project, plan: ImportPlan, key: str) -> None:
    counts = plan.counts
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.metric("New images", f"{counts['images']:,}")
            st.metric("New labelled objects", f"{counts['objects']:,}")
            st.metric("Differ from yours", f"{counts['conflicts']:,}")
            st.metric("Already here", f"{sum(not image.is_new for image in plan.images):,}")
            st.metric("Skipped", f"{len(plan.problems):,}")
            button = st.container(width="content")
        replace = _ask_about_conflicts(plan, key)
        _show_tiles(plan, key)
        _show_notes(plan)
        kit.problem_list(plan.problems, "Will be skipped")
        if button.button("Import", type="primary", disabled=not (plan.adds_something or replace)):
            with kit.progress_bar("Importing") as progress:
                import_id = apply_import(project, plan, progress, replace=replace)
            st.session_state["import outcome"] = import_id, describe(plan, replace), plan.problems
            st.session_state["imports made"] = st.session_state.get("imports made", 0) + 1
            del st.session_state["import preview"]
            st.rerun()


def _ask_about_conflicts(plan: ImportPlan, key: str) -> bool:
    names = [image.found.name for image in plan.images if image.conflicts]
    if not names:
        return False
    listed = ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if names[8:] else "")
    return st.radio(
        f"The project has other landmarks for {kit.text(listed)}.",
        (False, True),
        format_func=("Keep the project's", "Replace them with the imported ones").__getitem__,
        horizontal=True,
        key=f"replace {key}",
    )


def _show_tiles(plan: ImportPlan, key: str) -> None:
    changing = [image for image in plan.images if image.conflicts or image.additions]
    images = sorted(changing, key=lambda image: not image.conflicts) or list(plan.images)
    if not images:
        return
    grid = kit.tile_grid(_PREVIEWED, min_column_width=150)
    with st.container(horizontal=True, vertical_alignment="center"):
        colors = {"imported": style.LABEL} if any(image.arrivals for image in images) else {}
        colors |= {"the project's": style.ALERT} if plan.counts["conflicts"] else {}
        st.caption(kit.legend(colors) or "These images come without landmarks.", width="stretch")
        shown = kit.paged(images, _PREVIEWED, f"preview {key}")
    for image, picture in zip(shown, map_in_threads(import_tile, shown), strict=True):
        cell = grid.container(gap=None)
        cell.image(picture, width="stretch", alt=image.found.name)
        cell.caption(kit.text(image.found.name), wrap=False)


def _show_notes(plan: ImportPlan) -> None:
    if scheme := plan.new_scheme:
        kind = {True: "faces", False: "objects other than faces", None: "objects"}[scheme.is_face]
        st.markdown(
            f"The project will take on the scheme **{kit.text(scheme.name)}**, for {kind}"
            f"{', with mirror pairs' if scheme.mirror else ''}. The Scheme page can change it."
        )
    if count := plan.counts["updated"]:
        st.markdown(
            f"For {counted(count, 'image')} already here, it fills in what is missing: "
            "the person, session, split, scale or file."
        )
    if not plan.adds_something and not plan.counts["conflicts"]:
        st.info("There is nothing new to import.")
