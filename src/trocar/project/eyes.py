"""Cutting a stereo video to one eye. Whatever was drawn on the whole frame moves along."""

from dataclasses import replace

from trocar.core.choices import Eye
from trocar.core.errors import ProjectError
from trocar.core.keypoints import HIDDEN
from trocar.media.stereo import eye_region
from trocar.media.video import VideoFile
from trocar.project.masks import add_mask, read_masks
from trocar.project.store import Transaction
from trocar.project.videos import Video, open_source, read_video, replace_source

_IN_EYE = "x1 + x2 BETWEEN 2 * :left AND 2 * :right AND y1 + y2 BETWEEN 2 * :top AND 2 * :bottom"
"""By its centre."""
_POINTS_IN_EYE = f"""SELECT json_group_object(key, json_array(x - :left, y - :top,
    iif(x BETWEEN :left AND :right AND y BETWEEN :top AND :bottom, visibility, {HIDDEN})))
    FROM (SELECT key, json_extract(value, '$[0]') AS x, json_extract(value, '$[1]') AS y,
    json_extract(value, '$[2]') AS visibility FROM json_each(points))"""
"""One that lies in the other eye is out of sight."""
_ROWS_OF_VIDEO = {
    "boxes": "video_id = :video",
    "verdicts": "video_id = :video",
    "draft_boxes": "draft_id IN (SELECT id FROM drafts WHERE video_id = :video)",
}


def cut_to_eye(db: Transaction, video: Video, eye: Eye) -> Video:
    """Boxes in the other eye are deleted, and tags stay."""
    source = open_source(db, video)
    if not isinstance(source, VideoFile):
        raise ProjectError(f"{video.name} is a sequence of pictures, and only video files can be cut to one eye.")
    if source.eye == eye:
        return video
    if source.eye:
        raise ProjectError(
            f"{video.name} is cut to its {source.eye} eye already. `trocar remove` it, and add it again."
        )
    left, top, right, bottom = eye_region(eye, video.size)
    _move_boxes(db, video, {"video": video.id, "left": left, "top": top, "right": right, "bottom": bottom}, eye)
    masks = read_masks(db, video)
    db.execute("DELETE FROM masks WHERE video_id = ? AND NOT is_shared", (video.id,))
    replace_source(db, video, replace(source, eye=eye))
    db.execute("UPDATE masks SET video_id = 0 WHERE video_id = ?", (video.id,))  # still shared with whole frames
    video = read_video(db, video.id)
    for x1, y1, x2, y2 in (mask.rectangle for mask in masks):
        if x1 < right and x2 > left and y1 < bottom and y2 > top:
            add_mask(db, video, (x1 - left, y1 - top, x2 - left, y2 - top), shared=False)
    return video


def _move_boxes(db: Transaction, video: Video, region: dict[str, int], eye: Eye) -> None:
    count = f"SELECT count(DISTINCT frame), count(DISTINCT iif({_IN_EYE}, frame, NULL)) FROM current_boxes"
    boxed, kept = db.execute(f"{count} WHERE video_id = :video", region).fetchone()
    if 2 * kept < boxed:
        raise ProjectError(
            f"Most boxes of {video.name} are outside its {eye} eye, so those frames would pass for empty. "
            "Nothing was added.\nChoose the other eye."
        )
    for table, rows in _ROWS_OF_VIDEO.items():
        db.execute(f"DELETE FROM {table} WHERE {rows} AND NOT ({_IN_EYE})", region)
        db.execute(
            f"""UPDATE {table} SET x1 = max(x1, :left) - :left, x2 = min(x2, :right) - :left,
            y1 = max(y1, :top) - :top, y2 = min(y2, :bottom) - :top WHERE {rows}""",
            region,
        )
    for table in ("boxes", "draft_boxes"):
        db.execute(
            f"UPDATE {table} SET points = ({_POINTS_IN_EYE}) WHERE {_ROWS_OF_VIDEO[table]} AND points NOT NULL", region
        )
