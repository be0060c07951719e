"""The tables. A change here needs a migration; times are seconds since 1970, paths relative."""

import time
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def _log(name: str, *columns: Any) -> Table:
    """A table of dated rows whose ids are never reused, so a stale link finds no other row."""
    return Table(
        name,
        metadata,
        Column("id", Integer, primary_key=True),
        Column("created_at", Float, nullable=False, default=time.time),
        *columns,
        sqlite_autoincrement=True,
    )


settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

# Append-only; the last row is the project's scheme.
schemes = _log(
    "schemes",
    Column("definition", JSON, nullable=False),
    Column("point_ids", JSON, nullable=False),
)

imports = _log(
    "imports",
    Column("source", Text, nullable=False),
    Column("summary", JSON, nullable=False, default=dict),
    Column("undone_at", Float),
)

images = _log(
    "images",
    Column("digest", Text, nullable=False, index=True),
    Column("file", Text, nullable=False),
    Column("name", Text, nullable=False, unique=True),
    # The name with its numbers padded, so that 2.jpg comes before 10.jpg.
    Column("sort_key", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("person", Text),
    Column("session", Text),
    Column("split", Text),
    Column("skipped", Boolean, nullable=False, default=False),
    Column("scale", Float),
    Column("scale_bar", JSON(none_as_null=True)),
    Column("priority", Float, nullable=False, default=0.0),
    # Derived from the image's objects whenever one of them changes.
    Column("status", Text, nullable=False, default="unlabelled"),
    Column("import_id", ForeignKey("imports.id"), index=True),
    Column("removed_at", Float),
    Index(None, "removed_at", "sort_key"),
    Index(None, "removed_at", "status", "skipped", "sort_key"),
    Index(None, "removed_at", "person", "sort_key"),
    Index(None, "removed_at", "session", "sort_key"),
    Index(None, "removed_at", "split", "sort_key"),
    Index(None, "removed_at", "priority"),
    Index(None, "removed_at", "status", "split"),
)

objects = _log(
    "objects",
    Column("key", Text, nullable=False, unique=True),
    Column("image_id", ForeignKey("images.id", ondelete="CASCADE"), nullable=False, index=True),
    # Both are derived from the revisions: the one to edit, and the one that counts as the label.
    Column("head_id", Integer),
    Column("accepted_id", Integer, index=True),
)

# Append-only.
revisions = _log(
    "revisions",
    Column("key", Text, nullable=False, unique=True),
    Column("object_id", ForeignKey("objects.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("parent_id", Integer),
    # The head that this revision replaced without its author having seen it.
    Column("rival_id", Integer),
    Column("source", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("points", LargeBinary, nullable=False),
    Column("details", JSON, nullable=False),
    Column("action", Text, nullable=False),
    Column("drags", Integer, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("import_id", ForeignKey("imports.id"), index=True),
    Column("model_id", Integer),
    Index(None, "source", "created_at"),
)

jobs = _log(
    "jobs",
    Column("kind", Text, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("state", Text, nullable=False, default="queued", index=True),
    Column("progress", Float, nullable=False, default=0.0),
    Column("step", Text, nullable=False, default=""),
    Column("pid", Integer),
    Column("started_at", Float),
    Column("heartbeat_at", Float, nullable=False, default=time.time),
    Column("finished_at", Float),
    Column("cancel_requested", Boolean, nullable=False, default=False),
    Column("error", Text),
    Column("result", JSON(none_as_null=True)),
)

runs = _log(
    "runs",
    Column("kind", Text, nullable=False, index=True),
    Column("name", Text, nullable=False, default=""),
    Column("settings", JSON, nullable=False),
    Column("seed", Integer, nullable=False),
    Column("result", JSON, nullable=False),
    Column("file", Text),
    Column("job_id", ForeignKey("jobs.id", ondelete="SET NULL")),
    Column("removed_at", Float),
)

# What a run read, in order. There is no foreign key to it: the record outlives an erased image.
run_inputs = Table(
    "run_inputs",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("image_id", Integer, nullable=False, index=True),
    Column("revision_id", Integer),
)

models = _log(
    "models",
    Column("name", Text, nullable=False),
    Column("file", Text, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("automatic", Boolean, nullable=False),
    Column("current", Boolean, nullable=False, default=False),
    Column("point_ids", JSON, nullable=False),
    Column("run_id", ForeignKey("runs.id")),
    Column("removed_at", Float),
)
