import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from shapewright.db import models
from shapewright.db.images import get_image, list_images
from shapewright.db.jobs import add_job, get_job
from shapewright.db.project import DATABASE, open_project
from shapewright.db.settings import get_setting, set_setting
from shapewright.engine.errors import ShapewrightError
from shapewright.workbench.tasks import projects
from shapewright.workbench.tasks.backup import back_up, restore
from shapewright.workbench.tasks.thumbnails import thumbnail


def rows_of(folder):
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        return sorted(database.iterdump()), database.execute("PRAGMA journal_mode").fetchone()


def files_of(folder):
    paths = (path for path in folder.glob("[!.]*/**/*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_an_open_project_is_restored_with_every_row_and_file(trained, tmp_path):
    set_setting(trained, "only in the log so far", True)
    thumbnail(trained, get_image(trained, 1))
    trained.keep_file("videos", b"a video", "")
    assert back_up(trained, trained.folder / "inside.zip") == []
    assert restore(trained.folder / "inside.zip", elsewhere := tmp_path / "100% é" / "copy") == []
    assert rows_of(elsewhere) == rows_of(trained.folder)
    assert files_of(elsewhere) == files_of(trained.folder) and len(files_of(elsewhere)) == 21
    assert [path.name for path in elsewhere.parent.iterdir()] == ["copy"]


def test_a_model_that_is_pruned_during_the_backup_leaves_no_gap(trained, tmp_path):
    job = add_job(trained, "train", {})
    with trained.write() as connection:
        connection.exec_driver_sql("UPDATE models SET automatic = 1")

    def prune(_, step):
        if step == "Copying the files" and (record := models.current_model(trained)):
            models.prune_model(trained, record)

    assert back_up(trained, tmp_path / "a.zip", prune) == []
    assert restore(tmp_path / "a.zip", tmp_path / "copy") == []
    with closing(open_project(tmp_path / "copy")) as copy:
        assert models.list_models(copy) == [] and get_job(copy, job.id).state == "interrupted"


def test_a_lost_image_is_named_both_ways(labelled, tmp_path):
    (image, *_) = list_images(labelled)
    image.path.unlink()
    lost = back_up(labelled, tmp_path / "a.zip")
    assert [problem.source for problem in lost] == [image.name]
    assert restore(tmp_path / "a.zip", tmp_path / "copy") == lost


def test_nothing_is_replaced(labelled, tmp_path):
    back_up(labelled, tmp_path / "a.zip")
    with pytest.raises(ShapewrightError, match="already exists"):
        back_up(labelled, tmp_path / "a.zip")
    with pytest.raises(ShapewrightError, match="already exists"):
        restore(tmp_path / "a.zip", labelled.folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "a.zip was saved by a newer release"),
        ("UPDATE images SET file = '../elsewhere.jpg'", "a.zip is damaged"),
        ("cut short", "a.zip cannot be unpacked"),
        ("photos", "a.zip is not a backup"),
    ],
)
def test_a_bad_backup_leaves_no_project(labelled, tmp_path, change, cause):
    if change.startswith("UPDATE"):
        with labelled.write() as connection:
            connection.exec_driver_sql(change)
    labelled.close()
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.write(
            labelled.folder / DATABASE, "a.jpg" if change == "photos" else f"p/{DATABASE}"
        )
    if change == "cut short":
        path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ShapewrightError, match=cause):
        restore(path, tmp_path / "new" / "copy")
    assert not list((tmp_path / "new").iterdir())


def test_edits_follow_a_backup_that_takes_an_open_projects_place(project, tmp_path):
    back_up(project, tmp_path / "a.zip")
    shutil.rmtree(project.folder)
    restore(tmp_path / "a.zip", project.folder)
    set_setting(projects.project_by_key(projects.key_of(project)), "edited", True)
    project.close()
    with closing(open_project(project.folder)) as reopened:
        assert get_setting(reopened, "edited")
