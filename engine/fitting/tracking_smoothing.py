"""Steadying tracked landmarks without making them lag."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from shapewright.engine.fitting.tracking import Step
from shapewright.engine.records import Array
from shapewright.engine.shape.procrustes import to_complex, to_points

LOOK_AHEAD = 5
"""So many frames on each side take part, and so a step comes out that many frames late."""
_FADE_FRAMES = 3.0
# A neighbor that differs by more than this many times the usual jitter shows a real movement.
_REAL_MOVEMENT = 2.5


def smooth(steps: Iterable[Step]) -> Iterator[Step]:
    """Average each fit with those before and after it, once the object's motion is taken out.

    Both sides weigh the same, so nothing lags. Nothing is averaged across a loss or a cut.
    """
    window: deque[Step] = deque(maxlen=2 * LOOK_AHEAD + 1)
    waiting = 0
    for step in steps:
        window.append(step)
        if waiting == LOOK_AHEAD:
            yield _steadied(window, len(window) - 1 - LOOK_AHEAD)
        else:
            waiting += 1
    for index in range(len(window) - waiting, len(window)):
        yield _steadied(window, index)


def _steadied(window: Sequence[Step], index: int) -> Step:
    step = window[index]
    neighbors = dict(_neighbors(window, index)) if step.ok else {}
    if not neighbors:
        return step
    own, gaps = to_complex(step.points), np.abs(list(neighbors))
    offsets = np.array(list(neighbors.values())) - own
    # Most points do not move on their own at any one time, so the median is the fit's noise.
    apart = np.abs(offsets) / np.maximum(step.uncertainty, 1e-9)
    jitter = np.median(apart[gaps == 1]) + 1e-9
    weights = np.exp(
        -0.5 * ((gaps[:, None] / _FADE_FRAMES) ** 2 + (apart / (_REAL_MOVEMENT * jitter)) ** 2)
    )
    return replace(step, points=to_points(own + (weights * offsets).sum(0) / (1 + weights.sum(0))))


def _neighbors(window: Sequence[Step], index: int) -> Iterator[tuple[int, Array]]:
    """The unbroken run of fits around one, by distance in frames, each moved into its frame."""
    a, b = 1 + 0j, 0j
    for at in range(index - 1, max(index - LOOK_AHEAD, 0) - 1, -1):
        if (motion := window[at + 1].motion) is None or not window[at].ok:
            break
        a, b = a * motion.a, a * motion.b + b
        yield at - index, a * to_complex(window[at].points) + b
    a, b = 1 + 0j, 0j
    for at in range(index + 1, len(window)):
        if (motion := window[at].motion) is None or not window[at].ok:
            break
        a, b = a / motion.a, b - a * motion.b / motion.a
        yield at - index, a * to_complex(window[at].points) + b
