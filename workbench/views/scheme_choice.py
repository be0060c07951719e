"""The first choice in a project: a built-in scheme, or one's own."""

import numpy as np
import streamlit as st

from shapewright.db.project import Project
from shapewright.engine.fitting.starter import adapt_starter
from shapewright.engine.records import Image, Scheme
from shapewright.engine.schemes import BUILT_IN_SCHEMES
from shapewright.workbench.figures.overlays import diagram
from shapewright.workbench.tasks.scheme import start_over
from shapewright.workbench.views import kit

_LEAF = np.array([[0, 5], [3, 2.6], [8, 2], [14, 5], [8, 8], [3, 7.4], [6, 5]])
_LEAF_SCHEME = Scheme.numbered(7, ((0, 1, 2, 3, 4, 5, 0), (0, 6, 3)))


def choose_scheme(project: Project, *, own: bool = True) -> None:
    columns = iter(st.columns(len(BUILT_IN_SCHEMES) + own, border=True))
    if own:
        with next(columns):
            about = "For wings, shells, bones or anything else. Click the points on a photo."
            _card("Your own points", about, diagram(_LEAF, _LEAF_SCHEME))
            if st.button("Click a new scheme", type="primary", width="stretch"):
                kit.go_to("annotate", tool="add")
    for scheme, column in zip(BUILT_IN_SCHEMES, columns, strict=True):
        with column:
            about = f"For faces: {scheme.n_points} points, suggested from the very first photo on."
            _card(scheme.name, about, _face_picture(scheme))
            if st.button(f"Use {scheme.name}", width="stretch"):
                start_over(project, scheme)
                kit.go_to("annotate")
    st.caption("Landmarks that you import on the Data page bring their own scheme.")


def _card(title: str, about: str, picture: Image) -> None:
    st.image(picture, width="stretch")
    st.markdown(f"**{title}**  \n{about}")


@st.cache_data(show_spinner=False)
def _face_picture(scheme: Scheme) -> Image:
    return diagram(adapt_starter([], scheme).shape_model.mean, scheme)
