"""Person, session and split labels: from a table, folder names, a pattern, or at random."""

from collections.abc import Mapping
from itertools import islice

import streamlit as st

from shapewright.db.images import (
    ImageFilter,
    ImageRecord,
    count_images,
    count_people,
    image_names,
    list_images,
    update_images,
)
from shapewright.db.project import Project
from shapewright.engine.formats.labels import Labels
from shapewright.engine.formats.name_labels import labels_from_folders, labels_from_pattern
from shapewright.workbench.tasks import labelling
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit

_WAYS = ("CSV table", "Folder names", "File-name pattern", "Random split")
_ROWS_SHOWN = 200


def show(project: Project) -> None:
    total = count_images(project)
    if not total:
        kit.empty_state("No images yet. Bring some in under **Add images**.")
        return
    controls, table = st.columns(2, gap="large")
    with controls:
        st.caption(
            "With people known, a model's error is measured on people that it has not seen. "
            "Images in the test split are never trained on."
        )
        _overview(project)
        way = st.segmented_control("Take labels from", _WAYS, default=_WAYS[0], required=True)
        proposed = _propose(project, way)
        _apply_button(project, proposed, total)
    images = list_images(project, limit=None if proposed else _ROWS_SHOWN)
    shown = (image for image in images if not proposed or image.name in proposed)
    rows = [_row(image, proposed or {}) for image in islice(shown, _ROWS_SHOWN)]
    table.caption("As they will be" if proposed else "As they are now")
    table.dataframe(rows, hide_index=True, height=420, placeholder="")


def _overview(project: Project) -> None:
    with st.container(horizontal=True):
        st.metric("People", f"{count_people(project):,}")
        for split in ("train", "test"):
            count = count_images(project, ImageFilter(split=split))
            st.metric(f"{split.capitalize()} images", f"{count:,}")


def _propose(project: Project, way: str) -> Mapping[str, Labels] | None:
    if way == "CSV table":
        prompt = "A table with the columns image and person, session or split"
        file = st.file_uploader(prompt, type=["csv", "tsv", "txt"])
        if file is None:
            return None
        return labelling.labels_from_upload(image_names(project), file.name, file.getvalue())
    if way == "Folder names":
        st.caption("Reads `person/image` or `person/session/image`, and `train` or `test` folders.")
        return labels_from_folders(image_names(project))
    if way == "File-name pattern":
        pattern = st.text_input(
            "Pattern",
            placeholder="{person}-{session}*",
            help="Use `{person}`, `{session}` and `{split}`. `*` stands for any text, `?` for one "
            "character, and `{person:3}` for exactly three.",
        )
        return labels_from_pattern(image_names(project), pattern) if pattern.strip() else None
    percent = st.slider("Share to test on", 5, 50, 20, 5, format="%d%%")
    st.caption("All of a person's images stay together.")
    return labelling.random_split(list_images(project), percent / 100)


def _apply_button(project: Project, proposed: Mapping[str, Labels] | None, total: int) -> None:
    def apply(labels: Mapping[str, Labels]) -> None:
        st.session_state["labels before"] = labelling.apply_labels(project, labels)

    if before := st.session_state.pop("labels before", None):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.success(f"Labelled {counted(len(before), 'image')}.")
            st.button("Undo", on_click=update_images, args=(project, before))
    elif proposed:
        label = f"Apply to {len(proposed):,} of {counted(total, 'image')}"
        st.button(label, type="primary", on_click=apply, args=(proposed,))
    elif proposed is not None:
        st.info("No image's name fits. Compare it with the names in the table.")


def _row(image: ImageRecord, proposed: Mapping[str, Labels]) -> dict[str, str | None]:
    now = {"image": image.name, "person": image.person, "session": image.session}
    row = now | {"split": image.split} | labelling.given_fields(proposed.get(image.name))
    return {name.capitalize(): value for name, value in row.items()}
