"""Which image to label next: an urgent one, the most useful one, or the next by name."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock, Thread

import numpy as np

from shapewright.db.activity import latest_accepted
from shapewright.db.images import ImageFilter, list_images
from shapewright.db.labels import labels_at
from shapewright.db.landmarks import rearrange
from shapewright.db.project import Project
from shapewright.db.queue import most_urgent, next_waiting, waiting_ids
from shapewright.db.settings import get_setting
from shapewright.engine.assist import rank_by_usefulness
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import read_image
from shapewright.engine.records import Fit
from shapewright.workbench.tasks.suggestions import Assistant

ORDER_SETTING = "queue order"
ORDERS = ("useful", "file")
# Ranking a random few dozen is nearly as good as ranking all, and its cost does not grow.
_CANDIDATES = 48
_SECONDS_FOR_RANKING = 5.0
_SHARE_OFFERED = 0.25
_LABELS_COMPARED = 300
_CLAIM_SECONDS = 10.0


@dataclass
class _Queue:
    ranked: list[int] = field(default_factory=list)
    stamp: str = ""
    rounds: int = 0
    ranking: Lock = field(default_factory=Lock)
    claims: dict[str, tuple[int, float]] = field(default_factory=dict)
    """The image that each tab has open, and when it last said so."""


_queues: defaultdict[Project, _Queue] = defaultdict(_Queue)


def queue_order(project: Project) -> str:
    return get_setting(project, ORDER_SETTING, ORDERS[0])


def next_image(project: Project, after: int | None, tab: str = "") -> int | None:
    """An image other than `after` that needs labels; if possible, one that no other tab has."""
    queue = _queues[project]
    current = set() if after is None else {after}
    taken = current | {image for other, (image, _) in _live_claims(queue).items() if other != tab}
    useful = _still_waiting(project, queue) if queue_order(project) == "useful" else []
    return (
        most_urgent(project, taken)
        or next((image for image in useful if image not in taken), None)
        or next_waiting(project, after, taken)
        or next_waiting(project, after, current)
    )


def claim(project: Project, tab: str, image_id: int) -> None:
    queue = _queues[project]
    queue.claims = _live_claims(queue) | {tab: (image_id, time.monotonic())}


def keep_ranked(project: Project, assistant: Assistant) -> int:
    """Rank anew in the background when it is due. Returns how many rankings have finished."""
    queue = _queues[project]
    if assistant.kind == "model" and queue_order(project) == "useful":
        used_up = bool(queue.ranked) and not _still_waiting(project, queue)
        if (queue.stamp != assistant.stamp or used_up) and queue.ranking.acquire(blocking=False):
            Thread(target=_rank_into, args=(queue, project, assistant), daemon=True).start()
    return queue.rounds


def most_useful(project: Project, assistant: Assistant, seed: int = 0) -> list[int]:
    """Waiting images that the model is unsure of, and that are unlike the labelled ones."""
    fits = _fit_candidates(project, assistant, seed)
    if not fits:
        return []
    labels = labels_at(project, latest_accepted(project, _LABELS_COMPARED)).values()
    ids = assistant.point_ids, assistant.model_point_ids
    shapes = [rearrange(label.sample.points, *ids) for label in labels]
    images, order = list(fits), rank_by_usefulness(list(fits.values()), shapes)
    return [images[index] for index in order[: 1 + int(_SHARE_OFFERED * len(order))]]


def _fit_candidates(project: Project, assistant: Assistant, seed: int) -> dict[int, Fit]:
    chosen = np.random.default_rng(seed).permutation(waiting_ids(project))[:_CANDIDATES].tolist()
    images = {image.id: image for image in list_images(project, ImageFilter(ids=chosen))}
    deadline = time.monotonic() + _SECONDS_FOR_RANKING
    fits = {}
    for image_id in chosen:
        if assistant.model and image_id in images and time.monotonic() < deadline:
            with suppress(ShapewrightError):
                fits[image_id] = assistant.model.fit(read_image(images[image_id].path))
    return fits


def _rank_into(queue: _Queue, project: Project, assistant: Assistant) -> None:
    try:
        queue.stamp = assistant.stamp
        queue.ranked = most_useful(project, assistant, queue.rounds)
        queue.rounds += 1
    finally:
        queue.ranking.release()


def _still_waiting(project: Project, queue: _Queue) -> list[int]:
    ranked = queue.ranked
    waiting = set(waiting_ids(project, ranked)) if ranked else set()
    return [image for image in ranked if image in waiting]


def _live_claims(queue: _Queue) -> dict[str, tuple[int, float]]:
    oldest = time.monotonic() - _CLAIM_SECONDS
    return {tab: held for tab, held in queue.claims.items() if held[1] > oldest}
