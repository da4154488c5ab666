"""A live stream on loopback, whose pictures show their own numbers, and a detector that reads them."""

import re
import socket
import struct
import time
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from itertools import count
from threading import Event, Thread
from types import SimpleNamespace

import av
import clips

from trocar.core.boxes import Boxes
from trocar.core.keypoints import NO_KEYPOINTS


class NumberReader:
    """Finds one box, whose left edge is the picture's number modulo 50."""

    classes, keypoints, threshold = ("hook",), NO_KEYPOINTS, 0.4

    def __init__(self, before=lambda number: None):
        self.before = before

    def detect(self, pictures, min_score=None):
        numbers = [clips.number_of(picture) for picture in pictures]
        for number in numbers:
            self.before(number)
        return [Boxes.of([number % 50, 10, number % 50 + 30, 40], 0, 0.9) for number in numbers]


class Stream:
    """Sends numbered pictures to its first client, then hangs up, or with `linger` goes silent."""

    def __init__(self, scheme, *details):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.05)
        self._greet = getattr(self, f"_greet_{scheme.removesuffix('s')}")
        self.address = f"{scheme}://127.0.0.1:{self._listener.getsockname()[1]}"
        self.request, self.over = b"", Event()
        self.thread = Thread(target=self._serve, args=details)

    def _serve(self, frames, format, codec, linger, tls, rotation):  # noqa: A002
        client = None
        with self._listener:
            while not client and not self.over.is_set():
                with suppress(TimeoutError):
                    client, _ = self._listener.accept()
        if not client:
            return
        with ExitStack() as stack, suppress(OSError, av.FFmpegError):
            client = stack.enter_context(tls.wrap_socket(client, server_side=True) if tls else client)
            wire = SimpleNamespace(write=self._greet(client))
            with av.open(wire, "w", format, container_options={"flush_packets": "1"}) as file:
                stream = file.add_stream(codec, 25, {"tune": "zerolatency", "g": "10"} if codec == "libx264" else {})
                stream.codec_context.width, stream.codec_context.height = clips.SIZE
                stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
                if rotation:
                    stream.set_display_rotation(rotation)
                    stream.codec_context.sample_aspect_ratio = Fraction(2)
                for number in frames:
                    frame = av.VideoFrame.from_ndarray(clips.numbered_picture(number), "rgb24")
                    frame.pts = number
                    file.mux(stream.encode(frame))
                    time.sleep(0.01)
                    if self.over.is_set():
                        break
            if linger:
                self.over.wait()
            wire.write(b"")

    def _greet_tcp(self, client):
        return client.sendall

    def _greet_http(self, client):
        self.request = client.recv(4096)
        client.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        return lambda data: client.sendall(b"%x\r\n%b\r\n" % (len(data), data))

    def _greet_rtsp(self, client):
        """One answer suits every request. Then MPEG-TS follows in RTP, on the same connection."""
        description = b"v=0\r\nm=video 0 RTP/AVP 33\r\n"
        while not self.request.startswith(b"PLAY"):
            if not (request := client.recv(4096)):
                raise ConnectionError
            self.request = request
            client.sendall(
                b"RTSP/1.0 200 OK\r\nSession: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                + re.search(rb"CSeq: \d+\r\n", self.request)[0]
                + b"Content-Length: %d\r\n\r\n%b" % (len(description), description)
            )
        numbers = count()
        return lambda data: client.sendall(
            struct.pack("!cxHBBHII", b"$", 12 + len(data), 0x80, 33, next(numbers), 0, 1) + data
        )


@contextmanager
def served(frames=range(65_000), scheme="tcp", format="mpegts", codec="libx264", linger=False, tls=None, rotation=0):  # noqa: A002
    """With a `rotation`, the stored pixels are also twice as wide as high."""
    stream = Stream(scheme, frames, format, codec, linger, tls, rotation)
    stream.thread.start()
    try:
        yield stream
    finally:
        stream.over.set()
        stream.thread.join()
