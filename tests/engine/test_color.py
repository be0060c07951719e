import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from shapewright.engine import ShapewrightError
from shapewright.engine.color import (
    DISTANCES,
    ILLUMINANTS,
    SPACE_LABELS,
    ColorTransfer,
    channel_correlations,
    color_space,
    relight,
    to_image,
)

THREE_CHANNELS = [name for name in SPACE_LABELS if name != "gray"]
RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16, 1).repeat(3, axis=2)
ODD_PHOTOS = {
    "gray": RAMP,
    "flat": np.full_like(RAMP, (200, 90, 30)),
    "black": RAMP * 0,
    "white": RAMP * 0 + 255,
    "saturated": (RAMP > (60, 120, 180)).astype(np.uint8) * 255,
    "one pixel": RAMP[5:6, 5:6],
}


def skin(seed, mean=(150, 115, 100), light=12):
    rng = np.random.default_rng(seed)
    return mean + rng.normal(0, light, (4000, 1)) + rng.normal(0, (4, 2, 5), (4000, 3))


@pytest.mark.parametrize("name", THREE_CHANNELS)
@given(image=arrays(np.uint8, (4, 5, 3)))
def test_each_space_goes_there_and_back(name, image):
    space = color_space(name, image)
    back = to_image(space.to_rgb(space.from_rgb(image)))
    # OpenCV interpolates CIELAB from a table.
    np.testing.assert_allclose(back, image.astype(int), atol=2 if name == "cielab" else 0)


def test_the_spaces_give_the_papers_values():
    color = np.array([200.0, 100.0, 40.0])
    assert color_space("gray").from_rgb(color) == pytest.approx([123.4])
    assert color_space("gray").to_rgb(np.array([7.0])) == pytest.approx([7, 7, 7])
    assert color_space("i1i2i3").from_rgb(color) == pytest.approx([340 / 3, 80, -10])
    long, medium, short = np.log10([136.658, 115.908, 51.876])
    assert color_space("lalphabeta").from_rgb(color) == pytest.approx(
        [
            (long + medium + short) / 3**0.5,
            (long + medium - 2 * short) / 6**0.5,
            (long - medium) / 2**0.5,
        ]
    )


@given(st.integers(0, 10**6))
def test_klt_is_pca_and_leaves_no_correlation(seed):
    colors = skin(seed)
    ours = color_space("klt", colors).from_rgb(colors)
    np.testing.assert_allclose(abs(ours), abs(PCA().fit_transform(colors)), atol=1e-6)
    assert np.corrcoef(ours[:, 0], colors.sum(1))[0, 1] > 0.9
    np.testing.assert_allclose(channel_correlations(colors, "klt"), 0, atol=1e-9)


def test_correlations_are_numpys():
    colors = skin(0) * (1, 1, -1) + (0, 0, 255)
    pairs = np.corrcoef(colors.T)[[0, 0, 1], [1, 2, 2]]
    assert channel_correlations(colors, "rgb") == pytest.approx([*pairs, abs(pairs).mean()])


def test_a_constant_channel_has_no_correlation():
    assert channel_correlations(RAMP, "rgb") == pytest.approx([1, 1, 1, 1])
    no_blue = channel_correlations(RAMP * np.uint8([1, 1, 0]), "rgb")
    assert np.isnan(no_blue).tolist() == [False, True, True, True]
    for name in SPACE_LABELS:
        assert np.isnan(channel_correlations(ODD_PHOTOS["flat"], name)).all()
        assert name == "rgb" or np.isnan(channel_correlations(RAMP, name)).all()


@pytest.mark.parametrize("name", SPACE_LABELS)
def test_transfer_reaches_the_sources_mean_and_deviation(name):
    target, source = skin(0), skin(1, (90, 110, 160), light=7)
    space = color_space(name, target)
    result = space.from_rgb(ColorTransfer.of(target, name).toward(source))
    wanted = space.from_rgb(source)
    np.testing.assert_allclose(result.mean(0), wanted.mean(0), atol=0.3 * space.level)
    np.testing.assert_allclose(result.std(0), wanted.std(0), rtol=0.01)


@pytest.mark.parametrize(
    ("distance", "metric"), [("euclidean", "seuclidean"), ("mahalanobis", "mahalanobis")]
)
def test_influence_falls_with_scipys_distance(distance, metric):
    colors = skin(0)
    apart = cdist(colors, [colors.mean(0)], metric)[:, 0]
    influence = ColorTransfer.of(colors, "rgb", 2.5, distance).influence
    np.testing.assert_allclose(influence, np.exp(-3 * (apart / 2.5) ** 2), atol=1e-3)


def test_local_transfer_moves_the_regions_colors_and_spares_the_rest():
    target = np.vstack([skin(0), [[150, 115, 100], [20, 200, 30]]])
    region = np.arange(len(target)) < 4000
    local = ColorTransfer.of(target, reach=4, region=region)
    for result in (local.toward(skin(1, (90, 110, 160))), local.toward_color((90, 110, 160))):
        np.testing.assert_allclose(result[-2:], [[90, 110, 160], [20, 200, 30]], atol=1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SPACE_LABELS)
def test_odd_photos_transfer_to_real_colors(name):
    for target in ODD_PHOTOS.values():
        for reach, distance in [(None, "euclidean"), *((3, each) for each in DISTANCES)]:
            transfer = ColorTransfer.of(target, name, reach, distance)
            for source in (*ODD_PHOTOS.values(), RAMP[:0]):
                result = transfer.toward(source)
                assert ((result >= 0) & (result <= 255)).all()


def test_a_gray_target_gains_no_speckle_from_a_colorful_source():
    result = ColorTransfer.of(RAMP // 4 + 100).toward(skin(0))
    assert np.ptp(result[..., 0] - result[..., 2]) < 0.01


def test_a_matched_white_balance_changes_nothing():
    image = np.random.default_rng(0).integers(0, 256, (30, 30, 3), np.uint8)
    for name in ILLUMINANTS:
        assert np.array_equal(relight(image, name, name), image)


@pytest.mark.parametrize("name", ILLUMINANTS)
def test_under_a_daylight_balance_gray_takes_the_lights_chromaticity(name):
    rgb = relight(RAMP[8, :1], name, "daylight")[0] / 255
    linear = ((rgb + 0.055) / 1.055) ** 2.4
    xyz = np.array([[0.412, 0.358, 0.180], [0.213, 0.715, 0.072], [0.019, 0.119, 0.950]]) @ linear
    assert xyz[:2] / xyz.sum() == pytest.approx(ILLUMINANTS[name].chromaticity, abs=0.003)
    assert xyz[1] == pytest.approx(0.216, abs=0.003)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: color_space("hsv"), "no color space 'hsv'"),
        (lambda: relight(RAMP, "candle", "daylight"), "no illuminant 'candle'"),
        (lambda: ColorTransfer.of(RAMP, reach=0), "must be above 0"),
        (lambda: ColorTransfer.of(RAMP, reach=1, distance="far"), "no color distance"),
        (lambda: ColorTransfer.of(RAMP, region=RAMP[..., 0] > 255), "holds no pixels"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ShapewrightError, match=message):
        mistake()
