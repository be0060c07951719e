import os
import signal
import time

import numpy as np
import pytest

from shapewright.db import models
from shapewright.db.images import list_images, remove_images
from shapewright.db.jobs import ACTIVE, add_job, get_job, update_job
from shapewright.db.labels import accepted_labels
from shapewright.db.runs import get_run, inputs_of
from shapewright.engine.fitting.model import Training
from shapewright.engine.records import no_progress
from shapewright.workbench.tasks import jobs, training
from shapewright.workbench.tasks.held_out import held_out_of


def wait_for(project, job, condition=lambda job: job.state not in ACTIVE):
    deadline = time.monotonic() + 180
    while not condition(job := get_job(project, job.id)):
        assert time.monotonic() < deadline, job
        time.sleep(0.05)
    return job


def test_training_leaves_out_the_test_split_and_records_what_it_read(trained):
    record, labels = models.current_model(trained), accepted_labels(trained)
    assert (record.summary["n_samples"], record.summary["n_test"]) == (12, 3)
    assert record.summary["held_out_by"] == "person"
    assert inputs_of(trained, record.run_id) == [(x.image_id, x.revision_id) for x in labels]
    assert get_run(trained, record.run_id).settings["method"] == "cascade"


def test_stored_fits_give_the_listed_errors(trained):
    record = models.current_model(trained)
    held_out = held_out_of(trained, record)
    fits = {revision: held_out.fit(row) for row, revision in enumerate(held_out.revision_ids)}
    errors = {None: [], "test": []}
    for label in accepted_labels(trained):
        truth = label.sample.points
        distances = np.linalg.norm(fits[label.revision_id].points - truth, axis=1)
        eyes = np.linalg.norm(truth[36] - truth[45])
        errors[label.sample.split].append(100 * distances.mean() / eyes)
    assert np.mean(errors[None]) == pytest.approx(record.summary["held_out_error"], rel=1e-3)
    assert np.mean(errors["test"]) == pytest.approx(record.summary["test_error"], rel=1e-3)


def test_old_automatic_models_are_pruned_but_not_a_file_that_another_shares(trained, monkeypatch):
    first = models.current_model(trained)
    same = Training(training.open_model(first), {})
    monkeypatch.setattr(training, "train_and_validate", lambda *arguments: same)
    for _ in range(4):
        training.train_project(trained, no_progress, automatic=True)
    listed = models.list_models(trained)
    assert [record.automatic for record in listed] == [True, True, False]
    assert listed[0].current
    assert all(record.path.is_file() and held_out_of(trained, record) for record in listed)


def test_a_pruned_model_loses_its_files_and_stays_on_the_learning_curve(trained):
    file = trained.keep_file("models", b"an earlier model", ".npz")
    summary = {"n_samples": 3, "held_out_error": 9.0}
    old = models.add_model(trained, "old", file, summary=summary, point_ids=[], automatic=True)
    models.prune_model(trained, old)
    assert not old.path.exists()
    assert list(models.learning_curve(trained)) == [3, 12]


def test_too_few_labels_fail_the_job_with_the_number_needed(labelled, tmp_path, monkeypatch):
    remove_images(labelled, [image.id for image in list_images(labelled)[2:]])
    for name in ("db", "engine", "numpy"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    monkeypatch.chdir(tmp_path)
    job = wait_for(labelled, training.start_training(labelled))
    assert job.state == "failed"
    assert "at least 3" in job.error
    assert "1 more image" in job.error


def test_a_killed_job_is_interrupted_and_its_rerun_can_be_cancelled(labelled):
    job = training.start_training(labelled, seed=7)
    assert training.start_training(labelled).id == job.id
    pid = wait_for(labelled, job, lambda job: job.pid).pid
    assert os.getpriority(os.PRIO_PROCESS, pid) == min(os.nice(0) + 10, 19)
    os.kill(pid, signal.SIGKILL)
    assert wait_for(labelled, job).state == "interrupted"

    again = wait_for(labelled, jobs.rerun_job(labelled, job), lambda job: job.pid)
    assert again.arguments["seed"] == 7
    jobs.cancel_job(labelled, again.id)
    assert wait_for(labelled, again).state == "cancelled"
    assert models.list_models(labelled) == []


def test_a_job_that_died_with_its_server_is_noticed_by_its_silence(project):
    job = add_job(project, "train", {})
    assert jobs.running_job(project, "train").id == job.id
    update_job(project, job.id, heartbeat_at=time.time() - jobs.SILENT_SECONDS - 1)
    assert jobs.latest_job(project, "train").state == "interrupted"


def test_time_left_follows_the_pace(project):
    job = add_job(project, "train", {})
    assert jobs.seconds_left(job) is None
    job = update_job(project, job.id, started_at=100.0, heartbeat_at=110.0, progress=0.25)
    assert jobs.seconds_left(job) == 30
