"""Which image a name in a file means, when the file was written somewhere else."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shapewright.engine.formats.naming import without_image_suffix
from shapewright.engine.formats.parsing import fold

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Reference:
    """An image as a file names it."""

    written: str
    folder: str = ""
    """Where the file lies, in the terms of the indexed names."""
    hint: str = ""
    """The file's own name: `val.json` favors the folder `val`."""

    @property
    def path(self) -> str:
        return posixpath.normpath(posixpath.join(self.folder, self.written.replace("\\", "/")))


@dataclass(frozen=True)
class Match:
    names: tuple[str, ...] = ()
    """One image, none, or several that fit equally well."""
    exact: bool = False
    depth: int = 0
    """How many of the path's last parts agree."""
    same_suffix: bool = False


def natural_key(name: str) -> list[list[str | int]]:
    """Sorts `s2/9.jpg` before `s2/10.jpg` before `s10/1.jpg`."""
    return [
        [int(run) if i % 2 else run for i, run in enumerate(re.split(r"([0-9]{1,99})", part))]
        for part in name.casefold().split("/")
    ]


def _parts(path: str) -> Parts:
    return tuple(fold(path).split("/"))


def _claim(reference: Reference, match: Match) -> Parts:
    """What tells references apart: `s1/a` and `s1/a.jpg` are one and the same."""
    return _parts(without_image_suffix(reference.path) if match.same_suffix else reference.path)


class NameIndex:
    """Images by every ending of their paths, whatever the letter case or the image's suffix."""

    def __init__(self, names: Iterable[str]) -> None:
        self._parts = {name: _parts(name) for name in names}
        self._by_name: dict[Parts, list[str]] = defaultdict(list)
        self._by_stem: dict[Parts, list[str]] = defaultdict(list)
        self._by_place: dict[int, dict[Parts, list[str]]] = {}
        for name, parts in self._parts.items():
            stem = without_image_suffix(parts[-1])
            for start in range(len(parts)):
                self._by_name[parts[start:]].append(name)
                self._by_stem[(*parts[start:-1], stem)].append(name)

    def match_all(self, references: Sequence[Reference]) -> list[Match]:
        """Match one source's references together, since each is evidence about the others.

        With `s2/1.jpg` missing, its labels must not go to `s1/1.jpg`: not if other labels are for
        that image, and not if `s2` is a folder of images too.
        """
        matches = {reference: self._match(reference) for reference in set(references)}
        homes = self._homes(matches)
        claims: dict[str, dict[Parts, tuple[bool, int, bool]]] = defaultdict(dict)
        for reference, match in matches.items():
            if len(match.names) != 1:
                continue
            parts = _parts(reference.path)
            if homes.intersection(parts[-2:-1]).difference(self._parts[match.names[0]]):
                matches[reference] = Match()
            else:
                claims[match.names[0]][_claim(reference, match)] = (
                    match.exact,
                    match.depth,
                    match.same_suffix,
                )
        for reference, match in matches.items():
            if len(match.names) == 1 and not match.exact:
                rivals, own = claims[match.names[0]], _claim(reference, match)
                if any(rank >= rivals[own] for parts, rank in rivals.items() if parts != own):
                    matches[reference] = Match()
        return [matches[reference] for reference in references]

    def _homes(self, matches: dict[Reference, Match]) -> set[str]:
        """The names of the folders where references can expect their images."""
        found = {self._parts[m.names[0]][-2] for m in matches.values() if m.depth > 1}
        wanted = Counter(name for reference in matches for name in _parts(reference.path)[-2:-1])
        held = Counter(name for parts in self._parts.values() for name in parts[-2:-1])
        # One overview picture among many label files does not make a folder of images.
        return found | {name for name, count in wanted.items() if 2 * held[name] >= count}

    def _match(self, reference: Reference) -> Match:
        path = reference.path
        parts = _parts(path)
        if path in self._parts:
            return Match((path,), True, len(parts), True)
        stem = without_image_suffix(parts[-1])
        for start in range(len(parts)):
            folders = parts[start:-1]
            named = self._by_name.get(parts[start:])
            if names := named or self._by_stem.get((*folders, stem)):
                best = self._nearest(names, parts, reference.hint.casefold())
                whole = start == 0 and len(self._parts[best[0]]) == len(parts)
                same_suffix = bool(named) or stem == parts[-1]
                return Match(best, whole and same_suffix, len(folders) + 1, same_suffix)
        return Match()

    def _nearest(self, names: list[str], parts: Parts, hint: str) -> tuple[str, ...]:
        """The images right there, or in a parallel tree, or with the most folders in common."""
        if len(names) == 1:
            return (names[0],)
        namesakes = id(names)  # One of the index's own lists, which last as long as it does.
        if namesakes not in self._by_place:
            self._by_place[namesakes] = defaultdict(list)
            for name in names:
                for place in _places(self._parts[name]):
                    self._by_place[namesakes][place].append(name)
        here, *parallel = (self._by_place[namesakes].get(place, []) for place in _places(parts))
        names = here or [name for found in parallel for name in found] or names
        words = {*parts[:-1], *re.split(r"[\W_]+", hint), hint}
        scores = [len(words.intersection(self._parts[name][:-1])) for name in names]
        best = max(scores)
        return tuple(name for name, score in zip(names, scores, strict=True) if score == best)


def _places(parts: Parts) -> list[Parts]:
    """A path's folders, then the same with each in turn left open: `labels/` for `images/`."""
    folders = parts[:-1]
    return [folders, *((*folders[:i], "/", *folders[i + 1 :]) for i in range(len(folders)))]
