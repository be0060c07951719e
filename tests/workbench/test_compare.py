import csv
import io
import shutil
from contextlib import closing
from dataclasses import asdict, replace
from inspect import signature
from pkgutil import resolve_name

import cv2
import numpy as np
import pytest

from shapewright.db.images import ImageFilter, list_images, remove_images
from shapewright.db.jobs import add_job, list_jobs, update_job
from shapewright.db.project import open_project
from shapewright.db.runs import list_runs
from shapewright.engine import Sample, ShapewrightError
from shapewright.engine.comparison import compare_colors, measures
from shapewright.engine.comparison.plan import Plan
from shapewright.engine.comparison.summary import Estimate, summarize
from shapewright.engine.records import Scheme, no_progress
from shapewright.workbench.figures.comparison import error_bars, error_curves
from shapewright.workbench.tasks import jobs, projects
from shapewright.workbench.tasks.comparison import KIND, compare_project, open_comparison
from shapewright.workbench.tasks.comparison_tables import number_table, paper_table, verdict
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.result_tables import ResultTable
from shapewright.workbench.tasks.training import train_project
from tests.workbench.test_pages import click, words

PLAN = Plan(("rgb", "i1i2i3", "i1i2i3-off"), illuminants=("horizon", "daylight"))


@pytest.fixture(scope="module")
def compared_folder(tmp_path_factory, faces):
    with closing(open_project(tmp_path_factory.mktemp("compared"))) as project:
        import_source(project, faces)
        compare_project(project, no_progress, **asdict(PLAN))
    return project.folder


@pytest.fixture
def compared(compared_folder, tmp_path):
    with closing(projects.open_project(shutil.copytree(compared_folder, tmp_path / "p"))) as p:
        yield p


@pytest.fixture
def comparison(compared):
    return open_comparison(list_runs(compared, KIND)[0])


def test_the_three_measures_skip_absent_points():
    truth = np.array([[0.0, 0], [50, 0], [np.nan, np.nan]])
    scheme = replace(Scheme.numbered(3), reference_pair=(0, 1))
    fitted = np.array([[3.0, 4], [50, 12], [7, 7]])
    np.testing.assert_allclose(measures(fitted, truth, scheme), [13, 8.5, 17])


def test_without_a_test_split_every_object_is_held_out_in_turn(comparison):
    assert not comparison.on_test_split
    assert comparison.points.shape == (15, 3, 3, 68, 2)
    assert len(set(comparison.groups)) == 5
    rows = {(row.variant, row.lighting): row for row in summarize(comparison)}
    taken, cast = rows["i1i2i3", "as taken"], rows["i1i2i3", "mismatched"]
    assert taken.after["error"].mean < taken.before["error"].mean
    assert cast.ratio_interval[0] < cast.ratio < min(cast.ratio_interval[1], 0.9)
    assert rows["i1i2i3-off", "mismatched"].ratio > cast.ratio


def test_intervals_resample_people_and_not_their_photos(comparison):
    by_person = np.random.default_rng(0).normal(10, 2, 100)
    after = np.broadcast_to(np.repeat(by_person, 4)[:, None, None, None], (400, 3, 3, 3))
    many = replace(comparison, after=after, before=after[:, 0, 0], groups=np.arange(400) // 4)
    low, high = summarize(many)[0].after["error"].interval
    assert high - low == pytest.approx(2 * 1.96 * by_person.std() / 10, rel=0.1)
    one_person = replace(many, groups=np.zeros(400, int))
    assert summarize(one_person)[0].after["error"].interval is None


def test_the_csv_holds_numbers_and_the_papers_figures(comparison):
    rows = list(csv.DictReader(io.StringIO(number_table(comparison).csv().decode())))
    assert [row["paper_pt_pt"] for row in rows] == ["14.78", "7.91", ""] * 2
    assert float(rows[4]["pt_pt"]) == pytest.approx(comparison.after[:, 1, 1:, 0].mean())


def test_users_text_stays_text_in_tables():
    table = ResultTable(["Session", "Error, %"], [[r"=a_b & \input{x}", 1.5], ["lαβ", None]])
    assert r"=a\_b \& \textbackslash{}input\{x\} & 1.50 \\" in table.latex()
    assert table.latex().isascii()
    assert b"'=a_b" in table.csv()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"variants": []}, "at least one variant"),
        ({"variants": ["hsv"]}, "no variant 'hsv'"),
        ({"illuminants": ["horizon"]}, "no color cast"),
        ({"method": "cascade"}, "no method 'cascade'"),
    ],
)
def test_a_wrong_plan_is_named(settings, message):
    with pytest.raises(ShapewrightError, match=message):
        Plan(**settings)


def test_an_empty_project_is_sent_to_its_next_step(open_page, project):
    assert "at least 3 labelled images" in words(open_page("compare", project))


def test_the_page_shows_a_stored_run_and_undoes_its_removal(open_page, compared):
    page = open_page("compare", compared)
    assert "Measured on 15 objects" in words(page)
    click(page, "Remove")
    assert not page.table
    click(page, "Undo")
    assert len(page.table[0].value) == 4


def test_a_run_outlives_its_images_and_its_file(open_page, compared):
    remove_images(compared, [image.id for image in list_images(compared, ImageFilter())])
    assert "all been removed" in words(
        open_page("compare", compared, **{"compare tab": "One photo"})
    )
    list_runs(compared, KIND)[0].path.unlink()
    assert "Run it again" in words(open_page("compare", compared))


def test_objects_of_the_other_hand_are_fitted_and_broken_ones_listed(tmp_path):
    rng, samples = np.random.default_rng(0), []
    for number in range(7):
        points = np.array([[30, 30], [95, 35], [90, 55], [55, 60], [40, 100]]) + rng.normal(0, 2, 2)
        points = points * (-1, 1) + (127, 0) if number in (0, 5) else points
        picture = cv2.fillPoly(np.zeros((128, 128), np.uint8), [np.rint(points).astype(int)], 200)
        cv2.imwrite(str(tmp_path / f"{number}.png"), picture)
        split = "test" if number > 4 else None
        samples.append(Sample(tmp_path / f"{number}.png", points, Scheme.numbered(5), split=split))
    samples[6].path.write_bytes(b"not a photo")
    comparison = compare_colors(samples, Plan(["i1i2i3"], illuminants=()))
    np.testing.assert_allclose(comparison.points[0, 0, 0], samples[5].points, atol=2)
    assert ["6.png" in str(problem) for problem in comparison.problems] == [True]


def test_inspect_opens_an_objective_model_on_its_own_view(open_page, labelled):
    train_project(labelled, no_progress, "objective")
    page = open_page("inspect", labelled)
    assert page.segmented_control[0].value == "Objective"
    assert not page.error
    page.segmented_control[0].set_value("Spline grid").run()
    assert "Bending energy" in [metric.label for metric in page.metric]


def test_the_verdict_names_the_winner_and_whether_its_lead_is_real(comparison):
    rng = np.random.default_rng(0)
    level = rng.normal(5, 1, 40)
    errors = np.c_[level + 1, level, level + np.resize([0.3, -0.2], 40) * rng.random(40)]
    after = np.broadcast_to(errors[:, :, None, None], (40, 3, 3, 3))
    said = verdict(replace(comparison, after=after, groups=np.arange(40)), "as taken")
    assert said.startswith(f"As taken, “I1I2I3” has the lowest error, {level.mean():.2f}%.")
    assert "over “None, on RGB” is more than chance" in said
    assert said.endswith("over “I1I2I3, switched off” could be chance.")


def test_a_variant_that_diverges_leaves_the_others_readable():
    good, start = np.linspace(2, 4, 50), np.full(50, 6.0)
    curves = error_curves({"good": good, "lost": good + 100}, start).data
    assert curves[0].x[-1] < 12
    assert (curves[0].y[-1], curves[1].y[-1]) == (100, 0)
    estimates = {"good": Estimate(3, 1, (2, 4)), "lost": Estimate(103, 1, None)}
    assert error_bars(estimates, 6).layout.xaxis.type == "log"


def test_a_latex_table_says_what_was_measured(comparison):
    latex = paper_table(comparison, "mismatched").latex()
    assert r"\caption{Wrong white balance (2 pairs). Measured on 15 objects" in latex
    assert latex.isascii()


@pytest.mark.parametrize("name", ["compare", "recognize", "track"])
def test_the_samples_page_starts_its_job_once(open_page, labelled, home, monkeypatch, name):
    monkeypatch.setattr(jobs, "start_job", lambda project, kind, **a: add_job(project, kind, a))
    open_page(name, labelled)
    assert not list_jobs(labelled)
    labelled.close()
    folder = shutil.copytree(labelled.folder, home / "projects" / projects.SAMPLE_NAME)
    with closing(projects.open_project(folder)) as sample:
        open_page(name, sample)
        (job,) = list_jobs(sample)
        signature(resolve_name(jobs.TASKS[job.kind])).bind(sample, no_progress, **job.arguments)
        update_job(sample, job.id, state="cancelled")
        assert "cancelled" in words(open_page(name, sample))
        assert len(list_jobs(sample)) == 1
