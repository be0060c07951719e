from shapewright.db.images import all_people, count_people, list_images, remove_images
from shapewright.db.labels import accepted_labels, count_labels, spread_of_labels
from shapewright.workbench.views import image_choice


def test_the_quick_counts_agree_with_the_labels_after_a_removal(labelled):
    first = [image.id for image in list_images(labelled) if image.person == "rendered-01"]
    remove_images(labelled, first)
    revisions = sorted(label.revision_id for label in accepted_labels(labelled))
    assert count_labels(labelled) == len(revisions) == 12
    assert list(spread_of_labels(labelled, 100)) == revisions
    assert (count_people(labelled), len(all_people(labelled))) == (5, 6)


def test_a_photo_beyond_the_listed_ones_is_found_by_name(labelled, open_page, monkeypatch):
    monkeypatch.setattr(image_choice, "MOST_LISTED", 4)
    page = open_page("color", labelled)
    assert "rendered-05-2.jpg" not in page.selectbox[0].options
    page.text_input[0].set_value("05-2").run()
    assert page.selectbox[0].options == ["rendered-05-2.jpg"]
