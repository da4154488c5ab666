"""A live stream on loopback, whose pictures show their own numbers, and a detector that reads them."""

import socket
import time
from contextlib import contextmanager, suppress
from threading import Event, Thread
from types import SimpleNamespace

import av
import clips

from trocar.core.boxes import Boxes


class NumberReader:
    """Finds one box, whose left edge is the picture's number modulo 50."""

    classes, threshold = ("hook",), 0.4

    def __init__(self, before=lambda number: None):
        self.before = before

    def detect(self, pictures, min_score=None):
        numbers = [clips.number_of(picture) for picture in pictures]
        for number in numbers:
            self.before(number)
        return [Boxes.of([number % 50, 10, number % 50 + 30, 40], 0, 0.9) for number in numbers]


class Stream:
    """Sends `frames` pictures to its first client, then hangs up, or with `linger` goes silent."""

    def __init__(self, frames, format, codec, http, linger):  # noqa: A002
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.05)
        self.address = f"{'http' if http else 'tcp'}://127.0.0.1:{self._listener.getsockname()[1]}"
        self.request, self.over = b"", Event()
        self.thread = Thread(target=self._serve, args=(frames, format, codec, http, linger))

    def _serve(self, frames, format, codec, http, linger):  # noqa: A002
        client = None
        with self._listener:
            while not client and not self.over.is_set():
                with suppress(TimeoutError):
                    client, _ = self._listener.accept()
        if not client:
            return

        def send(data):
            client.sendall(b"%x\r\n%b\r\n" % (len(data), data) if http else data)

        with client, suppress(OSError, av.FFmpegError):
            if http:
                self.request = client.recv(4096)
                client.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            with av.open(SimpleNamespace(write=send), "w", format, container_options={"flush_packets": "1"}) as file:
                stream = file.add_stream(codec, 25, {"tune": "zerolatency", "g": "10"} if codec == "libx264" else {})
                stream.width, stream.height = clips.SIZE
                stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
                for number in frames:
                    frame = av.VideoFrame.from_ndarray(clips.numbered_picture(number), "rgb24")
                    frame.pts = number
                    file.mux(stream.encode(frame))
                    time.sleep(0.01)
                    if self.over.is_set():
                        break
            if linger:
                self.over.wait()
            send(b"")


@contextmanager
def served(frames=range(65_000), format="mpegts", codec="libx264", *, http=False, linger=False):  # noqa: A002
    stream = Stream(frames, format, codec, http, linger)
    stream.thread.start()
    try:
        yield stream
    finally:
        stream.over.set()
        stream.thread.join()
