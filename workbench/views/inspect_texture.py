"""Inside a `template` or `aam` model: a fit iteration by iteration, and the texture's modes."""

import numpy as np
import streamlit as st

from shapewright.engine.fitting.appearance.fitter import TextureFitter
from shapewright.engine.records import Image, Points, Scheme
from shapewright.engine.shape.procrustes import to_points
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer, around, tile
from shapewright.workbench.figures.texture import PICTURE_SIZE, error_curve, reading_pictures
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit

_MODES_SHOWN = 6
_SLIDERS_ACROSS = 3
_DEVIATIONS_SHOWN = 2


def iterations(fitter: TextureFitter, image: Image, start: Points, scheme: Scheme) -> None:
    descents = fitter.descend(image, start)
    steps = [(0, 0)] + [
        (level, step) for level, each in enumerate(descents) for step in range(1, len(each.shapes))
    ]
    left, right = st.columns([3, 2], gap="large")
    pictures, last = left.container(), len(steps) - 1
    chosen = left.slider("Iteration", 0, last, last) if last else 0
    level, step = steps[chosen]
    descent = descents[level]
    shape, reading = to_points(descent.shapes[step]), descent.readings[step]
    region = around(start, to_points(descents[-1].shapes[-1]))
    layers = [Layer(shape, scheme, style.FIT)]
    shown = {
        f"Level {level + 1} of {len(descents)}": tile(
            image, layers, region=region, size=PICTURE_SIZE
        ),
        **reading_pictures(descent.texture.warp, reading),
    }
    for column, (title, picture) in zip(pictures.columns(len(shown)), shown.items(), strict=True):
        column.image(picture, title, width="stretch", output_format="PNG", alt=title)
    with right:
        kit.chart(error_curve(descents, chosen, reading.error), "texture error")
        st.caption(
            f"The fit stopped after {counted(last, 'iteration')}, because "
            f"{descents[-1].stop.value}. Each level measures the error at its own resolution."
        )


@st.fragment
def modes(fitter: TextureFitter) -> None:
    portrait, coloring = fitter.portrait, fitter.coloring
    count = min(len(portrait.modes), _MODES_SHOWN)
    picture, gallery = st.columns([1, 3], gap="large")
    with gallery:
        examples, sliders = st.container(), st.grid(_SLIDERS_ACROSS, min_column_width=160)
    deviations = [
        sliders.slider(f"Texture mode {number}", -3.0, 3.0, 0.0, 0.25)
        for number in range(1, count + 1)
    ]
    instance = portrait.instance(coloring, np.array(deviations))
    picture.image(instance, width="stretch", output_format="PNG", alt="The template")
    if not count:
        examples.markdown(
            "This model matches one fixed template, shown here before its colors are adapted. "
            "The method **aam** also learns how the texture varies."
        )
        return
    examples.caption(
        f"The first {count} of {counted(len(portrait.modes), 'mode')} of the texture, "
        f"{_DEVIATIONS_SHOWN} standard deviations either way"
    )
    for weight in (-_DEVIATIONS_SHOWN, _DEVIATIONS_SHOWN):
        row = examples.columns(_MODES_SHOWN)
        for number, along in enumerate(np.eye(count), 1):
            title = f"Mode {number}, {weight:+}σ".replace("-", "−")
            instance = portrait.instance(coloring, weight * along)
            row[number - 1].image(instance, title, width="stretch", output_format="PNG", alt=title)
