"""From a decoded frame to the picture that a player shows."""

from typing import cast

import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from trocar.core.arrays import Picture
from trocar.media.interlacing import deinterlace

_UNSPECIFIED, _YCGCO, _BT2020 = 2, 8, 9
"""Colour matrices, in the numbering of H.264. FFmpeg converts neither YCgCo nor those after BT.2020."""
_YCGCO_TO_RGB = np.array([[1, 1, 1], [-1, 1, -1], [1, 0, -1]], np.float32)
_LUMA_FIRST = {"yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"}


class Converter:
    """It keeps FFmpeg's tables from frame to frame, so use one for each run of frames and each thread."""

    def __init__(self, interlaced: bool = False) -> None:
        """`interlaced` is for video whose frames are, and do not say so."""
        self._reformatter, self._interlaced = VideoReformatter(), interlaced

    def rgb(self, frame: VideoFrame, width: int | None = None, height: int | None = None) -> Picture:
        """As it is stored, so not yet upright."""
        if self._interlaced or frame.interlaced_frame:
            deinterlace(frame)
        if _relabel(frame) == _YCGCO:
            return _from_ycgco(self._reformatter.reformat(frame, width, height, "yuv444p", threads=1))
        rgb = self._reformatter.reformat(frame, width, height, "rgb24", _assumed_matrix(frame), threads=1)
        return cast(Picture, rgb.to_ndarray())

    def luma(self, frame: VideoFrame) -> Picture:
        """The plane as it is stored, so in most video black is 16 and white 235. Do not write to it."""
        _relabel(frame)
        planar = frame if frame.format.name in _LUMA_FIRST else self._reformatter.reformat(frame, format="yuv420p")
        plane = planar.planes[0]
        return np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)[:, : plane.width]


def _relabel(frame: VideoFrame) -> int:
    """Give a frame whose matrix FFmpeg refuses that of BT.2020, the nearest for all but YCgCo. Returns its own."""
    if (matrix := frame.colorspace) >= _YCGCO:
        frame.colorspace = _BT2020
    return matrix


def _from_ycgco(planar: VideoFrame) -> Picture:
    black, white = (0, 255) if planar.color_range == ColorRange.JPEG else (16, 235)
    rgb = (planar.to_ndarray().transpose(1, 2, 0) - np.array([black, 128, 128], np.float32)) @ _YCGCO_TO_RGB
    return cast(Picture, np.rint(rgb * (255 / (white - black))).clip(0, 255).astype(np.uint8))


def _assumed_matrix(frame: VideoFrame) -> Colorspace | None:
    """Players take HD that names no colour matrix as BT.709, where FFmpeg would take BT.601."""
    is_hd = frame.width >= 1280 or frame.height > 576
    return Colorspace.ITU709 if is_hd and frame.colorspace == _UNSPECIFIED and not frame.format.is_rgb else None
