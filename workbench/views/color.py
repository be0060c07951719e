"""The Color page: color spaces, their correlations, color transfer and simulated illuminants."""

import numpy as np
import streamlit as st

from shapewright.db.images import ImageRecord, list_images
from shapewright.db.labels import accepted_labels, count_labels
from shapewright.db.project import Project
from shapewright.engine.color import SPACE_LABELS, channel_correlations
from shapewright.workbench.figures.color import channel_pictures, pixel_scatter, total_correlations
from shapewright.workbench.tasks import color
from shapewright.workbench.tasks.color import COLOR_SPACES, PAIRS, PAPER_TOTALS, Photo, spelled
from shapewright.workbench.tasks.thumbnails import shrink
from shapewright.workbench.views import color_transfer, kit
from shapewright.workbench.views.image_choice import choose_image

_TABS = ("Channels", "Pixels in 3D", "Correlation", "Transfer", "Illuminants")
# Beyond this many pixels in all, measuring takes more than a few seconds, and waits for a click.
_PIXELS_MEASURED_AT_ONCE = 10**8
_CHANNEL_SIDE = 300


def show() -> None:
    project = kit.current_project()
    header = st.container(horizontal=True, vertical_alignment="bottom")
    with header:
        kit.heading("Color")
        image = choose_image(project)
    if image is None:
        kit.empty_state("There are no photos to take colors from yet.", "data", "Add photos")
        return
    tabs = dict(zip(_TABS, st.tabs(_TABS, key="color tab", on_change="rerun"), strict=True))
    name = next((name for name, tab in tabs.items() if tab.open), _TABS[0])
    with tabs[name], kit.messages():
        if name == "Correlation":
            _correlation(project, list_images(project))
            return
        photo = color.open_photo(project, image)
        if name == "Channels":
            _channels(photo)
        elif name == "Pixels in 3D":
            _pixels(photo)
        else:
            with st.spinner("Averaging the labelled textures"):
                template = color.mean_template(project)
            if name == "Transfer":
                color_transfer.transfer(photo, template, image.id)
            else:
                color_transfer.illuminants(photo, template)


def _channels(photo: Photo) -> None:
    small = shrink(photo.image, _CHANNEL_SIDE)
    for column, space in zip(st.columns(len(SPACE_LABELS)), SPACE_LABELS, strict=True):
        cell = column.container(gap="xxsmall")
        pictures = channel_pictures(small, space)
        if space == "gray":
            cell.markdown("**Photo**")
            pictures = {"As taken": small, **pictures}
        else:
            total = spelled(channel_correlations(photo.image, space)[3])
            cell.markdown(f"**{SPACE_LABELS[space]}** :gray[{total}]")
        for name, picture in pictures.items():
            cell.image(picture, kit.text(name), width="stretch", alt=name)
    st.caption(
        "The number is this photo's total correlation between channels: 1 if they repeat each "
        "other, 0 if each tells something new. Channels other than gray and RGB are stretched to "
        "the range that they use."
    )


@st.fragment
def _pixels(photo: Photo) -> None:
    region = photo.region()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        space = st.segmented_control(
            "Compare RGB with",
            COLOR_SPACES[1:],
            default="i1i2i3",
            required=True,
            format_func=SPACE_LABELS.__getitem__,
            label_visibility="collapsed",
        )
        inside = st.toggle("Only the object", region is not None, disabled=region is None)
    pixels = photo.image[region] if inside and region is not None else photo.image.reshape(-1, 3)
    for column, name in zip(st.columns(2), ("rgb", space), strict=True):
        values = map(spelled, channel_correlations(pixels, name))
        described = " · ".join(f"{p} {value}" for p, value in zip(PAIRS, values, strict=True))
        with column:
            st.markdown(f"**{SPACE_LABELS[name]}** :gray[{described}]")
            kit.chart(pixel_scatter(pixels, name), f"pixels in {name}")


def _correlation(project: Project, images: list[ImageRecord]) -> None:
    controls = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    inside = controls.toggle("Only labelled objects", disabled=not count_labels(project))
    quick = sum(image.width * image.height for image in images) <= _PIXELS_MEASURED_AT_ONCE
    if not (quick or st.session_state.get("correlate")):
        label, clicked = f"Measure {len(images):,} photos", {"correlate": True}
        controls.button(label, type="primary", on_click=st.session_state.update, args=(clicked,))
        return
    samples = [label.sample for label in accepted_labels(project)] if inside else None
    with kit.progress_bar("Measuring") as progress:
        found = color.correlate(images, samples, progress)
    kit.problem_list(found.problems, "Left out")
    table, plot = st.columns([3, 2], gap="large")
    table.markdown(found.table().markdown())
    table.caption(
        "Mean ± deviation of each photo's absolute correlations, as in Table 1 of Ionita and "
        "Corcoran. With a constant channel, as a gray photo has, a correlation is undefined, and "
        "that photo is left out of it."
    )
    files = {
        "CSV": (found.numbers().csv(), "csv"),
        "LaTeX": (found.table().latex().encode(), "tex"),
    }
    for label, (data, suffix) in files.items():
        controls.download_button(
            label, data, f"correlations.{suffix}", on_click="ignore", icon=":material/download:"
        )
    paper = np.array([PAPER_TOTALS.get(space, (np.nan, np.nan)) for space in COLOR_SPACES])
    with plot:
        kit.chart(
            total_correlations(COLOR_SPACES, found.means[:, 3], found.deviations[:, 3], paper)
        )
