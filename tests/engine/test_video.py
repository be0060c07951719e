import av
import numpy as np
import pytest

from shapewright.engine import ShapewrightError
from shapewright.engine.images import encode_image
from shapewright.engine.video import frame_at, open_video, video_writer


def picture(index):
    """Its number is its blue, and its top left corner is red."""
    image = np.full((48, 64, 3), (0, 100, 4 * index), np.uint8)
    image[:16, :16, 0] = 255
    return image


def number(image):
    return round(image[-8:, -8:, 2].mean() / 4)


def encode(path, codec="libx264", frames=30, rotation=0, noise=0, **options):
    rng = np.random.default_rng(0)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 25, width=64, height=48, bit_rate=10**6)
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        container.metadata["title"] = stream.metadata["title"] = "Cafe"
        if rotation:
            stream.set_display_rotation(rotation)
        for index in range(frames):
            image = picture(index) | rng.integers(0, noise + 1, (48, 64, 3), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("ä b: 100%d.MOV", "mpeg4"),
        ("a.mkv", "libx264"),
        ("a.webm", "libvpx"),
        ("a.avi", "mjpeg"),
        ("b.avi", "libx264"),
        ("a.ts", "libx264"),
        ("a.h264", "libx264"),
    ],
)
def test_every_container_gives_the_same_frames(tmp_path, name, codec):
    video = open_video(encode(tmp_path / name, codec))
    frames = list(video.frames())
    np.testing.assert_allclose([number(frame.image) for frame in frames], range(30), atol=1)
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(30) / 25, atol=0.002)
    assert [frame.index for frame in video.frames(only={20, 3})] == [3, 20]
    assert not video.problems


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
def test_a_title_that_is_not_utf8_does_no_harm(tmp_path, name):
    before = (path := encode(tmp_path / name)).read_bytes()
    assert b"Cafe" in before
    path.write_bytes(before.replace(b"Cafe", "Café".encode("latin-1")))
    assert len(list(open_video(path).frames())) == 30


@pytest.mark.parametrize(("rotation", "red"), [(-90, (4, -4)), (90, (-4, 4)), (180, (-4, -4))])
def test_a_phones_video_comes_upright(tmp_path, rotation, red):
    image = next(open_video(encode(tmp_path / "a.mp4", rotation=rotation)).frames()).image
    assert image.shape[:2] == ((48, 64) if rotation == 180 else (64, 48))
    assert image[red][0] > 200


def test_a_folder_plays_in_natural_order_and_names_broken_frames(tmp_path):
    for index in range(12):
        (tmp_path / f"f{index}.PNG").write_bytes(encode_image(picture(index), ".png"))
    (tmp_path / "f5.PNG").write_bytes(b"broken")
    (tmp_path / "notes.txt").write_text("notes")
    video = open_video(tmp_path)
    assert [(f.index, number(f.image)) for f in video.frames()] == [
        (index, index) for index in range(12) if index != 5
    ]
    assert [problem.source for problem in video.problems] == ["f5.PNG"]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_video_that_is_cut_short_gives_its_frames_and_says_so(tmp_path, name):
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = encode(tmp_path / name, frames=60, noise=63, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = open_video(path)
    assert 5 < len(list(video.frames())) < 50
    assert "cut short" in str(video.problems[0])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.mp4", None, "cannot be opened"),
        ("empty.mp4", b"", "is not a video"),
        ("notes.txt", b"Some notes.\n" * 400, "is not a video"),
        ("photo.png", encode_image(picture(0), ".png"), "is not a video"),
        ("list.mp4", b"ffconcat version 1.0\nfile real.mp4\n", "is not a video"),
        ("", None, "holds no images"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_video_is_named(tmp_path, name, content, message):
    encode(tmp_path / "real.mp4")
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ShapewrightError, match=f"{name} {message}"):
        open_video(tmp_path / name)


def test_written_video_keeps_uneven_times_and_seeks_exactly(tmp_path):
    times = np.cumsum([0, *np.random.default_rng(0).uniform(0.01, 0.2, 59)])
    with video_writer(tmp_path / "a.mp4", 10) as write:
        for index, time in enumerate(times):
            write(picture(index), time)
    frames = list(open_video(tmp_path / "a.mp4").frames())
    np.testing.assert_allclose([frame.time for frame in frames], times, atol=1e-4)
    for index in (0, 19, 20, 21, 59):
        assert np.array_equal(frame_at(tmp_path / "a.mp4", times[index]), frames[index].image)
