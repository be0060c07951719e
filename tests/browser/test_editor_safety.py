"""No edit is lost, whatever happens to the page, the server or the other tab."""

import time

import numpy as np
import pytest
from playwright.sync_api import expect

from shapewright.db.jobs import get_job
from shapewright.db.objects import image_history, objects_in
from shapewright.workbench.tasks.jobs import cancel_job
from shapewright.workbench.tasks.training import start_training
from tests.browser.editor_driver import EditorPage
from tests.browser.editor_projects import FIRST_UNLABELLED, copy_of

pytestmark = pytest.mark.browser
CHIN, NOSE = 8, 30
# The page keeps the pace itself, since a driver's round trips could not on a busy machine. Each
# drag is dispatched on the stage, and refits arrive between them.
BURST = """async (root) => {
  const { editor } = root.parts;
  const stage = root.querySelector(".stage");
  const { left, top } = stage.getBoundingClientRect();
  const send = (type, position) => {
    const { x, y } = editor.view.toScreen(position);
    const event = { clientX: left + x, clientY: top + y, pointerId: 1, pointerType: "mouse" };
    stage.dispatchEvent(new PointerEvent(type, event));
  };
  const [began, targets] = [performance.now(), []];
  for (const [index, id] of editor.scheme.ids.slice(0, 30).entries()) {
    await new Promise((go) => setTimeout(go, began + (index * 2000) / 30 - performance.now()));
    const from = editor.shape.points[id];
    const to = { x: from.x + 2, y: from.y - 1 };
    send("pointerdown", from);
    send("pointermove", to);
    send("pointerup", to);
    targets.push([to.x, to.y]);
  }
  return targets;
}"""


@pytest.fixture
def opened(serve, page, tmp_path, tmp_path_factory):
    project = copy_of(tmp_path_factory, tmp_path / "project")
    server = serve(project.folder)
    yield project, server, EditorPage(page).open(server, f"image={FIRST_UNLABELLED}")
    project.close()


def stored_points(project):
    (record,) = objects_in(project, [FIRST_UNLABELLED])[FIRST_UNLABELLED]
    return record.head.landmarks.labels


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_thirty_drags_in_two_seconds_while_a_model_trains(opened):
    project, _, editor = opened
    job = start_training(project, preset="accurate")  # the default would be done too soon
    wait_until(lambda: get_job(project, job.id).state == "running")
    targets = editor.root.evaluate(BURST)
    assert get_job(project, job.id).state == "running"
    editor.saved()
    cancel_job(project, job.id)
    np.testing.assert_allclose(stored_points(project)[:30], targets, atol=0.01)
    moves = [r for r in image_history(project, FIRST_UNLABELLED) if r.action.startswith("Moved")]
    assert len(moves) == 30


def test_leaving_straight_after_a_drag(opened):
    project, server, editor = opened
    chin = editor.drag_point(CHIN, (5, 6))
    editor.page.get_by_role("link", name="Export").click()
    expect(editor.root).to_have_count(0)
    editor.open(server, f"image={FIRST_UNLABELLED}")
    nose = editor.drag_point(NOSE, (-4, 3))
    editor.page.close()
    wait_until(lambda: np.isfinite(stored_points(project)[NOSE]).all())
    np.testing.assert_allclose(stored_points(project)[[CHIN, NOSE]], [chin, nose], atol=0.01)


def test_the_server_is_killed_and_restarted_mid_edit(opened, context):
    project, server, editor = opened
    expected = [editor.drag_point(0, (4, 4))]
    server.kill()
    expected.append(editor.ready().drag_point(1, (4, 4)))
    expect(editor.root.locator(".saved")).to_contain_text("Kept in this browser")
    server.start()
    editor.saved()
    np.testing.assert_allclose(stored_points(project)[:2], expected, atol=0.01)

    # Now the tab is closed too, and the person comes back to another page.
    server.kill()
    expected.append(editor.drag_point(2, (4, 4)))
    editor.page.close()
    server.start()
    context.new_page().goto(f"{server.url}/export")
    wait_until(lambda: np.isfinite(stored_points(project)[2]).all())
    np.testing.assert_allclose(stored_points(project)[:3], expected, atol=0.01)
    assert not any(revision.rival_id for revision in image_history(project, FIRST_UNLABELLED))


def test_two_tabs_keep_both_versions_and_say_so(opened, context):
    project, server, first = opened
    second = EditorPage(context.new_page()).open(server, f"image={FIRST_UNLABELLED}")
    chin = first.drag_point(CHIN, (5, 6))
    first.saved()
    nose = second.drag_point(NOSE, (-4, 3))
    second.saved()
    expect(second.notice).to_contain_text("also changed in another tab. Both versions are kept")
    expect(first.notice).to_contain_text("Both versions are kept")
    np.testing.assert_allclose(stored_points(project)[NOSE], nose, atol=0.01)

    second.button("History").click()
    second.root.locator(".rival").get_by_role("button", name="Restore").click()
    second.saved()
    np.testing.assert_allclose(stored_points(project)[CHIN], chin, atol=0.01)
    noses = [r.landmarks.labels[NOSE] for r in image_history(project, FIRST_UNLABELLED)]
    assert any(np.allclose(kept, nose, atol=0.01) for kept in noses)


def test_an_edit_whose_answer_is_lost_is_stored_once(opened):
    project, _, editor = opened
    editor.press("r")

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    editor.page.route("**/edits", lose_the_answer, times=1)
    editor.drag_point(CHIN, (5, 6))
    editor.saved()
    assert len(image_history(project, FIRST_UNLABELLED)) == 1
    expect(editor.notice).to_be_hidden()
