"""Reading a video or a folder of frames one frame at a time, and writing video for browsers."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats.locating import files_under
from shapewright.engine.images import is_image, read_image
from shapewright.engine.records import Image, Problem

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import InputContainer

FOLDER_RATE = 25.0
"""Frames a second, for frames that come without times."""
# FFmpeg would otherwise play text files, and follow playlists to other files and hosts.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,gif,mxf,dv,h264,hevc,m4v,yuv4mpegpipe"
_TICK = Fraction(1, 90_000)
_SHORTEST_FRAME = 3 * float(_TICK)
_SECONDS_BETWEEN_KEY_FRAMES = 2


@dataclass(frozen=True, eq=False)
class Frame:
    index: int
    """From 0."""
    time: float
    """Seconds since the first frame."""
    image: Image
    name: str = ""
    """The file's, in a folder of frames."""


@dataclass(frozen=True, eq=False)
class Video:
    path: Path
    name: str
    rate: float
    length: int
    """In frames, as far as the header tells; 0 if it does not."""
    files: tuple[Path, ...] = ()
    problems: list[Problem] = field(default_factory=list)
    """What reading the frames had to skip."""

    def frames(self, only: Collection[int] | None = None) -> Iterator[Frame]:
        """Upright, in order; with `only`, those of these indices."""
        self.problems.clear()
        last, count = max(only, default=0) if only is not None else None, 0
        for frame in self._from_files(only) if self.files else self._decoded(only):
            count += 1
            yield frame
            if frame.index == last:
                return
        if not count:
            raise ShapewrightError(
                f"{self.name} has no frame that can be read. Copy it again from the original."
            )

    def _from_files(self, only: Collection[int] | None) -> Iterator[Frame]:
        for index, path in enumerate(self.files):
            if only is None or index in only:
                try:
                    yield Frame(index, index / self.rate, read_image(path), path.name)
                except ShapewrightError as error:
                    cause = str(error).replace(str(path), "The file", 1)
                    self.problems.append(Problem(path.name, cause))

    def _decoded(self, only: Collection[int] | None) -> Iterator[Frame]:
        import av

        index, time, first, damaged = 0, -1 / self.rate, None, 0
        with _opened(self.path, self.name) as container:
            for packet in container.demux(_picture_stream(container, self.name)):
                try:
                    decoded = packet.decode()
                except av.FFmpegError:
                    decoded, damaged = [], damaged + 1
                for frame in decoded:
                    assert isinstance(frame, av.VideoFrame)
                    # AVI stamps frames only in the order of decoding, and bare streams not at all.
                    stamp = frame.dts if container.format.name == "avi" else frame.pts
                    own = None if stamp is None else float(stamp * (packet.time_base or 0))
                    first = own if first is None else first
                    own = -np.inf if own is None or first is None else own - first
                    time = own if own > time + _SHORTEST_FRAME else time + 1 / self.rate
                    if only is None or index in only:
                        turned = np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90)
                        yield Frame(index, time, np.ascontiguousarray(turned, np.uint8))
                    index += 1
        promised = self.length / self.rate
        if damaged or time + 1 / self.rate < 0.9 * promised - 0.2:
            cause = (
                f"It is damaged or cut short: {index:,} of about {self.length:,} frames were read."
            )
            self.problems.append(Problem(self.name, cause))


def open_video(path: Path, name: str = "") -> Video:
    """A video file, or a folder whose images are the frames in the natural order of their names."""
    name = name or str(path)
    if path.is_dir():
        files = tuple(file for file in files_under(path, depth=0) if is_image(file))
        if not files:
            raise ShapewrightError(
                f"{name} holds no images. Name a video, or the folder that its frames are in."
            )
        return Video(path, name, FOLDER_RATE, len(files), files)
    with _opened(path, name) as container:
        stream = _picture_stream(container, name)
        rate = float(stream.average_rate or stream.guessed_rate or FOLDER_RATE)
        seconds = (container.duration or 0) / 1e6
        # FFmpeg shortens the duration of an AVI that is cut off, but not its count of ticks.
        ticks = stream.frames if container.format.name == "avi" else stream.duration
        if ticks and stream.time_base:
            seconds = float(ticks * stream.time_base)
        return Video(path, name, rate, round(seconds * rate))


def frame_at(path: Path, time: float) -> Image:
    """The frame at this time in a file that `video_writer` made, without reading up to it."""
    with _opened(path, str(path)) as container:
        stream = _picture_stream(container, str(path))
        container.seek(round((time + _TICK) / (stream.time_base or _TICK)), stream=stream)
        for frame in container.decode(stream):
            if (frame.time or 0) >= time - _TICK:
                return np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
    raise ShapewrightError(f"{path} ends before {time:.2f} s. Track the video again.")


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[Image, float], None]]:
    """H.264 in MP4. Call `write(image, time)` with images of one even width and height."""
    import av

    with av.open(str(path.absolute()), "w", "mp4", {"movflags": "faststart"}) as container:
        options = {"preset": "veryfast", "crf": "20", "bf": "0"}
        stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.pix_fmt, codec.time_base = "yuv420p", _TICK
        codec.gop_size = max(round(_SECONDS_BETWEEN_KEY_FRAMES * rate), 1)

        def write(image: Image, time: float) -> None:
            if not codec.is_open:
                codec.height, codec.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts, frame.time_base = round(time / _TICK), _TICK
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode())


def _picture_stream(container: "InputContainer", name: str) -> "VideoStream":
    import av

    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise ShapewrightError(f"{name} holds no picture that can be decoded. Choose a video.")
    return stream


@contextmanager
def _opened(path: Path, name: str) -> Iterator["InputContainer"]:
    import av

    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(str(path.absolute()), container_options=options) as container:
            yield container
    except (FileNotFoundError, PermissionError) as error:
        raise ShapewrightError(
            f"{name} cannot be opened: {error.strerror}. Check the path."
        ) from None
    except av.FFmpegError as error:
        raise ShapewrightError(
            f"{name} is not a video, or is damaged or incomplete. Choose an MP4, MOV, MKV, WebM or "
            "AVI file, or a folder of frames."
        ) from error
