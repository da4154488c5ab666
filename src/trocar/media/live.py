"""Pictures from a camera or a network stream, always the newest.

An address may hold a password or a key anywhere, so no part of it beyond its scheme goes into a message.
"""

import errno
import logging
import os
import re
import sys
import time
import warnings
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from threading import Event, Lock, Thread
from typing import NamedTuple

import av
import numpy as np
from av import VideoFrame
from av.container import InputContainer

from trocar.core.arrays import Picture
from trocar.core.errors import MediaError
from trocar.media.conversion import Converter
from trocar.media.orientation import Orientation

logger = logging.getLogger(__name__)

PATIENCE = 5.0
"""Seconds of silence after which a stream counts as lost."""

_CAMERA = re.compile(r"camera:(.+)|(/dev/video\d+|/dev/v4l/.+)")
_URL = re.compile(r"([a-z][a-z\d+.-]*)://", re.IGNORECASE)
_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtp", "http", "https", "tcp", "udp")
_STREAM_OPTIONS = {
    # No playlists, by which a stream could send FFmpeg to files or to other addresses.
    "format_whitelist": "rtsp,rtp,mpegts,flv,live_flv,matroska,mov,nut,mpjpeg,mjpeg,jpeg_pipe,h264,hevc",
    "protocol_whitelist": ",".join([*_SCHEMES, "tls"]),
    "http_proxy": "",  # or the environment's proxy would see the video
    "rtsp_flags": "prefer_tcp",
    "analyzeduration": "500000",
}
_MACOS_RATES = ("30", "25", "29.97", "60", "50", "59.94", "24", "23.976", "20", "15", "10", "5")
"""AVFoundation opens a camera only at the top rate of one of its modes, and FFmpeg cannot be asked for those."""
_CERTIFICATE_VARIABLE, _PROXY_VARIABLE = "SSL_CERT_FILE", "http_proxy"
_environment = Lock()


class LivePicture(NamedTuple):
    frame: int
    """It counts the dropped ones too."""
    time: float
    """When it arrived, in seconds since the first. A stream's own clock may jump, or be made up."""
    picture: Picture
    """Upright."""
    pixel_aspect: Fraction


def is_live(address: object) -> bool:
    return isinstance(address, str) and bool(_CAMERA.fullmatch(address) or _URL.match(address))


def live_name(address: str) -> str:
    """What it is safe to call it."""
    return f"{url[1].lower()} stream" if (url := _URL.match(address)) else address


def live_pictures(address: str, stop: Event) -> Generator[LivePicture]:
    """Until the stream ends or `stop` is set. Frames that come while the caller is busy are dropped, bar the last.

    Every picture has the size of the first. A recording sets `stop` at its end; other streams should have none.
    """
    converter, first = Converter(), None
    with closing(_Reader(address)) as reader:
        for frame, seconds, decoded in reader.newest(stop):
            if first is None:
                first, orientation = decoded, Orientation.of(decoded)
            upright = orientation.picture(converter.rgb(decoded, first.width, first.height))
            aspect = orientation.pixel_aspect(reader.pixel_aspect)
            yield LivePicture(frame, seconds, np.ascontiguousarray(upright, np.uint8), aspect)
        if reader.is_recording:
            stop.set()
        elif not stop.is_set():
            logger.warning("%s was ended by its sender. Check the device, and start again.", live_name(address))


class _Reader:
    """A thread that keeps up with the stream. It must decode every frame, since later ones build on it."""

    def __init__(self, address: str) -> None:
        self._name, self._file = live_name(address), _open(address)
        self.is_recording = bool(self._file.duration)
        declared = next((stream.sample_aspect_ratio for stream in self._file.streams.video), None)
        self.pixel_aspect = Fraction(declared.numerator, declared.denominator) if declared else Fraction(1)
        self._slot: deque[tuple[int, float, VideoFrame]] = deque(maxlen=1)
        self._arrived, self._closed = Event(), Event()
        self._error: Exception | None = None
        self._thread = Thread(target=self._read, daemon=True)  # a caller that never closes it must be able to exit
        self._thread.start()

    def newest(self, stop: Event) -> Iterator[tuple[int, float, VideoFrame]]:
        while not stop.is_set() and (self._thread.is_alive() or self._slot):
            self._arrived.wait(0.1)
            self._arrived.clear()
            if self._slot:
                yield self._slot.pop()
        if self._error:
            raise self._error

    def close(self) -> None:
        self._closed.set()
        self._thread.join(2 * PATIENCE)

    def _read(self) -> None:
        try:
            start = None
            for frame, decoded in enumerate(self._decoded()):
                start = start or time.perf_counter()
                self._slot.append((frame, time.perf_counter() - start, decoded))
                self._arrived.set()
            if start is None:
                raise MediaError(f"{self._name} sent no picture that can be decoded. Set it to send H.264 or MJPEG.")
        except (OSError, av.FFmpegError) as error:
            self._error = MediaError(f"{self._name} broke off: {_cause(error)}. Check the device and its connection.")
        except Exception as error:
            self._error = error

    def _decoded(self) -> Iterator[VideoFrame]:
        with self._file:
            for stream in self._file.streams.video[:1]:
                stream.codec_context.thread_type = "SLICE"  # a thread for each frame would hold as many frames back
                for packet in self._file.demux(stream):
                    if self._closed.is_set():
                        return
                    with suppress(av.FFmpegError):  # a lost packet, or joining between keyframes
                        yield from packet.decode()


def _open(address: str) -> InputContainer:
    target, driver, attempts = _target(address)
    for options in attempts:
        try:
            unused = warnings.catch_warnings(action="ignore", category=av.error.UnusedOptionWarning)
            with _without_proxy(), unused:  # the options of other protocols
                return av.open(target, "r", driver, container_options=options, timeout=PATIENCE)
        except (OSError, av.FFmpegError) as error:
            cause, remedy = _cause(error), "Check the address, and that the device is on."
            if target.startswith(("rtsps:", "https:")) and error.errno == errno.EIO:
                cause = "no secure connection could be made, as when its certificate is self-signed or for another name"
                remedy = f"To trust that certificate, set {_CERTIFICATE_VARIABLE} to its PEM file."
    raise MediaError(f"{live_name(address)} cannot be opened: {cause}. {remedy}")  # FFmpeg's text holds the address


def _target(address: str) -> tuple[str, str | None, list[dict[str, str]]]:
    """What FFmpeg calls it, its driver if it is a camera, and the sets of options to try in turn."""
    if camera := _CAMERA.fullmatch(address):
        device = camera[1] or camera[2]
        if sys.platform == "darwin":
            return f"{device}:none", "avfoundation", [{"framerate": rate} for rate in _MACOS_RATES]
        if sys.platform == "win32":
            return f"video={device}", "dshow", [{}]
        return f"/dev/video{device}" if device.isdecimal() else device, "v4l2", [{}]
    if (url := _URL.match(address)) and url[1].lower() in _SCHEMES:
        trust = {"ca_file": file} if (file := os.environ.get(_CERTIFICATE_VARIABLE)) else {}
        return url[0].lower() + address[url.end() :], None, [_STREAM_OPTIONS | trust]
    raise MediaError(f"That is not a camera or a stream. Give camera:0, or an address with {', '.join(_SCHEMES)}.")


@contextmanager
def _without_proxy() -> Iterator[None]:
    """FFmpeg's RTSP does not hand the `http_proxy` option on to TLS, which then reads the environment."""
    with _environment:
        proxy = os.environ.pop(_PROXY_VARIABLE, None)
        try:
            yield
        finally:
            if proxy is not None:
                os.environ[_PROXY_VARIABLE] = proxy


def _cause(error: OSError | av.FFmpegError) -> str:
    return f"nothing came for {PATIENCE:g} s" if isinstance(error, av.ExitError) else str(error.strerror)
