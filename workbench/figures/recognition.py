"""Plots of recognition results, and pictures of eigenfaces."""

from collections.abc import Callable, Mapping, Sequence

import cv2
import numpy as np
import plotly.graph_objects as go

from shapewright.engine.color.spaces import to_image
from shapewright.engine.images import encode_image
from shapewright.engine.recognition.classifiers import Tree
from shapewright.engine.recognition.measures import Measures
from shapewright.engine.records import Array
from shapewright.workbench.figures import style
from shapewright.workbench.figures.normalization import cut_out

_DASHES = ("solid", "dot", "dash", "dashdot", "longdash")
_MOST_RANKS = 20
MOST_PEOPLE = 120
_TREE_LEVELS = 7
_PICTURE_SIDE = 192


def rank_curves(results: Mapping[str, Measures]) -> go.Figure:
    def curve(measures: Measures) -> tuple[Array, Array]:
        shares = measures.rank_curve()[:_MOST_RANKS]
        return np.arange(len(shares)) + 1, 100 * shares

    figure = style.new_figure("Rank", "Photos identified (%)")
    return _curves(figure, results, curve, "%{y:.1f}% within rank %{x}")


def roc_curves(results: Mapping[str, Measures]) -> go.Figure:
    def curve(measures: Measures) -> tuple[Array, Array]:
        return 100 * measures.false_accepts, 100 * measures.true_accepts

    figure = style.new_figure("False claims accepted (%)", "True claims accepted (%)")
    figure.update_xaxes(type="log", dtick=1)
    return _curves(figure, results, curve, "%{y:.1f}% at %{x:.2f}% false")


def _curves(
    figure: go.Figure,
    results: Mapping[str, Measures],
    curve: Callable[[Measures], tuple[Array, Array]],
    hover: str,
) -> go.Figure:
    for index, (name, measures) in enumerate(results.items()):
        x, y = curve(measures)
        line = {"dash": _DASHES[index % len(_DASHES)]}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, name=style.plain(name))
    figure.update_traces(hovertemplate=hover, hoverlabel_namelength=-1, showlegend=True)
    return figure.update_layout(height=300 + 20 * len(results))


def rates_by_person(measures: Measures, people: Sequence[str]) -> go.Figure:
    """The paper's Figure 7."""
    shown = _most_mistaken(measures)
    names = [style.plain(people[person]) for person in shown]
    figure = style.new_figure("Person", "Rate (%)", 380, xaxis_type="category")
    marks = (("True positives", "circle"), ("False positives", "x"))
    for rates, (name, symbol) in zip(measures.rates(), marks, strict=True):
        figure.add_scatter(x=names, y=100 * rates[shown], name=name, marker_symbol=symbol)
    return figure.update_traces(mode="markers", hovertemplate="%{x}: %{y:.1f}%")


def confusion_matrix(measures: Measures, people: Sequence[str]) -> go.Figure:
    shown = _most_mistaken(measures)
    counts = measures.confusion()[shown][:, [*shown, -1]]
    names = np.array([*(style.plain(people[person]) for person in shown), "(no face)"])
    axis = {"type": "category", "categoryarray": names, "showgrid": False}
    figure = style.new_figure("Taken for", "Person", 380)
    figure.update_xaxes(axis, range=[-1, len(names)]).update_yaxes(axis, range=[len(shown), -1])
    own = np.eye(len(shown), len(names)) > 0
    marks = (("Right", own, style.MAIN, "square"), ("Wrong", ~own, style.ALERT, "x"))
    for name, part, color, symbol in marks:
        person, answer = np.nonzero(counts * part)
        photos = counts[person, answer]
        figure.add_scatter(
            x=names[answer],
            y=names[person],
            text=photos,
            mode="markers",
            marker={
                "color": color,
                "symbol": symbol,
                "size": 4 + 5 * photos / photos.max(initial=1),
            },
            name=name,
            showlegend=True,
            hovertemplate="%{y} taken for %{x}: %{text}<extra></extra>",
        )
    return figure


def _most_mistaken(measures: Measures) -> Array:
    """Everyone, or where they are too many to draw, those in the most mistakes."""
    wrong = ~measures.right
    involved = np.r_[measures.truth[wrong], measures.answer[wrong & (measures.answer >= 0)]]
    mistakes = np.bincount(involved, minlength=measures.n_people)
    return np.sort(np.argsort(-mistakes, kind="stable")[:MOST_PEOPLE])


def tree_figure(tree: Tree, people: Sequence[str]) -> go.Figure:
    """Each box holds the photos that reach a node, and splits into the two below it."""
    count = len(tree.children)
    parents, labels, colors = [""] * count, ["All photos"] * count, [style.MAIN] * count
    for node, children in enumerate(tree.children.tolist()):
        if children[0] < 0:
            labels[node] = f"<b>{style.plain(people[tree.person[node]])}</b><br>{labels[node]}"
            colors[node] = style.FIT
            continue
        for child, sign in zip(children, ("≤", "&gt;"), strict=True):
            parents[child] = str(node)
            labels[child] = (
                f"w<sub>{tree.eigenface[node] + 1}</sub> {sign} {tree.threshold[node]:z.1f}"
            )
    boxes = go.Icicle(
        ids=list(map(str, range(count))),
        parents=parents,
        labels=labels,
        values=tree.count,
        branchvalues="total",
        maxdepth=_TREE_LEVELS,
        sort=False,
        tiling={"orientation": "v"},
        marker={"colors": colors},
        leaf={"opacity": 1},
        textposition="middle center",
        hovertemplate="%{label}<br>%{value} photos<extra></extra>",
    )
    return style.new_figure(height=400, margin_t=30).add_trace(boxes)


def face_picture(vector: Array, mask: Array, reach: float) -> bytes:
    """A vector of pixels as a PNG, from black at −`reach` to white at `reach`."""
    gray = np.zeros(mask.shape, np.float32)
    gray[mask] = vector / max(reach, 1e-9)
    size = (_PICTURE_SIDE, _PICTURE_SIDE)
    pixels = to_image(127.5 + 127.5 * cv2.resize(gray, size))
    inside = cv2.resize(mask.astype(np.float32), size) > 0.6
    return encode_image(cut_out(np.dstack([pixels] * 3), inside), ".png")
