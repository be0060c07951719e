"""Input past a stated limit is refused by a process that has little memory and CPU time."""

import struct
import sys
import zipfile
import zlib

import pytest

from tests.stress.processes import shapewright

pytestmark = [
    pytest.mark.stress,
    pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit"),
]
# CPU seconds do not pass while a busy machine makes a process wait.
CAPPED = ["env", "OPENBLAS_NUM_THREADS=1", "prlimit", f"--data={2**30}", "--cpu=30"]


def png_declaring(side):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6)))


def test_huge_images_point_counts_and_entities(tmp_path):
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    entities = f'<!DOCTYPE a [<!ENTITY e0 "x">{nested}]><dataset><images/>&e10;</dataset>'
    files = {
        "wide.png": (png_declaring(60_000), "megapixels"),
        "many.pts": (b"version: 1\nn_points: 2000000000\n{\n1 2\n}", "limit is 10,000"),
        "many.tps": (b"LM=2000000000\n1 2\n", "limit is 10,000"),
        "nested.xml": (entities.encode(), "entities"),
    }
    (source := tmp_path / "in").mkdir()
    for name, (data, _) in files.items():
        (source / name).write_bytes(data)
    ended = shapewright("import", source, "--project", tmp_path / "p", under=CAPPED)
    assert ended.returncode == 1
    for name, (_, cause) in files.items():
        assert any(name in line and cause in line for line in ended.stderr.splitlines()), name


def test_an_archive_that_swells(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("project.sqlite", bytes(210 * 10**6))
    for command in ("import", "restore"):
        ended = shapewright(command, path, "--project", tmp_path / command, under=CAPPED)
        assert ended.returncode == 1 and "times its size" in ended.stderr
