"""Which photos are learned from, and which are tested, in each fold."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.recognition.photos import Photo
from shapewright.engine.records import Array, Problem

PROTOCOLS = {
    "sessions": "Folds by session",
    "random": "Random folds, as in the paper",
    "split": "Fixed split",
}
FOLDS = 10
_ALWAYS_LEARNED = -1


@dataclass(frozen=True, eq=False)
class Plan:
    """No photo is tested twice, and identical photos are never on both sides of a fold."""

    title: str
    leaks: bool
    """Whether some session of a person is both learned from and tested."""
    folds: tuple[tuple[Array, Array], ...]
    """The indices of the training photos and of the test photos."""
    untested: tuple[Problem, ...]


def usual_protocol(photos: Sequence[Photo], split_decides: bool) -> str:
    """A split that merely came with the photos may be for landmarks, and share no person."""
    train, test = ({p.person for p in photos if p.split == side} for side in ("train", "test"))
    return "split" if (train | test if split_decides else train & test) else "sessions"


def plan_folds(
    photos: Sequence[Photo], protocol: str = "sessions", folds: int = FOLDS, seed: int = 0
) -> Plan:
    if protocol not in PROTOCOLS:
        raise ShapewrightError(
            f"There is no protocol {protocol!r}. Choose from {', '.join(PROTOCOLS)}."
        )
    if folds < 2:
        raise ShapewrightError(f"Cross-validation needs 2 folds or more, not {folds}.")
    if (people := len({photo.person for photo in photos})) < 2:
        raise ShapewrightError(
            f"Recognition needs photos of at least 2 people, and these show {people}. Say who is "
            "in each photo with a table of labels, or with one subfolder a person."
        )
    if protocol == "split":
        title, sides, untested = _fixed_split(photos)
    else:
        title, sides, untested = _cross_validation(photos, protocol == "sessions", folds, seed)
    leaks = any(_sessions(photos, train) & _sessions(photos, test) for train, test in sides)
    return Plan(title, leaks, tuple(sides), tuple(untested))


_Sides = tuple[str, list[tuple[Array, Array]], list[Problem]]


def _cross_validation(photos: Sequence[Photo], by_session: bool, folds: int, seed: int) -> _Sides:
    groups = _groups(photos, by_session).tolist()
    own: dict[str, dict[int, str]] = defaultdict(dict)
    for photo, group in zip(photos, groups, strict=True):
        own[photo.person].setdefault(group, photo.session or "")
    names = sorted({name for each in own.values() if len(each) > 1 for name in each.values()})
    in_turn = by_session and "" not in names and len(names) <= folds
    fold_of = _deal([own[person] for person in sorted(own)], names if in_turn else [], folds, seed)
    fold = np.array([fold_of[group] for group in groups])
    numbers = np.unique(fold[fold != _ALWAYS_LEARNED])
    if not len(numbers):
        raise ShapewrightError(
            "Nobody has two different photos from two sessions, so nothing can be tested. Add "
            "photos, or use the protocol “random”, which lets sessions leak."
        )
    if in_turn:
        title = f"each of {len(numbers)} sessions held out in turn"
    elif by_session and any(names):
        title = f"{len(numbers)} folds by session"
    else:
        title = f"{len(numbers)} random folds" + (" (no sessions are given)" if by_session else "")
    sides = [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in numbers]
    lone = [person for person in own if len(own[person]) == 1]
    cause = "is tied by identical pixels to a photo that must be learned. Check their labels."
    kept_back = (photos[index] for index in np.flatnonzero(fold == _ALWAYS_LEARNED).tolist())
    tied = [Problem(photo.name, cause) for photo in kept_back if len(own[photo.person]) > 1]
    return title, sides, _lone_people(photos, lone) + tied


def _deal(
    people: Sequence[Mapping[int, str]], in_turn: Sequence[str], folds: int, seed: int
) -> dict[int, int]:
    """Each group's fold: that of its session among `in_turn`, or else the next one round."""
    fold_of = {group: _ALWAYS_LEARNED for own in people if len(own) == 1 for group in own}
    rng, turns = np.random.default_rng(seed), cycle(range(folds))
    for own in people:
        for group in rng.permutation([group for group in own if group not in fold_of]):
            fold_of[group] = in_turn.index(own[group]) if in_turn else next(turns)
    # Identical photos can tie people and sessions together, until someone is all in one fold.
    for own in people:
        if len({fold_of[group] for group in own}) == 1:
            fold_of[next(iter(own))] = _ALWAYS_LEARNED
    return fold_of


def _groups(photos: Sequence[Photo], by_session: bool) -> Array:
    """A number for each photo, shared by identical ones and, by session, within a session."""
    first: dict[Hashable, int] = {}
    links = []
    for index, photo in enumerate(photos):
        links.append((index, first.setdefault(photo.digest or index, index)))
        if by_session and photo.session:
            links.append((index, first.setdefault((photo.person, photo.session), index)))
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(photos),) * 2)
    return connected_components(graph, directed=False)[1]


def _lone_people(photos: Sequence[Photo], lone: Sequence[str]) -> list[Problem]:
    counts = Counter(photo.person for photo in photos)
    with_session = {photo.person for photo in photos if photo.session}

    def cause(person: str) -> str:
        if counts[person] == 1:
            return "has only one photo"
        kind = "from one session" if person in with_session else "that are identical"
        return f"has only {counts[person]} photos {kind}"

    return [Problem(person, f"{cause(person)}, so is learned but never tested.") for person in lone]


def _fixed_split(photos: Sequence[Photo]) -> _Sides:
    train = [index for index, photo in enumerate(photos) if photo.split == "train"]
    learned = {photos[index].digest: photos[index].name for index in train if photos[index].digest}
    known = {photos[index].person for index in train}
    test, untested = [], []
    for index, photo in enumerate(photos):
        if photo.split is None:
            untested.append(Problem(photo.name, "is in neither the training nor the test split."))
        elif photo.split == "test" and photo.digest in learned:
            cause = f"is identical to the training photo {learned[photo.digest]}."
            untested.append(Problem(photo.name, cause))
        elif photo.split == "test" and photo.person not in known:
            untested.append(
                Problem(photo.name, f"shows {photo.person}, who has no training photo.")
            )
        elif photo.split == "test":
            test.append(index)
    if not test:
        raise ShapewrightError(
            "Nobody has different photos in both the training and the test split, so nobody can "
            "be identified. Split each person's photos, or use the protocol “sessions”."
        )
    for person in sorted(known - {photos[index].person for index in test}):
        untested.append(Problem(person, "has no test photo, so is learned but never tested."))
    return "the fixed split", [(np.array(train), np.array(test))], untested


def _sessions(photos: Sequence[Photo], indices: Array) -> set[tuple[str, str | None]]:
    return {(photos[i].person, photos[i].session) for i in indices if photos[i].session}
