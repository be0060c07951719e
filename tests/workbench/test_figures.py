import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from shapewright.engine.records import Scheme
from shapewright.workbench.figures.curves import cumulative_error
from shapewright.workbench.figures.overlays import Layer, tile
from shapewright.workbench.tasks.thumbnails import shrink
from shapewright.workbench.views import kit


def center_of(picture):
    weights = picture[..., 1] * (picture[..., 0] == 0)
    return (np.indices(weights.shape) * weights).sum((1, 2)) / weights.sum()


@given(st.integers(200, 400), st.integers(150, 250), st.sampled_from([160, 600]), st.booleans())
def test_a_point_is_drawn_on_its_pixel(x, y, longest_side, zoom):
    blank = np.zeros((400, 600, 3), np.uint8)
    marked = blank.copy()
    marked[y - 8 : y + 9, x - 8 : x + 9, 1] = 255
    view = {"full_size": (600, 400), "region": (170, 120, 260, 160) if zoom else None}
    layer = Layer(np.array([[x, y]], float), Scheme.numbered(1), "#00FF00")
    in_photo = center_of(tile(shrink(marked, longest_side), **view))
    np.testing.assert_allclose(center_of(tile(blank, [layer], **view)), in_photo, atol=0.4)


def test_the_error_curve_counts_the_objects_within_each_error():
    errors = np.array([1.0, 2.0, 2.0, 4.0])
    curve = cumulative_error({"held out": errors}).data[0]
    np.testing.assert_allclose(curve.y, [100 * (errors <= x).mean() for x in curve.x])


@given(st.text("ab *_`[]()<>!#&;:\\|~$-", min_size=1).map(str.strip).filter(bool))
def test_users_text_stays_text_in_markdown(words):
    tokens = MarkdownIt("commonmark").parse(kit.text(words))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(t.type, t.content.replace("\u2060", "")) for t in tokens[1].children] == [
        ("text", words)
    ]
