"""The editor's features, checked against what the store holds afterwards."""

import numpy as np
import PIL.ExifTags
import PIL.Image
import PIL.ImageDraw
import pytest
from playwright.sync_api import expect

from shapewright.db.images import ImageFilter, get_image
from shapewright.db.labels import accepted_labels
from shapewright.db.landmarks import Origin
from shapewright.db.models import current_model
from shapewright.db.objects import image_history
from shapewright.db.project import open_project
from shapewright.db.schemes import current_scheme
from shapewright.engine.images import read_image
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.scheme import change_points
from tests.browser.editor_driver import EditorPage
from tests.browser.editor_projects import FIRST_UNLABELLED, NO_FACE, TWO_FACES, copy_of

pytestmark = pytest.mark.browser
CHIN, NOSE = 8, 30


@pytest.fixture
def opened(serve, page, tmp_path, tmp_path_factory):
    faults = []
    page.on("pageerror", lambda error: faults.append(error.stack))
    project = copy_of(tmp_path_factory, tmp_path / "project")
    server = serve(project.folder)
    yield project, server, EditorPage(page).open(server)
    project.close()
    assert not faults


def labels_of(project, image_id):
    return [label.sample for label in accepted_labels(project, ImageFilter(ids=[image_id]))]


def close(actual, expected, pixels=0.01):
    np.testing.assert_allclose(actual, expected, atol=pixels)


def test_dragging_refitting_undoing_and_accepting(opened):
    project, _, editor = opened
    assert editor.image_id == FIRST_UNLABELLED
    suggested = editor.points
    assert np.isfinite(suggested).all() and not image_history(project, FIRST_UNLABELLED)

    chin = editor.drag_point(CHIN, (0, 9))
    refitted = editor.ready().points
    assert np.any(refitted != suggested, axis=1).sum() > 30
    nose = editor.drag_point(NOSE, (5, 0))
    close(editor.ready().points[[CHIN, NOSE]], [chin, nose])

    before = editor.points
    editor.press("r", "ArrowRight", "ArrowRight", "Alt+ArrowUp")
    close(editor.points - before, np.outer(np.arange(68) == NOSE, (1, -0.1)))
    editor.press("u")
    assert editor.read(
        "editor.shape.radii[editor.active] === Math.max(...Object.entries(editor.shape.radii)"
        ".filter(([id]) => editor.shape.points[id].origin === 1).map(([, radius]) => radius))"
    )
    editor.press("Control+z")
    editor.saved()
    assert labels_of(project, FIRST_UNLABELLED) == []

    editor.page.reload()
    editor.ready().press("Control+z")
    close(editor.points, refitted)
    editor.press("Control+Shift+z", "Control+Shift+z")
    close(editor.points[NOSE], nose + np.array([1, -0.1]))

    editor.press("e", "h", "e", "x")
    final = editor.points
    editor.press("Enter", "s")
    assert editor.image_id == FIRST_UNLABELLED + 2
    editor.press("a", "a")
    editor.saved()
    (label,) = labels_of(project, FIRST_UNLABELLED)
    close(label.points, final)
    close(editor.points, final)
    assert label.hidden == (0,) and np.isnan(label.points[1]).all()
    assert get_image(project, FIRST_UNLABELLED + 1).skipped

    # A correction counts at once, and moves nothing else even with refitting on.
    editor.press("r")
    final[CHIN] = editor.drag_point(CHIN, (3, 3))
    editor.saved()
    close(labels_of(project, FIRST_UNLABELLED)[0].points, final)
    editor.root.get_by_role("tab", name="Session").click()
    expect(editor.root.locator(".figures strong").first).to_have_text("1")
    expect(editor.root.locator(".figures strong").nth(1)).to_have_text("4.0")


def test_the_view_groups_the_pen_and_copying(opened):
    _, _, editor = opened
    page, start = editor.page, editor.points
    editor.press("r")
    (spot,) = np.round(editor.on_screen(start[NOSE]))
    scale = editor.read("editor.view.scale")
    page.mouse.move(*spot)
    page.mouse.wheel(0, -200)
    page.wait_for_timeout(100)
    assert editor.read("editor.view.scale") > 1.3 * scale
    close(editor.on_screen(start[NOSE])[0], spot, pixels=1)

    editor.press("f")
    page.mouse.dblclick(*editor.on_screen(start[36])[0])
    editor.drag(start[36], start[36] + (0, -6))
    close(editor.points - start, np.outer(np.isin(np.arange(68), range(36, 42)), (0, -6)))
    editor.press("Control+z", "Escape")
    page.keyboard.down("Shift")
    editor.drag(start.min(0) - 9, start.max(0) + 9)
    page.keyboard.up("Shift")
    box = editor.read("editor.groupBox")
    corner = np.array([box["left"], box["top"]])
    center = corner + np.array([box["width"], box["height"]]) / 2
    editor.drag(corner, (corner + center) / 2)
    close(editor.points, (start + center) / 2)
    editor.press("Control+z")
    handle = np.array([center[0], corner[1] - 24 / editor.read("editor.view.scale")])
    editor.drag(handle, center + np.array([40, 0]))
    close(editor.points - center, (start - center) @ [[0, 1], [-1, 0]])
    editor.press("Control+z", "Escape")

    browser = page.context.new_cdp_session(page)
    spots = editor.on_screen([start[CHIN], start[CHIN] + 8, start[CHIN] + 8])
    for kind, (x, y) in zip(("mousePressed", "mouseMoved", "mouseReleased"), spots, strict=True):
        if kind == "mouseReleased":
            expect(editor.root.locator(".loupe")).to_be_visible()
        stroke = {"type": kind, "x": x, "y": y, "button": "left", "pointerType": "pen"}
        browser.send("Input.dispatchMouseEvent", stroke)
    close(editor.points[CHIN], start[CHIN] + 8)

    previous = editor.points
    editor.press("d", "c")
    close(editor.points, previous)
    editor.press("?")
    expect(editor.root.get_by_text("Go to the least certain point")).to_be_visible()


def test_touches_and_whole_shapes_never_pass_for_a_persons_points(opened):
    project, _, editor = opened
    browser, start = editor.page.context.new_cdp_session(editor.page), editor.points
    ((x, y),) = editor.on_screen(start[CHIN])

    def touch(kind, *spots):
        fingers = [{"x": x + dx, "y": y + dy, "id": n} for n, (dx, dy) in enumerate(spots)]
        browser.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})

    def pen(kind, dx):
        stroke = {"x": x + dx, "y": y, "button": "left", "pointerType": "pen"}
        browser.send("Input.dispatchMouseEvent", {"type": f"mouse{kind}", **stroke})

    touch("Start", (0, 0))
    touch("Move", (40, 0))
    touch("Cancel")
    close(editor.ready().points, start)
    scale = editor.read("editor.view.scale")
    pen("Pressed", 0)
    pen("Moved", 10)
    touch("Start", (150, -40))
    pen("Moved", 20)
    pen("Released", 20)
    touch("End")
    close(editor.ready().points[CHIN], start[CHIN] + (20 / scale, 0))

    editor.press("Control+z", "r", "f", "w")
    editor.drag(start[NOSE], (318, start[NOSE, 1]))
    editor.press("Enter")
    expect(editor.notice).to_contain_text("outside the photo")
    assert not labels_of(project, FIRST_UNLABELLED)


def test_a_drawn_outline_is_pinned_and_outlasts_a_quick_enter(opened):
    project, server, editor = opened
    change_points(project, remove=current_scheme(project).point_ids[17:])
    editor.open(server, f"image={FIRST_UNLABELLED}").press("f", "e", "k")
    held = []
    editor.page.route("**/curve", lambda route: held.append(route))
    editor.drag((80, 200), (100, 200), (240, 200))
    for _ in range(2):
        editor.page.keyboard.press("Enter")
    expect(editor.root).to_have_attribute("aria-busy", "true")
    held[0].continue_()
    expect(editor.root.locator(".position")).not_to_have_value(str(FIRST_UNLABELLED))
    editor.saved()
    (label,) = labels_of(project, FIRST_UNLABELLED)
    close(label.points, np.linspace((80, 200), (240, 200), 17), pixels=0.5)
    assert (image_history(project, FIRST_UNLABELLED)[0].landmarks.origins == Origin.PERSON).all()


def test_a_failed_fit_a_box_and_several_objects(opened):
    project, server, editor = opened
    editor.open(server, f"image={NO_FACE}")
    expect(editor.notice).to_contain_text("no good fit")
    editor.press("Enter")
    assert np.isnan(editor.points).all() and editor.image_id == NO_FACE

    editor.press("d")
    assert editor.read("editor.sheet.shapes.length") == 2
    expect(editor.button("Accept all 2")).to_be_visible()
    removed = editor.points
    assert removed[NOSE, 0] < 320
    editor.press("Shift+Delete", "n", "b")
    canvas = editor.page.get_by_role("dialog").locator("canvas.upper-canvas")
    canvas.hover()
    area = canvas.bounding_box()
    corners = np.array([removed.min(0), removed.max(0)]) * area["width"] / 640
    for corner, act in zip(corners, (editor.page.mouse.down, editor.page.mouse.up), strict=True):
        editor.page.mouse.move(area["x"] + corner[0], area["y"] + corner[1], steps=3)
        act()
    expect(editor.root.locator("[data-state=suggested]")).to_have_count(68)
    expect(editor.page.get_by_role("dialog")).to_have_count(0)
    assert np.linalg.norm(editor.points - removed, axis=1).mean() < 4
    editor.press("Enter")
    editor.saved()
    assert sorted(s.points[NOSE, 0] // 320 for s in labels_of(project, TWO_FACES)) == [0, 1]


def test_a_slip_is_reviewed_and_a_point_renamed(opened):
    project, _, editor = opened
    page = editor.page
    editor.press("a")
    slipped, right = editor.image_id, editor.points[NOSE]
    editor.drag_point(NOSE, (30, 0))
    editor.saved()
    (label,) = accepted_labels(project, ImageFilter(ids=[slipped]))
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_text("Stray point").first).to_be_visible()
    first_card = page.locator("[class*=st-key-open-]").first
    expect(first_card).to_contain_class(f"st-key-open-{label.object_id}")
    first_card.get_by_role("button", name="Open").first.click()
    expect(editor.root.get_by_role("option", selected=True)).to_have_count(1)
    assert (editor.image_id, editor.read("editor.active")) == (slipped, NOSE + 1)
    editor.press("y")
    editor.button("Restore").click()
    editor.saved()
    close(labels_of(project, slipped)[0].points[NOSE], right)

    page.get_by_role("link", name="Scheme").click()
    table = page.get_by_test_id("stDataFrame").locator(".dvn-scroller")
    cell = page.locator(".gdg-input")
    for _ in range(20):  # The table is a canvas, and takes clicks only once it has drawn itself.
        table.dblclick(position={"x": 90, "y": 50}, delay=100)
        page.wait_for_timeout(300)
        if cell.count():
            break
    cell.fill("=ear *lobe*")
    cell.press("Enter")
    expect(page.get_by_test_id("glide-cell-1-0")).to_have_text("=ear *lobe*")
    page.wait_for_timeout(500)  # The table hands its edits to the form after a pause.
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("The scheme is saved.")).to_be_visible()
    assert current_scheme(project).scheme.point_names[0] == "=ear *lobe*"


def kite(number):
    """A bright quadrilateral, stored on its side with an EXIF turn, and its upright corners."""
    corners = np.array([[60, 90], [150, 40], [260, 110], [140, 190]])
    corners += np.random.default_rng(number).integers(-10, 10, (4, 2))
    picture = PIL.Image.new("RGB", (320, 240), (30, 60, 30))
    PIL.ImageDraw.Draw(picture).polygon(corners.ravel().tolist(), (220, 200, 120))
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = 6
    return picture.rotate(90, expand=True), exif, corners


def test_from_bare_photos_to_a_model_that_trained_by_itself(serve, page, tmp_path):
    (tmp_path / "kites").mkdir()
    for number in range(1, 6):
        picture, exif, _ = kite(number)
        picture.save(tmp_path / "kites" / f"{number}.webp", exif=exif, lossless=True)
    project = open_project(tmp_path / "project")
    import_source(project, tmp_path / "kites")
    page.goto(f"{serve(project.folder).url}/annotate")
    page.get_by_role("button", name="Click a new scheme").click()
    editor = EditorPage(page).ready()
    corners = {number: kite(number)[2] for number in range(1, 6)}

    editor.click(*corners[1])
    expect(editor.root.locator("[data-state=placed]")).to_have_count(4)
    editor.root.get_by_label("Name", exact=True).first.fill("<b>tail</b>")
    editor.button("Join into contours").click()
    editor.click(*corners[1][[0, 1, 2, 3, 0]])
    editor.press("k")
    editor.root.get_by_label("Points to space").select_option("New points")
    editor.root.get_by_label("How many").fill("3")
    editor.drag((100, 100), (120, 100), (200, 100))
    expect(editor.root.locator("[data-state=placed]")).to_have_count(7)
    close(editor.points, [*corners[1], (100, 100), (150, 100), (200, 100)], pixels=0.5)
    editor.press("m")
    editor.drag((20, 220), (120, 220))
    editor.root.get_by_label("Length").fill("5")
    editor.root.get_by_label("also in images with no scale").check()
    editor.button("Set scale").click()
    editor.saved()
    scheme = current_scheme(project).scheme
    assert scheme.point_names[:2] == ("<b>tail</b>", "2")
    assert scheme.contours == ((0, 1, 2, 3, 0), (4, 5, 6))
    assert get_image(project, 5).scale == pytest.approx(0.05)

    # The pixels on screen are the engine's, upright and in their exact place.
    upright = read_image(get_image(project, 1).path)
    edge = int(np.flatnonzero(np.diff(upright[120, :, 0].astype(int)))[0])
    editor.read("(editor.view.show(argument), editor.tell())", around(edge, 120))
    page.wait_for_function(SHOWS, arg=[editor.root.element_handle(), edge, upright[120].tolist()])

    first = editor.points
    for number in (2, 3):
        editor.press("Enter")
        assert editor.image_id == number and current_model(project) is None
        if number == 2:
            close(editor.points, first)
        for index, corner in enumerate(corners[number]):
            editor.drag(editor.ready().points[index], corner)
    editor.ready().press("Enter")
    expect(editor.root.locator(".model")).to_contain_text("trained on 3 labels")
    editor.press("g")
    expect(editor.root.locator(".points small").first).to_contain_text("±")
    close(editor.points[:4], corners[editor.image_id], pixels=6)
    project.close()


def around(x, y):
    return {"left": x - 8, "top": y - 8, "width": 16, "height": 16}


SHOWS = """([root, edge, row]) => [edge, edge + 1].every((column) => {
  const { x, y } = root.parts.editor.view.toScreen({ x: column, y: 120 });
  const context = root.querySelector("canvas").getContext("2d");
  return [-0.4, 0.4].every((offset) => {
    const at = x + offset * root.parts.editor.view.scale;
    return context.getImageData(at, y, 1, 1).data.slice(0, 3).join() === row[column].join();
  });
})"""
