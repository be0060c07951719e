import io
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from shapewright.db import images
from shapewright.db.imports import list_imports, undo_import
from shapewright.db.labels import accepted_labels
from shapewright.db.landmarks import Landmarks, Origin
from shapewright.db.objects import image_history, objects_in
from shapewright.db.project import open_project
from shapewright.db.revisions import Edit, append_revision
from shapewright.db.schemes import current_scheme
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import read_dataset, write_dataset
from shapewright.engine.records import Scheme
from shapewright.workbench.tasks.import_plan import plan_import
from shapewright.workbench.tasks.import_scan import scan_source
from shapewright.workbench.tasks.importing import apply_import, import_source
from shapewright.workbench.tasks.sources import save_uploads

FIRST = "rendered-01-1.jpg"


def points_by_name(project):
    return {label.sample.name: label.sample.points for label in accepted_labels(project)}


def drag(project, name, by=5.0, state="accepted"):
    """Move an image's points as the editor would, and return them."""
    image = images.list_images(project, images.ImageFilter(name_contains=name))[0]
    record = objects_in(project, [image.id])[image.id][0]
    moved = replace(record.head.landmarks, points=record.head.landmarks.points + by)
    append_revision(project, Edit(image.id, moved, "editor", state, record.key, record.head.key))
    return moved.points


def test_import_keeps_points_people_and_unlabelled_images(labelled, faces):
    stored = points_by_name(labelled)
    assert len(stored) == 15
    for sample in read_dataset(faces):
        np.testing.assert_array_equal(stored[sample.name], sample.points)
    assert images.count_by(labelled, "status") == {"labelled": 15, "unlabelled": 3}
    assert images.count_by(labelled, "person") == {f"rendered-0{i}": 3 for i in range(1, 7)}


def test_importing_twice_adds_nothing(labelled, faces):
    plan = import_source(labelled, faces)
    assert plan.counts == {"images": 0, "objects": 0, "conflicts": 0, "unchanged": 15, "updated": 0}
    assert len(list_imports(labelled)) == 1
    assert len(image_history(labelled, images.list_images(labelled)[0].id)) == 1


def test_a_preview_changes_nothing(project, faces):
    plan = plan_import(project, scan_source(project, faces))
    assert (plan.counts["images"], plan.counts["objects"]) == (18, 15)
    assert images.count_images(project) == 0
    assert current_scheme(project) is None


def test_bad_files_are_named_while_the_rest_imports(project, photos):
    truncated = photos / FIRST
    truncated.write_bytes(truncated.read_bytes()[:2000])
    (photos / "rendered-02-1.jpg").unlink()
    (photos / "rendered-03-1.pts").write_text("version: 1\nn_points: 2\n{\n1 2\n3 4\n}\n")
    problems = {p.source: p.cause for p in import_source(project, photos).problems}
    assert "damaged" in problems[FIRST]
    assert "not found" in problems["rendered-02-1.pts"]
    assert "68" in problems["rendered-03-1.pts"]
    assert images.count_by(project, "status") == {"labelled": 12, "unlabelled": 4}


def test_a_persons_edit_is_replaced_only_on_request_and_undo_brings_it_back(labelled, faces):
    original = points_by_name(labelled)[FIRST]
    edited = drag(labelled, FIRST)
    assert import_source(labelled, faces).counts["conflicts"] == 1
    np.testing.assert_array_equal(points_by_name(labelled)[FIRST], edited)

    import_source(labelled, faces, replace=True)
    np.testing.assert_array_equal(points_by_name(labelled)[FIRST], original)
    undo_import(labelled, list_imports(labelled)[0].id)
    np.testing.assert_array_equal(points_by_name(labelled)[FIRST], edited)
    assert len(accepted_labels(labelled)) == 15


def test_undo_brings_back_a_label_and_the_draft_over_it(labelled, faces):
    accepted, drafted = drag(labelled, FIRST), drag(labelled, FIRST, state="draft")
    import_source(labelled, faces, replace=True)
    undo_import(labelled, list_imports(labelled)[0].id)
    np.testing.assert_array_equal(points_by_name(labelled)[FIRST], accepted)
    np.testing.assert_array_equal(image_history(labelled, 1)[0].landmarks.points, drafted)


def test_a_suggestion_that_an_undo_brought_back_gives_way_to_the_next_import(labelled, photos):
    (image, *_) = images.list_images(labelled, images.ImageFilter("unlabelled"))
    sample = replace(accepted_labels(labelled)[0].sample, path=None, name=image.name)
    suggested = Landmarks.from_sample(sample, current_scheme(labelled).point_ids, Origin.SUGGESTED)
    append_revision(labelled, Edit(image.id, suggested, "model", "draft"))
    write_dataset([sample], photos, "pts")
    for _ in range(2):
        counts = import_source(labelled, photos).counts
        assert (counts["objects"], counts["conflicts"]) == (1, 0)
        undo_import(labelled, list_imports(labelled)[0].id)


def test_a_table_saved_as_unicode_text_labels_images_without_landmarks(project, photos):
    table = photos / "labels.csv"
    (photos / "labels.txt").write_text(table.read_text().replace(",", "\t"), "utf-16")
    table.unlink()
    import_source(project, photos)
    assert sum(images.count_by(project, "person").values()) == 18


def test_replacing_spares_edits_made_after_the_preview(labelled, faces):
    drag(labelled, FIRST)
    plan = plan_import(labelled, scan_source(labelled, faces))
    later = {name: drag(labelled, name) for name in (FIRST, "rendered-02-2.jpg")}
    apply_import(labelled, plan, replace=True)
    for name, points in later.items():
        np.testing.assert_array_equal(points_by_name(labelled)[name], points)


def test_undo_spares_edited_images_and_the_import_can_be_made_again(labelled, faces):
    edited = drag(labelled, FIRST)
    for _ in range(2):
        undo_import(labelled, list_imports(labelled)[0].id)
        assert [image.name for image in images.list_images(labelled)] == [FIRST]
        import_source(labelled, faces)
        assert (images.count_images(labelled), len(accepted_labels(labelled))) == (18, 15)
    np.testing.assert_array_equal(points_by_name(labelled)[FIRST], edited)


def test_landmarks_alone_find_the_projects_images(project, photos, tmp_path):
    samples = read_dataset(photos)
    # TPS measures y from the bottom, so it is right only if read together with the images.
    write_dataset(samples, tmp_path / "elsewhere" / "deep" / "all.tps", "tps")
    for path in photos.glob("*.pts"):
        path.unlink()
    import_source(project, photos)
    shutil.rmtree(photos)
    import_source(project, tmp_path / "elsewhere" / "deep" / "all.tps")
    for sample in samples:
        np.testing.assert_allclose(points_by_name(project)[sample.name], sample.points)


def test_another_point_count_is_refused_by_name(labelled, faces, tmp_path):
    few = [replace(s, points=s.points[:5], scheme=Scheme.numbered(5)) for s in read_dataset(faces)]
    write_dataset(few, tmp_path / "few", "pts", with_images=True)
    plan = import_source(labelled, tmp_path / "few", replace=True)
    assert len(plan.problems) == 15
    assert "have 5 points, but the project's scheme has 68" in str(plan.problems[0])
    assert points_by_name(labelled)[FIRST].shape == (68, 2)


def test_named_points_in_another_order_land_on_their_names(project, faces, tmp_path):
    first, second = read_dataset(faces)[:2]
    for sample, names, order in ((first, "abc", [0, 8, 30]), (second, "cab", [30, 0, 8])):
        named = replace(sample, points=sample.points[order], scheme=Scheme("x", tuple(names)))
        write_dataset([named], tmp_path / names / "a.json", "coco", with_images=True)
        import_source(project, tmp_path / names)
    np.testing.assert_allclose(points_by_name(project)[second.name], second.points[[0, 8, 30]])


def test_a_lost_image_file_comes_back_with_the_next_import(labelled, faces):
    path = images.list_images(labelled)[0].path
    path.unlink()
    import_source(labelled, faces)
    assert path.read_bytes() == (faces / FIRST).read_bytes()


def test_a_project_inside_the_source_is_not_imported_into_itself(photos):
    project = open_project(photos / "project")
    import_source(project, photos)
    assert import_source(project, photos).problems == ()


def test_a_project_imports_into_another(labelled, tmp_path):
    other = open_project(tmp_path / "other")
    import_source(other, labelled.folder)
    described = [
        [(image.name, image.person, image.status) for image in images.list_images(project)]
        for project in (labelled, other)
    ]
    assert described[0] == described[1]


def test_an_uploaded_zip_imports_like_its_folder(project, faces, tmp_path):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path in faces.iterdir():
            archive.write(path, f"study/{path.name}")
    (tmp_path / "uploads").mkdir()
    import_source(project, save_uploads([("study.zip", data)], tmp_path / "uploads"))
    assert [i.name for i in images.list_images(project)] == sorted(
        path.name for path in faces.glob("*.jpg")
    )


def test_uploads_stay_in_their_folder_and_never_replace_each_other(tmp_path):
    save_uploads([("../a.pts", io.BytesIO(b"1"))], tmp_path / "uploads")
    assert (tmp_path / "uploads" / "a.pts").read_bytes() == b"1"
    with pytest.raises(ShapewrightError, match="Two of the files"):
        save_uploads([("a.pts", io.BytesIO(b"2"))], tmp_path / "uploads")
