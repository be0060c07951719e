"""Compiled drawing: textured triangles and strands with a depth buffer, and soft paint.

Pixel centers are at whole coordinates, and smaller depths are nearer.
"""

import numpy as np

from shapewright.engine.compiling import kernel
from shapewright.engine.records import Array

FAR = 1e9


@kernel
def rasterize(depth: Array, owner: Array, vertices: Array, triangles: Array) -> None:
    """Keep the nearest depth at each pixel, and the index of the front-facing triangle there."""
    height, width = depth.shape
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay, az = vertices[a, 0], vertices[a, 1], vertices[a, 2]
        bx, by, bz = vertices[b, 0] - ax, vertices[b, 1] - ay, vertices[b, 2] - az
        cx, cy, cz = vertices[c, 0] - ax, vertices[c, 1] - ay, vertices[c, 2] - az
        area = bx * cy - by * cx
        if area > -1e-9:
            continue
        left, right = int(np.ceil(ax + min(0, bx, cx))), int(np.floor(ax + max(0, bx, cx)))
        top, bottom = int(np.ceil(ay + min(0, by, cy))), int(np.floor(ay + max(0, by, cy)))
        inverse = 1 / area
        for y in range(max(top, 0), min(bottom + 1, height)):
            for x in range(max(left, 0), min(right + 1, width)):
                u = ((x - ax) * cy - (y - ay) * cx) * inverse
                v = ((y - ay) * bx - (x - ax) * by) * inverse
                if u >= -1e-6 and v >= -1e-6 and u + v <= 1 + 1e-6:
                    z = az + u * bz + v * cz
                    if z < depth[y, x]:
                        depth[y, x], owner[y, x] = z, index


@kernel
def shade(
    canvas: Array, owner: Array, vertices: Array, triangles: Array, values: Array, texture: Array
) -> None:
    """Color the rasterized pixels of an RGBA canvas.

    `values` has, for each vertex, its place in the texture (2), the light that multiplies the
    texture (3) and the highlight that adds to it (1).
    """
    mixed = np.empty(6, np.float32)
    for y in range(owner.shape[0]):
        for x in range(owner.shape[1]):
            index = owner[y, x]
            if index < 0:
                continue
            a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
            ax, ay = vertices[a, 0], vertices[a, 1]
            bx, by = vertices[b, 0] - ax, vertices[b, 1] - ay
            cx, cy = vertices[c, 0] - ax, vertices[c, 1] - ay
            inverse = 1 / (bx * cy - by * cx)
            u = ((x - ax) * cy - (y - ay) * cx) * inverse
            v = ((y - ay) * bx - (x - ax) * by) * inverse
            for k in range(6):
                mixed[k] = (1 - u - v) * values[a, k] + u * values[b, k] + v * values[c, k]
            s = min(max(mixed[0], 0), texture.shape[1] - 1.001)
            t = min(max(mixed[1], 0), texture.shape[0] - 1.001)
            column, row = int(s), int(t)
            s, t = s - column, t - row
            for k in range(3):
                above = (1 - s) * texture[row, column, k] + s * texture[row, column + 1, k]
                below = (1 - s) * texture[row + 1, column, k] + s * texture[row + 1, column + 1, k]
                color = ((1 - t) * above + t * below) * mixed[2 + k]
                canvas[y, x, k] = color + mixed[5] * max(1 - color, 0)
            canvas[y, x, 3] = 1


@kernel
def draw_strands(canvas: Array, depth: Array, strands: Array, colors: Array, width: float) -> None:
    """Blend `(k, n, 3)` lines, with RGBA at each point, over what lies behind them.

    Only opaque lines enter the depth buffer: give the others from far to near.
    """
    for k in range(strands.shape[0]):
        for i in range(strands.shape[1] - 1):
            dx, dy = (
                strands[k, i + 1, 0] - strands[k, i, 0],
                strands[k, i + 1, 1] - strands[k, i, 1],
            )
            # Step along the longer axis, and cover a span of the other.
            steep = int(abs(dy) > abs(dx))
            start, run, rise = strands[k, i, steep], dy if steep else dx, dx if steep else dy
            if abs(run) < 1e-6:
                continue
            inverse = 1 / run
            half = 0.5 * width * np.sqrt(1 + (rise * inverse) ** 2)
            first = max(int(min(start, start + run) + 1), 0)
            for along in range(
                first, min(int(max(start, start + run) + 1), depth.shape[1 - steep])
            ):
                t = (along - start) * inverse
                middle = strands[k, i, 1 - steep] + t * rise
                z = (1 - t) * strands[k, i, 2] + t * strands[k, i + 1, 2]
                alpha = (1 - t) * colors[k, i, 3] + t * colors[k, i + 1, 3]
                last = min(int(middle + half + 1), depth.shape[steep])
                for across in range(max(int(middle - half + 1), 0), last):
                    y, x = (along, across) if steep else (across, along)
                    if z < depth[y, x]:
                        for c in range(3):
                            color = (1 - t) * colors[k, i, c] + t * colors[k, i + 1, c]
                            canvas[y, x, c] += alpha * (color - canvas[y, x, c])
                        canvas[y, x, 3] += alpha * (1 - canvas[y, x, 3])
                        if alpha > 0.99:
                            depth[y, x] = z


@kernel
def coverage(lines: Array, filled: bool, blur: float, height: int, width: int) -> Array:
    """How much of each pixel `(k, n, 3)` lines of x, y and radius cover, with soft edges.

    With `filled`, the lines are closed outlines and their insides are covered.
    """
    distance = np.full((height, width), blur, np.float32)
    crossed = np.zeros((height, width + 1), np.bool_)
    for k in range(lines.shape[0]):
        for i in range(lines.shape[1] - 1):
            x0, y0, r0 = lines[k, i, 0], lines[k, i, 1], lines[k, i, 2]
            x1, y1, r1 = lines[k, i + 1, 0], lines[k, i + 1, 1], lines[k, i + 1, 2]
            dx, dy, reach = x1 - x0, y1 - y0, max(r0, r1) + blur + 1
            inverse = 1 / (dx * dx + dy * dy + 1e-9)
            left, right = max(int(min(x0, x1) - reach), 0), min(int(max(x0, x1) + reach), width)
            top, bottom = max(int(min(y0, y1) - reach), 0), min(int(max(y0, y1) + reach), height)
            for y in range(top, bottom):
                if filled and (y0 <= y) != (y1 <= y):
                    x = min(max(int(x0 + (y - y0) / dy * dx + 1), 0), width)
                    crossed[y, x] = not crossed[y, x]
                for x in range(left, right):
                    t = min(max(((x - x0) * dx + (y - y0) * dy) * inverse, 0), 1)
                    away = np.sqrt((x - x0 - t * dx) ** 2 + (y - y0 - t * dy) ** 2)
                    distance[y, x] = min(distance[y, x], away - r0 - t * (r1 - r0))
    for y in range(height):
        inside = False
        for x in range(width):
            inside = inside != crossed[y, x]
            t = min(0.5 + (0.5 if inside else -0.5) * distance[y, x] / blur, 1)
            distance[y, x] = t * t * (3 - 2 * t)
    return distance


@kernel
def blend(pixels: Array, left: int, top: int, cover: Array, color: Array, multiply: bool) -> None:
    """Lay a color over a patch of the pixels, or multiply them by it, as far as it covers."""
    for y in range(cover.shape[0]):
        for x in range(cover.shape[1]):
            if cover[y, x] > 0:
                for k in range(3):
                    old = pixels[top + y, left + x, k]
                    new = old * color[k] if multiply else color[k]
                    pixels[top + y, left + x, k] = old + cover[y, x] * (new - old)


@kernel
def summed_normals(vertices: Array, triangles: Array) -> Array:
    """At each vertex, the sum of its triangles' normals, each weighted by its area."""
    sums = np.zeros_like(vertices)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        for k in range(3):
            i, j = (k + 1) % 3, (k + 2) % 3
            part = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            part -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            sums[a, k] += part
            sums[b, k] += part
            sums[c, k] += part
    return sums
