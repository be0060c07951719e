"""Where landmarks lie on a wireframe: known for the built-in schemes, and proposed for others."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from shapewright.engine.records import Points, Scheme
from shapewright.engine.schemes import IBUG_68, IMM_58, MUCT_76
from shapewright.engine.shape.head.mesh import JAW
from shapewright.engine.shape.warp import spline_matrix
from shapewright.engine.shape.wireframe import Wireframe, built_in_wireframe
from shapewright.engine.shape.wireframe_fit import Correspondence, Rig

# Millimeters on the built-in head, by point index. The mirror map gives the other side.
_MUCT_PLACES = {
    **{7: (0, 117), 8: (21.3, 111.3), 9: (38.3, 100), 10: (51.8, 85.5), 11: (62.4, 66.1)},
    **{12: (68.3, 44.4), 13: (71, 23.6), 14: (72, 5), 15: (55.5, -12), 16: (43, -22.5)},
    **{17: (28, -22), 18: (14.5, -14), 19: (29, -14.5), 20: (42.5, -15), 32: (44.5, 1.6)},
    **{33: (32.5, -4), 34: (18.5, 2.6), 35: (32.5, 6), 36: (32, 0.6), 41: (0, 46.5)},
    **{42: (15, 43.5), 43: (20.5, 36), 44: (10, 21.5), 45: (8, 0), 47: (10.5, 40.5)},
    **{51: (0, 60), 52: (6, 59), 53: (15, 61.5), 54: (25.5, 68.5), 55: (18.5, 74)},
    **{56: (10, 77), 57: (0, 78), 61: (0, 68.1), 62: (7, 67.6), 63: (7, 67.2), 64: (0, 67.7)},
    **{66: (0, 67.9), 67: (0, 33.5), 72: (38.5, -1.5), 73: (26, -1.5), 74: (26, 4.5)},
    **{75: (38.5, 4.5)},
}
_IMM_PLACES = {
    **{6: (0, 117), 7: (17.4, 113.5), 8: (31.6, 105.5), 9: (44, 94.9), 10: (54.7, 81.6)},
    **{11: (62.4, 66.1), 12: (66.9, 50.6), 13: (44.5, 1.6), 14: (39.5, -2.5), 15: (31.5, -4.5)},
    **{16: (23.5, -2.5), 17: (18.5, 2.6), 18: (24, 4.5), 19: (32, 6), 20: (39, 5)},
    **{29: (14, -13.5), 30: (24, -20.5), 31: (40, -22), 32: (49.5, -18.5), 33: (56, -8.5)},
    **{41: (0, 62), 42: (7, 60), 43: (25.5, 68.5), 44: (9, 77), 45: (0, 78), 52: (0, 46.5)},
    **{53: (9.5, 44.5), 54: (17.5, 42), 55: (17, 31), 56: (10.5, 24), 57: (8, 3.5)},
}
# Closed lips put two of iBUG's inner mouth points in one place, which would tear a spline.
_OUTER_POINTS = 60
_ON_JAW_MM = 5.0
_JAW_STEPS = 321
_ABOVE_BROWS_MM = 8.0


def known_correspondence(scheme: Scheme, wireframe: Wireframe) -> Correspondence | None:
    """None for a scheme that is not built in."""
    slides = np.array([name == "chin" or " jaw " in name for name in scheme.point_names])
    if scheme.point_names == IBUG_68.point_names:
        return Correspondence(wireframe.ibug, slides)
    for known, half in ((MUCT_76, _MUCT_PLACES), (IMM_58, _IMM_PLACES)):
        if scheme.point_names == known.point_names:
            places = np.empty((scheme.n_points, 2))
            places[np.array(known.mirror)[list(half)]] = np.array(list(half.values())) * (-1, 1)
            places[list(half)] = list(half.values())
            carried = spline_matrix(built_in_wireframe().ibug, places) @ wireframe.ibug
            return Correspondence(carried, slides)
    return None


def propose_correspondence(
    pairs: Sequence[tuple[Points, Points]], wireframe: Wireframe
) -> Correspondence:
    """From the iBUG points and the scheme's own points of the same few faces.

    The more frontal half of the faces decides. Ears, hair and neck get no place.
    """
    rig = Rig(wireframe, Correspondence(wireframe.ibug, np.arange(IBUG_68.n_points) < JAW))
    frontal = sorted(pairs, key=lambda pair: abs(rig.fit(pair[0]).camera.pose.yaw))
    carried = [
        spline_matrix(ibug[:_OUTER_POINTS], own) @ wireframe.ibug[:_OUTER_POINTS]
        for ibug, own in frontal[: (len(frontal) + 1) // 2]
    ]
    places = np.ma.median(np.ma.masked_invalid(carried), axis=0).filled(np.nan)
    placed = np.nan_to_num(places, nan=1e4)
    steps = np.linspace(0, JAW - 1, _JAW_STEPS)
    jaw = np.column_stack([np.interp(steps, range(JAW), axis) for axis in wireframe.ibug[:JAW].T])
    apart = cdist(placed, jaw)
    slides = apart.min(axis=1) < _ON_JAW_MM
    places[slides] = jaw[apart.argmin(axis=1)[slides]]
    face = Delaunay(np.r_[wireframe.ibug, wireframe.ibug[JAW:] - (0, _ABOVE_BROWS_MM)])
    places[~slides & (face.find_simplex(placed) < 0)] = np.nan
    return Correspondence(places.round(1), slides)
