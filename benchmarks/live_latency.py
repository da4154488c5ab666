"""Milliseconds from a 1080p frame's leaving a stream's sender to its boxes on the stdout of `trocar detect --track`.

    python benchmarks/live_latency.py MODEL VIDEO [--seconds 20]

VIDEO is enlarged and encoded as H.264 beforehand, then sent at 25 frames a second as FLV over TCP on loopback. So this
covers receiving, decoding, detecting, tracking and printing, but not a camera's exposure and its encoder.
"""

import argparse
import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np

WIDTH, HEIGHT, FPS = 1920, 1080, 25
CLIP_FRAMES, WARM_UP_FRAMES = 100, 100


def encode(video: Path) -> BytesIO:
    clip = BytesIO()
    with av.open(video) as source, av.open(clip, "w", "flv") as target:
        options = {"preset": "veryfast", "tune": "zerolatency", "g": str(FPS), "b": "8M", "x264-params": "slices=1"}
        stream = target.add_stream("libx264", FPS, options, width=WIDTH, height=HEIGHT)
        for number, frame in enumerate(islice(source.decode(video=0), CLIP_FRAMES)):
            frame.pts, frame.time_base = number, 1 / stream.codec_context.framerate
            target.mux(stream.encode(frame))
        target.mux(stream.encode())
    clip.seek(0)
    return clip


def send(listener: socket.socket, clip: BytesIO, frames: int) -> list[float]:
    """Returns when each frame was due, so a receiver that holds the sender up is charged for it."""
    client, _ = listener.accept()
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with (
        client,
        client.makefile("wb", 0) as wire,
        av.open(clip) as source,
        av.open(wire, "w", "flv", container_options={"flush_packets": "1"}) as target,
    ):
        stream = target.add_stream_from_template(source.streams.video[0])
        packets, start = [packet for packet in source.demux(video=0) if packet.size], time.perf_counter()
        due = [start + number / FPS for number in range(frames)]
        for number, packet in enumerate(islice(cycle(packets), frames)):
            packet.stream, packet.pts, packet.dts = stream, 1000 * number // FPS, 1000 * number // FPS
            time.sleep(max(0, due[number] - time.perf_counter()))
            target.mux(packet)
    return due


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("video", type=Path, metavar="VIDEO")
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    frames, clip = round(options.seconds * FPS), encode(options.video)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        listener.settimeout(120)
        sending = thread.submit(send, listener, clip, WARM_UP_FRAMES + frames)
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        line = [sys.executable, "-m", "trocar", "detect", address, "--model", options.model.resolve(), "--track"]
        with subprocess.Popen(line, stdout=subprocess.PIPE) as detector:
            printed = {json.loads(row)["frame"]: time.perf_counter() for row in detector.stdout}
        due = sending.result()
    delays = [1000 * (moment - due[frame]) for frame, moment in printed.items() if frame >= WARM_UP_FRAMES]
    figures = {f"p{rank} ms": round(np.percentile(delays, rank), 1) for rank in (50, 95, 99)}
    print(json.dumps({"frames": frames, "dropped": frames - len(delays)} | figures))


if __name__ == "__main__":
    main()
