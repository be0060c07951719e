"""Zip archives, unpacked within limits and never outside their folder."""

import atexit
import re
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Progress, no_progress

MAX_MEMBERS = 500_000
MAX_UNPACKED_BYTES = 50 * 10**9
MAX_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 200 * 10**6
_UTF8_FLAG = 0x800
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def is_clutter(part: str) -> bool:
    """Whether a file or folder of this name is the operating system's rather than the user's."""
    return part.startswith((".", "~$")) or part == "__MACOSX"


def unpack_for_this_run(archive: Path, progress: Progress = no_progress) -> Path:
    """Unpack into a temporary folder that lasts until the program ends."""
    folder = Path(tempfile.mkdtemp(prefix="shapewright-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    unpack(archive, folder, progress)
    return folder


def unpack(archive: Path, folder: Path, progress: Progress = no_progress) -> None:
    """Unpack a zip's files into `folder`. Links become plain files, and nothing is replaced."""
    try:
        opened = zipfile.ZipFile(archive)
    except _DAMAGED as error:
        raise _damaged(archive, error) from error
    with opened:
        members = [(member, _parts(archive, member)) for member in opened.infolist()]
        folder.mkdir(parents=True, exist_ok=True)
        _check(archive, opened.infolist(), shutil.disk_usage(folder).free)
        for index, (member, parts) in enumerate(members):
            progress(index / len(members), f"Unpacking {archive.name}")
            if member.filename.endswith(("/", "\\")) or not parts or any(map(is_clutter, parts)):
                continue
            target = folder.joinpath(*parts)
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with opened.open(member) as packed, target.open("xb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            except _DAMAGED as error:
                raise _damaged(archive, error) from error


def _damaged(archive: Path, error: Exception) -> ShapewrightError:
    return ShapewrightError(
        f"{archive.name} cannot be unpacked ({error}). Copy it again, or import it as a folder."
    )


def _parts(archive: Path, member: zipfile.ZipInfo) -> list[str]:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        # macOS and Linux write UTF-8 names without saying so.
        as_utf8 = name.encode("cp437", errors="replace").decode(errors="replace")
        name = name if "\ufffd" in as_utf8 else as_utf8
    parts = re.split(r"[/\\]", name)
    if ".." in parts or re.match(r"[/\\]|[A-Za-z]:", name):
        raise ShapewrightError(
            f"{archive.name} holds {name}, which would land outside its folder. "
            "Zip the folder of images and labels again."
        )
    return [part.replace(":", "_") for part in parts if part not in ("", ".")]


def _check(archive: Path, members: list[zipfile.ZipInfo], free_bytes: int) -> None:
    size = sum(member.file_size for member in members)
    if len(members) > MAX_MEMBERS:
        cause = f"holds more than {MAX_MEMBERS:,} files"
    elif size > MAX_UNPACKED_BYTES:
        cause = f"unpacks to more than {MAX_UNPACKED_BYTES // 10**9} GB"
    elif size > max(_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * archive.stat().st_size):
        cause = f"unpacks to more than {MAX_EXPANSION} times its size"
    elif size > free_bytes:
        cause = f"unpacks to {size / 10**9:.1f} GB, more than the disk has free"
    elif any(member.flag_bits & 1 for member in members):
        cause = "is protected by a password"
    elif any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        # Python expands the other methods without bound, whatever size a member declares.
        cause = "is compressed by a method other than Deflate"
    else:
        return
    raise ShapewrightError(f"{archive.name} {cause}. Unpack it yourself and import the folder.")
