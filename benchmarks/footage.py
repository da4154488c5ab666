"""Long recordings for benchmarks: ten seconds of the synthetic scene, repeated without encoding them again."""

from pathlib import Path

import av

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.demo.scene import Scene
from trocar.media.atomic import replacing
from trocar.media.writing import VideoWriter

SIZE, FPS, CLIP_FRAMES = Size(854, 480), 25, 250


def film(folder: Path, minutes: float, seed: int = 0) -> tuple[Path, list[Boxes]]:
    """The video, and the boxes of the frames that it repeats. One that the folder has already is used again."""
    scene, clip = Scene(seed, SIZE), folder / f"clip{seed}.mp4"
    video = folder / f"{minutes:g}-minutes" / f"scene{seed}.mp4"
    truth = []
    with VideoWriter(clip, SIZE, FPS) as writer:
        for frame in range(CLIP_FRAMES):
            picture, boxes = scene.render(frame / FPS)
            writer.write(picture)
            truth.append(boxes.objects)
    if not video.exists():
        repeat(clip, video, minutes)
    return video, truth


def repeat(clip: Path, video: Path, minutes: float) -> None:
    """Put a clip's packets end to end, as often as comes nearest to that length."""
    with replacing(video) as scratch, av.open(clip) as source, av.open(scratch, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.dts is not None]
        seconds = len(packets) / source.streams.video[0].guessed_rate
        length = round(seconds / packets[0].time_base)
        for number in range(max(1, round(60 * minutes / seconds))):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
                copy.pts, copy.dts = packet.pts + number * length, packet.dts + number * length
                target.mux(copy)
