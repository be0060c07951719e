"""The Normalize page: one photo's meshes, its three textures, its pose and its 3D head."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from shapewright.db.images import ImageRecord
from shapewright.db.project import Project
from shapewright.engine.images import IMAGE_SUFFIXES, decode_image, encode_image, read_image
from shapewright.engine.recognition.normalization import NORMALIZATIONS
from shapewright.engine.records import Image
from shapewright.engine.shape.warp import WARP_LABELS
from shapewright.workbench.figures import normalization as figures
from shapewright.workbench.figures import style
from shapewright.workbench.tasks import normalization
from shapewright.workbench.tasks.normalization import Landmarked, Normalized, TexturedHead
from shapewright.workbench.views import kit, normalize_wireframe
from shapewright.workbench.views.image_choice import choose_image

_TEXTURE_PIXELS = 190
_ANGLES = {
    "yaw": "Positive turns the nose to the image's right.",
    "pitch": "Positive looks up.",
    "roll": "Positive tilts clockwise.",
}


def show() -> None:
    project = kit.current_project()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kit.heading("Normalize", "Take out pose and shape")
        chooser = st.container(horizontal=True, width="content")
    with chooser:
        menu = st.container(horizontal=True, width="content")
        with st.popover("New photo", icon=":material/upload:"):
            file = st.file_uploader("A photo to normalize", type=list(IMAGE_SUFFIXES))
            st.caption("It is not added to the project.")
        with st.popover("Settings", icon=":material/tune:"):
            warp = st.radio("2D warp", list(WARP_LABELS), format_func=WARP_LABELS.__getitem__)
            even = st.toggle("Normalize the lighting", help="To mean 0 and variance 1.")
    with menu:
        record = None if file else choose_image(project)
    if file is None and record is None:
        kit.empty_state("Add photos to the project, or upload one with New photo.", "data")
        return
    with kit.messages(), st.spinner("Normalizing"):
        if file is not None:
            image = decode_image(file.getvalue(), file.name)
        elif record is not None:
            image = read_image(record.path)
        photo = _choose_object(project, image, record, menu)
        result = normalization.normalize(photo, warp, normalization.rig_of(project, photo.scheme))
        _meshes(photo, result)
        _textures(result, even)
    normalize_wireframe.show(project)


def _choose_object(
    project: Project,
    image: Image,
    record: ImageRecord | None,
    menu: DeltaGenerator,
) -> Landmarked:
    found = normalization.landmarks_of(project, image, record)
    if len(found) == 1:
        return found[0]
    kind = "Face" if found[0].scheme.is_face else "Object"
    names = [f"{kind} {number + 1}" for number in range(len(found))]
    return found[names.index(menu.selectbox(kind, names, label_visibility="collapsed", width=120))]


def _meshes(photo: Landmarked, result: Normalized) -> None:
    flat, wireframe, solid = st.columns(3)
    with flat:
        st.caption(f"**2D:** a Delaunay mesh, on landmarks from {kit.text(photo.origin)}")
        points = result.warping.shape_model.complete(result.face.points)
        color = style.LABEL if photo.origin == "labels" else style.FIT
        kit.chart(figures.mesh_on_face(result.face, points, result.warping.warp.triangles, color))
    if result.head is None:
        wireframe.caption("The 3D normalization is for faces, and these objects are not.")
        return
    with wireframe:
        name, misfit = result.head.frontalizing.rig.wireframe.name, result.head.fit.misfit
        st.caption(
            f"**3D:** {kit.text(name)}, fitted {misfit:.1f} mm from the landmarks on average"
        )
        kit.chart(figures.wireframe_on_face(result.face, result.head))
    with solid:
        st.caption("**The textured head.** Drag to turn it.")
        kit.chart(figures.textured_head(result.head))


def _textures(result: Normalized, even: bool) -> None:
    shape, *columns, last = st.columns(5)
    with shape:
        st.caption("**Mean shape**")
        kit.chart(figures.mean_shape(result.warping.warp, _TEXTURE_PIXELS))
    for column, (name, texture) in zip(columns, result.textures.items(), strict=False):
        pixels = texture.evenly_lit() if even else texture.pixels
        column.caption(f"**{NORMALIZATIONS[name]}** keeps {texture.kept:.1%} of the pixels")
        picture = encode_image(figures.cut_out(pixels, texture.mask), ".png")
        column.image(picture, width=_TEXTURE_PIXELS, alt=f"{NORMALIZATIONS[name]} texture")
    if result.head is not None:
        with last:
            _pose(result.head)


def _pose(head: TexturedHead) -> None:
    with st.container(horizontal=True, wrap=False):
        for angle, meaning in _ANGLES.items():
            degrees = round(getattr(head.fit.camera.pose, angle))
            st.metric(angle.capitalize(), f"{degrees}°", help=meaning, width="content")
    st.caption(f"{head.mirrored:.0%} of the 3D texture is filled in from the mirrored side.")
    st.download_button(
        "Download the head as OBJ",
        head.to_obj,
        "head.zip",
        on_click="ignore",
        icon=":material/download:",
    )
