"""A fit as a segmentation: its mask and its cut-outs, to look at and to download."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import streamlit as st

from shapewright.engine.records import Fit, Image, Scheme
from shapewright.workbench.tasks.masks import mask_files

_PICTURE_WIDTH = 200


def show(image: Image, fits: Sequence[Fit], scheme: Scheme, name: str) -> None:
    files = mask_files(image, [fit.points for fit in fits], scheme, PurePosixPath(name).stem)
    if len(files) == 1:
        st.info("The fitted points enclose no part of the image, so there is nothing to cut out.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        for index, (file, data) in enumerate(files.items()):
            what = "mask" if index == 0 else "cut-out" if len(files) == 2 else f"cut-out {index}"
            with st.container(width=_PICTURE_WIDTH):
                st.image(data, width=_PICTURE_WIDTH, output_format="PNG", alt=f"The {what}")
                st.download_button(
                    f"Download {what}",
                    data,
                    file,
                    "image/png",
                    key=f"download {file}",
                    on_click="ignore",
                    icon=":material/download:",
                    width="stretch",
                )
