"""Meshes on photos, textures, and the textured head."""

import numpy as np
import plotly.graph_objects as go

from shapewright.engine.recognition.normalization import Face, canvas_of
from shapewright.engine.records import Array, Image, Points, Scheme
from shapewright.engine.shape.warp import Warp
from shapewright.engine.shape.wireframe import frontal_areas
from shapewright.engine.shape.wireframe_fit import Rig
from shapewright.workbench.figures import style
from shapewright.workbench.figures.photos import add_lines, photo_figure
from shapewright.workbench.tasks.normalization import TexturedHead

_HEIGHT = 290
_HEAD_DETAIL = 128
_DENSE_MESH = 500
_AS_PHOTOGRAPHED = {"ambient": 1, "diffuse": 0, "specular": 0, "fresnel": 0}


def cut_out(pixels: Image, mask: Array) -> Array:
    """RGBA, so that the page's background shows around the texture."""
    return np.dstack([pixels, mask.astype(np.uint8) * 255])


def mesh_on_face(face: Face, vertices: Points, triangles: Array, color: str) -> go.Figure:
    figure = photo_figure(face.pixels, [], vertices[np.unique(triangles)])
    _add_mesh(figure, vertices, triangles, color, 0.8 if len(triangles) < _DENSE_MESH else 0.4)
    return figure.update_layout(height=_HEIGHT)


def wireframe_on_face(face: Face, head: TexturedHead) -> go.Figure:
    triangles = head.frontalizing.rig.wireframe.triangles[head.textured]
    seen = triangles[frontal_areas(head.fit.pixels, triangles) < 0]
    return mesh_on_face(face, head.fit.pixels, seen if len(seen) else triangles, style.FIT)


def mean_shape(warp: Warp, height: int) -> go.Figure:
    figure = style.new_canvas(height)
    _add_mesh(figure, warp.reference, warp.triangles, style.MAIN, 1)
    return figure


def textured_head(head: TexturedHead) -> go.Figure:
    """Plotly has no texture maps, so the face is a fine grid of colored vertices."""
    wireframe = head.frontalizing.rig.wireframe
    canvas, step = canvas_of(wireframe, _HEAD_DETAIL), len(head.texture) // _HEAD_DETAIL
    index = np.cumsum(canvas.mask).reshape(canvas.mask.shape) * canvas.mask - 1
    quads = np.dstack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]])
    grid = quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    face = _solid(
        canvas.spread(head.fit.vertices)[canvas.mask] - (0, 0, 1),
        grid[(grid >= 0).all(axis=1)],
        vertexcolor=head.texture[::step, ::step][canvas.mask],
        lighting=_AS_PHOTOGRAPHED,
    )
    # The bare head reaches a triangle under the face, so that no gap shows between them.
    under = np.isin(wireframe.triangles, wireframe.triangles[~head.textured]).any(axis=1)
    skin = "rgb({:.0f},{:.0f},{:.0f})".format(*head.skin)
    matte = {"ambient": 0.65, "diffuse": 0.4, "specular": 0, "fresnel": 0}
    bare = _solid(head.fit.vertices, wireframe.triangles[under], color=skin, lighting=matte)
    scene = {f"{axis}axis": {"visible": False} for axis in "xyz"}
    camera = {"eye": {"x": 0.65, "y": -1.85, "z": 0.0}}
    figure = style.new_figure(height=_HEIGHT, scene=scene, scene_camera=camera)
    return figure.update_layout(scene_aspectmode="data").add_traces([face, bare])


def correspondence(rig: Rig, scheme: Scheme, height: int) -> go.Figure:
    """The wireframe from the front, with the landmarks' places and every vertex's coordinates."""
    mean, triangles = rig.wireframe.mean, rig.wireframe.triangles
    front = triangles[frontal_areas(mean, triangles) < 0]
    figure = style.new_canvas(height)
    _add_mesh(figure, mean[:, :2], front, style.MUTED, 0.5)
    corners = np.unique(front)
    figure.add_scatter(
        x=mean[corners, 0],
        y=mean[corners, 1],
        mode="markers",
        marker={"size": 2, "color": style.MUTED},
        text=corners,
        hovertemplate="vertex %{text}: %{x:.1f}, %{y:.1f}<extra></extra>",
        showlegend=False,
    )
    names, slides = np.array(scheme.point_names), rig.correspondence.slides
    kinds = (("Fixed", ~slides, style.MAIN, "circle"), ("Sliding", slides, style.FIT, "diamond"))
    for name, chosen, color, symbol in kinds:
        x, y = rig.correspondence.places[chosen].T
        figure.add_scatter(
            x=x,
            y=y,
            mode="markers",
            marker={"size": 7, "color": color, "symbol": symbol},
            name=name,
            text=[style.plain(point) for point in names[chosen]],
            hovertemplate="%{text}: %{x:.1f}, %{y:.1f}<extra></extra>",
        )
    return figure


def _add_mesh(
    figure: go.Figure, vertices: Points, triangles: Array, color: str, width: float
) -> None:
    edges = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    add_lines(figure, vertices[edges], color)
    figure.data[-1].line.width = width


def _solid(vertices: Array, triangles: Array, **look: object) -> go.Mesh3d:
    (x, down, away), (i, j, k) = vertices.astype(np.float32).T, triangles.T
    return go.Mesh3d(x=x, y=away, z=-down, i=i, j=j, k=k, hoverinfo="skip", **look)
