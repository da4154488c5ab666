"""Long recordings for benchmarks: ten seconds of the synthetic scene, repeated without encoding them again."""

from pathlib import Path

import av

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.demo.scene import Scene
from trocar.media.writing import VideoWriter

SIZE, FPS, CLIP_FRAMES = Size(854, 480), 25, 250


def film(folder: Path, minutes: float, seed: int = 0) -> tuple[Path, list[Boxes]]:
    """The video, and the boxes of the frames that it repeats."""
    scene, truth, clip, video = Scene(seed, SIZE), [], folder / "clip.mp4", folder / f"scene{seed}.mp4"
    with VideoWriter(clip, SIZE, FPS) as writer:
        for frame in range(CLIP_FRAMES):
            picture, boxes = scene.render(frame / FPS)
            writer.write(picture)
            truth.append(boxes.objects)
    with av.open(clip) as source, av.open(video, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.dts is not None]
        length = round(CLIP_FRAMES / FPS / packets[0].time_base)
        for repeat in range(round(60 * minutes * FPS / CLIP_FRAMES)):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
                copy.pts, copy.dts = packet.pts + repeat * length, packet.dts + repeat * length
                target.mux(copy)
    return video, truth
