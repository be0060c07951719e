"""The Review page: the model's fits to the remaining images, and probable slips in the labels."""

from functools import partial

from shapewright.db.images import ImageFilter, count_images
from shapewright.engine.training import MIN_IMAGES
from shapewright.workbench.tasks.proposals import UNTOUCHED
from shapewright.workbench.tasks.training import count_training_images, too_few_labels
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit, review_fits, review_labels

TABS = {"Probable slips": review_labels.show, "Fits to the remaining images": review_fits.show}


def show() -> None:
    project = kit.current_project()
    labelled = counted(count_images(project, ImageFilter("labelled")), "image")
    kit.heading("Review", f"{labelled} labelled · {count_images(project, UNTOUCHED):,} remaining")
    if (learned := count_training_images(project)) < MIN_IMAGES:
        kit.needs_labels(too_few_labels(learned))
        return
    kit.open_tab({title: partial(tab, project) for title, tab in TABS.items()}, "review tab")
