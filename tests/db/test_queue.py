from shapewright.db.images import remove_images, update_images
from shapewright.db.queue import Place, most_urgent, next_waiting, place_of, waiting_ids
from shapewright.db.revisions import Edit, append_revision
from tests.db.conftest import add_named, triangle


def test_images_stand_in_the_order_that_people_count_in(project):
    ten, two, gone, one = add_named(project, "w10.jpg", "W2.jpg", "w3.jpg", "w1.jpg")
    remove_images(project, [gone])
    assert place_of(project, one) == Place(1, 3, None, two)
    assert place_of(project, two) == Place(2, 3, one, ten)
    assert place_of(project, ten) == Place(3, 3, two, None)


def test_the_queue_passes_over_finished_images_and_goes_round(project):
    first, labelled, skipped, draft = add_named(project, "1.jpg", "2.jpg", "3.jpg", "4.jpg")
    append_revision(project, Edit(labelled, triangle(0), "editor", "accepted"))
    append_revision(project, Edit(draft, triangle(0), "editor", "draft"))
    update_images(project, {skipped: {"skipped": True}})
    assert waiting_ids(project) == [first, draft]
    assert next_waiting(project, first, [first]) == draft
    assert next_waiting(project, draft, [draft]) == first
    assert next_waiting(project, draft, [first, draft]) is None


def test_the_highest_priority_is_most_urgent(project):
    _, low, high = add_named(project, "1.jpg", "2.jpg", "3.jpg")
    update_images(project, {low: {"priority": 1}, high: {"priority": 2}})
    assert [most_urgent(project, seen) for seen in ([], [high], [high, low])] == [high, low, None]
