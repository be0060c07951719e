from pathlib import Path

import pytest

from shapewright.db import images, models
from shapewright.db.jobs import add_job, get_job, update_job
from shapewright.db.project import DATABASE
from shapewright.workbench.tasks import projects


def words(page):
    kinds = ("markdown", "caption", "info", "success", "warning", "error", "text")
    shown = " ".join(element.value for kind in kinds for element in page.get(kind))
    return shown.replace("\\", "").replace("\u2060", "")


def click(page, label):
    next(button for button in page.button if button.label.startswith(label)).click().run()
    assert not page.exception


def type_into(page, label, value):
    return next(field for field in page.text_input if field.label.startswith(label)).input(value)


def metrics(page):
    return {metric.label: metric.value for metric in page.metric}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("data", "Add photos with or without landmarks"),
        ("train", "at least 3 labelled images"),
        ("inspect", "no model to inspect"),
        ("export", "no accepted labels"),
    ],
)
def test_an_empty_page_says_what_comes_next(open_page, project, name, message):
    page = open_page(name, project)
    assert message in words(page)
    assert not page.error


def test_data_previews_imports_and_undoes(open_page, project, photos):
    (photos / "*broken*.jpg").write_bytes(b"not a photo")
    page = open_page("data", project)
    page.segmented_control[0].set_value("Path on this computer").run()
    type_into(page, "A folder", f'"{photos}"')
    click(page, "Preview")
    assert (metrics(page)["New images"], metrics(page)["Skipped"]) == ("18", "1")
    assert "*broken*.jpg" in words(page)
    assert images.count_images(project) == 0
    click(page, "Import")
    assert images.count_images(project) == len(page.checkbox) == 18
    click(page, "Undo import")
    assert images.count_images(project) == 0


def test_data_names_a_wrong_path(open_page, project):
    page = open_page("data", project)
    page.segmented_control[0].set_value("Path on this computer").run()
    type_into(page, "A folder", "/no/such/folder")
    click(page, "Preview")
    assert "/no/such/folder does not exist" in words(page)


def test_the_gallery_filters_removes_and_restores(open_page, labelled):
    page = open_page("data", labelled)
    page.selectbox[0].select("Unlabelled").run()
    assert len(page.checkbox) == 3
    page.checkbox[0].check().run()
    click(page, "Remove 1 image")
    assert (len(page.checkbox), images.count_images(labelled)) == (2, 17)
    page.selectbox[0].select("Removed").run()
    click(page, "Restore all")
    assert images.count_images(labelled) == 18


def test_the_gallery_names_a_missing_file(open_page, labelled):
    images.list_images(labelled)[0].path.unlink()
    assert "file missing" in words(open_page("data", labelled))


def test_people_come_from_a_name_pattern(open_page, labelled):
    page = open_page("data", labelled, **{"data tab": "People and splits"})
    page.segmented_control[0].set_value("File-name pattern").run()
    type_into(page, "Pattern", "rendered-{session}-{person}").run()
    click(page, "Apply to 18 of 18")
    assert images.count_by(labelled, "person") == {"1": 6, "2": 6, "3": 6}


def test_a_new_project_becomes_the_tabs_own(open_page, labelled, home):
    page = open_page("data", labelled)
    next(field for field in page.text_input if field.placeholder == "Fly wings").input("Wings")
    click(page, "Create")
    opened = projects.project_by_key(page.session_state["project"])
    assert opened.folder == home / "projects" / "Wings"
    assert "no images yet" in words(page)


def test_train_lists_models_with_their_errors_and_can_remove_them(open_page, trained):
    summary = models.current_model(trained).summary
    page = open_page("train", trained)
    assert f"**{summary['held_out_error']:.2f}** by person" in words(page)
    assert f"**{summary['test_error']:.2f}**" in words(page)
    charts = [chart.proto.spec for chart in page.get("plotly_chart")]
    page.slider[0].set_value(2.0).run()
    moved = [a != b.proto.spec for a, b in zip(charts, page.get("plotly_chart"), strict=True)]
    assert moved == [False, False, True]
    click(page, "Remove")
    assert models.current_model(trained) is None
    click(page, "Undo")
    assert models.current_model(trained).summary == summary


def test_train_shows_a_jobs_progress_and_how_it_ended(open_page, labelled):
    job = add_job(labelled, "train", {})
    update_job(labelled, job.id, started_at=job.heartbeat_at - 10, progress=0.25, step="Stage 2")
    page = open_page("train", labelled)
    assert page.get("progress")[0].proto.text == "Training · Stage 2 · about 30 s left"
    click(page, "Cancel")
    assert get_job(labelled, job.id).cancel_requested
    update_job(labelled, job.id, state="interrupted")
    assert "interrupted" in words(page.run())


def test_inspect_shows_the_worst_fits_first(open_page, trained):
    summary = models.current_model(trained).summary
    page = open_page("inspect", trained)
    assert metrics(page)["Held out"] == f"{summary['held_out_error']:.2f}%"
    assert metrics(page)["Test split"] == f"{summary['test_error']:.2f}%"
    captions = [caption.value.split() for caption in page.caption]
    errors = [float(c[1].rstrip("%")) for c in captions if c[0] == "error" and c[1] != "here"]
    assert len(errors) == 6
    assert errors == sorted(errors, reverse=True)
    assert f"error here {errors[0]:.2f}%" in words(page)
    assert f"error here {errors[0]:.2f}%" not in words(
        page.select_slider[0].set_value("Start").run()
    )


def test_inspect_fits_a_new_photo_and_names_a_damaged_one(open_page, trained, faces):
    page = open_page("inspect", trained, **{"inspect tab": "A new photo"})
    photo = (faces / "rendered-06-1.jpg").read_bytes()
    page.file_uploader[0].set_value(("new.jpg", photo, "image/jpeg")).run()
    assert "Found 1 face" in words(page)
    page.file_uploader[0].set_value(("cut.jpg", photo[:900], "image/jpeg")).run()
    assert "cut.jpg is damaged" in words(page)


def test_export_holds_only_accepted_labels_unless_asked(open_page, trained):
    page = open_page("export", trained)
    click(page, "Prepare")
    assert "It holds 15 accepted labels." in words(page)
    assert "3 images: left out" in words(page)
    page.radio[0].set_value("fits")
    click(page, "Prepare")
    assert "It holds 3 model-labelled fits." in words(page)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"noise" * 999)])
def test_a_lost_or_damaged_project_is_named_and_another_opens(
    open_page, project, damage, monkeypatch
):
    broken = projects.create_project("Broken")
    broken.close()
    damage(broken.folder / DATABASE)
    monkeypatch.setattr(projects, "_opened", {})
    page = open_page("train", broken)
    assert len(page.warning) + len(page.error) == 1
    assert page.session_state["project"] == projects.key_of(project)
