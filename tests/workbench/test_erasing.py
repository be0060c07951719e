"""Deleting for good, and undoing the other deletions."""

import shutil
from contextlib import closing

import numpy as np
import pytest

from shapewright.db import models
from shapewright.db.images import ImageFilter, count_images, list_images, remove_images
from shapewright.db.jobs import add_job
from shapewright.db.labels import count_labels
from shapewright.db.project import open_project
from shapewright.db.runs import add_run, get_run, list_runs, remove_run
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import read_image
from shapewright.engine.records import no_progress
from shapewright.engine.video import video_writer
from shapewright.workbench.commands.projects import delete
from shapewright.workbench.tasks import projects, track_runs
from shapewright.workbench.tasks.erasing import erase
from shapewright.workbench.tasks.erasing_plan import Request, images_named, plan_erasure
from shapewright.workbench.tasks.held_out import held_out_of
from shapewright.workbench.tasks.recognition import recognize_project
from shapewright.workbench.tasks.recognition_export import build_recognizer
from shapewright.workbench.tasks.thumbnails import thumbnail
from shapewright.workbench.tasks.track_frames import queue_frames
from tests.workbench.test_editor_routes import call, edit_of
from tests.workbench.test_pages import click, words

PERSON = "rendered-02"


@pytest.fixture(scope="module")
def studied_folder(trained_folder, tmp_path_factory):
    folder = shutil.copytree(trained_folder, tmp_path_factory.mktemp("studied") / "project")
    with closing(open_project(folder)) as project:
        run_id = recognize_project(project, no_progress, ["2d"])["run_id"]
        build_recognizer(project, no_progress, run_id, 0)
        for image in list_images(project):
            thumbnail(project, image)
    return folder


@pytest.fixture
def studied(studied_folder, tmp_path):
    with closing(projects.open_project(shutil.copytree(studied_folder, tmp_path / "p"))) as project:
        yield project


def all_of(project, person, **options):
    return Request(images_named(project, [], [person]), **options)


def files_holding(project, traces):
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    return {f for f in files if any(t in f.name.encode() + f.read_bytes() for t in traces)}


def test_no_file_keeps_a_deleted_persons_name_photos_or_points(studied):
    images, (model,) = list_images(studied, ImageFilter(person=PERSON)), models.list_models(studied)
    before, results = held_out_of(studied, model), list_runs(studied)
    theirs = np.isin(before.image_ids, [image.id for image in images])
    traces = [PERSON.encode(), *(image.digest.encode() for image in images)]
    traces += [points.tobytes() for points in before.labels[theirs]]
    assert len(files_holding(studied, traces)) >= 3 + 3 + 2
    remove_images(studied, [images[0].id])
    remove_run(studied, results[1].id)

    erased = erase(studied, all_of(studied, PERSON))

    assert files_holding(studied, traces) == set()
    assert sorted(run.kind for run in erased.runs) == ["recognize", "recognizer"]
    assert not any(run.path.exists() for run in results)
    assert erased.trained == [model] == models.list_models(studied) and model.path.is_file()
    assert (count_images(studied), count_labels(studied)) == (15, 12)
    assert all(image.path.is_file() for image in list_images(studied))
    after = held_out_of(studied, model)
    for row, earlier in enumerate(np.flatnonzero(~theirs)):
        np.testing.assert_array_equal(after.fit(row).stages, before.fit(earlier).stages)
    assert len(after.image_ids) == 12


def test_models_go_on_request_but_not_for_having_been_tested(trained):
    (model,) = models.list_models(trained)
    tested = erase(trained, all_of(trained, "rendered-05", with_models=True))
    assert (tested.trained, tested.models) == ([], [])
    models.remove_model(trained, model.id)
    erased = erase(trained, all_of(trained, PERSON, with_models=True))
    assert [record.id for record in erased.models] == [model.id]
    assert all(file.startswith("images/") for file in trained.kept_files())


def test_a_model_whose_template_is_the_photo_always_goes(labelled):
    (first, *_), file = list_images(labelled), labelled.keep_file("models", b"its pixels", ".npz")
    settings = {"template_image": first.name.upper()}
    run = add_run(labelled, "train", settings=settings, seed=0, inputs=[(first.id, 1)], result={})
    model = models.add_model(labelled, "T", file, summary={}, point_ids=[], run_id=run.id)
    assert erase(labelled, Request([first.id])).models == [model]
    assert not model.path.exists()


def test_a_frame_takes_its_video_along_and_leaves_other_videos(project, faces, tmp_path):
    runs = []
    for photo in sorted(faces.glob("*.jpg"))[:2]:
        with video_writer(path := tmp_path / f"{photo.stem}.mp4", 10) as write:
            write(read_image(photo), 0)
        source = track_runs.keep_video(project, path.read_bytes(), path.name)
        result = track_runs.track_in_project(project, no_progress, source, path.name, None)
        runs.append(get_run(project, result["run_id"]))
    erased = erase(project, Request(queue_frames(project, runs[0], [0])))
    assert erased.runs == runs[:1]
    assert len(project.kept_files()) == 3 and runs[1].settings["source"] in project.kept_files()
    assert track_runs.open_track(runs[1]).overlay.is_file()


def test_leftovers_go_but_no_file_of_a_persons_or_of_an_import_under_way(labelled):
    own = labelled.folder / "results" / "ab" / "thesis.txt"
    own.parent.mkdir(parents=True)
    own.write_text("mine")
    arriving = labelled.keep_file("images", b"no row yet", ".jpg")
    left = labelled.keep_file("results", b"of a killed job", ".npz")
    erase(labelled, all_of(labelled, PERSON))
    assert own.is_file() and arriving in labelled.kept_files()
    assert left not in labelled.kept_files()


def test_nothing_is_deleted_by_a_typo_without_consent_or_under_a_running_job(trained, capsys):
    with pytest.raises(ShapewrightError, match="no person rendered-2"):
        delete(trained.folder, person=[PERSON, "rendered-2"], yes=True)
    delete(trained.folder, person=[PERSON])
    listed = capsys.readouterr().out
    assert "3 images" in listed and models.current_model(trained).name in listed
    add_job(trained, "train", {})
    with pytest.raises(ShapewrightError, match="running"):
        delete(trained.folder, person=[PERSON], yes=True)
    assert len(plan_erasure(trained, all_of(trained, PERSON)).images) == 3


def test_the_page_deletes_a_person_and_the_other_pages_carry_on(open_page, studied):
    page = open_page("data", studied, **{"data tab": "Delete or restore"})
    page.multiselect[0].select(PERSON).run()
    assert "Recognizer" in words(page) and "Trained on these images: Model 1" in words(page)
    next(box for box in page.checkbox if "cannot be undone" in box.label).check().run()
    click(page, "Delete for good")
    assert "Deleted 3 images, 2 results" in words(page) and "kept: Model 1" in words(page)
    for name in ("train", "inspect", "review", "export"):
        assert not open_page(name, studied).error


def test_removed_models_and_results_come_back_on_another_day(open_page, studied):
    before = models.list_models(studied), list_runs(studied)
    models.remove_model(studied, before[0][0].id)
    remove_run(studied, before[1][0].id)
    for _ in range(2):
        page = open_page("data", studied, **{"data tab": "Delete or restore"})
        next(b for b in page.button if (b.key or "").startswith("restore Request")).click().run()
    assert (models.list_models(studied), list_runs(studied)) == before


def test_a_removed_object_comes_back_from_its_history(labelled):
    _, sheet = call(labelled, "images/1")
    call(labelled, "edits", {"edits": [edit_of(sheet, "gone", state="removed", points={})]})
    assert count_labels(labelled) == 14
    shape = call(labelled, "images/1/history")[1]["versions"][-1]["shape"]
    back = edit_of(sheet, "back", parent="gone", points=shape["points"], restored=True)
    call(labelled, "edits", {"edits": [back]})
    assert count_labels(labelled) == 15
    assert call(labelled, "images/1")[1]["shapes"] == sheet["shapes"]
