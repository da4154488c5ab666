"""Inputs that come out the same, byte for byte, with any version of any library."""

import zlib

import numpy as np
from clips import SIZE, numbered_picture, write_sequence


def write_media(folder):
    """The uncompressed video and stills that the released projects point at."""
    write_sequence(folder / "stills", "case", [0, 25, 75], suffix=".bmp")
    grey = bytes([128]) * (SIZE.width * SIZE.height // 2)
    frames = b"".join(b"FRAME\n" + numbered_picture(n)[..., 0].tobytes() + grey for n in range(50))
    (folder / "clip.y4m").write_bytes(f"YUV4MPEG2 W{SIZE.width} H{SIZE.height} F5:1 C420jpeg\n".encode() + frames)


def made_up_weights(shapes):
    """Stand-ins for trained weights, which are too large to keep. They keep a picture's signal alive."""
    weights = {}
    for name, shape in shapes.items():
        noise = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)  # a frozen stream
        if name in ("mean", "std"):
            value = 100 + noise
        elif len(shape) > 1:
            value = noise / np.sqrt(np.prod(shape[1:]))
        else:
            value = name.endswith(("weight", "running_var")) + 0.1 * noise
        weights[name] = np.asarray(value, np.int64 if name.endswith("tracked") else np.float32)
    return weights


def picture():
    return numbered_picture(0x5A3C, (250, 140))
