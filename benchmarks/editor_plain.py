"""The page to beat: the same refit and the same suggestions in plain streamlit-drawable-canvas.

`benchmarks.editor` serves it with Streamlit's default settings. It stores nothing.
"""

import sys
from pathlib import Path

import numpy as np
import streamlit as st
from streamlit_drawable_canvas import st_canvas

from shapewright.engine.images import read_image
from shapewright.engine.training import load_model
from shapewright.workbench.tasks.suggestions import refit

DOT = {"type": "Circle", "originX": "center", "originY": "center", "radius": 4, "fill": "orange"}

model = st.cache_resource(load_model)(sys.argv[1])
photos = sorted(Path(sys.argv[2]).glob("*.jpg"))
state = st.session_state


def open_photo(number):
    state.number, state.pins = number, {}
    state.image = read_image(photos[number % len(photos)])
    state.points = model.fit(state.image).points.round(1)
    state.steps = state.get("steps", 0) + 1


def follow_drag():
    dots = state.canvas["drawing"]["raw"]["objects"]
    drawn = np.array([(dot["left"], dot["top"]) for dot in dots])
    moved = np.flatnonzero(np.abs(drawn - state.points).max(1) > 0.5)
    if len(moved):
        state.pins |= {int(index): drawn[index] for index in moved}
        state.points = refit(model, state.image, state.points, state.pins).points.round(1)
        state.steps += 1


if "number" not in state:
    open_photo(0)
st.button("Next", shortcut="D", on_click=open_photo, args=(state.number + 1,))
st_canvas(
    background_image=photos[state.number % len(photos)],
    width=state.image.shape[1],
    height=state.image.shape[0],
    drawing_mode="point",
    initial_drawing={"objects": [DOT | {"left": x, "top": y} for x, y in state.points.tolist()]},
    key="canvas",
    on_change=follow_drag,
)
st.text(f"{state.steps} {state.points.tolist()}")
