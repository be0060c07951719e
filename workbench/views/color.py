"""The Color page: color spaces, their correlations, color transfer and simulated illuminants."""

from functools import partial

import streamlit as st

from shapewright.db.images import ImageRecord, list_images
from shapewright.db.labels import accepted_labels, count_labels
from shapewright.db.project import Project
from shapewright.engine.color import SPACE_LABELS, channel_correlations
from shapewright.workbench.figures.color import channel_pictures, pixel_scatter, total_correlations
from shapewright.workbench.tasks import color
from shapewright.workbench.tasks.color import COLOR_SPACES, Photo, Template
from shapewright.workbench.tasks.color_correlation import EXPLANATION, PAIRS, correlate, spelled
from shapewright.workbench.tasks.thumbnails import shrink
from shapewright.workbench.views import color_transfer, kit, results
from shapewright.workbench.views.image_choice import choose_image

# Beyond this many pixels in all, measuring takes more than a few seconds, and waits for a click.
_PIXELS_MEASURED_AT_ONCE = 10**8
_CHANNEL_SIDE = 300


def show() -> None:
    project = kit.current_project()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kit.heading("Color", "Color spaces, transfer and light")
        image = choose_image(project)
    if image is None:
        kit.empty_state("There are no photos to take colors from yet.", "data", "Add photos")
        return
    photo = partial(color.open_photo, project, image)
    views = {
        "Channels": lambda: _channels(photo()),
        "Pixels in 3D": lambda: _pixels(photo()),
        "Correlation": lambda: _correlation(project, list_images(project)),
        "Transfer": lambda: color_transfer.transfer(photo(), _template(project), image.id),
        "Illuminants": lambda: color_transfer.illuminants(photo(), _template(project)),
    }
    kit.open_tab(views, "color tab")


def _template(project: Project) -> Template | None:
    with st.spinner("Averaging the labelled textures"):
        return color.mean_template(project)


def _channels(photo: Photo) -> None:
    st.caption(
        "The number is this photo's total correlation: 1 if the channels repeat each other, 0 if "
        "each tells something new. All but gray and RGB are stretched to the range that they use."
    )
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
        kit.empty_state("Which color space has the least correlated channels on all these photos?")
        return
    samples = [label.sample for label in accepted_labels(project)] if inside else None
    with kit.progress_bar("Measuring") as progress:
        found = correlate(images, samples, progress)
    kit.problem_list(found.problems, "Left out")
    with controls:
        st.space("stretch")
        results.table_downloads("correlations", found.table(), found.numbers())
    results.verdict(found.verdict())
    table, plot = st.columns([3, 2], gap="large")
    with table:
        results.table(found.table())
        st.caption(EXPLANATION)
        kit.page_link("compare", "Less correlation need not fit better. Measure that in Compare →")
    with plot:
        results.figure(total_correlations(found), "Lower is better", "correlations")
