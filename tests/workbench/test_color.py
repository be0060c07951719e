import numpy as np
import pytest

from shapewright.db.images import list_images
from shapewright.db.labels import accepted_labels
from shapewright.engine import read_image
from shapewright.engine.images import encode_image
from shapewright.engine.records import no_progress
from shapewright.workbench.tasks import color
from shapewright.workbench.tasks.color_correlation import correlate
from shapewright.workbench.tasks.importing import import_source
from tests.workbench.test_pages import words

TABS = ("Channels", "Pixels in 3D", "Correlation", "Transfer", "Illuminants")


def test_an_empty_project_is_sent_for_photos(open_page, project):
    assert "no photos" in words(open_page("color", project))


def test_the_table_is_the_mean_over_photos_and_names_a_lost_one(labelled):
    lost, *images = list_images(labelled)
    lost.path.unlink()
    found = correlate([lost, *images], None, no_progress)
    pixels = [read_image(image.path).reshape(-1, 3) for image in images]
    totals = [abs(np.corrcoef(each.T)[np.triu_indices(3, 1)]).mean() for each in pixels]
    assert found.means[0, 3] == pytest.approx(np.mean(totals), abs=0.005)
    assert found.deviations[0, 3] == pytest.approx(np.std(totals), abs=0.005)
    assert [problem.source for problem in found.problems] == [lost.name]
    samples = [label.sample for label in accepted_labels(labelled)]
    assert correlate([], samples, no_progress).means[0, 3] > found.means[0, 3]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("shade", [None, 0, 255])
def test_gray_and_flat_photos_show_undefined_and_break_no_tab(open_page, project, photos, shade):
    for path in photos.glob("*.jpg"):
        gray = read_image(path)[..., 1]
        if path.name == "rendered-01-1.jpg" and shade is not None:
            gray[:] = shade
        path.write_bytes(encode_image(gray, ".jpg"))
    import_source(project, photos)
    for tab in TABS:
        page = open_page("color", project, **{"color tab": tab})
        assert not page.error
        assert "nan" not in words(page)
        if tab == "Correlation":
            assert page.table[0].value.iloc[2, :5].tolist() == ["I1I2I3", *["undefined"] * 4]


def test_the_template_has_the_faces_mean_color(labelled):
    means = []
    for image in list_images(labelled)[:15]:
        photo = color.open_photo(labelled, image)
        assert photo.hull_of == "labelled"
        means.append(photo.image[photo.region()].mean(axis=0))
    template = color.mean_template(labelled)
    np.testing.assert_allclose(template.texture.mean(axis=0), np.mean(means, axis=0), atol=3)
