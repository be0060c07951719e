"""The Review page: the model's fits to the remaining images, and probable slips in the labels."""

from functools import partial

from shapewright.db.images import count_images
from shapewright.db.labels import count_labels
from shapewright.engine.training import MIN_IMAGES
from shapewright.workbench.tasks.proposals import UNTOUCHED
from shapewright.workbench.tasks.training import too_few_labels
from shapewright.workbench.views import kit, review_fits, review_labels

TABS = {"Probable slips": review_labels.show, "Fits to the remaining images": review_fits.show}


def show() -> None:
    project = kit.current_project()
    labelled, remaining = count_labels(project), count_images(project, UNTOUCHED)
    kit.heading("Review", f"{labelled:,} labelled · {remaining:,} remaining")
    if labelled < MIN_IMAGES:
        kit.empty_state(too_few_labels(labelled), "annotate")
        return
    kit.open_tab({title: partial(tab, project) for title, tab in TABS.items()}, "review tab")
