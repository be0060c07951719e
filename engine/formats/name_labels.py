"""People, sessions and splits as the images' own folders and file names tell them."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats.labels import SPLITS, Labels
from shapewright.engine.formats.naming import without_image_suffix

_FIELDS = ("person", "session", "split")


def labels_from_folders(names: Iterable[str]) -> dict[str, Labels]:
    """Read `person/image` or `person/session/image`, with `train` or `test` at any level."""
    folders = {name: PurePosixPath(name).parts[:-1] for name in names}
    own = {
        name: [part for part in parts if part.casefold() not in SPLITS]
        for name, parts in folders.items()
    }
    # Folders that hold everything, such as `photos/`, tell nobody apart.
    nested = [parts for parts in own.values() if parts]
    while nested and all(len(parts) > 1 and parts[0] == nested[0][0] for parts in nested):
        for parts in nested:
            del parts[0]
    found = {}
    for name, path in folders.items():
        split = next(filter(None, (SPLITS.get(part.casefold()) for part in path)), None)
        if path:
            found[name] = Labels(
                next(iter(own[name]), None), "/".join(own[name][1:]) or None, split
            )
    return found


def labels_from_pattern(names: Iterable[str], pattern: str) -> dict[str, Labels]:
    """The labels of the images whose names fit a pattern such as `{person}-{session}*`.

    `*` stands for any text, `?` for one character, and `{person:3}` for exactly three. A field
    just before `*` or another field takes one run of digits or of letters.
    """
    expression = _compile(pattern.strip().replace("\\", "/"))
    found = {}
    for name in names:
        tail = "/".join(name.split("/")[-1 - pattern.replace("\\", "/").count("/") :])
        if match := expression.fullmatch(without_image_suffix(tail)) or expression.fullmatch(tail):
            fields = match.groupdict()
            split = SPLITS.get(fields.get("split", "").casefold())
            found[name] = Labels(fields.get("person"), fields.get("session"), split)
    return found


def _compile(pattern: str) -> re.Pattern[str]:
    tokens = re.findall(r"\{[^{}]*\}|\*+|.", pattern)
    fields = [token[1:-1].partition(":")[0].lower() for token in tokens if token[1:].endswith("}")]
    if not fields or len(set(fields).intersection(_FIELDS)) < len(fields):
        raise ShapewrightError(
            f"The pattern “{pattern}” must use {{person}}, {{session}} or {{split}}, each at most "
            "once. For 07-2m.jpg, write {person}-{session}*."
        )
    if sum(token[0] == "*" for token in tokens) > 4:
        raise ShapewrightError(f"The pattern “{pattern}” has more than four *. Use fewer.")
    pieces = map(_piece, tokens, [*tokens[1:], "end"])
    return re.compile("".join(pieces), re.IGNORECASE)


def _piece(token: str, following: str) -> str:
    if not token[1:].endswith("}"):
        return {"*": "[^/]*", "?": "[^/]"}.get(token[0], re.escape(token))
    field, _, width = token[1:-1].lower().partition(":")
    if width.isdecimal() and len(width) < 4:
        return f"(?P<{field}>[^/]{{{int(width)}}})"
    return rf"(?P<{field}>\d+|[^\W\d_]+)" if following[0] in "*{" else f"(?P<{field}>[^/]+?)"
