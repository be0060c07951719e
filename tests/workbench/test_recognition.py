import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.io.arff import loadarff

from shapewright.db.images import list_images, remove_images, update_images
from shapewright.db.runs import get_run, inputs_of, list_runs
from shapewright.db.schemes import current_scheme
from shapewright.engine import Scheme, read_dataset, read_image, write_dataset
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.recognition.recognizer import load_recognizer
from shapewright.engine.records import no_progress
from shapewright.engine.schemes import IBUG_68
from shapewright.engine.shape.wireframe_fit import Correspondence
from shapewright.workbench.tasks import normalization, normalization_rig
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.recognition import recognize_project, report_of
from shapewright.workbench.tasks.recognition_export import build_recognizer
from shapewright.workbench.tasks.recognition_tables import number_table, result_table
from tests.formats.test_wfm import PYRAMID
from tests.workbench.test_commands import run  # noqa: F401
from tests.workbench.test_pages import click, metrics, words


@pytest.fixture
def recognize(run):  # noqa: F811
    def command(*arguments):
        result = run("recognize", *arguments, "--json")
        assert result.status == 0, result.status
        return json.loads(result.out), result.err

    return command


@pytest.fixture
def refusal(run):  # noqa: F811
    return lambda *arguments: run("recognize", *arguments).status


def sources(problems):
    return [problem["source"] for problem in problems]


def test_the_command_runs_three_normalizations_and_marks_one_default(recognize, faces):
    result, messages = recognize(faces, "--labels", faces / "labels.csv")
    rows = [(row["normalization"], row["classifier"], row["default"]) for row in result["rows"]]
    assert rows == [("crop", "ridge", False), ("2d", "ridge", False), ("3d", "ridge", True)]
    assert result["rows"][2]["accuracy"] > 0.8
    assert (result["tested"], result["fitted"], result["leaks"]) == (18, 3, False)
    assert "rendered-06-1.jpg: It has too few landmarks" in messages


def test_a_folder_of_people_needs_no_landmarks_and_no_table(recognize, faces, tmp_path):
    for path in sorted(faces.glob("*.jpg"))[:10]:
        (folder := tmp_path / "people" / path.stem[:-2]).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / f"{path.stem[-1]}.jpg")
    (tmp_path / "people/rendered-01/broken.jpg").write_bytes(b"no image")
    shutil.copy(faces / "rendered-06-1.jpg", tmp_path / "people/loose.jpg")
    result, _ = recognize("people", "--normalization", "3d")
    assert (result["people"], result["photos"], result["tested"]) == (4, 11, 10)
    assert sources(result["failed"]) == ["rendered-01/broken.jpg"]
    assert sources(result["untested"]) == ["rendered-04"]
    assert sources(result["unlabelled"]) == ["loose.jpg"]
    assert result["rows"][0]["failed_fits"] == 1


def test_the_tables_split_decides_and_its_gaps_are_named(recognize, faces, tmp_path):
    rows = [
        f"Rendered-0{person}-{photo};P{person};{'Test' if photo == 3 else 'Train'};x"
        for person in (1, 2, 3)
        for photo in (1, 2, 3)
    ]
    lines = ["My labels", "Image;Person;Split;Other", *rows, "", "gone.jpg;P1;test;x"]
    (tmp_path / "split.csv").write_text("\n".join(lines))
    starter_model().save(tmp_path / "model.npz")
    result, _ = recognize(faces, "--labels", "split.csv", "--model", "model.npz")
    assert (result["protocol"], result["tested"], result["fitted"]) == ("the fixed split", 3, 9)
    assert (len(result["unlabelled"]), sources(result["skipped"])) == (9, ["gone.jpg"])


def test_the_command_exports_a_recognizer_and_features(recognize, refusal, faces, tmp_path):
    exports = ["--export", "who.npz", "--export", "f.arff", "--export", "f.csv"]
    recognize(faces, "--normalization", "3d", "--eigenfaces", "6", *exports)
    answer = load_recognizer(tmp_path / "who.npz").identify(read_image(faces / "rendered-02-1.jpg"))
    assert answer.person == "rendered-02"
    weka, _ = loadarff(tmp_path / "f.arff")
    table = list(csv.DictReader((tmp_path / "f.csv").read_text().splitlines()))
    assert [row["person"].encode() for row in table] == weka["person"].tolist()
    assert [float(row["eigenface_6"]) for row in table] == pytest.approx(
        weka["eigenface_6"], abs=1e-4
    )
    assert "f.csv exists" in refusal(faces, "--export", "f.csv")


def test_mistakes_in_the_command_name_their_remedy(refusal, faces, photos, tmp_path):
    assert "Choose from ridge, lda" in refusal(faces, "--classifier", "j48")
    (tmp_path / "bad.wfm").write_text(PYRAMID.replace("2 3 4", "2 3 9"))
    assert "bad.wfm, line 14" in refusal(faces, "--wireframe", "bad.wfm")
    (photos / "labels.csv").unlink()
    assert "No photo says who is in it" in refusal(photos)


def test_a_projects_split_by_person_is_not_taken_for_a_protocol(recognize, trained):
    result, _ = recognize(trained.folder, "--normalization", "crop")
    assert result["protocol"] == "each of 3 sessions held out in turn"


def test_another_face_scheme_is_placed_on_the_head_and_can_be_edited(project, faces, tmp_path):
    chosen, scheme = [0, 4, 8, 12, 16, 19, 24, 30, 36, 39, 42, 45, 48, 54, 57], Scheme.numbered(15)
    few = [replace(s, points=s.points[chosen], scheme=scheme) for s in read_dataset(faces)]
    write_dataset(few, tmp_path / "few", "pts")
    for sample in few:
        shutil.copy(sample.path, tmp_path / "few")
    import_source(project, tmp_path / "few")
    scheme = current_scheme(project).scheme
    rig = normalization.rig_of(project, scheme)
    apart = np.linalg.norm(rig.correspondence.places - rig.wireframe.ibug[chosen], axis=1)
    assert apart.mean() < 2.5

    places = rig.correspondence.places.copy()
    places[5], places[6] = np.nan, (30, -20)
    edited = replace(rig, correspondence=Correspondence(places, rig.correspondence.slides))
    normalization_rig.save_places(project, edited, scheme)
    np.testing.assert_array_equal(
        normalization.rig_of(project, scheme).correspondence.places, places
    )
    assert np.isfinite(normalization.rig_of(project, IBUG_68).correspondence.places).all()
    normalization_rig.reset_places(project)
    assert np.isfinite(normalization.rig_of(project, scheme).correspondence.places).all()


def test_other_objects_are_told_apart_in_2d_and_get_no_head(open_page, project, shared):
    import_source(project, shared / "data" / "flywings")
    update_images(
        project, {image.id: {"person": "ab"[image.id % 2]} for image in list_images(project)}
    )
    stored = get_run(project, recognize_project(project, no_progress, folds=2)["run_id"])
    rows = [
        (row["normalization"], row["mirrored"], row["default"]) for row in stored.result["rows"]
    ]
    assert rows == [("crop", False, False), ("2d", False, True)]
    assert "these objects are not" in words(open_page("normalize", project))


def test_a_stored_run_records_its_inputs_and_its_recognizer_forgets_removed_people(labelled):
    stored = get_run(labelled, recognize_project(labelled, no_progress, ["3d"])["run_id"])
    revisions = [revision for _, revision in inputs_of(labelled, stored.id)]
    assert (len(revisions), revisions.count(None)) == (18, 3)
    accuracy = report_of(stored).experiment.outcomes[0].measures.accuracy
    assert accuracy == stored.result["rows"][0]["accuracy"]
    remove_images(labelled, [i.id for i in list_images(labelled) if i.person == "rendered-01"])
    built = get_run(labelled, build_recognizer(labelled, no_progress, stored.id, 0)["run_id"])
    assert load_recognizer(built.path).people == tuple(f"rendered-0{n}" for n in range(2, 7))


@pytest.mark.parametrize("name", ["normalize", "recognize"])
def test_an_empty_page_says_what_comes_next(open_page, project, name):
    assert "Add photos" in words(open_page(name, project))


def test_the_normalize_page_shows_labelled_and_unlabelled_photos(open_page, labelled):
    page = open_page("normalize", labelled)
    assert "on landmarks from labels" in words(page)
    assert list(metrics(page)) == ["Yaw", "Pitch", "Roll"]
    page.selectbox[0].select(list_images(labelled)[-1].id).run()
    assert "from the starter model" in words(page)
    assert words(page).count("of the pixels") == 3


def test_runs_are_ranked_and_tabled_for_a_paper_and_a_spreadsheet(open_page, labelled):
    stored = get_run(labelled, recognize_project(labelled, no_progress, ["crop", "3d"])["run_id"])
    accuracies = [row["accuracy"] for row in stored.result["rows"]]
    assert f"highest accuracy, {max(accuracies):.1%}" in words(open_page("recognize", labelled))
    runs = {"First": stored.result, "Again": stored.result}
    latex = result_table(runs).latex()
    assert latex.isascii()
    assert r"Again & each of 3 sessions held out in turn & 3D head $\cdot$ Ridge" in latex
    rows = csv.DictReader(number_table(runs).csv().decode("utf-8-sig").splitlines())
    assert [float(row["accuracy"]) for row in rows] == accuracies * 2


def test_every_view_of_a_run_opens_and_a_removal_can_be_undone(open_page, labelled):
    recognize_project(labelled, no_progress, ["crop"], ["tree"], features="pixels")
    expected = {
        "By person": "18 of 18 photos",
        "Mistakes": "Taken for",
        "Eigenfaces": "share of the variance",
        "Tree": "The paper's tree",
        "Identify": "A recognizer learns",
        "Export": "Features",
    }
    for tab, phrase in expected.items():
        page = open_page("recognize", labelled, **{"recognize tab": tab})
        assert phrase in words(page)
        assert not page.error
    click(page, "Remove run")
    assert not list_runs(labelled, "recognize")
    click(page, "Undo")
    assert len(list_runs(labelled, "recognize")) == 1
