"""A textured mesh as Wavefront OBJ, zipped with its material and its picture."""

import io
import zipfile

import numpy as np

from shapewright.engine.formats.spelling import text_file
from shapewright.engine.images import encode_image
from shapewright.engine.records import Array, Image, Points


def write_obj(
    vertices: Array, triangles: Array, places: Points, textured: Array, texture: Image, plain: Array
) -> bytes:
    """`vertices` have y down and z away, and are written with y up and z toward the viewer.

    `places` are shares of the texture's width and height, from its top left. The triangles that
    are not `textured` take the RGB color `plain`.
    """
    materials = [
        *("newmtl photo", "Kd 1 1 1", "map_Kd head.png"),
        *("newmtl plain", "Kd {:.3f} {:.3f} {:.3f}".format(*plain / 255)),
    ]
    lines = ["# Lengths are millimeters.", "mtllib head.mtl", "o head"]
    lines += [f"v {x:.3f} {-y:.3f} {-z:.3f}" for x, y, z in vertices]
    lines += [f"vt {u:.5f} {1 - v:.5f}" for u, v in np.clip(places, 0, 1)]
    for material, chosen in (("photo", textured), ("plain", ~textured)):
        faces = [f"f {a}/{a} {b}/{b} {c}/{c}" for a, b, c in triangles[chosen] + 1]
        lines += [f"usemtl {material}", "s 1", *faces] if faces else []
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("head.obj", text_file(lines))
        archive.writestr("head.mtl", text_file(materials))
        archive.writestr("head.png", encode_image(texture, ".png"))
    return data.getvalue()
